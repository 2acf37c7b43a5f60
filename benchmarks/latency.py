"""From publishing an image to receiving its cmd_vel, beside three bare rclpy nodes.

Only frames with the ball on its way count, since the policy rests during the others.
"""

import argparse
import asyncio
import math
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from goalie.graph.launcher import command_line
from goalie.graph.nodes import robot_graph
from goalie.graph.options import RobotOptions
from goalie_core.network import LARGE_IMAGES, use_profile
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, INFRARED_TABLE, load_table, update_table
from tests.support.stand_in import StandIn, isolate

PORT = 8659
ROLES = ["perception", "policy", "drive"]


def enlarged(table: Table, size: tuple[int, int], fps: float) -> Table:
    """The same view, in the middle of a larger picture."""
    (width, height), corners = table.camera.size, table.camera.corners
    scale = size[1] / height
    margin = (size[0] - scale * width) / 2
    corners = {name: (margin + scale * x, scale * y) for name, (x, y) in corners}
    return table.replace(camera={"size": size, "fps": fps, "corners": corners})


def measure(
    table: Table, commands: list[list[str]], seconds: float
) -> tuple[list[float], float, list[float]]:
    """The latencies, the fraction of frames answered, and each process's memory in MB."""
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
            for process in reversed(processes):
                process.terminate()
                process.wait()


def browse(port: int, pause: float) -> None:
    """Ask the page for a snapshot after every pause, as a browser does. Its drawing is left out."""

    async def look() -> None:
        await asyncio.sleep(2)
        async with aiohttp.ClientSession() as session:
            live = await session.ws_connect(f"http://127.0.0.1:{port}/live")
            while True:
                await live.send_json({"do": "look"})
                await asyncio.sleep(pause)
                await live.receive()

    asyncio.run(look())


def compare(
    name: str, table: Table, seconds: float, rounds: int, extras: bool, learning: bool = False
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "table.yaml"
        update_table(path, table.model_dump(exclude_none=True))

        def robot(**options: str) -> list[list[str]]:
            graph = robot_graph(RobotOptions(table=str(path), arm=True, port=PORT, **options))
            return [command_line(node) for node in graph]

        def browser(pause: float) -> list[str]:
            return [sys.executable, "-m", "benchmarks.latency", "--browse", str(pause)]

        graphs = {
            "bare": [[sys.executable, "-m", "tests.support.bare_node", role] for role in ROLES],
            "goalie": robot(),
        }
        if extras:
            graphs["with a browser"] = [*robot(), browser(0.05)]
            graphs["with a stalled browser"] = [*robot(), browser(600)]
            graphs["recording"] = robot(record=f"{scratch}/bag")
        if learning:
            graphs["learning"] = robot(learn=f"{scratch}/learned")
        results = {graph: [] for graph in graphs}
        for _ in range(rounds):  # in turns, so that both meet the same machine
            for graph, commands in graphs.items():
                results[graph].append(
                    measure(table, commands, min(seconds, 9) if graph == "bare" else seconds)
                )
                shutil.rmtree(f"{scratch}/bag", ignore_errors=True)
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
    parser.add_argument("--seconds", type=float, default=9)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--infra-red", action="store_true")
    parser.add_argument("--learning", action="store_true")
    parser.add_argument("--full-hd", action="store_true")
    parser.add_argument("--browse", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, default=PORT, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.browse:
        browse(arguments.port, arguments.browse)
    isolate(90)
    table, seconds = (
        load_table(INFRARED_TABLE if arguments.infra_red else DEFAULT_TABLE),
        arguments.seconds,
    )
    use_profile(LARGE_IMAGES)  # for the stand-in camera, as the docs advise for a real one
    if arguments.full_hd:
        # The simulated webcam can render no faster beside the nodes, on two cores.
        compare("1920x1080 at 15 fps", enlarged(table, (1920, 1080), 15), seconds, 1, extras=False)
    else:
        compare(
            "640x480 at 30 fps",
            table,
            seconds,
            arguments.rounds,
            extras=not arguments.infra_red,
            learning=arguments.learning,
        )


if __name__ == "__main__":
    main()
