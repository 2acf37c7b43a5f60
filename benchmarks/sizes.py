"""Every command and node on a small input, and on one ten times as large."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_sensor_data

from benchmarks.latency import PORT, enlarged
from goalie_core.table_file import DEFAULT_TABLE, load_table, update_table
from goalie_core.wire import seconds
from goalie_policy.policy_file import SHIPPED_POLICY
from tests.support.commands import Running, goalie, wait_until
from tests.support.stand_in import Peer, StandIn, isolate

COMMANDS = {
    "sim --fast --shots {n}": 10,
    "sim --fast --shots {n} --record camera-{n}": 10,
    "sim --fast --shots {n} --view ideal --record ideal-{n}": 30,
    "sim --fast --shots {n} --physics mujoco": 10,
    "replay camera-{n} --table table.yaml": 10,
    "replay camera-{n} --table table.yaml --video {out}.mp4": 10,
    "train --task paper --set steps={n} --out paper-{n}": 1_000_000,
    "train --table table.yaml --set steps={n} --out {out}": 900_000,
    "train --table table.yaml --bag ideal-{n} --set steps=1 --out {out}": 30,
    "eval paper-1000000/policy.onnx --task paper --shots {n}": 10_000,
    "eval policy.onnx --table table.yaml --shots {n}": 10_000,
    "eval policy.onnx warm --table table.yaml --shots {n} --each-shot": 10_000,
    "imitate --task paper --method dagger --set shots={n} --out {out}": 100,
    "imitate --task paper --method bc --set shots={n} --out {out}": 400,
    "sweep --task paper --until 0.98 --seeds {n} --out {out}": 2,
    "experiment --scale {n} --out {out}": 0.001,
    "lecture --seeds 1 --scale {n} --out {out}": 0.1,
    "animate --shots {n} --out {out}.gif": 2,
}
"""Each with its smaller size. They run in one folder, and some use what others made."""


def cost(command: str) -> str:
    """The time, and the largest process. `getrusage` would count this one, from before the exec."""
    began, megabytes = time.perf_counter(), 0.0
    running = Running(command.split(), Path("log"))
    while running.process.poll() is None:
        megabytes = max([megabytes, *running.megabytes().values()])
        time.sleep(0.05)
    if running.process.returncode:
        sys.exit(running.output)
    return f"{time.perf_counter() - began:6.1f} s {megabytes:5.0f} MB"


def commands() -> None:
    goalie("train", "--table", "table.yaml", "--set", "steps=1", "--out", "warm")  # Numba compiles
    for index, (command, size) in enumerate(COMMANDS.items()):
        small, large = (cost(command.format(n=n, out=f"{index}-{n}")) for n in (size, 10 * size))
        print(f"{small}  |{large}   {command.format(n=size, out='out')}", flush=True)


def instant_commands() -> None:
    print(f"--help: {max(goalie('--help')[0] for _ in range(5)):.2f} s, the slowest of five")
    with (
        StandIn(load_table("table.yaml")),
        closing(Running(["robot", "--table", "table.yaml"], Path("log"))) as robot,
    ):
        robot.wait_for("not armed yet")
        for command in ("arm", "stop"):
            print(f"{command}: {max(goalie(command)[0] for _ in range(5)):.2f} s, likewise")


def nodes(size: tuple[int, int]) -> None:
    """Each node's CPU time for one frame, in lockstep, while recorded and watched."""
    table, path = enlarged(load_table("table.yaml"), size, fps=30), Path(f"{size[0]}.yaml")
    update_table(path, table.model_dump(exclude_none=True))
    words = ["sim", "--fast", "--table", path, "--namespace", "sized", "--record", path.stem]
    peer, clock = Peer("clock"), [0.0]
    peer.node.create_subscription(
        PoseStamped,
        "/goalie/sized/rover_pose",
        lambda pose: clock.append(seconds(pose.header.stamp)),
        qos_profile_sensor_data,
    )
    browse = [sys.executable, "-m", "benchmarks.latency", "--browse", "0.1"]
    with peer, closing(Running([*words, "--port", PORT], Path("log"))) as sim:
        sim.wait_for("shot 1")
        browser = subprocess.Popen(browse, cwd=Path(__file__).parents[1])
        began = clock[-1]
        before = {node: sum(node.cpu_times()[:2]) for node in sim.nodes}
        wait_until(lambda: clock[-1] > began + 60, timeout=300)
        frames = (clock[-1] - began) * table.camera.fps
        costs = [
            f"{node.cmdline()[2]} {1000 * (sum(node.cpu_times()[:2]) - used) / frames:.2f} ms"
            for node, used in before.items()
        ]
        browser.terminate()
    print(f"{size[0]}x{size[1]}, a frame: {', '.join(costs)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["commands", "nodes"])
    only = parser.parse_args().only
    isolate(96)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("table.yaml").symlink_to(DEFAULT_TABLE)
        Path("policy.onnx").symlink_to(SHIPPED_POLICY)
        if only != "commands":
            instant_commands()
            nodes((640, 480))
            nodes((2048, 1536))
        if only != "nodes":
            commands()


if __name__ == "__main__":
    main()
