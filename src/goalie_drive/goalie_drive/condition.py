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
from goalie_drive.traction import Traction

_CHARGE_MEMORY, _VEER_MEMORY = 2.0, 1.0  # metres of driving over which each is averaged
_CHECK_DISTANCE = 0.08  # metres; well above the camera's noise
# The rover's travel over the model's, in one stretch of `_CHECK_DISTANCE`.
_REVERSED, _STUCK, _LEAST_PLAUSIBLE, _MOST_PLAUSIBLE = -0.4, 0.1, 0.3, 2.0
_LEAST_CHARGE, _MOST_CHARGE = 0.5, 1.5  # beyond these it is a fault, and no battery
_MOST_VEER = 2.0  # radians a metre
_MOST_STRAYING = 0.08  # radians in one stretch; more is a knock
_CRAWL = 0.02  # m/s; below this the dead band decides the travel
_SKIDDING = 0.1  # m/s against the model's way, as it may go just after a reversal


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
        self._traction, self._doubting = Traction(self.rover.grip), False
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

    def compare(self, pose: Pose, speed: float, change: float | None, model: Motion) -> None:
        """`model` has gone by the commands alone.

        `speed` is the observer's, and `change` what it expected that to gain since the last pose.
        """
        self._follow_stretch(_Mark(pose, speed, model))
        if change is not None and self._is_free(pose):
            self._traction.update(model.time, pose.x, change)
        else:
            self._traction.interrupt()
        if self._traction.grip != self.rover.grip:
            self.rover = self.rover._replace(grip=self._traction.grip)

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

    def _is_free(self, pose: Pose) -> bool:
        return abs(pose.x - self._middle) < self._reach - NEAR_WALL
