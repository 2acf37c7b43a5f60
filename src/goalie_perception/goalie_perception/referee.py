"""Counting shots, saves and goals from the camera alone."""

import math
from collections import deque

from goalie_core.scene import Outcome
from goalie_core.shot import SAVE, bounce, outcome_of
from goalie_core.table import Table
from goalie_perception.ball_tracker import HIDDEN_TIME, BallState

_KNOCK = 1.0  # m/s that the rover may add to a ball
_SETTLING_TIME = 0.6
"""Seconds after meeting the rover in which a ball that is not coming on counts as saved."""
_TRAIL_TIME = 0.5  # seconds over which a ball is seen to be coming or not
_SLOWEST_SHOT = 0.3  # of ball.speed's slowest; friction takes the rest by the end
_SHORTEST_SHOT = 0.05  # of the field's length; less is a nudge or noise
_LATEST_START = 0.7  # of the way to the rover; a ball that first rolls beyond this is a rebound
_CHECKED = 0.5  # of its speed that a ball keeps, at most, when it meets the rover
_TOUCH_SLACK = 0.1  # metres beside the rover, which moves on between two frames
_CREEP, _CREEP_TIME = 0.005, 0.3  # metres and seconds; less than this is a ball that has stopped
_CLEAR_RADII = 4  # in front of the rover, beyond which it cannot knock the ball back in
_LOOK_AHEAD = 0.15  # seconds for which a lost ball is taken to have rolled on
_SPEED_ERROR = 1.3  # times its measured speed that a ball may really have


class Referee:
    """A shot is a ball that comes down the field. One that never arrives is not counted."""

    def __init__(self, table: Table) -> None:
        self._line, self._contact_y = table.field.length, table.contact_y
        self._width, self._radius = table.field.width, table.ball.diameter / 2
        self._restitution = table.field.likely_restitution
        self._half_length = table.rover.length / 2
        self._slowest = _SLOWEST_SHOT * table.ball.speed[0]
        self._trail: deque[tuple[float, BallState]] = deque()
        self._in_play = False
        self._met_at: float | None = None
        self._rover_x_on_arrival: float | None = None
        self.shots = self.saves = 0

    def update(self, ball: BallState | None, rover_x: float | None, now: float) -> Outcome | None:
        if self._in_play:
            if ball and ball.y >= self._contact_y and self._rover_x_on_arrival is None:
                self._rover_x_on_arrival = rover_x
            ball = ball if ball is None else self._same_ball(ball, now)
            if ball is None and now - self._trail[-1][0] > HIDDEN_TIME:
                return self._close(self._judge_lost_ball())
        elif ball is None or ball.is_another:
            self._trail.clear()
        if ball is None or not ball.seen:
            return None
        self._trail.append((now, ball))
        while now - self._trail[0][0] > _TRAIL_TIME and len(self._trail) > 3:
            self._trail.popleft()
        if not self._in_play:
            self._in_play = self._is_a_shot()
            return None
        return self._judge(ball, rover_x, now)

    def _same_ball(self, ball: BallState, now: float) -> BallState | None:
        """The sighting if the shot could have got there. In a damaged frame it may be anywhere."""
        then, last = self._trail[-1]
        reach = 2 * self._radius + (_SPEED_ERROR * math.hypot(last.vx, last.vy) + _KNOCK) * (
            now - then
        )
        if not ball.seen or math.dist(ball[:2], last[:2]) > reach:
            return None
        return ball._replace(
            vx=last.vx if ball.is_another else ball.vx, vy=(ball.y - last.y) / (now - then)
        )

    def _is_a_shot(self) -> bool:
        (began, first), (now, last) = self._trail[0], self._trail[-1]
        come = last.y - first.y
        fast_enough = come > max(_SHORTEST_SHOT * self._line, self._slowest * (now - began))
        return fast_enough and first.y < _LATEST_START * self._contact_y and len(self._trail) > 2

    def _judge(self, ball: BallState, rover_x: float | None, now: float) -> Outcome | None:
        then, before = self._trail[-2]
        checked = ball.vy < _CHECKED * before.vy and before.vy > 0
        arriving = before.y + before.vy * (now - then) > self._contact_y - 2 * self._radius
        if (
            self._met_at is None
            and checked
            and arriving
            and self._beside(ball.x, rover_x, _TOUCH_SLACK)
        ):
            self._met_at = now
        began, first = self._trail[0]
        coming = ball.y - first.y > _CREEP or now - began < _CREEP_TIME
        met_at, clearance = self._met_at, self._contact_y - _CLEAR_RADII * self._radius - ball.y
        settled = met_at is not None and now - met_at > _SETTLING_TIME and not coming
        if outcome := outcome_of(
            ball.y - self._line, clearance, ball.vy, met_at is not None, settled
        ):
            return self._close("save" if outcome == SAVE else "goal")
        return None if coming or met_at is not None else self._close(None)

    def _judge_lost_ball(self) -> Outcome | None:
        """A camera may lose a ball at the line, in a goal or under the rover's edge."""
        _, ball = self._trail[-1]
        crosses = ball.y + _LOOK_AHEAD * ball.vy > self._line
        if self._met_at is not None:
            return "goal" if crosses else "save"
        if ball.y + _LOOK_AHEAD * ball.vy < self._contact_y or ball.vy <= 0:
            return None
        x = ball.x + ball.vx * (self._contact_y - ball.y) / ball.vy
        x, _ = bounce(x, ball.vx, self._radius, self._width - self._radius, self._restitution)
        return "save" if self._beside(x, self._rover_x_on_arrival, 0) else "goal"

    def _beside(self, x: float, rover_x: float | None, slack: float) -> bool:
        gap = math.inf if rover_x is None else abs(x - rover_x)
        return gap < self._half_length + self._radius / 2 + slack

    def _close(self, outcome: Outcome | None) -> Outcome | None:
        self._in_play, self._met_at, self._rover_x_on_arrival = False, None, None
        self._trail.clear()
        self.shots += outcome is not None
        self.saves += outcome == "save"
        return outcome
