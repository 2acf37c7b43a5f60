"""Which environment a keeper plays in: the paper task in some look, or a table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_sim.batched_env import BatchedEnv
from goalie_sim.looks import LOOKS
from goalie_sim.paper_env import PaperEnv
from goalie_sim.randomisation import Randomisation
from goalie_sim.shots import Shooter, table_shooter
from goalie_sim.table_env import TableEnv

TRAINING, VALIDATION, TEST = range(3)
"""Each use has its own stream of shots, so no seed can make a test repeat training."""


@dataclass(frozen=True)
class EnvConfig:
    table: Table | None = None
    timing: Timing | None = None
    look: str = "plain"
    pace: float = 1
    """A factor on the paper task's ball speeds."""
    shooter: Shooter = table_shooter

    def __post_init__(self) -> None:
        if self.look not in LOOKS:
            raise GoalieError(f"there is no look {self.look!r}; the looks are {', '.join(LOOKS)}")
        if self.table and self.look != "plain":
            raise GoalieError(
                "looks belong to the paper task; on a table, perception draws the field"
            )

    def make(
        self, num_envs: int, rng: np.random.Generator, randomisation: Randomisation | None = None
    ) -> BatchedEnv:
        if self.table is None:
            return PaperEnv(num_envs, rng, self.look, self.pace)
        return TableEnv(self.table, num_envs, rng, self.timing, randomisation, self.shooter)
