"""`goalie train`: one run for each look, each starting from the one before."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import torch

from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import Checkpoint, Origin, load_checkpoint
from goalie_learning.config import RunConfig, make_config
from goalie_learning.recipes import Method
from goalie_learning.run import begin, first_checkpoint, publish, summary, train
from goalie_learning.run_folder import OutFolder, run_files


@dataclass(frozen=True)
class TrainOptions:
    """`goalie train --help` describes each."""

    out: OutFolder
    table: Path | Table | None = None
    parent: Path | None = None
    looks: tuple[str, ...] = ("plain",)
    method: Method | None = None
    architecture: str | None = None
    changes: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    until: float | None = None
    freeze: bool = False
    device: str = "cpu"

    def __post_init__(self) -> None:
        try:
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise GoalieError(f"--device {self.device} cannot be used: {cause}") from None

    def load_table(self) -> Table | None:
        return load_table(self.table) if isinstance(self.table, Path) else self.table

    @property
    def table_file(self) -> Path | None:
        return self.table if isinstance(self.table, Path) else None

    def load_parent(self) -> Checkpoint | None:
        return load_checkpoint(self.parent, self.architecture) if self.parent else None

    def configs(self, table: Table | None, parent: Checkpoint | None) -> list[RunConfig]:
        configs, earlier = [], parent.config if parent else None
        for look in self.looks:
            earlier = make_config(
                self.changes,
                earlier,
                table=table,
                look=look,
                method=self.method,
                architecture=self.architecture,
                seed=self.seed,
                until=self.until,
                freeze_convolutions=self.freeze and earlier is not None,
            )
            configs.append(earlier)
        if self.freeze and not configs[-1].freeze_convolutions:
            raise GoalieError("--freeze needs trained convolutions: give --from, or several looks")
        # This fails before anything is written if the network is at fault, or the shapes differ.
        first_checkpoint(configs[0], parent)
        return configs


def train_stages(options: TrainOptions) -> None:
    """The last run is in the out folder itself, and the others in folders there."""
    out, parent, parent_name = options.out.path, options.load_parent(), options.parent
    configs = options.configs(options.load_table(), parent)
    stages = [*(f"{number}-{each.look}" for number, each in enumerate(configs[:-1], 1)), "."]
    with options.out.claimed(run_files(stages)) as work:
        for config, stage in zip(configs, stages, strict=True):
            origin = Origin(
                folder=str(out / stage),
                table=str(options.table_file or ""),
                parent=str(parent_name or ""),
            )
            checkpoint = begin(config, parent, work / stage, origin)
            parent = finish(checkpoint, work / stage, out / stage, options.device)
            parent_name = out / stage


def resume(options: TrainOptions) -> None:
    """With the settings that the run in the out folder was started with."""
    checkpoint = load_checkpoint(options.out.work_in_progress, options.architecture)
    with options.out.claimed(run_files(["."])) as work:
        finish(checkpoint, work, options.out.path, options.device)


def finish(checkpoint: Checkpoint, work: Path, shown_as: Path, device: str) -> Checkpoint:
    """Train to the end, publish, and say how it went."""
    checkpoint, until = publish(train(checkpoint, work, device), work), checkpoint.config.until
    print(summary(checkpoint, shown_as))
    if until and checkpoint.metrics[-1]["save_rate"] < until:
        print(f"goalie: the run ended before it reached {until:.2%}", file=sys.stderr)
    elif checkpoint.steps and not len(checkpoint.outcomes):
        advice = "raise steps, or lower num_envs"
        print(f"goalie: no shot ended, so nothing was learned: {advice}", file=sys.stderr)
    return checkpoint
