"""One camera picture in; the observation and the positions out."""

import cmath
from contextlib import nullcontext, suppress
from typing import NamedTuple

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.reference import read_reference
from goalie_core.scene import ObservationRenderer, Pose
from goalie_core.table import Lens, Table
from goalie_core.view import Point, View, field_corners, view_of
from goalie_perception.ball_tracker import BallState, BallTracker
from goalie_perception.colour import ColourDetector
from goalie_perception.detector import Blob, Detector
from goalie_perception.infrared import InfraredDetector
from goalie_perception.landmarks import Landmarks, thumbnail
from goalie_perception.rover_tracker import RoverTracker
from goalie_perception.shrinker import Shrinker

_SURVEY_EVERY = 2.0  # seconds
_INSIDE = 0.4  # of the rover's width from its axis; a ball that touches its side is further out


class Sighting(NamedTuple):
    view: View
    """Which follows a camera that is knocked."""
    observation: Picture
    rover: Pose | None
    ball: BallState | None
    ball_blob: Blob | None = None
    markers: tuple[Blob, ...] = ()
    rover_jumped: bool = False

    @property
    def seen_ball(self) -> Point | None:
        """None while the ball is hidden, though the observation then shows where it should be."""
        return self.ball[:2] if self.ball and self.ball.seen else None


class Perception:
    """For pictures of one size through one lens."""

    def __init__(
        self, table: Table, size: tuple[int, int], lens: Lens | None, any_scene: bool = False
    ) -> None:
        """With `any_scene`, a reference picture that is missing or of another scene is ignored."""
        self._table, self._renderer = table, ObservationRenderer(table)
        self.view = view_of(table, size, lens)
        kind = ColourDetector if table.camera.in_colour else InfraredDetector
        self._detector: Detector = kind(table, self.view)
        self._rover, self._ball = RoverTracker(table, self.view, self._masked), BallTracker(table)
        self._any_scene, self._reference = any_scene, None
        with suppress(GoalieError) if any_scene else nullcontext():
            self._reference = read_reference(table.camera)
        self._landmarks: Landmarks | None = None
        self._surveyed_at = 0.0
        self._shrinker: Shrinker | None = None

    @property
    def camera_shift(self) -> float:
        """Pixels by which the table has moved in the picture. That much is allowed for."""
        return self._landmarks.shift if self._landmarks else 0.0

    @property
    def scene_changed(self) -> bool:
        """The picture is not the one that was calibrated, so the corners may be wrong."""
        return self._reference is not None and bool(self._landmarks and self._landmarks.are_lost)

    def see(self, picture: Picture, now: float) -> Sighting:
        """`now` must rise from call to call. Raises GoalieError if the picture is of no use."""
        in_doubt = self._follow_camera(picture, now).in_doubt
        # In infra-red, daylight alone can change all that the picture shows, so play goes on.
        in_doubt |= self.scene_changed and self._table.camera.in_colour
        if (found := self._detector.detect(picture, now)) is None:
            return Sighting(self.view, self._renderer.draw(None, None), None, None)
        rover = None if in_doubt else self._rover.update(found.markers, now)
        free = [blob for blob in found.balls if not self._on_rover(blob, rover)]
        ball = self._ball.update(free, now)
        sure_ball = self._ball.blob if self._ball.is_sure else None
        self._detector.learn(sure_ball, self._rover.markers if rover else ())
        details = (self._ball.blob, self._rover.markers, self._rover.has_jumped)
        return Sighting(self.view, self._observe(ball), rover, ball, *details)

    def _follow_camera(self, picture: Picture, now: float) -> Landmarks:
        if (
            self._any_scene
            and self.scene_changed
            and self._landmarks
            and not self._landmarks.in_doubt
        ):
            self._reference = self._landmarks = None
        if self._landmarks is None or self._needs_new_landmarks(self._landmarks, now):
            reference = thumbnail(picture) if self._reference is None else self._reference
            self._landmarks, self._surveyed_at = Landmarks(reference, self._table, self.view), now
        if self._landmarks.moved(picture, now):
            corners = self._landmarks.corners.tolist()
            self.view = View(field_corners(self._table), corners, self.view.lens)
            self._detector.aim(self.view)
            self._shrinker = None
        return self._landmarks

    def _needs_new_landmarks(self, landmarks: Landmarks, now: float) -> bool:
        """A webcam's first frames may be black, or show a person in front of the table."""
        may_change = self._reference is None and self._table.camera.in_colour
        useless = landmarks.are_lost or not landmarks.are_enough
        return may_change and useless and now - self._surveyed_at > _SURVEY_EVERY

    def _on_rover(self, blob: Blob, rover: Pose | None) -> bool:
        if any(blob.pixel == marker.pixel for marker in self._rover.markers):
            return True
        if rover is None:
            return False
        size = self._table.rover
        offset = (complex(*blob.point) - complex(*rover[:2])) * cmath.rect(1, -rover.heading)
        return abs(offset.real) < size.length / 2 and abs(offset.imag) < _INSIDE * size.width

    def _observe(self, ball: BallState | None) -> Picture:
        detector, keeper = self._detector, self._rover.last
        if isinstance(detector, InfraredDetector) and self._table.camera.perception == "picture":
            self._shrinker = self._shrinker or Shrinker(self._table, self.view, detector.origin)
            return self._shrinker.shrink(detector.lit)
        # A frame without a ball parts one from the next, or the policy would see it leap.
        shown = ball[:2] if ball and not ball.is_another else None
        return self._renderer.draw(keeper and keeper.x, shown)

    def _masked(self, point: Point) -> bool:
        if not isinstance(self._detector, InfraredDetector):
            return False
        [[x, y]] = self.view.to_pixels([point], self._table.rover.marker_height).tolist()
        return self._detector.in_reflection((x, y), margin=3)
