"""Telling the ball from the other lights, and following it while it is hidden."""

import math
from typing import NamedTuple

from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_perception.lights import Light, Spot

_HIDDEN_TIME = 0.3
"""Seconds for which an unseen ball is taken to roll on."""
_FIXTURE_TIME = 0.5
"""Seconds of absence after which a light that never moved is forgotten."""
_STILL = 0.08


class BallState(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    seen: bool
    """False while it is hidden, and its position is a prediction."""


class BallTracker:
    """Lights that are there from the start, or sit still while another comes, are not the ball."""

    def __init__(self, table: Table, view: View) -> None:
        self._view, self._height = view, table.ball.marker_height
        self._walls = (table.ball.diameter / 2, table.field.width - table.ball.diameter / 2)
        self._restitution = table.field.likely_restitution
        self._fastest = max(2 * table.ball.speed[1], 2.0)
        self._fixtures: dict[Spot, float] | None = None
        self._last: tuple[BallState, float] | None = None
        self._sightings = 0

    def update(self, lights: list[Light], now: float) -> BallState | None:
        """`lights` are those that are not the rover's."""
        candidates = [
            (self._view.lifted(light.point, self._height), light.spot)
            for light in self._without_fixtures(lights, now)
            if not light.clipped
        ]
        if self._last is None:
            if not candidates:
                return None
            (x, y), _ = max(candidates, key=lambda candidate: candidate[1].light)
            self._last, self._sightings = (BallState(x, y, 0, 0, True), now), 1
            return self._last[0]
        return self._follow(candidates, now, *self._last)

    def _follow(
        self,
        candidates: list[tuple[Point, Spot]],
        now: float,
        last: BallState,
        then: float,
    ) -> BallState | None:
        elapsed = now - then
        expected = self._rolled(last, elapsed)
        still = self._sightings > 2 and math.hypot(last.vx, last.vy) < _STILL
        nearest = min(candidates, key=lambda each: math.dist(each[0], expected[:2]), default=None)
        # A ball at rest may be struck, but it cannot jump while it is out of sight.
        reach = 0.02 + self._fastest * min(elapsed, 0.14)
        if nearest and math.dist(nearest[0], expected[:2]) < reach:
            if still and len(candidates) > 1 and self._fixtures is not None:
                self._fixtures[nearest[1]], self._last = now, None
                return None
            (x, y), _ = nearest
            ball = BallState(x, y, (x - last.x) / elapsed, (y - last.y) / elapsed, True)
            if expected.vx * last.vx < 0 and abs(x - expected.x) < abs(last.vx) * elapsed / 2:
                ball = ball._replace(vx=expected.vx)  # it met a wall between the two frames
            self._last, self._sightings = (ball, now), self._sightings + 1
            return ball
        if elapsed > _HIDDEN_TIME or candidates:
            self._last = None
            return None
        return expected

    def _rolled(self, ball: BallState, seconds: float) -> BallState:
        x, vx = ball.x + ball.vx * seconds, ball.vx
        wall = min(max(x, self._walls[0]), self._walls[1])
        if (x - wall) * vx > 0:
            x, vx = wall - self._restitution * (x - wall), -self._restitution * vx
        return BallState(x, ball.y + ball.vy * seconds, vx, ball.vy, False)

    def _without_fixtures(self, lights: list[Light], now: float) -> list[Light]:
        if self._fixtures is None:
            self._fixtures = {light.spot: now for light in lights}
        if not self._fixtures:
            return lights
        free = []
        for light in lights:
            for fixture in self._fixtures:
                if math.dist(light.spot.pixel, fixture.pixel) < fixture.radius + 1:
                    self._fixtures[fixture] = now
                    break
            else:
                free.append(light)
        self._fixtures = {
            spot: at for spot, at in self._fixtures.items() if now - at < _FIXTURE_TIME
        }
        return free
