"""Claims on what only one process on this machine may have: a node's place, or a set of motors.

A claim is an abstract Unix socket, so it needs no file and ends with its process.
"""

import hashlib
import os
import re
import socket
from pathlib import Path

from goalie_core.errors import GoalieError

_SIMULATED_SOURCES = ("simulator", "player")


def claim(what: str, refusal: str) -> socket.socket:
    """It lasts until the result is closed or dropped."""
    return _bound(hashlib.sha256(what.encode()).hexdigest(), refusal)


def in_domain(name: str) -> str:
    return f"{name} in domain {_domain()}"


def claim_node(namespace: str, name: str) -> socket.socket:
    owner = "`goalie robot` or `goalie calibrate`" if name == "drive" else "command"
    refusal = f"{namespace} already has a {name} node: end the {owner} that started it"
    if name in _SIMULATED_SOURCES and namespace in claimed_robots():
        raise GoalieError(f"{namespace} is a running robot's namespace: choose another")
    return claim(in_domain(f"{namespace}/{name}"), refusal)


def is_node_claimed(namespace: str, name: str) -> bool:
    try:
        claim_node(namespace, name).close()
    except GoalieError:
        return True
    return False


def claim_robot(namespace: str) -> socket.socket:
    """For what drives real motors. Its name can be read, so `goalie stop` finds them all."""
    if any(is_node_claimed(namespace, name) for name in _SIMULATED_SOURCES):
        raise GoalieError(f"{namespace} is in use: choose another --namespace, or end what has it")
    return _bound(f"robot-{_domain()}-{namespace}", f"{namespace} already has a robot")


def claimed_robots() -> set[str]:
    """The namespaces of this machine's robots, frozen ones included."""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    return set(re.findall(rf"@goalie-robot-{_domain()}-(/[\w/]+)$", sockets, re.MULTILINE))


def _domain() -> int:
    return int(os.environ.get("ROS_DOMAIN_ID") or 0)


def _bound(name: str, refusal: str) -> socket.socket:
    held = socket.socket(socket.AF_UNIX)
    try:
        held.bind(f"\0goalie-{name}")
    except OSError:
        held.close()
        raise GoalieError(refusal) from None
    return held
