"""Between the commands that motors take and the demands of the rover's model.

A demand is a command in metres a second: the wheel speed that it gives, plus the dead zone.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence

from goalie_core.table import MotorModel

Pair = tuple[float, float]

ACTION_FRACTIONS = (0.25, 0.5, 1.0)


class Wheels:
    """Converts between the (left, right) motor commands and the (far, near) wheels' demands.

    The far wheel is the one towards the shooter, and demands count along +x.
    """

    def __init__(self, motor_model: MotorModel) -> None:
        start, top = motor_model.start_speed, motor_model.top_speed
        dead_band = motor_model.dead_band
        speeds = [start, *(max(start, fraction * top) for fraction in ACTION_FRACTIONS)]
        linear = [1 - (1 - dead_band) * (top - speed) / (top - start) for speed in speeds]
        commands = [dead_band, *(motor_model.action_commands or linear[1:])]
        self.dead_zone = dead_band * (top - start) / max(commands[-1] - dead_band, 1e-3)
        self.command_knots = [0, dead_band, *commands]
        self.demand_knots = [0, self.dead_zone, *(self.dead_zone + speed for speed in speeds)]
        self._signs = motor_model.signs
        self._swapped = motor_model.left_wheel == "near"

    def demands(self, left: float, right: float) -> Pair:
        first, second = self._demand(left * self._signs[0]), self._demand(right * self._signs[1])
        return (second, first) if self._swapped else (first, second)

    def commands(self, far: float, near: float) -> Pair:
        first, second = self._command(far), self._command(near)
        left, right = (second, first) if self._swapped else (first, second)
        return left * self._signs[0], right * self._signs[1]

    def _demand(self, command: float) -> float:
        size = interpolate(abs(command), self.command_knots, self.demand_knots)
        return command and math.copysign(size, command)

    def _command(self, demand: float) -> float:
        size = interpolate(abs(demand), self.demand_knots, self.command_knots)
        return demand and math.copysign(size, demand)


def interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    """`numpy.interp` for one number, at a fraction of its cost in the control loop."""
    after = bisect_right(xs, x)
    if after == 0 or after == len(xs):
        return ys[0] if after == 0 else ys[-1]
    fraction = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    return ys[after - 1] + fraction * (ys[after] - ys[after - 1])
