"""Which shots a rover could get to, whatever drove it."""

import numpy as np

from goalie_core.field import Floats
from goalie_core.response import Response, Wheelwork, demand_of, roll
from goalie_core.table import Table

_STEP, _LONGEST_RUN = 0.02, 4.0  # seconds
_FRAMES_TO_SEE = 2


class Reach:
    """It waits at rest, and goes flat out as soon as two frames have shown the shot."""

    def __init__(self, table: Table) -> None:
        frame, rover = 1 / table.camera.fps, Response.of(table)
        reaction = table.motor_model.delay + _FRAMES_TO_SEE * frame
        reaction += (table.command_period - frame) / 2
        self._times = reaction + np.arange(0, _LONGEST_RUN, _STEP)
        self._right, self._left = (self._run(rover, side) for side in (1, -1))
        self._guarded = table.rover.length / 2 + table.ball.diameter / 4

    def margins(self, gaps: Floats, seconds: Floats) -> Floats:
        """Metres to spare for balls that arrive `gaps` to its right, `seconds` after the strike."""
        right, left = (np.interp(seconds, self._times, run) for run in (self._right, self._left))
        return np.asarray(self._guarded + np.where(gaps > 0, right, left) - np.abs(gaps))

    def _run(self, rover: Response, side: int) -> Floats:
        wanted = demand_of(side * (rover.top_speed + rover.drag), rover)
        wheels, travels = Wheelwork(), [0.0]
        for _ in self._times[1:]:
            wheels, travel, _ = roll(wheels, wanted, wanted, rover, _STEP)
            travels.append(abs(travel))
        return np.cumsum(travels)
