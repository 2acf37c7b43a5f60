"""How long an armed robot's commands pause while other programs join its ROS domain and leave."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from goalie_core.network import LARGE_IMAGES, use_profile
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_drive.driver import STALE_AFTER
from tests.support.commands import Running, goalie, wait_until
from tests.support.stand_in import StandIn, isolate

BARE_NODE = """
import rclpy
rclpy.init()
rclpy.spin_once(rclpy.create_node("newcomer"), timeout_sec=1)
"""


def longest_pause(hardware: StandIn, visit: Callable[[], object]) -> float:
    """An armed rover at rest gets one command for each frame, and none from the watchdog."""
    del hardware.commands[:-1]
    visit()
    time.sleep(0.5)
    times = [*(at for at, _ in hardware.commands), time.monotonic()]
    return max(later - earlier for earlier, later in itertools.pairwise(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=40)
    visits = parser.parse_args().visits
    isolate(93)
    plain = dict(os.environ)
    use_profile(LARGE_IMAGES)  # for the stand-in camera, as the docs advise for a real one
    newcomers = {
        "a simulation": lambda: goalie("sim", "--fast", "--shots", 2),
        "goalie arm": lambda: goalie("arm"),
        "a bare node": lambda: subprocess.check_call([sys.executable, "-c", BARE_NODE], env=plain),
    }
    words = ["robot", "--table", DEFAULT_TABLE, "--arm", "--port", 0]
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn(load_table(DEFAULT_TABLE)) as hardware,
        closing(Running(words, Path(folder) / "log")),
    ):
        wait_until(lambda: hardware.commands)
        for name, visit in newcomers.items():
            pauses = [longest_pause(hardware, visit) for _ in range(visits)]
            stops = sum(pause > STALE_AFTER for pause in pauses)
            print(f"{name}: {stops} of {visits} stopped play; at most {1000 * max(pauses):.0f} ms")


if __name__ == "__main__":
    main()
