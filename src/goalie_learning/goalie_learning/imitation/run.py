"""`goalie imitate`: one imitated run, in its folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import Origin
from goalie_learning.config import RunConfig, imitation_config
from goalie_learning.imitation.experts import load_expert
from goalie_learning.imitation.loop import RoundSource, imitate, simulated_rounds
from goalie_learning.imitation.settings import ACTIVE
from goalie_learning.run import METRICS, publish, summary, write_metrics
from goalie_learning.run_folder import OutFolder, run_files


@dataclass(frozen=True)
class ImitateOptions:
    """`goalie imitate --help` describes each."""

    out: OutFolder
    method: str
    table: Path | None = None
    architecture: str = "centres"
    active: bool = False
    changes: dict[str, str] = field(default_factory=dict)
    seed: int = 0

    def load_table(self) -> Table | None:
        return load_table(self.table) if self.table else None

    def config(self, table: Table | None, **fixed: Any) -> RunConfig:
        if self.active and self.method != "dagger":
            raise GoalieError("--active is for --method dagger")
        changes = (ACTIVE if self.active else {}) | self.changes | fixed
        return imitation_config(
            self.method, changes, table=table, architecture=self.architecture, seed=self.seed
        )


def imitate_expert(options: ImitateOptions, expert: str) -> None:
    config = options.config(options.load_table())
    assert config.imitation is not None
    rounds = simulated_rounds(load_expert(expert), config.imitation, config.env_config, config.seed)
    imitate_into_folder(options, config, rounds, expert=expert)


def imitate_into_folder(
    options: ImitateOptions, config: RunConfig, rounds: RoundSource, **source: Any
) -> None:
    """`source` names the expert or the bags, as `Origin` does."""
    torch.set_num_threads(1)
    out = options.out
    origin = Origin(folder=str(out.path), table=str(options.table or ""), **source)
    with out.claimed(run_files(["."])) as work:
        checkpoint = imitate(config, rounds).replace(origin=origin)
        write_metrics(checkpoint.metrics, work / METRICS)
        checkpoint = publish(checkpoint, work)
    print(f"{summary(checkpoint, out.path)}, from {checkpoint.metrics[-1]['labels']:,} labels")
