"""Two long simulations side by side in one ROS domain, with every process's memory.

One plays in lockstep. The other plays in real time, recorded and watched, and is then replayed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.latency import PORT
from goalie_core.table_file import DEFAULT_TABLE
from tests.support.commands import Running
from tests.support.stand_in import isolate

Memory = dict[str, list[float]]


def sample(running: Running, memory: Memory) -> None:
    with suppress(psutil.Error, IndexError):  # a process may end at any moment
        for process, megabytes in running.megabytes().items():
            memory[process.cmdline()[2]].append(megabytes)


def report(name: str, running: Running, memory: Memory) -> None:
    if running.process.wait():
        sys.exit(running.output)
    result = json.loads(next(line for line in running.output.splitlines() if line[:1] == "{"))
    result.pop("each_shot", None)
    print(f"{name}: {result}")
    for module, megabytes in memory.items():
        tenths = [np.median(part) for part in np.array_split(megabytes, 10)]
        print(f"  {module}: {tenths[1]:.1f} MB in the second tenth, {tenths[-1]:.1f} in the last")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=10_000, help="in lockstep")
    parser.add_argument("--minutes", type=float, default=30, help="in real time; tens of MB each")
    arguments = parser.parse_args()
    isolate(95)
    with tempfile.TemporaryDirectory() as scratch:
        folder, memory = Path(scratch), defaultdict(lambda: defaultdict(list))
        fast = ["sim", "--json", "--seed", 11, "--port", 0, "--fast", "--shots", arguments.shots]
        slow = ["sim", "--json", "--seed", 12, "--port", PORT + 1, "--record", folder / "bag"]
        with (
            closing(Running(fast, folder / "lockstep")) as lockstep,
            closing(Running(slow, folder / "real-time")) as real_time,
        ):
            real_time.wait_for("The live page")
            browse = ["-m", "benchmarks.latency", "--browse", "0.2", "--port", str(PORT + 1)]
            browser = subprocess.Popen([sys.executable, *browse], stderr=subprocess.DEVNULL)
            deadline = time.monotonic() + 60 * arguments.minutes
            while lockstep.process.poll() is None or real_time.process.poll() is None:
                if time.monotonic() > deadline:
                    browser.terminate()
                    real_time.close()
                sample(lockstep, memory["lockstep"])
                sample(real_time, memory["real time"])
                time.sleep(1)
            browser.terminate()
        report("lockstep", lockstep, memory["lockstep"])
        report("real time", real_time, memory["real time"])
        replay = ["replay", folder / "bag", "--table", DEFAULT_TABLE, "--json"]
        with closing(Running(replay, folder / "replay")) as replaying:
            while replaying.process.poll() is None:
                sample(replaying, memory["replay"])
                time.sleep(0.05)
        report("its replay", replaying, memory["replay"])


if __name__ == "__main__":
    main()
