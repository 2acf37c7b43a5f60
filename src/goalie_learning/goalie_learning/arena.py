"""Where a keeper plays: the paper task in some look, or a table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_sim.looks import LOOKS
from goalie_sim.paper import PaperTask
from goalie_sim.table_task import TableTask
from goalie_sim.task import Task

TRAINING, VALIDATION, TEST = range(3)
"""Each use has its own stream of shots, so no seed can make a test repeat training."""


@dataclass(frozen=True)
class Arena:
    table: Table | None = None
    timing: Timing | None = None
    look: str = "plain"
    pace: float = 1
    """A factor on the paper task's ball speeds."""

    def __post_init__(self) -> None:
        if self.look not in LOOKS:
            raise GoalieError(f"there is no look {self.look!r}; the looks are {', '.join(LOOKS)}")
        if self.table and self.look != "plain":
            raise GoalieError(
                "looks belong to the paper task; on a table, perception draws the field"
            )

    def task(self, lanes: int, rng: np.random.Generator, training: bool = False) -> Task:
        if self.table is None:
            return PaperTask(lanes, rng, self.look, self.pace)
        return TableTask(self.table, lanes, rng, self.timing, training)
