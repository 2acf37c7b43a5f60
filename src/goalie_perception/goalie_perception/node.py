"""The perception node: camera images in; the observation, the positions and outcomes out."""

import json
import math
import time
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import Image

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.health import Level, Status
from goalie_core.images import UndecodableFrameError
from goalie_core.messages import stamp_at, write_ball, write_image, write_pose
from goalie_core.node import GoalieNode
from goalie_core.outcomes import OutcomePublisher
from goalie_core.stamps import StampRepairer
from goalie_core.table import LOWEST_RATE
from goalie_core.view import field_corners
from goalie_core.wire import seconds
from goalie_perception.feed import CameraFeed
from goalie_perception.observer import Observer
from goalie_perception.repeats import REPEATING, RepeatFilter
from goalie_perception.rover_tracker import unseen_rover

_SHIFT_WORTH_TELLING = 5  # pixels
_JUMP_TOLD_FOR = 2.0  # seconds
_SLOWED = 0.7  # of the frame rate; a webcam in dim light halves it
_CHANGED = (
    "the picture is no longer the one that was calibrated: run `goalie calibrate`, "
    "and delete camera.corners first if the camera or the table has moved"
)
_JUMPED = (
    "the rover has jumped in the picture, so the frames are damaged or the camera was knocked: "
    "if it was, delete camera.corners and run `goalie calibrate` before you arm"
)


class PerceptionNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("perception")
        self._announce = self.parameter(
            "announce", False, "Print each shot's outcome and the score."
        )
        table = self._table = self.table_parameter()
        any_scene = self.parameter("any_scene", False, "Go on if camera.reference does not match.")
        self._observer, self._stamps = Observer(table, any_scene), StampRepairer()
        self._repeats = RepeatFilter()
        self._expected_rate = table.camera.fps
        self._referee = self._observer.referee
        self._fault: str | None = None
        self._rover_seen = False
        self._jumped_at = -math.inf
        self._unseen = unseen_rover(table)
        self._frames = self._undecodable = self._repeated = 0
        self._last_rate = 0.0
        self._now = time.monotonic if self.lockstep else self.pacing.now
        self._counted_since = self._now()

        self._observation, self._pose, self._ball = Image(), PoseStamped(), PointStamped()
        self._poses = self.create_publisher(PoseStamped, topics.ROVER_POSE, self.newest_only)
        self._balls = self.create_publisher(PointStamped, topics.BALL, self.newest_only)
        self._observations = self.create_publisher(Image, topics.OBSERVATION, self.newest_only)
        self._outcomes = OutcomePublisher(self)
        self._feed = CameraFeed(self, topics.IMAGE, self._on_image)

    def _on_image(self, image: Any) -> None:
        stamp = image.header.stamp
        now = taken_at = seconds(stamp)
        if not self.lockstep:
            # The trackers go by the steady clock, since the wall clock may be set during play.
            now = self._stamps.repair(taken_at, self._now())
            stamp = stamp_at(self.pacing.ros_time(now))
        try:
            picture = self._observer.decode(image)
            if self._repeats.is_repeat(picture, taken_at):
                self._repeated += 1
                return
            self._count_frame()
            if self._feed.rivals:
                raise GoalieError(self._feed.rivals)
            self._observer.info = self._feed.info
            sighting = self._observer.look(picture, now)
        except UndecodableFrameError:
            self._undecodable += 1
            return
        except GoalieError as error:
            if self.lockstep:  # the simulator would wait for ever
                raise
            # With nothing published, the drive's watchdog stops the motors.
            self._fault = str(error)
            return
        self._poses.publish(write_pose(self._pose, sighting.rover, stamp))
        self._balls.publish(write_ball(self._ball, sighting.seen_ball, stamp))
        self._observations.publish(write_image(self._observation, sighting.observation, stamp))

        self._fault, self._rover_seen = None, self._rover_seen or sighting.rover is not None
        if sighting.rover_jumped:
            self._jumped_at = self._now()
        referee = self._referee
        if outcome := self._observer.judge(sighting, now):
            self._outcomes.publish(outcome, stamp)
            if self._announce:
                print(f"shot {referee.shots}: {outcome}   score {referee.saves}/{referee.shots}")

    def _count_frame(self) -> None:
        if not (self._frames or self._last_rate):  # the wait for the camera is not its slowness
            self._counted_since = self._now() - 1 / self._expected_rate
        self._frames += 1

    def status(self) -> Status:
        now = self._now()
        rate, rover_seen = self._frames / max(now - self._counted_since, 1e-3), self._rover_seen
        stuck = REPEATING if self._repeated > 2 * self._frames else None
        self._frames, self._repeated, self._counted_since, self._rover_seen = 0, 0, now, False
        # One slow second may be only a hitch, or a recording's end.
        best_rate, self._last_rate = max(rate, self._last_rate), rate
        values: tuple[tuple[str, str], ...] = (
            ("frame rate", f"{rate:.1f}"),
            ("undecodable frames", str(self._undecodable)),
            ("shots", str(self._referee.shots)),
            ("saves", str(self._referee.saves)),
        )
        if fault := self._feed.silence() or stuck or self._fault:
            return Status(Level.ERROR, fault, values)
        if rate == 0:
            return Status(Level.WARN, "waiting for the camera", values)
        perception = self._observer.perception
        if perception and perception.scene_changed:
            return Status(Level.WARN if rover_seen else Level.ERROR, _CHANGED, values)
        if not (perception and rover_seen):
            jumped = now - self._jumped_at < _JUMP_TOLD_FOR
            return Status(Level.ERROR, _JUMPED if jumped else self._unseen, values)
        if shift := perception.camera_shift:
            corners = perception.view.to_pixels(field_corners(self._table)).round(1).tolist()
            values += (("corners", json.dumps(corners)),)
        if best_rate < LOWEST_RATE and not self.lockstep:
            advice = "shorten the exposure or lower the resolution"
            fault = f"the frame rate is below {LOWEST_RATE} fps, too low to play: {advice}"
            return Status(Level.ERROR, fault, values)
        if best_rate < _SLOWED * self._expected_rate and not self.lockstep:
            causes = "the camera has slowed in the dark, or large frames are being lost"
            fault = f"the frame rate is well below {self._expected_rate:g} fps: {causes}"
            return Status(Level.WARN, fault, values)
        if shift > _SHIFT_WORTH_TELLING:
            news = f"the camera has moved by about {round(shift, -1):.0f} pixels"
            return Status(Level.WARN, f"{news}, which is allowed for until you calibrate", values)
        return Status(Level.OK, "tracking", values)
