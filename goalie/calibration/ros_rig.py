"""The real camera and motors, for calibration."""

import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from goalie.page.calibrating import CalibrationPage, StopRequested
from goalie_core import topics
from goalie_core.claims import claim_node
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import UndecodableFrameError, picture_of
from goalie_core.lens import lens_from_message, lens_of
from goalie_core.motors import Pair
from goalie_core.node import SteadyNode
from goalie_core.stamps import LATE, StampRepairer
from goalie_core.table import Lens, Table
from goalie_core.wire import seconds
from goalie_drive.backends import CONNECTING_TIME
from goalie_drive.driver import WATCHDOG_PERIOD
from goalie_drive.guarded_motors import GuardedMotors
from goalie_perception.feed import CameraFeed
from goalie_perception.repeats import REPEATING, RepeatFilter

_PICTURE_SHOWN_FOR = 1.0  # seconds; an old one would pass for a still table


class RosRig:
    def __init__(self, table: Table, page: CalibrationPage) -> None:
        self._page, self._table = page, table
        self._place = claim_node(topics.ROBOT_NAMESPACE, "drive")
        self._node = SteadyNode("calibrate", namespace=topics.ROBOT_NAMESPACE)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._image: Any = None
        self._seen_at = self.now()
        self._stamps, self._repeats = StampRepairer(), RepeatFilter()
        self._feed = CameraFeed(self._node, topics.rooted(table.camera.topic), self._keep)
        self._motors = GuardedMotors(self._node, table, topics.rooted(table.motors.topic))
        self._node.create_service(Trigger, topics.STOP, self._on_stop)

    def connect(self) -> None:
        deadline = self.now() + CONNECTING_TIME
        while self.picture(self.now() + 0.1) is None:
            if self.now() > deadline:
                raise GoalieError(self._feed.silence() or REPEATING)
        while fault := self._motors.check(self.now()):
            if self.now() > deadline:
                raise GoalieError(fault)
            self.picture(self.now() + 0.1)
        self._page.lens = lens_of(self._table.camera) or self.lens()

    def now(self) -> float:
        return time.monotonic()

    def send(self, commands: Pair) -> None:
        if (fault := self._motors.check(self.now())) and any(commands):
            raise GoalieError(fault)
        self._motors.send(commands)

    def picture(self, until: float) -> Picture | None:
        while (left := until - self.now()) > 0:
            self._motors.check(self.now())
            self._executor.spin_once(timeout_sec=min(left, WATCHDOG_PERIOD))
            if self._page.stopped:
                raise StopRequested
            if self._feed.rivals:
                raise GoalieError(self._feed.rivals)
            image, self._image = self._image, None
            if image is not None and (picture := self._if_live(image)) is not None:
                self._page.picture, self._seen_at = picture, self.now()
                return picture
            if self.now() - self._seen_at > _PICTURE_SHOWN_FOR:
                self._page.picture = None
        return None

    def _if_live(self, image: Any) -> Picture | None:
        stamp, now = seconds(image.header.stamp), self.now()
        try:
            picture = picture_of(image, self._table.camera.in_colour)
        except UndecodableFrameError:
            return None
        is_late = now - self._stamps.repair(stamp, now) > LATE
        return None if self._repeats.is_repeat(picture, stamp) or is_late else picture

    def lens(self) -> Lens | None:
        return lens_from_message(self._feed.info) if self._feed.info else None

    def close(self) -> None:
        self._motors.close()
        self._node.destroy_node()

    def _keep(self, image: Any) -> None:
        self._image = image

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._page.stopped = True
        self._motors.send((0.0, 0.0))
        response.success, response.message = True, "calibration stopped"
        return response
