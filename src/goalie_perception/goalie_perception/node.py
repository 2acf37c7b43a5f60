"""The perception node: camera images in; the observation, the rover's pose and outcomes out."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_msgs.msg import String

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.health import Level, Status
from goalie_core.images import UndecodableFrameError, grey_picture
from goalie_core.lens import lens_of
from goalie_core.messages import seconds, stamp_at, write_image, write_pose
from goalie_core.node import GoalieNode
from goalie_perception.feed import CameraFeed
from goalie_perception.pipeline import LOWEST_RATE, Perception
from goalie_perception.referee import Referee
from goalie_perception.stamps import StampRepairer


class PerceptionNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("perception")
        self._table = self.table_parameter()
        self._announce = self.parameter(
            "announce", False, "Print each shot's outcome and the score."
        )
        self._lens = lens_of(self._table.camera)
        self._perception: Perception | None = None
        self._made_for: object = None
        self._referee, self._stamps = Referee(self._table), StampRepairer()
        self._fault: str | None = None
        self._rover_seen = False
        self._frames = self._undecodable = 0
        self._counted_since = time.monotonic()

        self._observation, self._pose = Image(), PoseStamped()
        self._poses = self.create_publisher(PoseStamped, topics.ROVER_POSE, self.newest_only)
        self._observations = self.create_publisher(Image, topics.OBSERVATION, self.newest_only)
        self._outcomes = self.create_publisher(String, topics.OUTCOME, 10)
        self._feed = CameraFeed(self, topics.IMAGE, self._on_image)

    def _on_image(self, image: Any) -> None:
        stamp = image.header.stamp
        now = seconds(stamp)
        if not self.lockstep:
            now = self._stamps.repair(now, time.time())
            stamp = stamp_at(now)
        self._frames += 1
        try:
            picture = grey_picture(image)
            observation, rover, ball = self._perception_for(picture).see(picture, now)
        except UndecodableFrameError:
            self._undecodable += 1
            return
        except GoalieError as error:
            if self.lockstep:  # the simulator would wait for ever
                raise
            self._fault = str(
                error
            )  # and with nothing published, the drive's watchdog stops the motors
            return
        self._poses.publish(write_pose(self._pose, rover, stamp))
        self._observations.publish(write_image(self._observation, observation, stamp))

        self._fault, self._rover_seen = None, self._rover_seen or rover is not None
        referee = self._referee
        if outcome := referee.update(ball, rover and rover.x, now):
            self._outcomes.publish(String(data=outcome))
            if self._announce:
                print(f"shot {referee.shots}: {outcome}   score {referee.saves}/{referee.shots}")

    def _perception_for(self, picture: Picture) -> Perception:
        size = (picture.shape[1], picture.shape[0])
        camera = (size, self._lens is None and self._feed.info is not None)
        if self._perception is None or camera != self._made_for:
            self._perception = Perception(self._table, size, self._lens or self._feed.lens())
            self._made_for = camera
        return self._perception

    def status(self) -> Status:
        now = time.monotonic()
        rate, rover_seen = self._frames / (now - self._counted_since), self._rover_seen
        self._frames, self._counted_since, self._rover_seen = 0, now, False
        values = (
            ("frame rate", f"{rate:.1f}"),
            ("undecodable frames", str(self._undecodable)),
            ("shots", str(self._referee.shots)),
            ("saves", str(self._referee.saves)),
        )
        if fault := self._feed.silence() or self._fault:
            return Status(Level.ERROR, fault, values)
        if rate == 0:
            return Status(Level.WARN, "waiting for the camera", values)
        if not rover_seen:
            advice = "check that they are lit, on the line, and rover.marker_spacing apart"
            return Status(Level.ERROR, f"the rover's LEDs are not seen: {advice}", values)
        if rate < LOWEST_RATE and not self.lockstep:
            advice = "shorten the exposure or lower the resolution"
            return Status(
                Level.ERROR,
                f"the frame rate is below {LOWEST_RATE} fps, too low to play: {advice}",
                values,
            )
        return Status(Level.OK, "tracking", values)
