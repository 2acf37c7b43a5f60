"""Kill, freeze and restart each of the robot's nodes with the rover at full speed.

A kill happens under one launcher, which must name the node. For a restart the node has a launcher
of its own, as on a second machine, so that only the drive or its guard can stop the rover.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
from diagnostic_msgs.msg import DiagnosticArray

from goalie.graph.nodes import MODULES
from goalie_core.table_file import INFRARED_TABLE, load_table, update_table
from tests.support.commands import Running, wait_until
from tests.support.stand_in import StandIn, isolate

INPUTS = ("camera", "perception", "policy")
NODES = (*INPUTS, "drive", "page", "recorder")
FAULTS = ("kill", "freeze", "restart")
PROMISE = 0.2
LONG_FREEZE = 2.5
TABLE = load_table(INFRARED_TABLE).replace(
    field={"width": 2.0, "length": 2.4},
    rover={"length": 0.4, "marker_spacing": 0.3},
    camera={"topic": "/relayed/image_raw"},
)


class Trial:
    """One robot, from its start to the end of one fault."""

    def __init__(self, victim: str, folder: Path, stack: ExitStack) -> None:
        self.victim, self._folder, self._stack = victim, folder, stack
        self._table, self._launches = folder / "table.yaml", 0
        update_table(self._table, TABLE.model_dump(exclude_none=True))
        self.hardware = StandIn(TABLE)
        self.drive_says = ""
        self.hardware.node.create_subscription(DiagnosticArray, "/diagnostics", self._hear, 10)
        stack.enter_context(self.hardware)
        self.camera = self._start_camera()

    def launch(self, nodes: list[str], arm: bool) -> Running:
        self._launches += 1
        words = ["robot", "--table", self._table, "--port", 0, "--nodes", ",".join(nodes)]
        words += ["--arm"] * arm
        if "recorder" in nodes:
            words += ["--record", self._folder / f"bag-{self._launches}"]
        running = Running(words, self._folder / f"log-{self._launches}")
        return self._stack.enter_context(closing(running))

    def kill(self) -> float:
        robot = self.launch(list(NODES[1:]), arm=True)
        began = self._strike(robot, psutil.Process.kill)
        if self.victim != "camera":  # whose driver is not goalie's to launch
            robot.process.wait()
            assert f"the {self.victim} node was killed by SIGKILL" in robot.output, robot.output
        return self._seconds_to_zero(began)

    def freeze(self) -> float:
        robot = self.launch(list(NODES[1:]), arm=True)
        began = self._strike(robot, psutil.Process.suspend)
        time.sleep(LONG_FREEZE)
        thawed = time.monotonic()
        self._process(robot).resume()
        if self.victim in ("page", "recorder"):
            return self._longest_gap(began)
        self._check_disarmed(thawed)
        return self._seconds_to_zero(began)

    def restart(self) -> float:
        others = self.launch([name for name in NODES[1:] if name != self.victim], arm=True)
        own = others if self.victim == "camera" else self.launch([self.victim], arm=True)
        began = self._strike(own, psutil.Process.kill)
        seconds = self._seconds_to_zero(began) if self.victim in (*INPUTS, "drive") else None
        self.drive_says, again = "", time.monotonic()
        if self.victim == "camera":
            self._start_camera()
        else:
            own.process.wait()
            self.launch([self.victim], arm=False)
        time.sleep(LONG_FREEZE)
        if self.victim == "drive":
            self._check_disarmed(again)
        return self._longest_gap(began) if seconds is None else seconds

    def _start_camera(self) -> psutil.Popen:
        """The stand-in's frames pass through a process, so that there is a driver to kill."""
        camera = psutil.Popen([sys.executable, "-m", "tests.support.bare_node", "camera"])
        self._stack.callback(camera.wait)
        self._stack.callback(subprocess.Popen.kill, camera)
        return camera

    def _process(self, robot: Running) -> psutil.Process:
        return self.camera if self.victim == "camera" else robot.node(MODULES[self.victim])

    def _strike(self, robot: Running, fault) -> float:
        """Shoot at the corners, and bring on the fault while the rover is racing to one."""
        hardware = self.hardware
        wait_until(lambda: hardware.commands, explain=lambda: robot.output + self.drive_says)
        time.sleep(1.5)  # for the page and the recorder, which start more slowly
        process, corners = self._process(robot), itertools.cycle(random.sample([0.1, 1.9], 2))
        while not self._racing():
            wait_until(lambda: not hardware.world.ball)
            x = next(corners)
            hardware.world.strike((x, 0.1), (x, 2.0))
            wait_until(lambda: hardware.world.ball)
            wait_until(lambda: self._racing() or not hardware.world.ball)
            time.sleep(random.uniform(0, hardware.world.frame_period))
        began = time.monotonic()
        fault(process)
        return began

    def _racing(self) -> bool:
        fast = abs(self.hardware.world.body["speed"]) > 0.85 * TABLE.top_speed
        return fast and any(self.hardware.commands[-1][1])

    def _seconds_to_zero(self, began: float) -> float:
        """Until the zero that nothing but zeros follow."""
        commands = self.hardware.commands
        wait_until(lambda: not any(commands[-1][1]))
        time.sleep(0.3)
        zeros = itertools.takewhile(lambda sent: not any(sent[1]), reversed(commands))
        return min(at for at, _ in zeros) - began

    def _longest_gap(self, began: float) -> float:
        """The longest that a command to move stood. After a zero, the drive may keep silent."""
        pairs = itertools.pairwise([*self.hardware.commands, (time.monotonic(), None)])
        return max(until - at for (at, sent), (until, _) in pairs if until > began and any(sent))

    def _check_disarmed(self, since: float) -> None:
        self.drive_says = ""
        wait_until(lambda: "`goalie arm` arms it" in self.drive_says, 10, lambda: self.drive_says)
        assert not any(any(sent) for at, sent in self.hardware.commands if at > since)

    def _hear(self, diagnostics: DiagnosticArray) -> None:
        for status in diagnostics.status:
            if status.name.endswith("/drive"):
                self.drive_says = status.message


def _measured(victim: str, fault: str) -> str:
    stops = victim in (*INPUTS, "drive") or fault == "kill"
    return "to zero" if stops else "that a moving command stood"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=108)
    parser.add_argument("--nodes", nargs="+", choices=NODES, default=NODES)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS)
    arguments = parser.parse_args()
    isolate(94)
    random.seed(0)
    kinds = itertools.cycle(itertools.product(arguments.nodes, arguments.faults))
    results = defaultdict(list)
    for victim, fault in itertools.islice(kinds, arguments.trials):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            results[victim, fault].append(getattr(Trial(victim, Path(folder), stack), fault)())
        print(f"{fault} {victim}: {1000 * results[victim, fault][-1]:.0f} ms", file=sys.stderr)
    for (victim, fault), seconds in results.items():
        each = ", ".join(f"{1000 * value:.0f}" for value in sorted(seconds))
        print(f"{fault} {victim}, ms {_measured(victim, fault)}: {each}")
    times = [value for each in results.values() for value in each]
    late = sum(value > PROMISE for value in times)
    print(f"{len(times) - late} of {len(times)} faults were dealt with in {PROMISE} s")
    sys.exit(late > 0)


if __name__ == "__main__":
    main()
