"""Which moments a policy looks at."""

from __future__ import annotations

from typing import NamedTuple

from goalie_core.field import ACTION_CELLS
from goalie_core.table import Table

RECENT_STEPS = 8
_STEPS_IN_FASTEST_SHOT = 12


class Timing(NamedTuple):
    step_period: float
    frame_ages: tuple[float, float, float, float]
    """Seconds before the newest frame, oldest first."""

    @classmethod
    def for_table(cls, table: Table) -> Timing:
        """The newest two frames show a shot at once; the older two give its direction finely."""
        frame = 1 / table.camera.fps
        wanted = table.contact_y / table.ball.speed[1] / _STEPS_IN_FASTEST_SHOT
        step = frame * max(1, round(min(max(wanted, 1 / 30), 0.1) / frame))
        return cls(step, (frame + 3 * step, frame + step, frame, 0.0))

    @classmethod
    def by_crossing_time(cls, table: Table) -> Timing:
        """The paper's mapping: each action crosses the table in as many steps as in simulation."""
        return cls.even(max(ACTION_CELLS) / table.columns_per_metre / table.top_speed)

    @classmethod
    def even(cls, step: float) -> Timing:
        return cls(step, (3 * step, 2 * step, step, 0.0))
