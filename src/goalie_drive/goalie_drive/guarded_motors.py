"""A real rover's motors: owned by this process alone, and watched by a guard in another."""

import socket
import subprocess
import sys
from contextlib import suppress

from rclpy.node import Node

from goalie_core.errors import GoalieError
from goalie_core.motors import Pair
from goalie_core.table import Table
from goalie_drive.backends import open_motors
from goalie_drive.guard import MOVING, STILL
from goalie_drive.ownership import Ownership


class GuardedMotors:
    """`Motors`. While they run, `check` or `send` must be called within the guard's patience."""

    def __init__(self, node: Node, table: Table, topic: str) -> None:
        topic = node.resolve_topic_name(topic)
        self.ownership = Ownership(node, table.motors, topic)
        self._motors = open_motors(node, table, topic)
        self._state, self._is_guarded = STILL, False
        clock = f"use_sim_time:={str(node.get_parameter('use_sim_time').value).lower()}"
        ros_arguments = ["--ros-args", "-r", f"__ns:={node.get_namespace()}", "-p", clock]
        self._link, far_end = socket.socketpair()
        self._link.setblocking(False)
        with far_end:  # in its own session, no signal to the terminal's processes reaches it
            self._guard = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "goalie_drive.guard",
                    table.model_dump_json(),
                    topic,
                    *ros_arguments,
                ],
                stdin=far_end.fileno(),
                stdout=sys.stderr,
                start_new_session=True,
            )

    def send(self, commands: Pair) -> None:
        if any(commands):
            self._tell_guard(MOVING)
        self._motors.send(commands)
        if not any(commands):
            self._tell_guard(STILL)

    def check(self, now: float) -> str | None:
        if self._guard.poll() is not None:
            raise GoalieError("the motors' guard has ended, and the drive does not run without it")
        self._tell_guard(self._state)
        if not self._is_guarded:
            with suppress(OSError):
                self._is_guarded = bool(self._link.recv(1))
        unguarded = None if self._is_guarded else "waiting for the motors' guard to start"
        faults = (self._motors.check(now), self.ownership.check(now), unguarded)
        return next(filter(None, faults), None)

    def close(self) -> None:
        self._motors.close()
        self._tell_guard(STILL)
        self._link.close()

    def _tell_guard(self, state: bytes) -> None:
        self._state = state
        with suppress(OSError):  # a guard that is frozen or dead must not hold up the motors
            self._link.send(state)
