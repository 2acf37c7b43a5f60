"""The halt node: it sends the last zero for a drive node that was killed outright, and ends."""

import time

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.health import Level, Status
from goalie_core.node import GoalieNode
from goalie_core.process import StopRequest
from goalie_drive.backends import CONNECTING_TIME, open_motors
from goalie_drive.driver import WATCH_EVERY

_ZEROS = 25  # the base may find this node a little after this node has found the base


class HaltNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("halt")
        self._motors = open_motors(self, self.table_parameter(), topics.CMD_VEL)
        self._deadline, self._sent = time.monotonic() + CONNECTING_TIME, 0
        self.create_timer(WATCH_EVERY, self._send_zero)

    def should_end(self, stop: StopRequest) -> bool:
        """Not at Ctrl-C, which is just what someone who sees a runaway rover will press."""
        return self.finished

    def _send_zero(self) -> None:
        now = time.monotonic()
        fault = self._motors.check(now)
        if fault is None:
            self._motors.send((0.0, 0.0))
            self._sent += 1
            self.finished = self._sent >= _ZEROS
        elif now > self._deadline:
            raise GoalieError(f"the motors could not be stopped: {fault}")

    def status(self) -> Status:
        return Status(Level.OK, "stopping the motors")

    def close(self) -> None:
        self._motors.close()
