"""The bag player node: a bag's camera, in real time, and nothing else from it."""

import time
from pathlib import Path

from sensor_msgs.msg import CameraInfo

from goalie.bags.footage import footage
from goalie.bags.reader import Bag, Stored
from goalie_core import topics
from goalie_core.health import Level, Status
from goalie_core.node import GoalieNode
from goalie_perception.feed import IMAGE_CLASSES

_LINGER = 0.5  # so that the last frames are dealt with before the launch ends


class BagPlayerNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("player")
        self._bag = Bag(Path(self.parameter("bag", "", "The bag to play.")))
        topic = self.parameter("topic", "", "Its camera. Empty is the table's, or a recording's.")
        self._footage = footage(self._bag, self.table_parameter(), topic)
        self._info: bytes | None = None
        self._next = self._next_image()
        assert self._next  # or `footage` would have raised
        self._images = self.create_publisher(IMAGE_CLASSES[self._next.kind], topics.IMAGE, 1)
        self._infos = self.create_publisher(CameraInfo, "camera_info", 1)
        self._started: float | None = None
        self._due = 0.0
        self.create_timer(0.002, self._play)

    def _next_image(self) -> Stored | None:
        for role, stored in self._footage:
            if role == "image":
                return stored
            if role == "camera_info":
                self._info = stored.serialized()
        return None

    def _play(self) -> None:
        if self._started is None:
            # A watched page subscribes too, perhaps before perception and the policy have started.
            answering = all(map(self.count_publishers, (topics.OBSERVATION, topics.ACTION)))
            if answering and self._images.get_subscription_count():
                self._started = time.monotonic()
            return
        elapsed = time.monotonic() - self._started
        if self._next is None:
            self.finished = elapsed > self._due + _LINGER
        elif elapsed >= self._next.seconds:
            if self._info:  # with every frame, as a driver does, though a recording holds only one
                self._infos.publish(self._info)
            self._images.publish(self._next.serialized())
            self._due, self._next = self._next.seconds, self._next_image()

    def status(self) -> Status:
        if self._started is None:
            return Status(Level.WARN, "waiting for perception and the policy")
        return Status(Level.OK, f"playing {self._bag.path}")
