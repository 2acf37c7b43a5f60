"""The real camera and motors, for calibration."""

import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from goalie.page.calibrating import CalibrationPage
from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import UndecodableFrameError, picture_of
from goalie_core.lens import lens_from_message, lens_of
from goalie_core.motors import Pair
from goalie_core.table import Lens, Table
from goalie_drive.backends import CONNECTING_TIME, open_motors
from goalie_perception.feed import CameraFeed


class RosRig:
    def __init__(self, table: Table, page: CalibrationPage) -> None:
        self._page, self._table = page, table
        self._node = Node("calibrate", namespace=topics.ROBOT_NAMESPACE)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._image: Any = None
        self._feed = CameraFeed(self._node, topics.rooted(table.camera.topic), self._keep)
        self._motors = open_motors(self._node, table, topics.rooted(table.motors.topic))
        self._node.create_service(Trigger, topics.STOP, self._on_stop)

    def connect(self) -> None:
        deadline = self.now() + CONNECTING_TIME
        while self.picture(self.now() + 0.1) is None:
            if self.now() > deadline and (silence := self._feed.silence()):
                raise GoalieError(silence)
        while fault := self._motors.check(self.now()):
            if self.now() > deadline:
                raise GoalieError(fault)
            self.picture(self.now() + 0.1)
        if ("drive", topics.ROBOT_NAMESPACE) in self._node.get_node_names_and_namespaces():
            raise GoalieError("the robot is running, and would share the motors: end it first")
        self._page.lens = lens_of(self._table.camera) or self.lens()

    def now(self) -> float:
        return time.monotonic()

    def send(self, commands: Pair) -> None:
        if (fault := self._motors.check(self.now())) and any(commands):
            raise GoalieError(fault)
        self._motors.send(commands)

    def picture(self, until: float) -> Picture | None:
        while (left := until - self.now()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 0.1))
            if self._page.stopped:
                raise GoalieError("stopped on request")
            image, self._image = self._image, None
            if image is not None:
                try:
                    self._page.picture = picture = picture_of(image, self._table.camera.in_colour)
                    return picture
                except UndecodableFrameError:
                    continue
        return None

    def lens(self) -> Lens | None:
        return lens_from_message(self._feed.info) if self._feed.info else None

    def close(self) -> None:
        self._motors.close()
        self._node.destroy_node()

    def _keep(self, image: Any) -> None:
        self._image = image

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._page.stopped = True
        response.success, response.message = True, "calibration stopped"
        return response
