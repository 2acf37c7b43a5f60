"""The motor model and the wall limit, shared by the simulator and the drive.

A wheel's speed approaches the speed that its command asks for, with a first-order lag.
`first_order_step` and `wall_limit` are plain Python that Numba can also compile.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence

from goalie_core.table import MotorModel

Pair = tuple[float, float]

ACTION_FRACTIONS = (0.25, 0.5, 1.0)
WALL_CLEARANCE = 0.01
BRAKING_FRACTION = 0.6  # of full reverse; the rest is kept for errors in the motor model


def first_order_step(speed: float, target: float, lag: float, duration: float) -> Pair:
    """The speed after heading for `target` that long, and the distance covered meanwhile."""
    change = (target - speed) * (1 - math.exp(-duration / lag))
    return speed + change, target * duration - change * lag


def wall_limit(room: float, speed: float, top_speed: float, lag: float, period: float) -> float:
    """The fastest target, held for `period`, from which the rover can still stop within `room`.

    Speeds count towards the wall, so a negative result means braking. Under a reverse target b,
    stopping from speed v takes lag * (v - b * ln(1 + v / b)), which is at most
    lag * v^2 / (2b + v). That bound is solved for v.
    """
    left = max(room - WALL_CLEARANCE - speed * period, 0.0)
    reverse = BRAKING_FRACTION * top_speed
    allowed = (left + math.sqrt(left * left + 8 * lag * reverse * left)) / (2 * lag)
    allowed = min(allowed, left / (2 * period))  # the root alone would chatter next to the wall
    kept = math.exp(-period / lag)
    limit = (allowed - speed * kept) / (1 - kept)
    return max(limit, -top_speed if speed > 0 else 0.0)


def keep_off_walls(
    target: float, x: float, speed: float, reach: float, top_speed: float, lag: float, period: float
) -> float:
    """Limit a target speed for a rover at `x` from the middle that can go `reach` either way."""
    target = min(target, wall_limit(reach - x, speed, top_speed, lag, period))
    return max(target, -wall_limit(reach + x, -speed, top_speed, lag, period))


def keep_coasting_off_walls(
    target: float, rest_x: float, reach: float, top_speed: float, seconds_left: float
) -> float:
    """Limit a target speed, so that a rover whose motors stop in `seconds_left` meets no wall.

    `rest_x` is where it would coast to now. That point moves at exactly the target speed.
    """
    room = reach - WALL_CLEARANCE
    target = min(max(target, (-room - rest_x) / seconds_left), (room - rest_x) / seconds_left)
    return min(max(target, -top_speed), top_speed)


class Wheels:
    """Converts between the (left, right) motor commands and the (far, near) wheel speeds.

    The far wheel is the one towards the shooter, and speeds count along +x.
    """

    def __init__(self, motor_model: MotorModel) -> None:
        start, top, dead_band = (
            motor_model.start_speed,
            motor_model.top_speed,
            motor_model.dead_band,
        )
        self._speeds = [start, *(max(start, fraction * top) for fraction in ACTION_FRACTIONS)]
        linear = [1 - (1 - dead_band) * (top - v) / (top - start) for v in self._speeds]
        self._commands = [dead_band, *(motor_model.action_commands or linear[1:])]
        self.gains = (1 + motor_model.mismatch / 2, 1 - motor_model.mismatch / 2)
        self._signs = motor_model.signs
        self._swapped = motor_model.left_wheel == "near"

    def speeds(self, left: float, right: float) -> Pair:
        first, second = self._speed(left * self._signs[0]), self._speed(right * self._signs[1])
        far, near = (second, first) if self._swapped else (first, second)
        return far * self.gains[0], near * self.gains[1]

    def commands(self, far: float, near: float) -> Pair:
        first, second = self._command(far / self.gains[0]), self._command(near / self.gains[1])
        left, right = (second, first) if self._swapped else (first, second)
        return left * self._signs[0], right * self._signs[1]

    def _speed(self, command: float) -> float:
        if command == 0 or abs(command) < self._commands[0]:
            return 0.0
        return math.copysign(interpolate(abs(command), self._commands, self._speeds), command)

    def _command(self, speed: float) -> float:
        if speed == 0 or abs(speed) < self._speeds[0]:
            return 0.0
        return math.copysign(interpolate(abs(speed), self._speeds, self._commands), speed)


def interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    """`numpy.interp` for one number, at a fraction of its cost in the control loop."""
    after = bisect_right(xs, x)
    if after == 0 or after == len(xs):
        return ys[0] if after == 0 else ys[-1]
    fraction = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    return ys[after - 1] + fraction * (ys[after] - ys[after - 1])
