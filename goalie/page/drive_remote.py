"""The page's Arm and Stop, and what has become of them."""

import math
import time
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from goalie_core import topics

_ANSWER_WITHIN = 0.5  # seconds
_REFUSAL_SHOWN_FOR = 6.0
_UNSTOPPED = "The drive has not answered Stop. If the rover is moving, switch it off."


class DriveRemote:
    def __init__(self, node: Node) -> None:
        self._arm = node.create_client(Trigger, topics.ARM)
        self._stop = node.create_client(Trigger, topics.STOP)
        self._stopping_since = math.inf
        self._refusal, self._refused_at = "", -math.inf
        node.create_timer(_ANSWER_WITHIN, self._insist)

    def arm(self, drive_is_there: bool) -> None:
        """It is asked for once, and never left to wait for a drive."""
        if not drive_is_there:
            self._refuse("the drive does not answer")
        elif math.isfinite(self._stopping_since):
            self._refuse("the rover is being stopped")
        else:
            self._arm.call_async(Trigger.Request()).add_done_callback(self._on_arm_answer)

    def stop(self) -> None:
        """It is asked for until the drive answers."""
        self._stopping_since, self._refusal = min(self._stopping_since, time.monotonic()), ""
        self._stop.call_async(Trigger.Request()).add_done_callback(self._on_stop_answer)

    def notice(self, is_armed: bool) -> str:
        now = time.monotonic()
        if is_armed or now - self._refused_at > _REFUSAL_SHOWN_FOR:
            self._refusal = ""
        return _UNSTOPPED if now - self._stopping_since > _ANSWER_WITHIN else self._refusal

    def _insist(self) -> None:
        if (
            time.monotonic() - self._stopping_since > _ANSWER_WITHIN
            and self._stop.service_is_ready()
        ):
            self.stop()

    def _on_arm_answer(self, future: Any) -> None:
        if not future.result().success:
            self._refuse(future.result().message)

    def _on_stop_answer(self, future: Any) -> None:
        if future.result().success:
            self._stopping_since = math.inf

    def _refuse(self, reason: str) -> None:
        self._refusal, self._refused_at = f"Cannot arm: {reason}", time.monotonic()
