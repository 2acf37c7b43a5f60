"""`goalie train --bag`: refit the table from recordings, train for that, and say what to play."""

import sys
from pathlib import Path

import pydantic

from goalie.bags.corrections import corrections
from goalie.bags.recorded_table import table_for
from goalie.bags.recording import read_recording
from goalie.calibration.refit import differences, refit
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import FILE_KEYS, update_table
from goalie_core.timing import Timing
from goalie_learning.checkpoint import Checkpoint, Origin
from goalie_learning.evaluation import score
from goalie_learning.networks import network_keeper
from goalie_learning.run import POLICY, begin
from goalie_learning.run_folder import run_files
from goalie_learning.stages import TrainOptions, finish
from goalie_sim.env_config import EnvConfig

_REFITTED_TABLE = "table.yaml"
_COMPARED_SHOTS = 4000


def fine_tune(options: TrainOptions, bags: list[Path]) -> None:
    out, parent = options.out.path, options.load_parent()
    fine_tuning = BagFineTuning(options.load_table(), bags)
    *_, config = options.configs(fine_tuning.table, parent)
    origin = Origin(
        folder=str(out),
        table=str(out / _REFITTED_TABLE),
        parent=str(options.parent or ""),
        bags=list(map(str, bags)),
    )
    with options.out.claimed([*run_files(["."]), Path(_REFITTED_TABLE)]) as work:
        checkpoint = fine_tuning.attach(begin(config, parent, work, origin))
        checkpoint.save(work)  # which shows that the table file beside it is the run's
        fine_tuning.write_table(work / _REFITTED_TABLE, options.table_file)
        checkpoint = finish(checkpoint, work, out, options.device)
        is_worse = parent and fine_tuning.is_worse(checkpoint, parent)
        _recommend(options.parent if is_worse else None, out)


def _recommend(better_parent: Path | None, out: Path) -> None:
    """The refitted table file in any case, since the drive brakes by its motor model."""
    policy = out / POLICY
    if better_parent:
        policy = (better_parent if better_parent.is_dir() else better_parent.parent) / POLICY
        if policy.resolve() == (out / POLICY).resolve():
            raise GoalieError(f"the new policy scores worse, so {out} is as it was")
        print("goalie: the new policy scores worse, so keep to the old one", file=sys.stderr)
    print(f"Play with: goalie robot --table {out / _REFITTED_TABLE} --policy {policy}")


class BagFineTuning:
    def __init__(self, table: Table | None, bags: list[Path]) -> None:
        table = table_for(bags, table)
        recordings = [read_recording(bag, table) for bag in bags]
        self._shots = [shot for recording in recordings for shot in recording.shots]
        self._changes = refit(table, recordings)
        try:
            self.table = table.replace(**self._changes)
        except pydantic.ValidationError as error:
            raise GoalieError(
                f"the recordings give impossible values: {error.errors()[0]['msg']}"
            ) from None
        print(
            f"Refitted from {len(self._shots)} recorded shots:",
            *differences(table, self.table),
            sep="\n  ",
        )

    def attach(self, checkpoint: Checkpoint) -> Checkpoint:
        """The same checkpoint, with any takeovers to learn from."""
        if found := corrections(self._shots, checkpoint.config):
            print(f"Learning from {len(found.actions):,} of a person's actions, as corrections.")
        return checkpoint.replace(corrections=found)

    def write_table(self, path: Path, source: Path | None) -> None:
        """A refitted copy of the user's own file, with its comments, or of the recorded table."""
        if source is None:
            update_table(path, self.table.model_dump(exclude_none=True))
        else:
            moved = self.table.camera.model_dump(include=FILE_KEYS, exclude_none=True)
            update_table(path, self._changes | {"camera": moved}, source=source)

    def is_worse(self, new: Checkpoint, old: Checkpoint) -> bool:
        before, after = (self._save_rate(each) for each in (old, new))
        print(
            f"On the refitted table the old policy saves {before:.2%}, and the new one {after:.2%}."
        )
        return after < before

    def _save_rate(self, run: Checkpoint) -> float:
        env_config = EnvConfig(
            self.table, run.config.env_config.timing or Timing.by_crossing_time(self.table)
        )
        return score(network_keeper(run.network()), env_config, _COMPARED_SHOTS, seed=0).rate
