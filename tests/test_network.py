"""Closed and open, between two network namespaces that stand for two machines."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from goalie_core import network
from goalie_core.errors import GoalieError
from goalie_core.network import LARGE_IMAGES, OPEN_NETWORK, configured
from goalie_core.table_file import INFRARED_TABLE
from tests.support.commands import Running, wait_until

RANGE, PROFILE = "ROS_AUTOMATIC_DISCOVERY_RANGE", "FASTDDS_DEFAULT_PROFILES_FILE"
SOURCED = {"ROS_VERSION": "2", RANGE: "SUBNET", "ROS_DOMAIN_ID": "42"}
HARDWARE = f"""
import time
from tests.support.stand_in import StandIn
from goalie_core.table_file import load_table
with StandIn(load_table({str(INFRARED_TABLE)!r})):
    time.sleep(200)
"""


class Machine:
    """A network namespace, which lasts as long as its first process."""

    def __init__(self, stack, folder, unshare):
        self._stack, self._folder = stack, folder
        script = "ip link set lo up; echo; exec sleep 200"
        self.holder = self.spawn([*unshare, "sh", "-c", script], stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.enter = ["nsenter", "-t", str(self.holder.pid), "-U", "-n", "--preserve-credentials"]

    def spawn(self, command, **options):
        process = self._stack.enter_context(subprocess.Popen(command, **options))
        self._stack.callback(process.terminate)
        return process

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def command(self, settings):
        return [*self.enter, "env", *(f"{name}={value}" for name, value in settings.items())]

    def hardware(self, settings):
        self.spawn([*self.command(settings), sys.executable, "-c", HARDWARE])

    def robot(self, *words, settings=SOURCED):
        log = self._folder / f"{time.monotonic()}.txt"
        running = Running(["robot", "--table", INFRARED_TABLE, *words], log, self.command(settings))
        return self._stack.enter_context(closing(running))

    def goalie(self, *words, settings=SOURCED):
        command = [*self.command(settings), sys.executable, "-m", "goalie", *words]
        result = subprocess.run(command, capture_output=True, text=True)
        return result.stdout + result.stderr


@pytest.fixture
def machines(tmp_path, monkeypatch):
    if not shutil.which("ip") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("this needs iproute2, and leave to make network namespaces")
    monkeypatch.chdir(Path(__file__).parents[1])
    with ExitStack() as stack:
        here = Machine(stack, tmp_path, ["unshare", "-rn"])
        there = Machine(stack, tmp_path, [*here.enter, "unshare", "-n"])
        here.shell(f"ip link add cable type veth peer name cable netns {there.holder.pid}")
        for number, machine in enumerate((here, there), 1):
            machine.shell(f"ip addr add 10.9.0.{number}/24 dev cable; ip link set cable up")
            machine.shell("ip route add default dev cable")
        yield here, there


@pytest.mark.realtime
def test_by_default_no_setting_of_ros_lets_another_machine_arm_the_rover(machines):
    here, there = machines
    here.hardware(SOURCED)  # a driver or a base that knows nothing of goalie is still heard
    robot = here.robot(settings=SOURCED | {"ROS_STATIC_PEERS": "10.9.0.2"})
    robot.wait_for("not armed yet")
    peer = SOURCED | {"ROS_STATIC_PEERS": "10.9.0.1"}
    assert "no robot answers" in there.goalie("arm", "--open-network", settings=peer)
    assert here.goalie("arm") == "armed\n"
    ours = {each.pid for each in psutil.Process(robot.process.pid).children(recursive=True)}
    listing = subprocess.check_output([*here.enter, "ss", "-Hanptu"], text=True).splitlines()
    bound = [line.split()[4] for line in listing if any(f"pid={pid}," in line for pid in ours)]
    assert {address.rpartition(":")[0] for address in bound} == {"127.0.0.1"}


@pytest.mark.realtime
def test_the_errors_name_the_option_that_reaches_hardware_on_another_machine(machines):
    here, there = machines
    there.hardware(SOURCED)
    closed = here.robot()
    for fault in ("no images on /image_raw", "no subscriber on /cmd_vel"):
        closed.wait_for(fault)
        [line] = [each for each in closed.output.splitlines() if fault in each]
        assert "--open-network" in line
    closed.close()
    here.robot("--open-network").wait_for("not armed yet")
    assert there.goalie("arm", "--open-network") == "armed\n"

    second = there.robot("--open-network", "--nodes", "drive", "--arm")
    wait_until(lambda: second.process.poll() is not None, explain=lambda: second.output)
    assert "a drive on another machine already owns the motors" in second.output
    assert here.goalie("stop") == "stopped and disarmed\n"


@pytest.mark.parametrize(
    ("exported", "is_open", "kept"),
    [("mine.xml", True, True), (LARGE_IMAGES, True, False), ("mine.xml", False, False)],
)
def test_only_an_open_network_keeps_the_users_own_profile(monkeypatch, exported, is_open, kept):
    monkeypatch.setattr(os, "environ", {PROFILE: str(exported), OPEN_NETWORK: str(int(is_open))})
    with configured("rmw_fastrtps_cpp"):
        assert (str(exported) in os.environ.values()) == kept


def test_other_middleware_is_kept_to_loopback_or_refused_with_a_setting_that_works(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    with configured("rmw_cyclonedds_cpp"):
        assert "<MaxAutoParticipantIndex>32<" in os.environ["CYCLONEDDS_URI"]
    advice = r"tcp/127\.0\.0\.1:7447.*--open-network"
    with pytest.raises(GoalieError, match=advice), configured("rmw_zenoh_cpp"):
        pass
    assert "ROS_DOMAIN_ID 0" in network.elsewhere_hint()
