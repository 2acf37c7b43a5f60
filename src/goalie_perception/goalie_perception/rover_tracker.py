"""Picking the rover's markers out of the blobs, and following them."""

import math
from collections import deque
from collections.abc import Callable
from itertools import combinations, pairwise, product
from statistics import median
from typing import NamedTuple

from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_perception.detector import FAIR_FIT, Blob, marker_band

_MEMORY = 2.5
"""Seconds for which the last pose says where the rover can be. The drive has disarmed by then."""
_ONE_MARKER_TIME = 0.6
"""Seconds for which one marker of two will do. Meanwhile the heading is not measured."""
_COASTING_TIME = 0.15  # seconds for which an unseen rover is taken to keep its speed
_STOPPING_TIME = 0.4  # seconds for which it may go on turning
_STRETCH = 0.05  # of the distance driven, by which an unknown lens may bend what is seen
_CONFIRMING_FRAMES = 3
_SPACING_TOLERANCE = 0.25  # of what the table file says
_NOISE_METRES, _NOISE_PIXELS = 0.012, 2.5  # a pose may be out by the larger
_TURN_RATE = 2.0  # rad/s; more than holding the line takes. Calibration spins the rover faster.
_FURTHEST_SLIDE, _SHARPEST_SPIN = 0.018, 0.25  # metres and radians, that a ball can knock it by
_QUICKEST_LAG = 0.05  # seconds, for motors that have not been measured
_STEEPEST = 1.1  # radians to the line
_MISFIT_COST = 0.01  # metres
_OFF_LINE_COST = 0.3  # metres of cost for each metre; the spacing is the better evidence
_SPEED_MARGIN = 1.3  # times the measured top speed, which a fresh battery may pass


class Match(NamedTuple):
    cost: float
    """In metres."""
    pose: Pose
    markers: tuple[Blob, ...]

    @property
    def spacing(self) -> float:
        return math.dist(self.markers[0].point, self.markers[-1].point)


class Suspect(NamedTuple):
    """A pair of markers that is not where the rover was expected."""

    match: Match
    seen_at: float
    frames: int
    has_jumped: bool
    """It came at once to somewhere that the rover could not have reached."""


def unseen_rover(table: Table) -> str:
    """What to tell someone whose rover is not found."""
    place = "on the line, and rover.marker_spacing apart"
    if table.camera.in_colour:
        colour = table.rover.marker_colour
        size = "5 pixels across or more"
        return f"the rover's discs are not seen: check that they are {colour}, {size}, {place}"
    return f"the rover's LEDs are not seen: check that they are lit, {place}"


class RoverTracker:
    """Believes what follows from the last pose. A surprise must last, and a jump is never believed.

    A rover that seems to jump is in a damaged frame, or under a camera that has been knocked.
    """

    def __init__(
        self, table: Table, view: View, masked: Callable[[Point], bool] = lambda _: False
    ) -> None:
        """`masked` says whether a marker at a point would be lost in a reflection."""
        self._rover, self._masked, self._band = table.rover, masked, marker_band(table)
        self._line, self._fastest = table.field.length, _SPEED_MARGIN * table.motor_model.top_speed
        measured = table.motors.measured
        self._lag = measured.lag if measured else _QUICKEST_LAG
        self._turn_rate = _TURN_RATE if measured else 4 * self._fastest / table.rover.wheel_track
        pixel = 1 / view.scale_at((table.field.width / 2, self._line))
        self._noise = max(_NOISE_METRES, _NOISE_PIXELS * pixel)
        self._speed = self._interval = 0.0
        self._recent: deque[Match] = deque(maxlen=3)
        """Whole ones. Their median heading and spacing outlast one that was misread."""
        self._seen_at = self._whole_at = -math.inf
        self._steady_frames = 0
        """In a row, in which both markers were just where they were expected."""
        self._suspect: Suspect | None = None
        self.last: Pose | None = None
        self.markers: tuple[Blob, ...] = ()
        """Those of the last frame that were the rover's, believed or not."""

    @property
    def has_jumped(self) -> bool:
        return self._suspect is not None and self._suspect.has_jumped

    def update(self, blobs: list[Blob], now: float) -> Pose | None:
        near = [blob for blob in blobs if abs(blob.point[1] - self._line) < self._band]
        whole = self._on_rail(near) if self._rover.on_rail else self._pairs(near)
        last, elapsed = self.last, now - self._seen_at
        self.markers = min(whole).markers if whole else ()
        if last is None or elapsed > _MEMORY:
            self._recent.clear()
            return self._accept(min(whole), now, is_whole=True) if whole else None
        coasting = min(elapsed, _COASTING_TIME)
        heading = median(each.pose.heading for each in self._recent)
        expected = _driven(last._replace(heading=heading), self._speed * coasting)
        reach = self._reach(coasting if elapsed < _COASTING_TIME else 0)
        if matches := self._following(
            self._unsuspected(whole, expected), expected, reach, coasting
        ):
            steady = math.dist(min(matches).pose[:2], expected[:2]) < self._noise
            self._steady_frames = self._steady_frames + 1 if steady else 0
            return self._accept(min(matches), now, is_whole=True)

        singles = []
        if not (self._rover.on_rail or self.has_jumped) and elapsed < _COASTING_TIME:
            reach = min(reach, self._rover.marker_spacing / 3)
            singles = self._following(self._singles(near, expected, now), expected, reach, 0)
        # After a frame that was itself a surprise, it may be that one which was wrong.
        may_be_a_jump = not singles and self._steady_frames > 1 and elapsed < _COASTING_TIME
        suspect = self._suspect = self._suspected(whole, expected, may_be_a_jump, now)
        if suspect and self._is_confirmed(suspect, now):
            self._steady_frames = 0
            self._recent.clear()
            return self._accept(suspect.match, now, is_whole=True)
        # One marker gives no heading, so it must not be steered by against a pair that stays.
        if singles and not (suspect and suspect.seen_at == now and suspect.frames > 1):
            self._steady_frames = 0
            return self._accept(min(singles), now, is_whole=False)
        return None

    def _accept(self, match: Match, now: float, is_whole: bool) -> Pose:
        elapsed, pose = now - self._seen_at, match.pose
        self._speed = (pose.x - self.last.x) / elapsed if self.last and elapsed < _MEMORY else 0
        self._interval = min(elapsed, _COASTING_TIME)
        self.last, self.markers, self._seen_at = pose, match.markers, now
        if is_whole:
            self._whole_at, self._suspect = now, None
            self._recent.append(match)
        return pose

    def _following(
        self, matches: list[Match], expected: Pose, reach: float, seconds: float
    ) -> list[Match]:
        """Those that the rover could have driven to, with the surprise added to their cost."""
        spacing, following = self._rover.marker_spacing, []
        headings = [each.pose.heading for each in self._recent]
        turning = min((abs(b - a) for a, b in pairwise(headings)), default=0.0)
        may_turn = self._turn_rate * seconds + 2 * turning  # the median is a frame behind
        for match in matches:
            along, across = _offset(match.pose, expected)
            turn = abs(match.pose.heading - expected.heading)
            # Wheels do not slide sideways. A pair that has is one marker and something else.
            wobble = max(across, self._stretch(match), (turn - may_turn) * spacing)
            if along < reach and wobble < self._noise:
                surprise = along + 2 * across + turn * spacing
                following.append(match._replace(cost=match.cost + surprise))
        return following

    def _stretch(self, match: Match) -> float:
        usual = median(each.spacing for each in self._recent)
        return abs(match.spacing - usual) if len(match.markers) == 2 else 0.0

    def _unsuspected(self, whole: list[Match], expected: Pose) -> list[Match]:
        if self._suspect is None or not self._suspect.has_jumped:
            return whole
        there = self._suspect.match.pose[:2]
        return [
            each
            for each in whole
            if math.dist(each.pose[:2], expected[:2]) < math.dist(each.pose[:2], there)
        ]

    def _suspected(
        self, whole: list[Match], expected: Pose, may_be_a_jump: bool, now: float
    ) -> Suspect | None:
        """The last suspect if it is still there, or else the likeliest pair."""
        before = self._suspect
        if not whole:
            return before
        if before is not None:
            seconds = now - before.seen_at
            for match in sorted(whole):
                along, across = _offset(match.pose, before.match.pose)
                if along < self._noise + self._fastest * seconds and across < self._noise:
                    return Suspect(match, now, before.frames + 1, before.has_jumped)
        along, across = _offset(min(whole).pose, expected)
        too_far = along > self._reach(now - self._seen_at) or across > self._noise + _FURTHEST_SLIDE
        return Suspect(min(whole), now, 1, may_be_a_jump and too_far)

    def _is_confirmed(self, suspect: Suspect, now: float) -> bool:
        """Against the last pair, since a pose from one marker may be what was wrong."""
        pose, before, elapsed = suspect.match.pose, self._recent[-1].pose, now - self._whole_at
        along, across = _offset(pose, before)
        # A marker that is partly hidden changes the spacing, but a stranger also turns the pair.
        is_rigid = self._stretch(suspect.match) < self._noise + _STRETCH * along
        may_turn = self._turn_rate * min(elapsed, _STOPPING_TIME) if is_rigid else 0.0
        return (
            suspect.seen_at == now
            and suspect.frames >= _CONFIRMING_FRAMES
            and not suspect.has_jumped
            and along < self._noise + self._fastest * elapsed
            and across < self._noise + _FURTHEST_SLIDE + _STRETCH * along
            and abs(pose.heading - before.heading) < may_turn + _SHARPEST_SPIN
        )

    def _reach(self, elapsed: float) -> float:
        """How far along its line from where it is expected the rover can be."""
        speed = abs(self._speed)
        acceleration = (self._fastest + speed) / self._lag
        # A frame may be stamped a little wrongly, and a wall stops a rover at once.
        by_force = acceleration * elapsed * (elapsed + self._interval) / 2 + speed * elapsed
        return self._noise + min(by_force, (self._fastest + speed) * elapsed)

    def _on_rail(self, near: list[Blob]) -> list[Match]:
        return [
            Match(abs(y - self._line) + _MISFIT_COST * blob.misfit, Pose(x, y, 0.0), (blob,))
            for blob in near
            for x, y in [blob.point]
        ]

    def _pairs(self, near: list[Blob]) -> list[Match]:
        spacing, matches = self._rover.marker_spacing, []
        for first, second in combinations(sorted(near), 2):
            left, right = first.point, second.point
            error = abs(math.dist(left, right) - spacing)
            heading = math.atan2(right[1] - left[1], right[0] - left[0])
            if error < _SPACING_TOLERANCE * spacing and abs(heading) < _STEEPEST:
                pose = Pose((left[0] + right[0]) / 2, (left[1] + right[1]) / 2, heading)
                off_line = abs(pose.y - self._line) + abs(heading) * spacing / 2
                cost = (
                    error
                    + _OFF_LINE_COST * off_line
                    + _MISFIT_COST * (first.misfit + second.misfit)
                )
                matches.append(Match(cost, pose, (first, second)))
        return matches

    def _singles(self, near: list[Blob], expected: Pose, now: float) -> list[Match]:
        half = self._rover.marker_spacing / 2
        dx, dy = half * math.cos(expected.heading), half * math.sin(expected.heading)
        matches = []
        for blob, side in product(near, (-1, 1)):
            x, y = blob.point
            other = (x + 2 * side * dx, y + 2 * side * dy)
            lately_whole = now - self._whole_at < _ONE_MARKER_TIME
            if blob.misfit < FAIR_FIT and (lately_whole or self._masked(other)):
                pose = Pose(x + side * dx, y + side * dy, expected.heading)
                matches.append(Match(0, pose, (blob,)))
        return matches


def _driven(pose: Pose, distance: float) -> Pose:
    return pose._replace(x=pose.x + distance, y=pose.y + distance * math.tan(pose.heading))


def _offset(pose: Pose, origin: Pose) -> tuple[float, float]:
    """How far along the line `pose` is, and how far aside of where driving there would end."""
    along = pose.x - origin.x
    heading = (pose.heading + origin.heading) / 2
    return abs(along), abs(pose.y - origin.y - along * math.tan(heading))
