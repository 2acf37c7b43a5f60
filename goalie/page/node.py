"""The page node. While no browser is looking, it does not even listen to the camera."""

import json
import math
import time
from collections import deque
from functools import partial
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point32, PointStamped, Polygon, PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, Joy
from std_msgs.msg import String

from goalie.page.drive_remote import DriveRemote
from goalie.page.ros_views import RosViews
from goalie.page.server import Order, PageServer, data_url
from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import FIRST_BALL_Y, SIZE, Picture
from goalie_core.health import Level, Status
from goalie_core.images import picture_of, size_of
from goalie_core.lens import lens_from_message, lens_of, plain_lens
from goalie_core.node import LATCHED, GoalieNode
from goalie_core.scene import rover_outline
from goalie_core.shot import objection_to_drag
from goalie_core.view import Point, View, field_corners, field_outline, view_of
from goalie_core.wire import read_ball, read_pose
from goalie_perception.feed import CameraFeed

_WATCHED = {
    topics.OBSERVATION: Image,
    topics.ROVER_POSE: PoseStamped,
    topics.BALL: PointStamped,
    topics.ACTION: Joy,
}
_SILENT_AFTER = 1.5  # seconds; each node reports once a second
_SHOT_NEWS_FOR = 3.0
_STALLED_AFTER = 1.5
_IDEAL_ZOOM = 12


class PageNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("page")
        self._table = self.table_parameter()
        self._lens = lens_of(self._table.camera)
        self._simulated = self.parameter("simulated", False, "Offer to take shots by dragging.")
        self._with_camera = self.parameter(
            "camera", True, "Whether there is a camera image to show."
        )
        self._newest: dict[str, Any] = {}
        self._listeners: list[Any] = []
        self._outcomes: deque[str] = deque(maxlen=24)
        self._shots = self._saves = 0
        self._statuses: dict[str, tuple[float, Any]] = {}
        self._looked_at = -math.inf
        self._shot_news = (-math.inf, "")
        self._view: View | None = None

        self._feed = CameraFeed(
            self, topics.IMAGE, partial(self._keep, topics.IMAGE), reliable=False
        )
        self._feed.paused = True
        self.create_subscription(String, topics.OUTCOME, self._on_outcome, 100)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, 10)
        self._joystick = self.create_publisher(Joy, topics.JOY, 1)
        self._shooter = self.create_publisher(Polygon, topics.SHOT, 1)
        self._drive, self._ros_views = DriveRemote(self), RosViews(self, self._table)
        self._progress, self._progress_shown = "", deque[str](maxlen=32)
        self.create_subscription(String, topics.PROGRESS, self._on_progress, LATCHED)
        self._server = PageServer(
            self, self.parameter("port", 0, "To serve on. If it is taken, any other.")
        )
        self.create_timer(0.2, self._listen_while_watched)

    def _listen_while_watched(self) -> None:
        watched = time.monotonic() - self._looked_at < _STALLED_AFTER
        self._feed.paused = not (watched and self._with_camera)
        if watched and not self._listeners:
            qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._listeners = [
                self.create_subscription(kind, topic, partial(self._keep, topic), qos)
                for topic, kind in _WATCHED.items()
            ]
        while self._listeners and not watched:
            self.destroy_subscription(self._listeners.pop())

    def _keep(self, topic: str, message: Any) -> None:
        self._newest[topic] = (time.monotonic(), message)

    def _fresh(self, topic: str) -> Any:
        """An old picture would pass for a still table."""
        heard_at, message = self._newest.get(topic, (-math.inf, None))
        return message if time.monotonic() - heard_at < 1 else None

    def _on_outcome(self, outcome: String) -> None:
        self._outcomes.append(outcome.data)
        self._shots, self._saves = self._shots + 1, self._saves + (outcome.data == "save")

    def _on_progress(self, progress: String) -> None:
        self._progress = progress.data
        self._progress_shown.clear()

    def _on_diagnostics(self, diagnostics: DiagnosticArray) -> None:
        for status in diagnostics.status:
            if name := self.neighbour(status):
                self._statuses = self._statuses | {name: (time.monotonic(), status)}

    def _values(self) -> dict[str, str]:
        """Only of the nodes that are still reporting."""
        return {
            each.key: each.value
            for heard_at, status in self._statuses.values()
            if time.monotonic() - heard_at < _SILENT_AFTER
            for each in status.values
        }

    def snapshot(self, viewer: str) -> dict[str, Any]:
        self._looked_at = time.monotonic()
        action, statuses, values = self._fresh(topics.ACTION), self._statuses, self._values()
        is_driver = values.get("hand") == viewer
        in_play = action and any(action.buttons)
        snapshot = {
            "mode": "simulation" if self._simulated else "robot",
            "score": {"shots": self._shots, "saves": self._saves, "recent": list(self._outcomes)},
            "health": [_described(name, *heard) for name, heard in sorted(statuses.items())],
            "values": values,
            "scores": np.nan_to_num(action.axes[1:]).tolist() if in_play else [],
            "notice": self._drive.notice(values.get("armed") == "true") or self._news(),
            "you_drive": is_driver,
            "rightwards": self._rightwards(),
        }
        if self._progress and viewer not in self._progress_shown:  # it is large, and seldom new
            self._progress_shown.append(viewer)
            snapshot["progress"] = self._progress
        try:
            return snapshot | self._pictures(values.get("corners"))
        except GoalieError:  # perception meets the same fault, and its diagnostic names it
            return snapshot

    def _news(self) -> str:
        told_at, news = self._shot_news
        return news if time.monotonic() - told_at < _SHOT_NEWS_FOR else ""

    def _rightwards(self) -> list[float]:
        """The way that +x runs on the screen, along the rover's line."""
        corners = self._table.camera.corners
        if corners is None or not self._with_camera:
            return [1, 0]
        return list(np.subtract(corners.near_right, corners.near_left))

    def _pictures(self, moved: str | None) -> dict[str, Any]:
        """`moved` is where perception says that the corners are, if the camera was knocked."""
        table, shown = self._table, dict[str, Any]()
        small, image = self._fresh(topics.OBSERVATION), self._fresh(topics.IMAGE)
        observation = picture_of(small) if small else None
        if observation is not None:
            shown["observation"] = data_url(observation, lossless=True)
        if image:
            picture = picture_of(image, table.camera.in_colour)
            lens = self._lens or (lens_from_message(self._feed.info) if self._feed.info else None)
            view = view_of(table, size_of(picture), lens)
            if moved:
                view = View(field_corners(table), json.loads(moved), view.lens)
        elif observation is not None and not self._with_camera:
            picture, view = self._enlarged(observation)
        else:
            return shown
        self._view = view
        shown |= {"picture": data_url(picture, lossless=not image), "size": view.size}
        shown["outline"] = view.to_pixels(field_outline(table)).tolist()
        if (message := self._fresh(topics.ROVER_POSE)) and (pose := read_pose(message)):
            outline = rover_outline(pose, table)
            shown["rover"] = view.to_pixels(outline, table.rover.marker_height).tolist()
        if (message := self._fresh(topics.BALL)) and (ball := read_ball(message)):
            [shown["ball"]] = view.to_pixels([ball], table.ball.marker_height).tolist()
        return shown

    def _enlarged(self, observation: Picture) -> tuple[Picture, View]:
        """The ideal view has no camera, so the observation takes its place."""
        table, side, corners = self._table, SIZE * _IDEAL_ZOOM, field_corners(self._table)
        cells = np.multiply(corners, (table.columns_per_metre, table.rows_per_metre))
        cells[:, 1] += FIRST_BALL_Y
        view = View(corners, (cells * _IDEAL_ZOOM).tolist(), plain_lens((side, side)))
        picture = cv2.resize(observation, (side, side), interpolation=cv2.INTER_NEAREST)
        return np.asarray(picture), view

    def obey(self, order: Order, viewer: str) -> None:
        if order.do == "stop":
            self._drive.stop()
        elif order.do == "arm":
            self._drive.arm(drive_is_there="armed" in self._values())
        elif order.do in ("drive", "release"):
            # As a joystick would say it: left is positive, and its first button holds the rover.
            joy = Joy(axes=[-order.speed_fraction], buttons=[int(order.do == "drive")])
            joy.header.frame_id = viewer
            self._joystick.publish(joy)
        elif order.do == "shoot" and len(order.pixels) == 2 and self._view and self._simulated:
            self._shoot(*self._view.to_table(order.pixels))

    def _shoot(self, start: Point, end: Point) -> None:
        fault, action = objection_to_drag(self._table, start, end), self._fresh(topics.ACTION)
        waits = "Your shot will follow this one." if action and any(action.buttons) else ""
        self._shot_news = (time.monotonic(), f"No shot: {fault}." if fault else waits)
        if not fault:
            self._shooter.publish(Polygon(points=[Point32(x=x, y=y) for x, y in (start, end)]))

    def status(self) -> Status:
        return Status(Level.OK, f"serving {self._server.address}")

    def close(self) -> None:
        self._server.close()


def _described(name: str, heard_at: float, status: Any) -> dict[str, Any]:
    if time.monotonic() - heard_at > _SILENT_AFTER:
        return {
            "name": name,
            "level": Level.ERROR,
            "message": "has gone silent: look at its terminal",
        }
    return {"name": name, "level": status.level[0], "message": status.message}
