"""Telling the ball from the other blobs by how they move, and following it while it is hidden."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from goalie_core.colours import difference
from goalie_core.shot import bounce
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_perception.detector import FAIR_FIT, GOOD_FIT, Blob

HIDDEN_TIME = 0.3
"""Seconds for which an unseen ball is taken to roll on."""
_FIXTURE_TIME = 2.0
"""Seconds for which something that never moved is remembered, while an arm or the ball hides it."""
_STILL = 0.08  # m/s
_LONGEST_JUMP_TIME = 0.14  # a ball at rest may be struck, but cannot go far while out of sight
_WORSENING, _IMPROVING = 0.2, 0.7  # the weight of a track's newest blob in its misfit
_OVAL = 0.3  # diameters by which a ball at rest may seem longer than it is wide
_PLAIN_FIT = 0.7  # a newcomer with a misfit below this takes over from a hidden ball
_LIKENESS_WEIGHT = 3  # diameters from its expected place that are as bad as 1 of change in its look
_OFF_THE_FIELD = 0.7  # of misfit. The corners may be a little out, so it is not ruled out.
_AS_GOOD = 0.25  # a misfit this much larger than another's is no worse
# What each adds to a track's misfit when the ball is chosen: a shot outranks all else.
_SHOT, _MOVING, _AT_REST, _NEVER_MOVED, _HIDDEN, _CHOSEN_BEFORE = -0.5, 0.1, 0.3, 0.55, 0.4, -0.2
_SLOWEST_SHOT, _FASTEST_SHOT = 0.3, 2  # times the ends of ball.speed, which is only a guess
_LEAST_TOP_SPEED = 2.0  # m/s that any hand can give a ball
_SAME_PLACE, _NEAR_ENOUGH, _ROLLED = 0.4, 0.6, 1.5  # diameters: a fixture, a match, and real travel
_SPEED_NOISE = 0.5  # of a rolling ball's speed, by which two frames may misread it
_PLACE_NOISE = 0.02  # metres
_STREAK_SLACK = 1.3  # times its travel that a streak may be long, since the frames' gaps vary
_SETTLED_SIGHTINGS = 3  # after which a blob that has not moved is known to lie still


class BallState(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    seen: bool
    """False while it is hidden, and its position is a prediction."""
    is_another: bool = False
    """It is not the ball of the frame before, so no motion may be read from the two."""


@dataclass(eq=False)
class Track:
    blob: Blob
    seen_at: float
    velocity: Point = (0.0, 0.0)
    sightings: int = 1
    smooth_steps: int = 0
    """Frames in a row in which it has moved as a ball rolls."""
    has_rolled: bool = False
    origin: Point = field(init=False)
    misfit: float = field(init=False)
    is_believed: bool = field(init=False)

    def __post_init__(self) -> None:
        self.origin, self.misfit = self.blob.point, self.blob.misfit
        self.is_believed = self.misfit < GOOD_FIT

    @property
    def travel(self) -> float:
        return math.dist(self.blob.point, self.origin)


class BallTracker:
    """Follows every blob, and takes the one that looks and moves most like a ball in play."""

    def __init__(self, table: Table) -> None:
        self._diameter = table.ball.diameter
        self._walls = (table.ball.diameter / 2, table.field.width - table.ball.diameter / 2)
        self._restitution = table.field.likely_restitution
        self._slowest = _SLOWEST_SHOT * table.ball.speed[0]
        self._fastest = max(_FASTEST_SHOT * table.ball.speed[1], _LEAST_TOP_SPEED)
        # A reflection looks just like an LED, but few things look just like a coloured ball.
        self._may_start_at_rest = table.camera.in_colour
        self._half_field = table.field.length / 2
        self._fixtures: dict[Point, float] | None = None
        """The places of things that look like the ball and are not, and when each was last seen."""
        self._tracks: list[Track] = []
        self._chosen: Track | None = None
        self.blob: Blob | None = None
        """The ball in the last frame, if that showed it."""

    @property
    def is_sure(self) -> bool:
        return (
            self._chosen is not None and self._chosen.has_rolled and self._chosen.misfit < GOOD_FIT
        )

    def update(self, blobs: list[Blob], now: float) -> BallState | None:
        """`blobs` are those that are not the rover's."""
        self._tracks = [each for each in self._tracks if now - each.seen_at <= HIDDEN_TIME]
        self._match([self._doubted(blob) for blob in self._without_fixtures(blobs, now)], now)
        before = self._chosen
        ball = self._chosen = min(
            self._rivals(now), key=lambda each: self._rank(each, now), default=None
        )
        self.blob = ball.blob if ball and ball.seen_at == now else None
        if ball is None:
            return None
        if ball.smooth_steps > 2:
            self._note_fixtures(ball, now)
        is_another = before not in (None, ball)
        return self._rolled(ball, now - ball.seen_at)._replace(is_another=is_another)

    def _without_fixtures(self, blobs: list[Blob], now: float) -> list[Blob]:
        if self._fixtures is None:
            self._fixtures = {} if self._may_start_at_rest else {blob.point: now for blob in blobs}
        fixtures, free = self._fixtures, []
        for blob in blobs:
            places = [
                at for at in fixtures if math.dist(at, blob.point) < _SAME_PLACE * self._diameter
            ]
            fixtures.update(dict.fromkeys(places, now))
            free += [] if places else [blob]
        self._fixtures = {place: at for place, at in fixtures.items() if now - at < _FIXTURE_TIME}
        return free

    def _doubted(self, blob: Blob) -> Blob:
        x, y = blob.point
        on_the_field = 0 < x < sum(self._walls) and y > 0
        return (
            blob if on_the_field else blob._replace(misfit=math.hypot(blob.misfit, _OFF_THE_FIELD))
        )

    def _note_fixtures(self, ball: Track, now: float) -> None:
        """What lies still while the ball rolls is not the ball, unless it looks more like it."""
        proven = ball.misfit < GOOD_FIT and ball.travel > self._half_field
        for other in [each for each in self._seen(now) if each is not ball]:
            still = other.sightings > _SETTLED_SIGHTINGS and other.travel < self._diameter / 2
            if still and (proven or ball.misfit < other.misfit + _AS_GOOD):
                self._fixtures = {**(self._fixtures or {}), other.blob.point: now}
                self._tracks.remove(other)

    def _match(self, blobs: list[Blob], now: float) -> None:
        pairs = []
        for track in self._tracks:
            elapsed = now - track.seen_at
            expected = self._rolled(track, elapsed)[:2]
            if_left_alone = (
                _NEAR_ENOUGH * self._diameter + _SPEED_NOISE * math.hypot(*track.velocity) * elapsed
            )
            if_struck = _PLACE_NOISE + self._fastest * min(elapsed, _LONGEST_JUMP_TIME)
            for blob in blobs:
                distance, change = math.dist(blob.point, expected), blob.misfit - track.misfit
                recoloured = difference(blob.colour, track.blob.colour)
                alike = change > -2 * _AS_GOOD and blob.misfit < max(FAIR_FIT, track.misfit)
                if distance < if_left_alone or (distance < if_struck and alike and recoloured < 1):
                    unlike = _LIKENESS_WEIGHT * (abs(change) + recoloured)
                    cost = distance / self._diameter + unlike + (not track.is_believed)
                    pairs.append((cost, track, blob))
        free = list(blobs)
        for _, track, blob in sorted(pairs, key=lambda pair: pair[0]):
            if blob in free and track.seen_at < now:
                free.remove(blob)
                self._extend(track, blob, now)
        self._tracks += [Track(blob, now) for blob in free]

    def _extend(self, track: Track, blob: Blob, now: float) -> None:
        elapsed, (x, y), (last_x, last_y) = now - track.seen_at, blob.point, track.blob.point
        expected, vx = self._rolled(track, elapsed), track.velocity[0]
        velocity = ((x - last_x) / elapsed, (y - last_y) / elapsed)
        if expected.vx * vx < 0 and abs(x - expected.x) < abs(vx) * elapsed / 2:
            velocity = (expected.vx, velocity[1])  # it met a wall between the two frames
        speed, surprise = math.hypot(*velocity), math.dist(velocity, expected[2:4])
        smooth = speed > _STILL and surprise < _SPEED_NOISE * speed
        track.smooth_steps = track.smooth_steps + 1 if smooth else 0
        track.blob, track.seen_at, track.velocity = blob, now, velocity
        track.sightings += 1
        misfit = math.hypot(blob.misfit, self._unexplained_streak(blob, (x - last_x, y - last_y)))
        change = misfit - track.misfit
        track.misfit += change * (_WORSENING if change > 0 else _IMPROVING)
        track.has_rolled |= smooth and track.travel > _ROLLED * self._diameter
        rolling = track.has_rolled and track.smooth_steps > 1
        track.is_believed |= track.misfit < (FAIR_FIT if rolling else GOOD_FIT)
        track.is_believed &= track.misfit < FAIR_FIT + _AS_GOOD * rolling

    def _unexplained_streak(self, blob: Blob, step: Point) -> float:
        """A ball is long only in the way that it is going, and by no more than it has gone."""
        length = math.hypot(*blob.streak)
        if blob.clipped or not length:
            return 0.0
        gone = abs(step[0] * blob.streak[0] + step[1] * blob.streak[1]) / length
        return max((length - _STREAK_SLACK * gone) / self._diameter - _OVAL, 0) / _OVAL

    def _seen(self, now: float) -> list[Track]:
        return [each for each in self._tracks if each.seen_at == now and each.is_believed]

    def _rivals(self, now: float) -> list[Track]:
        """Those in sight, and the last ball while it is hidden and no other as good has come."""
        seen, last = self._seen(now), self._chosen
        if last is None or last not in self._tracks or last.seen_at == now:
            return seen
        # One damaged frame can both hide a shot and show something like a ball.
        wait = 2 if last.smooth_steps and now - last.seen_at < _LONGEST_JUMP_TIME else 1
        as_good = max(last.misfit + _AS_GOOD, _PLAIN_FIT)
        replaced = any(each.sightings == wait and each.misfit < as_good for each in seen)
        return seen if replaced else [*seen, last]

    def _rank(self, track: Track, now: float) -> float:
        coming = track.smooth_steps and track.has_rolled and track.velocity[1] > self._slowest
        if coming and track.misfit < GOOD_FIT:
            motion = _SHOT
        elif math.hypot(*track.velocity) > _STILL and track.travel > self._diameter / 2:
            motion = _MOVING
        else:
            motion = (
                _NEVER_MOVED
                if track.sightings > _SETTLED_SIGHTINGS and not track.has_rolled
                else _AT_REST
            )
        hidden, chosen = track.seen_at < now, track is self._chosen
        return track.misfit + motion + _HIDDEN * hidden + _CHOSEN_BEFORE * chosen

    def _rolled(self, track: Track, seconds: float) -> BallState:
        (x, y), (vx, vy) = track.blob.point, track.velocity
        x += vx * seconds
        left, right = self._walls
        if seconds and (x < left if vx < 0 else x > right and vx > 0):  # not one rolling back in
            x, vx = map(float, bounce(x, vx, left, right, self._restitution))
        return BallState(x, y + vy * seconds, vx, vy, seen=not seconds)
