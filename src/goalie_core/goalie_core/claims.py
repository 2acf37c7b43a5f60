"""Claims on what only one process on this machine may have: a node's place, or a set of motors.

A claim is an abstract Unix socket, so it needs no file and ends with its process.
"""

import hashlib
import os
import socket

from goalie_core.errors import GoalieError


def claim(what: str, refusal: str) -> socket.socket:
    """It lasts until the result is closed or dropped."""
    held = socket.socket(socket.AF_UNIX)
    try:
        held.bind(f"\0goalie-{hashlib.sha256(what.encode()).hexdigest()}")
    except OSError:
        held.close()
        raise GoalieError(refusal) from None
    return held


def in_domain(name: str) -> str:
    return f"{name} in domain {int(os.environ.get('ROS_DOMAIN_ID') or 0)}"


def claim_node(namespace: str, name: str) -> socket.socket:
    owner = "`goalie robot` or `goalie calibrate`" if name == "drive" else "command"
    refusal = f"{namespace} already has a {name} node: end the {owner} that started it"
    return claim(in_domain(f"{namespace}/{name}"), refusal)


def is_node_claimed(namespace: str, name: str) -> bool:
    try:
        claim_node(namespace, name).close()
    except GoalieError:
        return True
    return False
