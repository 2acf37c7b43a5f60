"""Short, open-loop motor pulses, and what the camera saw each one do.

Whatever the lag and delay, a pulse carries the rover its steady speed times its duration.
So a pulse measures a speed, and a short one cannot go far.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from goalie_core.field import Floats
from goalie_core.motors import Pair
from goalie_core.scene import Pose

_STILL = 0.002  # metres of wheel travel between the last two windows
_WINDOW = 0.15
_LONGEST_SETTLING = 2.0


class Bench(Protocol):
    """A rover and the camera that watches it."""

    def now(self) -> float: ...

    def send(self, commands: Pair) -> None: ...

    def look(self, until: float) -> Pose | None:
        """The rover in the next frame that shows it, or None if `until` comes first."""


@dataclass(frozen=True)
class Pulse:
    commands: Pair
    duration: float
    travel: float
    turn: float
    trace: Floats
    """Rows of (seconds since the pulse began, travel so far)."""

    @property
    def level(self) -> float:
        return (abs(self.commands[0]) + abs(self.commands[1])) / 2

    @property
    def speed(self) -> float:
        return abs(self.travel) / self.duration


class Pulser:
    def __init__(self, bench: Bench, period: float, track: float) -> None:
        self._bench, self._period, self._track = bench, period, track
        self.least_settling = 0.4
        self.pose = self.settle()[0]

    def pulse(self, commands: Pair, duration: float) -> Pulse:
        """It starts as a frame arrives and lasts whole frames, as commands in play do."""
        bench, start = self._bench, self.pose
        bench.look(bench.now() + 2 * self._period)
        began = bench.now()
        end = began + max(1, math.floor(duration / self._period + 0.25)) * self._period
        seen = []
        while bench.now() < end:
            bench.send(commands)
            if pose := bench.look(end):
                seen.append((bench.now(), *pose))
        duration = bench.now() - began
        self.pose, settling = self.settle()
        times, x, y, _ = np.array(seen + settling).T
        heading = (start.heading + self.pose.heading) / 2
        along = (math.cos(heading), math.sin(heading))
        travel = (self.pose.x - start.x) * along[0] + (self.pose.y - start.y) * along[1]
        trace = np.column_stack(
            [times - began, (x - start.x) * along[0] + (y - start.y) * along[1]]
        )
        return Pulse(commands, duration, travel, self.pose.heading - start.heading, trace)

    def settle(self) -> tuple[Pose, list[tuple[float, ...]]]:
        """Stop, and wait until the rover is seen at rest. Gives where, and each (time, pose)."""
        bench, began = self._bench, self._bench.now()
        count, seen = max(2, round(_WINDOW / self._period)), list[tuple[float, ...]]()
        while True:
            bench.send((0.0, 0.0))
            if pose := bench.look(bench.now() + _WINDOW):
                seen.append((bench.now(), *pose))
            waited = bench.now() - began
            if waited > self.least_settling and len(seen) >= 2 * count:
                before, last = np.mean(np.reshape(seen[-2 * count :], (2, count, 4)), axis=1)[:, 1:]
                moved = np.abs(last - before) @ (1, 0, self._track / 4)
                if moved < _STILL or waited > _LONGEST_SETTLING:
                    return Pose(*last.tolist()), seen
