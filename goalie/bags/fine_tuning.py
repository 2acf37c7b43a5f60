"""What `goalie train --bag` takes from recordings, and what it tells the user about them."""

from pathlib import Path

import pydantic

from goalie.bags.recorded_table import table_for
from goalie.bags.recording import read_recording
from goalie.bags.transitions import real_steps
from goalie.calibration.refit import differences, refit
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import FILE_KEYS, update_table
from goalie_core.timing import Timing
from goalie_sim.env_config import EnvConfig
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.evaluation import score
from goalie_learning.run import network_keeper

_COMPARED_SHOTS = 4000


class Lessons:
    def __init__(self, table: Table | None, bags: list[Path]) -> None:
        table = table_for(bags, table)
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

    def give_to(self, checkpoint: Checkpoint) -> None:
        steps = real_steps(self._shots, checkpoint.config)
        checkpoint.real_steps = list(steps) if steps else None
        count = len(steps.actions) if steps else 0
        print(f"Learning from {count:,} real steps among simulated ones.")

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
