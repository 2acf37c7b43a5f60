"""The planar physics in continuous time. This rover obeys the model that calibration fits."""

import math
from collections import deque

from goalie_core.motors import Pair, Wheels
from goalie_core.table import Table
from goalie_sim import physics
from goalie_sim.compiled import Record


class PlanarEngine:
    def __init__(self, table: Table, body: Record) -> None:
        self._body, self._wheels = body, Wheels(table.motor_model)
        self._delay = table.motor_model.delay
        self._demands: Pair = (0.0, 0.0)
        self._pending: deque[tuple[float, Pair]] = deque()

    def command(self, commands: Pair, now: float) -> None:
        self._pending.append((now + self._delay, self._wheels.demands(*commands)))

    def run(self, now: float, until: float) -> None:
        while now < until:
            while self._pending and self._pending[0][0] <= now:
                _, self._demands = self._pending.popleft()
            end = min(until, self._pending[0][0] if self._pending else math.inf)
            physics.advance(self._body, *self._demands, end - now)
            now = end

    def take_ball(self) -> None:
        """It works on the body itself."""
