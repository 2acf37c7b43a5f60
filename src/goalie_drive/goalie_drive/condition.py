"""How the rover has changed since calibration, from setting its model against the camera.

That shows a sagging battery, dust on the tyres, a rover that is stuck, and one turned round.
"""

import math
from collections import deque
from typing import NamedTuple

from goalie_core.limits import NEAR_WALL
from goalie_core.motion import Motion
from goalie_core.response import Response, within
from goalie_core.scene import Pose
from goalie_core.table import Table

_CHARGE_MEMORY, _VEER_MEMORY = 2.0, 1.0  # metres of driving over which each is averaged
_CHECK_DISTANCE = 0.08  # metres; well above the camera's noise
# The rover's travel over the model's, in one stretch of `_CHECK_DISTANCE`.
_REVERSED, _STUCK, _LEAST_PLAUSIBLE, _MOST_PLAUSIBLE = -0.4, 0.1, 0.3, 2.0
_LEAST_CHARGE, _MOST_CHARGE = 0.5, 1.5  # beyond these it is a fault, and no battery
_MOST_VEER = 2.0  # radians a metre
_MOST_STRAYING = 0.08  # radians in one stretch; more is a knock
_CRAWL = 0.02  # m/s; below this the dead band decides the travel
_SKIDDING = 0.1  # m/s against the model's way, as it may go just after a reversal
_LEAST_GRIP = 1.5  # m/s^2, which any tyre has
_LEAST_GAIN = 0.03  # metres that a burst must add to the travel, for the camera to judge it
_SLIPPED = 0.72  # of what a burst should have added
_GRIP_FALL, _GRIP_RECOVERY = 0.5, 1.02  # the weight of a slip, and the factor for a sound burst


class _Mark(NamedTuple):
    pose: Pose
    speed: float
    model: Motion


class Condition:
    def __init__(self, table: Table) -> None:
        self.calibrated = self.rover = Response.of(table)
        self.veer = 0.0
        """Radians that it turns in each metre, beyond what the model expects."""
        self._reach, self._middle = table.reach, table.field.width / 2
        self._stretch: _Mark | None = None
        self._burst: _Mark | None = None
        self._last: _Mark | None = None
        self._doubting = self._has_slipped = False
        self._recent_ratios: deque[float] = deque(maxlen=3)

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
        self._stretch = None

    def compare(self, pose: Pose, speed: float, model: Motion) -> None:
        """`speed` is the observer's, and `model` has gone by the commands alone."""
        mark = _Mark(pose, speed, model)
        self._follow_stretch(mark)
        if self._last and model.time > self._last.model.time:
            self._follow_burst(self._last, mark)
        self._last = mark

    def _follow_stretch(self, mark: _Mark) -> None:
        start, (pose, _, model), speed = self._stretch, mark, mark.model.wheels.speed
        if start is None or start.model.wheels.speed * speed <= 0 or abs(speed) < _CRAWL:
            self._stretch = mark
            return
        expected = model.travel - start.model.travel
        if abs(expected) < _CHECK_DISTANCE:
            return
        ratio = (pose.x - start.pose.x) / expected
        plausible = _LEAST_PLAUSIBLE < ratio < _MOST_PLAUSIBLE
        self._doubting = not (plausible or self._doubting)
        if self._doubting:  # one frame may be misread, so wait for the next
            return
        self._stretch, was_skidding = mark, start.speed * math.copysign(1, expected) < -_SKIDDING
        self._recent_ratios.append(max(ratio, 0) if was_skidding else ratio)
        if plausible and self._is_free(pose):
            charge = self.rover.charge * (1 + abs(expected) / _CHARGE_MEMORY * (ratio - 1))
            self.rover = self.rover._replace(charge=min(max(charge, _LEAST_CHARGE), _MOST_CHARGE))
            strayed = pose.heading - start.pose.heading - (model.heading - start.model.heading)
            veer = within(strayed, _MOST_STRAYING) / math.copysign(_VEER_MEMORY, expected)
            self.veer = within(self.veer + veer, _MOST_VEER)

    def _follow_burst(self, last: _Mark, mark: _Mark) -> None:
        """A burst is a spell of hard acceleration one way."""
        change = mark.model.wheels.speed - last.model.wheels.speed
        is_hard = abs(change) > _LEAST_GRIP * (mark.model.time - last.model.time)
        if start := self._burst:
            if is_hard and change * (last.model.wheels.speed - start.model.wheels.speed) > 0:
                return
            if self._is_free(start.pose) and self._is_free(last.pose):
                self._judge_burst(start, last)
        self._burst = last if is_hard else None

    def _judge_burst(self, start: _Mark, end: _Mark) -> None:
        """Two bursts running that fall well short have slipped, and show the grip that is left."""
        duration = end.model.time - start.model.time
        change = end.model.wheels.speed - start.model.wheels.speed
        expected = end.model.travel - start.model.travel - start.model.wheels.speed * duration
        gained = (end.pose.x - start.pose.x - start.speed * duration) * math.copysign(1, change)
        if abs(expected) < _LEAST_GAIN:
            return
        gained += abs(change) * self.rover.jitter
        slipped, grip = gained < _SLIPPED * abs(expected), self.rover.grip
        if slipped and self._has_slipped:
            shown = max(2 * gained / duration**2, _LEAST_GRIP)
            grip = min(grip, shown + (1 - _GRIP_FALL) * (min(grip, 2 * shown) - shown))
        elif not slipped:
            grip = min(grip * _GRIP_RECOVERY, self.calibrated.grip)
        self.rover, self._has_slipped = self.rover._replace(grip=grip), slipped

    def _is_free(self, pose: Pose) -> bool:
        return abs(pose.x - self._middle) < self._reach - NEAR_WALL
