"""From publishing an image to receiving its cmd_vel, beside three bare rclpy nodes.

Only frames with the ball on its way count, since the policy rests during the others.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.stand_in import StandIn, isolate
from goalie.graph import robot_graph
from goalie.launcher import command_line
from goalie.options import RobotOptions
from goalie_core.process import allow_large_images
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table, update_table

ROLES = ["perception", "policy", "drive"]


def full_hd(table: Table) -> Table:
    corners = {name: (240 + 2.25 * x, 2.25 * y) for name, (x, y) in table.camera.corners}
    return table.replace(camera={"size": (1920, 1080), "fps": 60, "corners": corners})


def measure(
    table: Table, commands: list[list[str]], seconds: float
) -> tuple[list[float], float, list[float]]:
    """The latencies, the share of frames answered, and each process's memory in MB."""
    with StandIn(table) as hardware:
        processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        try:
            while not hardware.commands:
                time.sleep(0.1)
            time.sleep(1)
            hardware.world.shoot(math.inf)
            frames, answers = hardware.frames, len(hardware.commands)
            time.sleep(seconds)
            answered = (len(hardware.commands) - answers) / (hardware.frames - frames)
            memory = [psutil.Process(each.pid).memory_info().rss / 1e6 for each in processes]
            return list(hardware.latencies), answered, memory
        finally:
            for process in processes:
                process.kill()
                process.wait()


def compare(name: str, table: Table, seconds: float, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "table.yaml"
        update_table(path, table.model_dump(exclude_none=True))
        graphs = {
            "bare": [[sys.executable, "-m", "benchmarks.bare_node", role] for role in ROLES],
            "goalie": [
                command_line(node) for node in robot_graph(RobotOptions(table=str(path), arm=True))
            ],
        }
        results = {graph: [] for graph in graphs}
        for _ in range(rounds):  # in turns, so that both meet the same machine
            for graph, commands in graphs.items():
                results[graph].append(measure(table, commands, seconds))
    floor = np.median(np.concatenate([each[0] for each in results["bare"]]))
    for graph, runs in results.items():
        latencies = np.concatenate([each[0] for each in runs])
        median, worst = np.percentile(latencies, [50, 99])
        print(
            f"{name}, {graph}: median {1000 * median:.2f} ms ({median / floor:.2f}x), "
            f"99th percentile {1000 * worst:.2f} ms over {len(latencies)} frames; "
            f"{np.mean([each[1] for each in runs]):.1%} as many commands as frames; "
            f"MB a node: {np.max([each[2] for each in runs], axis=0).round()}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    isolate(90)
    allow_large_images()  # for the stand-in camera, as the docs advise for a real one
    table = load_table(DEFAULT_TABLE)
    compare("640x480 at 30 fps", table, arguments.seconds, arguments.rounds)
    compare("1920x1080 at 60 fps", full_hd(table), arguments.seconds, 1)


if __name__ == "__main__":
    main()
