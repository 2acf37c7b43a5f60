"""Picking the rover's LEDs out of the lights, and following them."""

import math
from collections.abc import Callable
from itertools import combinations

from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_perception.lights import Light

_MEMORY = 0.5
"""Seconds for which the last pose says where to look."""
_ONE_LED_TIME = 0.6
"""Seconds for which one LED of two will do. Meanwhile the heading is not measured."""
_DOUBT_TIME = 0.25
"""Seconds for which a pair of LEDs is disbelieved because the rover could not have got there."""
_SPACING_TOLERANCE = 0.25
_SIDEWAYS_NOISE = 0.012
_STEEPEST = 1.1

Match = tuple[float, Pose, tuple[Light, ...]]


class RoverTracker:
    def __init__(self, table: Table, view: View, masked: Callable[[Point], bool]) -> None:
        """`masked` says whether a light at a point would be lost in a reflection."""
        self._rover, self._view, self._masked = table.rover, view, masked
        self._line, self._fastest = table.field.length, 1.3 * table.figures.top_speed
        self._band = table.rover.marker_spacing / 2 + (0.05 if table.rover.on_rail else 0.12)
        self._speed, self._seen_at, self._whole_at = 0.0, -math.inf, -math.inf
        self.last: Pose | None = None
        self.lights: tuple[Light, ...] = ()
        """Those of the last frame that were the rover's."""

    def update(self, lights: list[Light], now: float) -> Pose | None:
        lifted = [
            (self._view.lifted(each.point, self._rover.marker_height), each) for each in lights
        ]
        near = [(point, each) for point, each in lifted if abs(point[1] - self._line) < self._band]
        elapsed = now - self._seen_at
        expected = None
        if self.last is not None and elapsed < _MEMORY:
            expected = self.last._replace(x=self.last.x + self._speed * min(elapsed, 0.15))

        matches = self._on_rail(near) if self._rover.on_rail else self._pairs(near)
        if expected is not None and now - self._whole_at < _DOUBT_TIME:
            matches = self._judged(matches, expected, 0.03 + self._fastest * elapsed)
        if matches:
            self._whole_at = now
        elif expected is not None and not self._rover.on_rail:
            singles = self._singles(near, expected, now)
            matches = self._judged(singles, expected, self._rover.marker_spacing / 2)
        if not matches:
            self.lights = ()
            return None

        _, pose, self.lights = min(matches, key=lambda match: match[0])
        self._speed = (pose.x - self.last.x) / elapsed if expected and self.last else 0.0
        self.last, self._seen_at = pose, now
        return pose

    def _on_rail(self, near: list[tuple[Point, Light]]) -> list[Match]:
        return [(abs(y - self._line), Pose(x, y, 0.0), (light,)) for (x, y), light in near]

    def _pairs(self, near: list[tuple[Point, Light]]) -> list[Match]:
        spacing, matches = self._rover.marker_spacing, []
        for (left, first), (right, second) in combinations(sorted(near), 2):
            misfit = abs(math.dist(left, right) - spacing)
            heading = math.atan2(right[1] - left[1], right[0] - left[0])
            if misfit < _SPACING_TOLERANCE * spacing and abs(heading) < _STEEPEST:
                pose = Pose((left[0] + right[0]) / 2, (left[1] + right[1]) / 2, heading)
                off_line = abs(pose.y - self._line) + abs(heading) * spacing / 2
                matches.append((misfit + 0.3 * off_line, pose, (first, second)))
        return list(matches)

    def _singles(self, near: list[tuple[Point, Light]], expected: Pose, now: float) -> list[Match]:
        half = self._rover.marker_spacing / 2
        dx, dy = half * math.cos(expected.heading), half * math.sin(expected.heading)
        matches: list[Match] = []
        for (x, y), light in near:
            for side in (-1, 1):
                other = (x + 2 * side * dx, y + 2 * side * dy)
                if now - self._whole_at < _ONE_LED_TIME or self._masked(other):
                    matches.append(
                        (0, Pose(x + side * dx, y + side * dy, expected.heading), (light,))
                    )
        return matches

    def _judged(self, matches: list[Match], expected: Pose, reach: float) -> list[Match]:
        """Those that the rover could have become, with the surprise added to their cost."""
        judged = []
        for cost, pose, lights in matches:
            along, across = abs(pose.x - expected.x), abs(pose.y - expected.y)
            turned = abs(pose.heading - expected.heading) * self._rover.marker_spacing / 2
            # Wheels do not slide sideways. A pair that has is one LED and the passing ball.
            drift = abs(self._speed * math.sin(expected.heading)) * 0.15
            if along < reach and across < _SIDEWAYS_NOISE + drift:
                judged.append((cost + along + 2 * (across + turned), pose, lights))
        return judged
