"""Starting a graph's nodes where there is no `ros2 launch`."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from goalie.graph.nodes import NodeSpec, environment
from goalie_core.errors import GoalieError, require_extra
from goalie_core.process import StopRequest

_GRACE = 5.0

Running = dict[str, subprocess.Popen[bytes]]


def run_graph(graph: list[NodeSpec]) -> None:
    """Run until a signal comes or a node that play needs has ended."""
    stop, ended = StopRequest(), list[NodeSpec]()
    with started(graph) as running:
        while not (stop or ended):
            time.sleep(0.02)
            ended = [node for node in graph if running[node.name].poll() is not None]
            if ended and ended[0].dispensable and not stop:
                print(f"goalie: the {ended[0].name} has ended, but play goes on", file=sys.stderr)
                graph, ended = [node for node in graph if node is not ended[0]], []
        faulty = [] if stop else ended
    for node in faulty:
        status = running[node.name].returncode
        if status < 0:
            how = f"was killed by {signal.Signals(-status).name}"
        else:
            how = "failed" if status else "ended"
        if status or not node.may_finish:
            raise GoalieError(f"the {node.name} node {how}, so the others were stopped")


@contextmanager
def started(graph: list[NodeSpec]) -> Iterator[Running]:
    require_extra("ros")
    running: Running = {}
    try:
        for node in graph:
            running[node.name] = _start(node)
        yield running
    finally:
        for process in running.values():
            process.terminate()
            process.send_signal(signal.SIGCONT)  # or a suspended one would not notice
        for process in running.values():
            _end(process)


def _start(node: NodeSpec) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command_line(node),
        stdin=subprocess.DEVNULL,
        env=os.environ | environment(node),
        # Until a node has set its own handler, Ctrl-C would give a traceback.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
    )


def _end(process: subprocess.Popen[bytes]) -> None:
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
