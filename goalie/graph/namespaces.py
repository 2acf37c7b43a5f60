"""Naming a graph's namespace, so that no simulation's can be a robot's."""

import itertools
import os
import re
import socket

from goalie_core.claims import claim, claimed_robots, in_domain, is_node_claimed
from goalie_core.errors import GoalieError
from goalie_core.network import is_open
from goalie_core.topics import ROBOT_NAMESPACE

_LONGEST = 80
_WORD = r"[A-Za-z]\w*"
_TAKEN: list[socket.socket] = []


def robot_namespace(wanted: str) -> str:
    """A word goes under /goalie. A name that starts with a slash is taken as it is."""
    namespace = wanted.rstrip("/") if wanted.startswith("/") else f"/goalie/{wanted or 'robot'}"
    if len(namespace) > _LONGEST or not re.fullmatch(f"(/{_WORD})+", namespace, re.ASCII):
        raise GoalieError(f"the namespace must be a word, such as bench_a, not {wanted!r:.60}")
    return namespace


def private_namespace(wanted: str, kind: str) -> str:
    """For a simulation or a replay. The first of a kind is always /goalie/KIND."""
    name = wanted.strip("/").removeprefix("goalie/") if wanted else _first_free(kind)
    if len(name) > _LONGEST or not re.fullmatch(_WORD, name, re.ASCII):
        raise GoalieError(f"the namespace must be one word, such as {kind}_a, not {wanted!r:.60}")
    if (namespace := f"/goalie/{name}") in {ROBOT_NAMESPACE, *claimed_robots()}:
        raise GoalieError(f"{namespace} is a robot's namespace: choose another")
    return namespace


def _first_free(kind: str) -> str:
    """It stays this process's, so that two that start together cannot choose the same."""
    if is_open():  # another machine may have the plain name
        return f"{kind}_{os.urandom(3).hex()}"
    for number in itertools.count(1):
        name = kind if number == 1 else f"{kind}_{number}"
        if not any(is_node_claimed(f"/goalie/{name}", node) for node in ("policy", "drive")):
            try:
                _TAKEN.append(claim(in_domain(f"/goalie/{name}"), ""))
            except GoalieError:
                continue
            break
    return name
