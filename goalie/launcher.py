"""Starting a graph's nodes where there is no `ros2 launch`."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from goalie.graph import NodeSpec
from goalie_core.errors import GoalieError, require_extra
from goalie_core.process import LAUNCHER_PID, StopRequest

_GRACE = 5.0

Running = dict[str, subprocess.Popen[bytes]]


def run_graph(graph: list[NodeSpec]) -> None:
    """Run until a signal comes or any node ends."""
    stop = StopRequest()
    with started(graph) as nodes:
        while not stop and all(process.poll() is None for process in nodes.values()):
            time.sleep(0.02)
        failed = {name: process.returncode for name, process in nodes.items() if process.returncode}
    if failed and not stop:
        name, status = failed.popitem()
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else "failed"
        raise GoalieError(f"the {name} node {how}, so the others were stopped")


@contextmanager
def started(graph: list[NodeSpec]) -> Iterator[Running]:
    require_extra("ros")
    nodes: Running = {}
    try:
        for node in graph:
            nodes[node.name] = subprocess.Popen(
                command_line(node),
                stdin=subprocess.DEVNULL,
                env=os.environ | {LAUNCHER_PID: str(os.getpid())},
                # Until a node has set its own handler, Ctrl-C would give a traceback.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
            )
        yield nodes
    finally:
        for process in reversed(nodes.values()):  # the drive first
            process.terminate()
        for process in nodes.values():
            try:
                process.wait(_GRACE)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def command_line(node: NodeSpec) -> list[str]:
    words = [sys.executable, "-m", node.module, "--ros-args", "-r", f"__ns:={node.namespace}"]
    for name, value in node.parameters.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    for name, target in node.remaps.items():
        words += ["-r", f"{name}:={target}"]
    return words
