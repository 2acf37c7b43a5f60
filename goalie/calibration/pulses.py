"""Short, open-loop motor pulses, and what the camera saw each one do."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from goalie.calibration.trace import Trace
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_drive.driver import SLOWEST_BASE

SAFE_PERIOD = 1.05 / SLOWEST_BASE
"""Seconds between commands, until it is known that the base takes more."""
_STILL = 0.002  # metres of wheel travel between the last two windows
_WINDOW = 0.12
_LEAST_SETTLING, _LONGEST_SETTLING = 0.5, 3.0  # seconds; a base and a camera may both be late


class Bench(Protocol):
    """A rover and the camera that watches it."""

    @property
    def trace(self) -> Trace: ...

    def now(self) -> float: ...

    def send(self, commands: Pair) -> None: ...

    def forget_since(self, time: float) -> None:
        """Leave what the camera has shown since then out of the trace."""

    def look(self, until: float) -> Pose | None:
        """The rover in the next frame that shows it, or None if `until` comes first."""


class Pulse(NamedTuple):
    commands: Pair
    duration: float
    travel: float
    turn: float

    @property
    def level(self) -> float:
        return (abs(self.commands[0]) + abs(self.commands[1])) / 2

    @property
    def speed(self) -> float:
        """Without friction or limits, this is the steady speed, whatever the lag and the delay."""
        return abs(self.travel) / self.duration


class Pulser:
    def __init__(self, bench: Bench, period: float, track: float) -> None:
        self._bench, self._period, self._track = bench, period, track
        self.pose = Pose(0, 0, 0)
        self.settle()

    def pulse(self, commands: Pair, duration: float, furthest: float = math.inf) -> Pulse:
        """It ends early if a wheel is seen to have gone `furthest`."""
        start, began = self.pose, self._bench.now()
        self.hold(commands, duration, furthest)
        duration = self._bench.now() - began
        self.settle()
        return Pulse(commands, duration, *self.moved_since(start))

    def hold(self, commands: Pair, duration: float, furthest: float = math.inf) -> None:
        bench, start = self._bench, self.pose
        parts, began = max(math.floor(duration / SAFE_PERIOD), 1), bench.now()
        for part in range(1, parts + 1):
            bench.send(commands)
            end = began + max(duration, SAFE_PERIOD) * part / parts
            while bench.now() < end:
                self.pose = bench.look(end) or self.pose
            if self.wheel_travel(*self.moved_since(start)) > furthest:
                return

    def settle(self, at_least: float = _LEAST_SETTLING) -> None:
        """Stop, and wait until the rover is seen at rest."""
        bench, began, sent_at = self._bench, self._bench.now(), -math.inf
        count, seen = max(2, round(_WINDOW / self._period)), list[Pose]()
        while True:
            if bench.now() > sent_at + 2 * SAFE_PERIOD:  # slowly, so that any queue drains
                bench.send((0.0, 0.0))
                sent_at = bench.now()
            seen += filter(None, [bench.look(bench.now() + _WINDOW)])
            waited = bench.now() - began
            if waited > at_least and len(seen) >= 2 * count:
                before, last = np.mean(np.reshape(seen[-2 * count :], (2, count, 3)), axis=1)
                moved = np.abs(last - before) @ (1, 0, self._track / 4)
                if moved < _STILL or waited > _LONGEST_SETTLING:
                    self.pose = Pose(*last.tolist())
                    return

    def moved_since(self, start: Pose) -> Pair:
        """The travel and the turn."""
        (x, y, heading), along = self.pose, (start.heading + self.pose.heading) / 2
        travel = (x - start.x) * math.cos(along) + (y - start.y) * math.sin(along)
        return travel, heading - start.heading

    def wheel_travel(self, travel: float, turn: float) -> float:
        return abs(travel) + abs(turn) * self._track / 2
