"""The learner's rounds: refit the table and the shooter, train, test, and promote.

Each file is replaced whole, and a policy is on disk before anyone is told to play it.
"""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from goalie.bags.corrections import corrections
from goalie.bags.recording import Recording, Shot
from goalie.calibration.refit import FEWEST_SHOTS, better_motors, refit_ball
from goalie.online.journal import Journal, Played
from goalie.online.promotion import paired_test, trial
from goalie_core.errors import GoalieError
from goalie_core.files import draft_of
from goalie_core.reach import Reach
from goalie_core.table import Table
from goalie_learning.checkpoint import CHECKPOINT, Checkpoint, load_checkpoint
from goalie_learning.config import make_config
from goalie_learning.evaluation import learned_keeper
from goalie_learning.networks import network_keeper
from goalie_learning.run import POLICY, first_checkpoint, train, write_policy
from goalie_policy.approach import approach_of
from goalie_policy.policy_file import Policy
from goalie_sim.env_config import EnvConfig

FIRST_POLICY, PREVIOUS_POLICY, TRAINER = "first.onnx", "previous.onnx", "learner.pt"
REMEMBERED_SHOTS = 150
_SHOTS_A_ROUND, _SHOTS_AFTER_NO_GAIN = 15, 30
_MOTOR_SECONDS = 150.0  # of play, so that a refit follows a battery and dust


class Learner:
    def __init__(
        self, folder: Path, table: Table, policy: Path, settings: dict[str, str] | None = None
    ) -> None:
        """It starts from `policy` unless the folder has one. `settings` change its training."""
        self._folder, self._calibrated, self._first = folder, table, policy
        self._settings = settings or {}
        self.journal = Journal.load(folder, table)
        self._due = self.journal.total + FEWEST_SHOTS
        self._reach = Reach(self.table)
        self._trainer = self._stored_trainer()

    @property
    def table(self) -> Table:
        return self._calibrated.replace(**self.journal.changes)

    @property
    def policy(self) -> Path:
        return self._folder / POLICY if (self._folder / POLICY).exists() else self._first

    @property
    def is_due(self) -> bool:
        return self.journal.total >= self._due

    def note_shot(self, shot: Shot) -> None:
        journal, table, place, in_reach = self.journal, self._calibrated, None, True
        if approach := approach_of(shot.samples, table):
            gap = approach.landing_x - shot.rover_xs[shot.in_play.start]
            place = round(approach.landing_x / table.field.width, 3)
            in_reach = bool(self._reach.margins(np.array(gap), np.array(approach.seconds)) >= 0)
        saved, by_hand = shot.outcome == "save", any(shot.by_hand[i] for i in shot.in_play)
        journal.add_shot(
            Played(
                saved=saved,
                place=place,
                in_reach=in_reach or saved,
                by_hand=by_hand,
                generation=journal.generation,
            )
        )

    def review(self) -> None:
        """Go back to the policy before, if the one on trial does worse in play."""
        journal = self.journal
        if journal.previous is None:
            return
        if (verdict := trial(journal.shots, journal.previous, journal.generation)) is None:
            return
        if not verdict.passed:
            (self._folder / PREVIOUS_POLICY).replace(self._folder / POLICY)
            (self._folder / TRAINER).unlink(missing_ok=True)
            self._trainer, journal.generation = None, journal.generation + 1
            journal.note("rolled back", verdict.reason)
        journal.previous = None

    def refit(self, recording: Recording) -> None:
        """Play too scant or too odd to learn from leaves the figures as they were."""
        journal, self._due = self.journal, self.journal.total + _SHOTS_A_ROUND
        changes, old = dict(journal.changes), self.table.motor_model
        with suppress(GoalieError):
            changes |= refit_ball(self._calibrated, [recording])
        with suppress(GoalieError):
            recent = recording.trace.between(recording.trace.poses[-1, 0] - _MOTOR_SECONDS)
            if measured := better_motors(self._calibrated, recent, old):
                changes["motors"] = {"measured": measured}
        with suppress(ValueError):
            new = self._calibrated.replace(**changes).motor_model
            journal.changes, self._reach = changes, Reach(self._calibrated.replace(**changes))
            if new != old:
                grip = f", grip {new.grip:.1f} m/s^2" if new.grip else ""
                journal.note(
                    "refitted",
                    f"the rover's top speed is now {new.top_speed:.2f} m/s, its lag "
                    f"{new.lag:.2f} s, its delay {new.delay:.2f} s{grip}",
                )

    def train(self, recording: Recording) -> Checkpoint:
        """A candidate. This is the slow part, and it changes nothing."""
        parent, seed = self._trainer, self.journal.total
        config = make_config(
            self._settings, parent.config if parent else None, table=self.table, seed=seed
        )
        start = first_checkpoint(config, parent)
        return train(
            start.replace(corrections=corrections(recording.shots, config)), None, quiet=True
        )

    def consider(self, candidate: Checkpoint) -> None:
        journal, table, policy = self.journal, self.table, Policy(self.policy)
        verdict = paired_test(
            (learned_keeper(policy), EnvConfig(table, policy.timing(table))),
            (network_keeper(candidate.network()), candidate.config.env_config),
            journal.total,
        )
        self._trainer = candidate
        if not verdict.passed:
            self._due = max(self._due, journal.total + _SHOTS_AFTER_NO_GAIN - _SHOTS_A_ROUND)
            journal.note("kept", verdict.reason)
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        for name in (
            PREVIOUS_POLICY,
            *[FIRST_POLICY] * (not (self._folder / FIRST_POLICY).exists()),
        ):
            with draft_of(self._folder / name) as draft:
                shutil.copyfile(self.policy, draft)
        write_policy(candidate, self._folder / POLICY)
        journal.previous, journal.generation = journal.generation, journal.generation + 1
        journal.note("promoted", verdict.reason)
        candidate.replace(corrections=None).save(self._folder, TRAINER)

    def _stored_trainer(self) -> Checkpoint | None:
        """Its own last, or else that of the run whose policy it starts from."""
        for path in (self._folder / TRAINER, self.policy.with_name(CHECKPOINT)):
            with suppress(GoalieError):
                if (run := load_checkpoint(path)).config.architecture == "lookahead":
                    return run
        return None
