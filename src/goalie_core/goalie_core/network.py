"""Who can reach goalie's topics, and how Fast DDS carries them."""

import importlib.metadata
import os
from pathlib import Path

NODES = Path(__file__).with_name("nodes.xml")
LARGE_IMAGES = Path(__file__).with_name("large_images.xml")
_KILTED_RCLPY = 9
_THIS_MACHINE = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
_SET_BY_SOURCING_ROS = ("SUBNET", "0")


def keep_to_this_machine() -> None:
    """Unless the user has chosen otherwise, since whoever can reach the drive can arm it.

    Sourcing ROS opens the network for everyone, so there a choice also takes a ROS_DOMAIN_ID.
    """
    name = _range_variable()
    by_sourcing = "ROS_VERSION" in os.environ and os.environ.get(name) in _SET_BY_SOURCING_ROS
    if name not in os.environ or (by_sourcing and "ROS_DOMAIN_ID" not in os.environ):
        os.environ[name] = _THIS_MACHINE[name]


def elsewhere_hint() -> str:
    """To end a message that says that another program's topic cannot be found."""
    name = _range_variable()
    closed = os.environ.get(name) == _THIS_MACHINE[name]
    if not closed:
        return ""
    cause = f"started without {name}=1, or on" if name == "ROS_LOCALHOST_ONLY" else "on"
    return f' ({cause} another machine? See "Two machines" in docs/table.md)'


def _range_variable() -> str:
    humble = os.environ.get("ROS_DISTRO") == "humble"
    return "ROS_LOCALHOST_ONLY" if humble else "ROS_AUTOMATIC_DISCOVERY_RANGE"


def use_profile(profile: Path) -> None:
    """Give Fast DDS one of goalie's profiles, unless the user has one of their own."""
    old, new = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    # LARGE_IMAGES may have been exported for a camera driver.
    if {os.environ.get(old), os.environ.get(new)} <= {None, str(LARGE_IMAGES)}:
        renamed = int(importlib.metadata.version("rclpy").split(".")[0]) >= _KILTED_RCLPY
        os.environ[new if renamed else old] = str(profile)
