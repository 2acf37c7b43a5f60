"""The bag player node: a bag's camera, in real time, and nothing else from it."""

import time
from pathlib import Path
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from goalie.bags.footage import footage
from goalie.bags.reader import Bag
from goalie_core import topics
from goalie_core.health import Level, Status
from goalie_core.node import GoalieNode

_KINDS = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in (Image, CompressedImage, CameraInfo)}
_LINGER = 0.5  # so that the last frames are dealt with before the launch ends


class BagPlayerNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("player")
        self._bag = Bag(Path(self.parameter("bag", "", "The bag to play.")))
        topic = self.parameter("topic", "", "Its camera. Empty is the table's, or a recording's.")
        whole = footage(self._bag, self.table_parameter(), topic)
        self._footage = (each for each in whole if each[1].kind in _KINDS)
        self._next = next(self._footage, None)
        self._outputs: dict[str, Any] = {}
        self._started: float | None = None
        self._due = 0.0
        self.create_timer(0.002, self._play)

    def _play(self) -> None:
        elapsed = time.monotonic() - (self._started or time.monotonic())
        if self._next is None:
            self.finished = elapsed > self._due + _LINGER
            return
        role, stored = self._next
        if role not in self._outputs:
            name = topics.IMAGE if role == "image" else role
            self._outputs[role] = self.create_publisher(_KINDS[stored.kind], name, 1)
        if self._started is None:
            if not (
                self._outputs[role].get_subscription_count()
                and self.count_subscribers(topics.OBSERVATION)
            ):
                return
            self._started = time.monotonic() if role == "image" else None
        if elapsed >= stored.seconds:
            self._outputs[role].publish(stored.serialized())
            self._due, self._next = stored.seconds, next(self._footage, None)

    def status(self) -> Status:
        return Status(Level.OK, f"playing {self._bag.path}")
