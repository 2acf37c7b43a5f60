"""A base's firmware: commands wait, are limited, and become a duty cycle for each motor."""

import math
from collections import deque

import numpy as np

from goalie_core.motors import Pair
from goalie_core.table import Table

_LOOP_FREQUENCY, _LOOP_DAMPING = 14.0, 0.5  # radians a second; a loop tuned by hand overshoots
_HEADROOM = 1.15  # of a PID base's motors over its top speed
_AT_REST = 0.01  # m/s


class Link:
    """Commands arrive late and in order. A slow base takes one at each of its ticks."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        model, self._rng = table.motor_model, rng
        self._earliest, self._latest = (
            max(model.delay - model.jitter, 0),
            model.delay + model.jitter,
        )
        self._tick = 1 / model.command_rate if model.command_rate else 0.0
        self._in_flight: deque[tuple[float, Pair]] = deque()
        self._queue: deque[Pair] = deque(maxlen=max(table.simulation.queue * bool(self._tick), 1))
        self._next_tick = 0.0
        self.current: Pair = (0.0, 0.0)

    def send(self, commands: Pair, now: float) -> None:
        self._in_flight.append((now + self._rng.uniform(self._earliest, self._latest), commands))

    def poll(self, now: float) -> Pair:
        while self._in_flight and self._in_flight[0][0] <= now:
            self._queue.append(self._in_flight.popleft()[1])
        if now >= self._next_tick:
            self._next_tick += self._tick
            self.current = self._queue.popleft() if self._queue else self.current
        return self.current


class Firmware:
    """Its levels and duties run from -1 to 1, for the (far, near) motors and towards +x."""

    def __init__(self, table: Table) -> None:
        model, self._is_pid = table.motor_model, table.simulation.base == "pid"
        self._model, self._full = model, (model.action_commands or (1,))[-1]
        if self._is_pid:
            self._scale = table.full_command
            headroom = _HEADROOM if model.top_speed >= self._scale else 1
            self.free_speed = headroom * model.top_speed / (1 - model.dead_band)
            self._threshold, self.stiction = 0.0, model.dead_band
        else:
            self._scale = self.free_speed = model.top_speed / (self._full - model.dead_band)
            self.stiction = model.drag * model.dead_band
            self._threshold = model.dead_band - self.stiction
        self._integral_gain = model.lag * _LOOP_FREQUENCY**2
        self._gain = max(2 * _LOOP_DAMPING * _LOOP_FREQUENCY * model.lag - 1, 0.5)
        turning = (model.turn_acceleration or math.inf) * table.rover.wheel_track / 2
        self._turning = turning / self._scale
        self._linear = self._angular = 0.0
        self._integrals = [0.0, 0.0]

    @property
    def is_idle(self) -> bool:
        return not (self._linear or self._angular or any(self._integrals))

    def duties(self, commands: Pair, rim_speeds: Pair, elapsed: float) -> Pair:
        model = self._model
        far, near = (each * sign for each, sign in zip(commands, model.signs, strict=True))
        if model.left_wheel == "near":
            far, near = near, far
        linear = (far + near) / 2
        limits = model.braking if (linear - self._linear) * self._linear < 0 else model.acceleration
        rate = limits[(self._linear or linear) < 0] / self._scale if limits else math.inf
        crosses = linear * self._linear < 0 and (model.acceleration or model.braking)
        self._linear = _towards(self._linear, 0.0 if crosses else linear, rate * elapsed)
        self._angular = _towards(self._angular, (far - near) / 2, self._turning * elapsed)
        far, near = self._linear + self._angular, self._linear - self._angular
        if self._is_pid:
            return self._pid(0, far, rim_speeds[0], elapsed), self._pid(
                1, near, rim_speeds[1], elapsed
            )
        return self._pwm(far), self._pwm(near)

    def _pwm(self, level: float) -> float:
        return math.copysign(max(min(abs(level), self._full) - self._threshold, 0), level)

    def _pid(self, wheel: int, level: float, speed: float, elapsed: float) -> float:
        if not level and abs(speed) < _AT_REST:
            self._integrals[wheel] = 0.0
            return 0.0
        error = (level * self._scale - speed) / self.free_speed
        integral = self._integrals[wheel] + self._integral_gain * error * elapsed
        self._integrals[wheel] = _towards(0, integral, 1)
        return _towards(0, self._gain * error + self._integrals[wheel], 1)


def _towards(value: float, goal: float, most: float) -> float:
    return goal if abs(goal - value) <= most else value + math.copysign(most, goal - value)
