"""Picking the rover's markers out of the blobs, and following them."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple

from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_perception.detector import FAIR_FIT, Blob, marker_band

_MEMORY = 2.5
"""Seconds for which the last pose says where the rover can be. The drive has disarmed by then."""
_ONE_MARKER_TIME = 0.6
"""Seconds for which one marker of two will do. Meanwhile the heading is not measured."""
_DOUBT_TIME = 0.25
"""Seconds for which a pair is disbelieved because it has slid sideways."""
_COASTING_TIME = 0.15  # for which an unseen rover is taken to keep its speed
_SPACING_TOLERANCE = 0.25
_NOISE_METRES, _NOISE_PIXELS = 0.012, 2.5  # a pose may be out by the larger
_FURTHEST_SLIDE, _SHARPEST_TURN = 0.018, 0.5  # metres and radians, between two sightings
_QUICKEST_LAG = 0.05  # seconds, for motors that have not been measured
_STEEPEST = 1.1
_MISFIT_COST = 0.01  # metres


class Match(NamedTuple):
    cost: float
    """In metres."""
    pose: Pose
    markers: tuple[Blob, ...]


def unseen_rover(table: Table) -> str:
    """What to tell someone whose rover is not found."""
    place = "on the line, and rover.marker_spacing apart"
    if table.camera.in_colour:
        colour = table.rover.marker_colour
        return f"the rover's discs are not seen: check that they are {colour}, {place}"
    return f"the rover's LEDs are not seen: check that they are lit, {place}"


class RoverTracker:
    """A rover cannot jump. One that seems to is in a damaged frame, or under a knocked camera."""

    def __init__(
        self, table: Table, view: View, masked: Callable[[Point], bool] = lambda _: False
    ) -> None:
        """`masked` says whether a marker at a point would be lost in a reflection."""
        self._rover, self._masked = table.rover, masked
        self._line, self._fastest = table.field.length, 1.3 * table.figures.top_speed
        self._lag = table.figures.lag if table.motors.measured else _QUICKEST_LAG
        pixel = 1 / view.scale_at((table.field.width / 2, self._line))
        self._noise = max(_NOISE_METRES, _NOISE_PIXELS * pixel)
        self._band = marker_band(table)
        self._speed, self._interval = 0.0, 0.0
        self._seen_at = self._whole_at = -math.inf
        self._steady_frames = 0
        """In a row, in which both markers were where they were expected."""
        self.last: Pose | None = None
        self.markers: tuple[Blob, ...] = ()
        """Those of the last frame that were the rover's, believed or not."""
        self.stray: Pose | None = None
        """Where the rover has seemed to be since it jumped."""

    def update(self, blobs: list[Blob], now: float) -> Pose | None:
        near = [blob for blob in blobs if abs(blob.point[1] - self._line) < self._band]
        whole = self._on_rail(near) if self._rover.on_rail else self._pairs(near)
        last, elapsed = self.last, now - self._seen_at
        if last is None or elapsed > _MEMORY:
            self.stray, self._whole_at, self._steady_frames = None, now, 0
            return self._accept(min(whole), now) if whole else self._lose(whole, elapsed)
        expected = last._replace(x=last.x + self._speed * min(elapsed, _COASTING_TIME))
        slide = self._noise if now - self._whole_at < _DOUBT_TIME else self._noise + _FURTHEST_SLIDE
        reach = self._reach(elapsed)
        if matches := self._judged(whole, last, expected, reach, slide):
            steady = math.dist(min(matches).pose[:2], expected[:2]) < self._noise
            self._whole_at, self._steady_frames = now, self._steady_frames + 1 if steady else 0
            return self._accept(min(matches), now)
        # Beside a pair that has jumped, one marker could pass for the other.
        if not (self._rover.on_rail or self.stray) and elapsed < _COASTING_TIME:
            reach = min(reach, self._rover.marker_spacing / 3)
            singles = self._singles(near, expected, now)
            if matches := self._judged(singles, last, expected, reach, self._noise):
                self._steady_frames = 0
                return self._accept(min(matches), now)
        return self._lose(whole, elapsed)

    def _accept(self, match: Match, now: float) -> Pose:
        elapsed, pose = now - self._seen_at, match.pose
        self._speed = (pose.x - self.last.x) / elapsed if self.last and elapsed < _DOUBT_TIME else 0
        self._interval = min(elapsed, _DOUBT_TIME)
        self.last, self.markers, self._seen_at, self.stray = pose, match.markers, now, None
        return pose

    def _lose(self, whole: list[Match], elapsed: float) -> Pose | None:
        self.markers = min(whole).markers if whole else ()
        # After a frame that was itself a surprise, it may be that one which was wrong.
        if whole and (self.stray or (elapsed < _COASTING_TIME and self._steady_frames > 1)):
            self.stray = min(whole).pose
        return None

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
                cost = error + 0.3 * off_line + _MISFIT_COST * (first.misfit + second.misfit)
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

    def _judged(
        self, matches: list[Match], last: Pose, expected: Pose, reach: float, slide: float
    ) -> list[Match]:
        """Those that the rover could have become, with the surprise added to their cost."""
        judged, sharpest = [], _SHARPEST_TURN + self._noise / (self._rover.marker_spacing or 1)
        for cost, pose, markers in matches:
            along, across = abs(pose.x - expected.x), abs(pose.y - expected.y)
            turn = abs(pose.heading - expected.heading)
            # Wheels do not slide sideways. A pair that has is one marker and the passing ball.
            travel = abs(pose.x - last.x) + abs(self._speed) * _COASTING_TIME
            drift = travel * abs(math.sin(expected.heading))
            strayed = self.stray and math.dist(pose[:2], self.stray[:2]) < math.hypot(along, across)
            if along < reach and across < slide + drift and turn < sharpest and not strayed:
                surprise = along + 2 * across + turn * self._rover.marker_spacing
                judged.append(Match(cost + surprise, pose, markers))
        return judged
