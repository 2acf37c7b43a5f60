"""What `goalie train --bag` takes from recordings, and what it tells the user about them."""

import sys
from pathlib import Path

import pydantic

from goalie.bags.recording import read_recording
from goalie.bags.transitions import real_steps
from goalie.calibration.refit import differences, refit
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import FILE_KEYS, update_table
from goalie_core.timing import Timing
from goalie_learning.arena import Arena
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.evaluation import score
from goalie_learning.training import network_keeper

_COMPARED_SHOTS = 4000


class Lessons:
    def __init__(self, table: Table | None, bags: list[Path]) -> None:
        if table is None:
            raise GoalieError("--bag needs the --table that it was recorded on")
        recordings = [read_recording(bag, table) for bag in bags]
        self._shots = [shot for recording in recordings for shot in recording.shots]
        self._changes = refit(table, recordings)
        try:
            self.table = table.replace(**self._changes)
        except pydantic.ValidationError as error:
            raise GoalieError(
                f"the recordings give impossible figures: {error.errors()[0]['msg']}"
            ) from None
        print(
            f"Refitted from {len(self._shots)} recorded shots:",
            *differences(table, self.table),
            sep="\n  ",
        )

    def give_to(self, checkpoint: Checkpoint, table_file: Path, folder: Path) -> None:
        """The user's own table file is left alone. The run gets a refitted copy."""
        steps = real_steps(self._shots, checkpoint.plan)
        checkpoint.real_steps = list(steps) if steps else None
        moved = self.table.camera.model_dump(include=FILE_KEYS, exclude_none=True)
        update_table(folder / "table.yaml", self._changes | {"camera": moved}, source=table_file)
        print(
            f"Learning from {len(steps.actions) if steps else 0:,} real steps among simulated ones."
        )
        print(
            f"Play with --table {folder / 'table.yaml'}, so that the drive has the new figures too."
        )

    def compare(self, old: Checkpoint, new: Checkpoint) -> None:
        before, after = (self._save_rate(each) for each in (old, new))
        print(
            f"On the refitted table the old policy saves {before:.2%}, and the new one {after:.2%}."
        )
        if after < before:
            print("goalie: warning: the new policy scores worse than the old one", file=sys.stderr)

    def _save_rate(self, run: Checkpoint) -> float:
        arena = Arena(self.table, run.plan.arena.timing or Timing.by_crossing_time(self.table))
        return score(network_keeper(run.network()), arena, _COMPARED_SHOTS, seed=0).rate
