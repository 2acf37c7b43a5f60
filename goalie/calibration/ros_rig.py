"""The real camera and motors, for calibration."""

import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from goalie.graph.launcher import started
from goalie.graph.namespaces import robot_namespace
from goalie.graph.nodes import camera_graph
from goalie.graph.options import RobotOptions
from goalie.page.calibrating import CalibrationPage, StopRequested
from goalie_core import topics
from goalie_core.claims import claim_node, claim_robot
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import UndecodableFrameError, picture_of
from goalie_core.lens import lens_from_message, lens_of
from goalie_core.motors import Pair
from goalie_core.node import SteadyNode
from goalie_core.pacing import pacing_of
from goalie_core.process import STOP_SIGNALS, ros_context
from goalie_core.stamps import LATE, StampRepairer
from goalie_core.table import Lens, Table
from goalie_core.wire import seconds
from goalie_drive.backends import CONNECTING_TIME
from goalie_drive.driver import WATCHDOG_PERIOD
from goalie_drive.guarded_motors import GuardedMotors
from goalie_perception.feed import CameraFeed
from goalie_perception.repeats import REPEATING, RepeatFilter

_PICTURE_SHOWN_FOR = 1.0  # seconds; an old one would pass for a still table


@contextmanager
def opened_rig(options: RobotOptions, table: Table, page: CalibrationPage) -> Iterator["RosRig"]:
    namespace = robot_namespace(options.namespace)
    arguments = ["--ros-args", "-p", f"use_sim_time:={str(options.use_sim_time).lower()}"]
    with (
        claim_node(namespace, "drive"),  # before a second camera node is started
        claim_robot(namespace),
        started(camera_graph(options, table)),
        ros_context(arguments),
        closing(RosRig(table, page, namespace)) as rig,
    ):
        yield rig


def interrupt_on_any_signal() -> None:
    """So that every way of ending passes through `RosRig.close`, and stops the motors."""

    def interrupt(*_: object) -> None:
        for number in STOP_SIGNALS:  # a second Ctrl-C must not cut short the stopping
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)


class RosRig:
    def __init__(self, table: Table, page: CalibrationPage, namespace: str) -> None:
        self._page, self._table, self._namespace = page, table, namespace
        self._node = SteadyNode("calibrate", namespace=namespace)
        self.now = pacing_of(self._node).now
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._image: Any = None
        self._seen_at = self.now()
        self._stamps, self._repeats = StampRepairer(), RepeatFilter()
        self._feed = CameraFeed(
            self._node, topics.rooted(table.camera.topic, namespace), self._keep
        )
        self._motors: GuardedMotors | None = None
        self._node.create_service(Trigger, topics.STOP, self._on_stop)
        self.frame_bytes = 0

    def connect_camera(self) -> None:
        deadline = time.monotonic() + CONNECTING_TIME
        while self.picture(self.now() + 0.1) is None:
            if time.monotonic() > deadline:
                raise GoalieError(self._feed.silence() or REPEATING)
        self._page.lens = lens_of(self._table.camera) or self.lens()

    def connect_motors(self) -> None:
        topic = topics.rooted(self._table.motors.topic, self._namespace)
        self._motors = GuardedMotors(self._node, self._table, topic)
        deadline = time.monotonic() + CONNECTING_TIME
        while fault := self._motors.check(time.monotonic()):
            if time.monotonic() > deadline:
                raise GoalieError(fault)
            self.wait(0.05)

    def send(self, commands: Pair) -> None:
        if self._motors is None:
            return
        if (fault := self._motors.check(time.monotonic())) and any(commands):
            raise GoalieError(fault)
        self._motors.send(commands)

    def wait(self, duration: float) -> None:
        """Whatever the camera does."""
        until = self.now() + duration
        while (left := until - self.now()) > 0:
            self._spin(left)

    def _spin(self, longest: float) -> None:
        if self._motors:
            self._motors.check(time.monotonic())
        self._executor.spin_once(timeout_sec=min(longest, WATCHDOG_PERIOD))
        if self._page.stopped:
            raise StopRequested

    def picture(self, until: float) -> Picture | None:
        while (left := until - self.now()) > 0:
            self._spin(left)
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
        if self._motors:
            self._motors.close()
        self._node.destroy_node()

    def _keep(self, image: Any) -> None:
        self._image, self.frame_bytes = image, len(image.data)

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._page.stopped = True
        self.send((0.0, 0.0))
        response.success, response.message = True, "calibration stopped"
        return response
