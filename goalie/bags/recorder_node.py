"""The recorder node. It has a process of its own and a low priority, so play never waits for it."""

import struct
import time
from array import array
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Joy
from std_msgs.msg import Empty, String

from goalie.bags.format import RECODED
from goalie.bags.writer import BagWriter
from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.health import Level, Status
from goalie_core.images import picture_of
from goalie_core.lens import lens_of
from goalie_core.node import GoalieNode
from goalie_core.table_file import load_table
from goalie_perception.feed import CameraFeed

_FLUSH_EVERY = 0.5
# Above this quality most of the bytes are the sensor's noise.
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 50, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
_EVERY_FRAME = {
    topics.OBSERVATION: Image,
    topics.ROVER_POSE: PoseStamped,
    topics.BALL: PointStamped,
    topics.ACTION: Joy,
    topics.APPLIED_ACTION: Joy,
    topics.COMMAND: TwistStamped,
}


class RecorderNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._folder = Path(self.parameter("record", "", "The bag's folder, which must be new."))
        with_camera = self.parameter("camera", True, "Whether there is a camera image to record.")
        table_file = self.parameter("table", "", "The table file, which the bag then carries.")
        table = load_table(table_file) if table_file else None
        if table:  # the lens file will not travel with the bag
            table = table.replace(camera={"lens": lens_of(table.camera), "info": None})
        self._keep_raw = self.parameter("record_raw", False, "Make no JPEGs of raw frames.")
        self._in_colour = table is None or table.camera.in_colour
        self._bag: BagWriter | None = BagWriter(self._folder, table)
        self._fault, self._info_written = "", False
        self._frame_time, self._frame_parts = 0, set[str]()
        self._parts_in_a_frame = len(_EVERY_FRAME) + with_camera

        queue = QoSProfile(depth=200, durability=self.newest_only.durability)
        self._feed = CameraFeed(self, topics.IMAGE, self._on_image, depth=30, raw=True)
        for topic, kind in {**_EVERY_FRAME, topics.OUTCOME: String}.items():
            qos = queue if topic in _EVERY_FRAME else 200
            self.create_subscription(kind, topic, partial(self._keep, topic, kind), qos, raw=True)
        self._receipts = self.create_publisher(Empty, topics.RECEIPT, self.newest_only)
        self.create_timer(_FLUSH_EVERY, partial(self._try, BagWriter.flush))

    def _on_image(self, data: bytes) -> None:
        if self._feed.info is not None and not self._info_written:
            self._info_written = True
            self._keep("camera_info", CameraInfo, serialize_message(self._feed.info))
        kind = self._feed.kind
        if not self._keep_raw and kind is Image:
            with suppress(GoalieError):  # perception names it, and the bag keeps the evidence
                data, kind = _as_jpeg(data, self._in_colour), CompressedImage
        self._keep(topics.IMAGE + ("" if kind is Image else "/compressed"), kind, data)

    def _keep(self, topic: str, kind: type, data: bytes) -> None:
        if self.lockstep and kind not in (String, CameraInfo):
            self._count_towards_frame(topic, data)
        name = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
        when = self._frame_time if self.lockstep else time.time_ns()
        self._try(BagWriter.write, topics.RECORDED_PREFIX + topic, name, when, data)

    def _count_towards_frame(self, topic: str, data: bytes) -> None:
        """In lockstep the simulator waits until all of a frame's messages are here."""
        # The header's stamp, after CDR's preamble.
        sec, nanosec = struct.unpack_from("<iI", data, 4)
        if (stamp := sec * 10**9 + nanosec) > self._frame_time:
            self._frame_time, self._frame_parts = stamp, set()
        if stamp == self._frame_time and topic not in self._frame_parts:
            self._frame_parts.add(topic)
            if len(self._frame_parts) == self._parts_in_a_frame:
                self._receipts.publish(Empty())

    def _try(self, step: Any, *arguments: Any) -> None:
        if self._bag is None:
            return
        try:
            step(self._bag, *arguments)
        except (OSError, GoalieError) as error:
            self._bag.abandon()
            cause = getattr(error, "strerror", None) or error
            self._bag = None
            self._fault = f"recording to {self._folder} has stopped, but play goes on: {cause}"
            self.log_once(Status(Level.WARN, self._fault))

    def status(self) -> Status:
        if self._fault:
            return Status(Level.WARN, self._fault)
        return Status(Level.OK, f"recording to {self._folder}")

    def close(self) -> None:
        deadline = time.monotonic() + 0.2  # for the last commands, and whatever is still queued
        while time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.02)
        self._try(BagWriter.close)


def _as_jpeg(serialized: bytes, in_colour: bool) -> bytes:
    image = deserialize_message(serialized, Image)
    jpeg = cv2.imencode(".jpg", picture_of(image, in_colour), _JPEG)[1].tobytes()
    message = CompressedImage(header=image.header, format=RECODED[in_colour], data=array("B", jpeg))
    return bytes(serialize_message(message))
