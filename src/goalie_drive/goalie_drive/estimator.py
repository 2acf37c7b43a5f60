"""Where the rover is now, given a camera that shows where it was.

This is a Smith predictor. The motor model runs on the commands, and whatever it did during the
delay is added to the pose that the camera saw. Comparing model and camera also shows a sagging
battery, a rover that is stuck, and one that has been turned round.
"""

import math
from collections import deque
from typing import NamedTuple

from goalie_core.motors import first_order_step
from goalie_core.scene import Pose
from goalie_core.table import Table

_HEADING_SMOOTHING = 0.1  # seconds; LEDs ten pixels apart give a noisy heading
_CHARGE_MEMORY, _VEER_MEMORY = 2.0, 0.8  # metres of driving over which each is averaged
_CHECK_DISTANCE = 0.08  # metres; well above the camera's noise
_SAME_POSE = 1e-6  # far below any camera's noise
_VISIBLE_TRAVEL = 0.005  # metres
# The rover's travel over the model's, in one stretch of `_CHECK_DISTANCE`.
_REVERSED, _STUCK, _LEAST_PLAUSIBLE, _MOST_PLAUSIBLE = -0.4, 0.1, 0.3, 2.0
_LEAST_CHARGE, _MOST_CHARGE = 0.5, 1.5  # beyond these it is a fault, and no battery
_MOST_VEER = 2.0  # radians a metre
_CRAWL = 0.02  # m/s; below this the dead band decides the travel
_NEAR_WALL = 0.01  # metres; there the wall may be what slows the rover


class Motion(NamedTuple):
    """The model at one moment, and the targets that it heads for from then on."""

    time: float
    travel: float = 0.0
    speed: float = 0.0
    turn: float = 0.0
    turn_rate: float = 0.0
    speed_target: float = 0.0
    turn_target: float = 0.0


class RoverState(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float
    turn_rate: float


class Estimator:
    def __init__(self, table: Table) -> None:
        self._lag, self._delay = table.motor_model.lag, table.motor_model.delay
        self._reach, self._middle = table.reach, table.field.width / 2
        self._motions = deque([Motion(-math.inf)])
        self._seen: tuple[Pose, Motion] | None = None
        self._mark: tuple[Pose, Motion] | None = None
        self._heading_offset = 0.0
        self._doubting = False
        self._recent_ratios: deque[float] = deque(maxlen=3)
        self.charge = 1.0
        """The rover's speed as a fraction of what calibration measured."""
        self.veer = 0.0
        """Radians that it turns in each metre, beyond what the model expects."""

    @property
    def fault(self) -> str | None:
        ratios = self._recent_ratios
        if ratios and ratios[-1] < _REVERSED:
            return "the rover moves against its commands: turn it round, or run `goalie calibrate`"
        if len(ratios) == ratios.maxlen and max(ratios) < _STUCK:
            return "commanded but not moving: check the rover's power, and that it is not stuck"
        return None

    def forget_faults(self) -> None:
        self._recent_ratios.clear()
        self._mark = None

    def is_frozen(self, pose: Pose, now: float) -> bool:
        """Whether this is the very pose last seen, though the rover should have moved since."""
        if self._seen is None or math.dist(pose, self._seen[0]) > _SAME_POSE:
            return False
        travel = self._model_at(now - self._delay).travel - self._seen[1].travel
        return abs(travel) > _VISIBLE_TRAVEL

    def command(self, speed: float, turn_rate: float, now: float) -> None:
        self._motions.append(Motion(*self._model(self._motions[-1], now)[:5], speed, turn_rate))
        while self._motions[1].time < now - self._delay - 0.5:
            self._motions.popleft()

    def update_pose(self, pose: Pose, now: float) -> None:
        shown = now - self._delay
        model = self._model_at(shown)
        elapsed = shown - self._seen[1].time if self._seen else math.inf
        surprise = pose.heading - model.turn - self._heading_offset
        self._heading_offset += surprise * (1 - math.exp(-elapsed / _HEADING_SMOOTHING))
        self._seen = (pose, model)
        self._compare(pose, model)

    def state(self, now: float) -> RoverState | None:
        if self._seen is None:
            return None
        (pose, then), model = self._seen, self._model(self._motions[-1], now)
        travel, heading = model.travel - then.travel, model.turn + self._heading_offset
        y = pose.y + travel * math.sin((heading + then.turn + self._heading_offset) / 2)
        return RoverState(pose.x + travel, y, heading, model.speed, model.turn_rate)

    def _model_at(self, time: float) -> Motion:
        earlier = next((each for each in reversed(self._motions) if each.time <= time), None)
        return self._model(earlier or self._motions[0], time)

    def _model(self, start: Motion, time: float) -> Motion:
        elapsed = min(max(time - start.time, 0.0), 60.0)
        speed, travel = first_order_step(start.speed, start.speed_target, self._lag, elapsed)
        turn_rate, turn = first_order_step(start.turn_rate, start.turn_target, self._lag, elapsed)
        return Motion(time, start.travel + travel, speed, start.turn + turn, turn_rate)

    def _compare(self, pose: Pose, model: Motion) -> None:
        """Set each stretch that the model has driven against what the rover did."""
        if (
            self._mark is None
            or self._mark[1].speed * model.speed <= 0
            or abs(model.speed) < _CRAWL
        ):
            self._mark = (pose, model)
            return
        start, then = self._mark
        expected = model.travel - then.travel
        if abs(expected) < _CHECK_DISTANCE:
            return
        ratio = (pose.x - start.x) / expected
        plausible = _LEAST_PLAUSIBLE < ratio < _MOST_PLAUSIBLE
        self._doubting = not (plausible or self._doubting)
        if self._doubting:  # one frame may be misread, so wait for the next
            return
        self._mark = (pose, model)
        self._recent_ratios.append(ratio)
        if plausible and abs(pose.x - self._middle) < self._reach - _NEAR_WALL:
            weight = abs(expected) / _CHARGE_MEMORY
            self.charge = min(
                max(self.charge * (1 + weight * (ratio - 1)), _LEAST_CHARGE), _MOST_CHARGE
            )
            strayed = pose.heading - start.heading - (model.turn - then.turn)
            self.veer = min(
                max(self.veer + strayed / math.copysign(_VEER_MEMORY, expected), -_MOST_VEER),
                _MOST_VEER,
            )
