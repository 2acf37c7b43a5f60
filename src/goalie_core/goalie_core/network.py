"""Who can reach goalie's topics. Whoever can reach the drive can arm it, so by default no one."""

import importlib.metadata
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from goalie_core.dds_profile import CYCLONE_ON_LOOPBACK, fast_dds_profile
from goalie_core.errors import GoalieError
from goalie_core.topics import ROBOT_NAMESPACE

OPEN_NETWORK = "GOALIE_OPEN_NETWORK"
"""The variable that --open-network sets to 1. Then ROS's own settings say who can connect."""
ROBOT = "GOALIE_ROBOT"
"""The variable that gives a robot's namespace to its nodes before they start DDS."""
LARGE_IMAGES = Path(__file__).with_name("large_images.xml")
"""A Fast DDS profile for other people's camera drivers."""

_KILTED_RCLPY = 9
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_OWN_PROFILE = "goalie-dds-"
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
)
_ZENOH_ON_LOOPBACK = """ZENOH_CONFIG_OVERRIDE='listen/endpoints=["tcp/127.0.0.1:7447"]'"""


def is_open() -> bool:
    return os.environ.get(OPEN_NETWORK) == "1"


@contextmanager
def configured(middleware: str, sends_images: bool = False) -> Iterator[None]:
    """Start ROS within this. `middleware` is the name of the RMW implementation."""
    if not is_open():
        _close(middleware)
    with tempfile.NamedTemporaryFile(prefix=_OWN_PROFILE, suffix=".xml", buffering=0) as profile:
        robot = os.environ.get(ROBOT, ROBOT_NAMESPACE)
        profile.write(fast_dds_profile(not is_open(), sends_images, robot).encode())
        if "fastrtps" in middleware and not (is_open() and _has_own_profile()):
            use_profile(Path(profile.name))
        yield


def _close(middleware: str) -> None:
    if "cyclonedds" in middleware:
        os.environ["CYCLONEDDS_URI"] = CYCLONE_ON_LOOPBACK
    elif "fastrtps" not in middleware:
        advice = f"start its router with {_ZENOH_ON_LOOPBACK}, then " * ("zenoh" in middleware)
        raise GoalieError(
            f"goalie cannot keep {middleware} to this machine: {advice}give --open-network"
        )
    for name in (*_WAYS_OUT, "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    # ROS's LOCALHOST range would add a transport that listens on every interface.
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT", SKIP_DEFAULT_XML_FILE="1")


def use_profile(profile: Path) -> None:
    old, new = _PROFILE_VARIABLES
    renamed = int(importlib.metadata.version("rclpy").split(".")[0]) >= _KILTED_RCLPY
    os.environ.pop(old if renamed else new, None)
    os.environ[new if renamed else old] = str(profile)


def require_closed() -> None:
    """Call it once there is a node. Fast DDS goes on, open, without a profile that it dislikes."""
    if is_open() or not any(_OWN_PROFILE in each for each in _profiles()):
        return
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError), socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_DGRAM) as own:
            is_ip = own.getsockopt(socket.SOL_SOCKET, socket.SO_DOMAIN) == socket.AF_INET
            if is_ip and own.getsockname()[1] and own.getsockname()[0] != "127.0.0.1":
                raise GoalieError(
                    "this Fast DDS cannot be kept to this machine: give --open-network, "
                    "on a network that you trust"
                )


def elsewhere_hint() -> str:
    """To end a message that says that another program cannot be found."""
    domain = f"it needs ROS_DOMAIN_ID {os.environ.get('ROS_DOMAIN_ID') or 0}"
    if is_open():
        return f" ({domain}, and a discovery range that reaches this machine)"
    return f" ({domain}; if it is on another machine, give --open-network)"


def _profiles() -> list[str]:
    return [os.environ[name] for name in _PROFILE_VARIABLES if name in os.environ]


def _has_own_profile() -> bool:
    """LARGE_IMAGES may have been exported for a camera driver, and a parent's is inherited."""
    return any(each != str(LARGE_IMAGES) and _OWN_PROFILE not in each for each in _profiles())
