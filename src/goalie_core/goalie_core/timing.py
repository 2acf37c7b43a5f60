"""Which moments a policy looks at, in training and in play."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from goalie_core.field import ACTION_CELLS, Floats
from goalie_core.table import Table

RECENT_STEPS = 8
_STEPS_IN_FASTEST_SHOT = 12
_SHORTEST_STEP, _LONGEST_STEP = 1 / 30, 0.1  # seconds; shorter steps only slow training down
_SAME_FRAME = 0.02  # of the gap between two frames; a moment this near one is that frame


class Timing(NamedTuple):
    step_period: float
    frame_ages: tuple[float, float, float, float]
    """Seconds before the newest frame, oldest first."""

    @classmethod
    def for_table(cls, table: Table) -> Timing:
        """The newest two frames show a shot at once; the older two give its direction finely."""
        frame = 1 / table.camera.fps
        wanted = table.contact_y / table.ball.speed[1] / _STEPS_IN_FASTEST_SHOT
        step = frame * max(1, round(min(max(wanted, _SHORTEST_STEP), _LONGEST_STEP) / frame))
        return cls(step, (frame + 3 * step, frame + step, frame, 0.0))

    @classmethod
    def by_crossing_time(cls, table: Table) -> Timing:
        """The paper's mapping: each action crosses the table in as many steps as in simulation."""
        return cls.even(max(ACTION_CELLS) / table.columns_per_metre / table.top_speed)

    @classmethod
    def even(cls, step: float) -> Timing:
        return cls(step, (3 * step, 2 * step, step, 0.0))

    @property
    def span(self) -> float:
        """Seconds of history that a policy needs."""
        return max(self.frame_ages[0], RECENT_STEPS * self.step_period)


class Lookback:
    """Reads a policy's inputs from a history that has an entry at each of `times`, oldest first."""

    def __init__(self, times: Sequence[float] | Floats, timing: Timing) -> None:
        ages = times[-1] - np.asarray(times)
        places = np.interp(np.negative(timing.frame_ages), -ages, np.arange(len(ages)))
        self.older: list[int] = (places + _SAME_FRAME).astype(int).tolist()
        """For each frame of the stack, the entry at or before its moment."""
        self._blends: list[float] = (places - self.older).tolist()
        edges = np.arange(RECENT_STEPS + 1)[:, None] * timing.step_period
        overlaps = np.minimum(ages[:-1], edges[1:]) - np.maximum(ages[1:], edges[:-1])
        self._speed_weights = overlaps.clip(0).T / timing.step_period

    def frames(self, entries: Any) -> list[Any]:
        """Of pictures or of positions. A moment between two entries gets their blend."""
        return [
            entries[older]
            if blend < _SAME_FRAME
            else (1 - blend) * entries[older] + blend * entries[older + 1]
            for older, blend in zip(self.older, self._blends, strict=True)
        ]

    def recent_speeds(self, speeds: Floats) -> Floats:
        """Each step's mean, newest first. `speeds[..., i]` was asked for up to entry i."""
        return np.asarray(speeds[..., 1:] @ self._speed_weights, np.float32)
