"""Subscribing to a camera, raw or else compressed, whichever reliability it uses."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from goalie_core.network import elsewhere_hint
from goalie_core.topics import camera_info_beside

SILENCE = 2.0
_PAUSE = 0.3  # seconds without a frame, after which the publisher may have changed
_LEASE = 25.0  # seconds for which DDS may still list a publisher that was killed
IMAGE_CLASSES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class CameraFeed:
    """Hands over the newest `depth` frames only, and keeps the camera_info beside them."""

    def __init__(
        self,
        node: Node,
        topic: str,
        on_image: Callable[[Any], None],
        depth: int = 1,
        raw: bool = False,
        reliable: bool = True,
    ) -> None:
        self._depth, self._raw, self._reliable = depth, raw, reliable
        self.kind, self.paused = Image, False
        self._node, self._on_image = node, on_image
        self._topic = node.resolve_topic_name(topic)
        self._offer: tuple[Any, ...] | None = None
        self._subscription: Any = None
        self._heard_at = time.monotonic()
        self._publishers: set[bytes] = set()
        self._silent: set[bytes] = set()
        self._silent_at = 0.0
        self.rivals: str | None = None
        """What to tell the user if two cameras publish on the topic."""
        self.info: CameraInfo | None = None
        self._info_subscription = node.create_subscription(
            CameraInfo, camera_info_beside(self._topic), self._on_info, qos_profile_sensor_data
        )
        node.create_timer(0.2, self._match_publisher)

    def silence(self) -> str | None:
        """What to tell the user once no frame has come for a while."""
        if time.monotonic() - self._heard_at < SILENCE:
            return None
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if IMAGE_CLASSES.keys() & types
            and self._node.count_publishers(name)
            and "observation" not in name
        ]
        listed = ", ".join(others) or "none"
        return f"no images on {self._topic}; image topics that exist: {listed}{elsewhere_hint()}"

    def _match_publisher(self) -> None:
        if self._offer and not self.paused:
            flowing = time.monotonic() - self._heard_at < _PAUSE
            self._count_cameras(self._offer[0], flowing)
            if flowing:
                return
        offer = None if self.paused else self._on_offer() or self._offer
        if offer == self._offer:
            return
        if self._offer:
            self._node.destroy_subscription(self._subscription)
        if offer:
            topic, self.kind, reliability, durability = offer
            qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
            self._subscription = self._node.create_subscription(
                self.kind, topic, self._hear, qos, raw=self._raw
            )
        self._offer = offer

    def _count_cameras(self, topic: str, flowing: bool) -> None:
        """One that fell silent before another came has been restarted, and is no rival."""
        found = self._node.get_publishers_info_by_topic(topic)
        listed, now = {bytes(each.endpoint_gid) for each in found}, time.monotonic()
        if not flowing:
            self._silent, self._silent_at = self._publishers, now
            return
        if listed <= self._silent or now - self._silent_at > _LEASE:
            self._silent = set()
        self._publishers, count = listed, len(listed - self._silent)
        advice = "end all but one, or correct camera.topic"
        self.rivals = f"{count} cameras publish on {topic}: {advice}" if count > 1 else None

    def _on_offer(self) -> tuple[Any, ...] | None:
        """Be reliable if the camera is: by best effort, large frames often arrive incomplete."""
        for topic in (self._topic, f"{self._topic}/compressed"):
            for publisher in self._node.get_publishers_info_by_topic(topic):
                if kind := IMAGE_CLASSES.get(publisher.topic_type):
                    qos, unreliable = publisher.qos_profile, ReliabilityPolicy.BEST_EFFORT
                    reliability = qos.reliability if self._reliable else unreliable
                    return topic, kind, reliability, qos.durability
        return None

    def _hear(self, image: Any) -> None:
        self._heard_at = time.monotonic()
        self._on_image(image)

    def _on_info(self, info: CameraInfo) -> None:
        """One is enough, and most drivers send it with every frame."""
        self.info = info
        self._node.destroy_subscription(self._info_subscription)
