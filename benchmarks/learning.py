"""Learning while it plays, on unseen MuJoCo tables with fast shots.

It starts from the shipped policy and plays on noisy positions, with no pictures. The learner is the
node's own, but play waits for each of its rounds. Every keeper meets the same scored shots.
"""

import argparse
import json
import tempfile
from collections import deque
from pathlib import Path

import numpy as np
import torch

from benchmarks.real_rovers import on_positions
from goalie.bags.recording import PlayLog
from goalie.online.learner import REMEMBERED_SHOTS, Learner
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_policy.keeper import Goalkeeper, load_player
from goalie_policy.policy_file import SHIPPED_POLICY
from goalie_sim.world import World
from tests.support.exact_play import play_exactly
from tests.support.judge import Judge, measured_without_pictures
from tests.support.random_tables import random_table, with_contacts

LEARNING_SHOTS = 100
LEFT, RIGHT = ({"aim": aim, "fraction": 0.8} for aim in ((0, 0.25), (0.75, 1)))
SHOOTERS = {
    "one side": [LEFT],
    "straight": [{"start": part, "aim": part, "fraction": 0.45} for part in ((0, 0.25), (0.75, 1))],
    "no habit": [],
}


def _tire(world: World) -> None:
    world.body["charge"] = 0.85


def _change_sides(world: World) -> None:
    world.table = world.table.replace(simulation={"habits": [RIGHT]})


CHANGES = {
    "grip": lambda world: world.engine.set_tyre_friction(0.6),
    "battery": _tire,
    "shooter": _change_sides,
}


class AtTheMean(Goalkeeper):
    """The interceptor, waiting where the last ten shots arrived on average."""

    @property
    def place(self) -> float:
        table, shots = self.habits._table, deque(self.habits._shots, 10)
        mean = np.mean([shot.landing_x for shot in shots] or table.field.width / 2)
        return float(mean - table.field.width / 2) / table.reach


def fast_table(seed: int, habits: list[dict]) -> tuple[Table, Table]:
    """The truth, and what calibration makes of it."""
    drawn = with_contacts(random_table(seed), seed)
    ball = {"speed": [drawn.truth.field.length / seconds for seconds in (0.7, 0.45)]}
    truth = drawn.truth.replace(ball=ball, simulation={"habits": habits, "ball_lies_for": 1.2})
    return truth, measured_without_pictures(
        World(truth, engine="mujoco"), drawn.told.replace(ball=ball)
    )


class Session:
    def __init__(self, truth: Table, table: Table, folder: Path) -> None:
        self.world, self.table, self.driver = World(truth, 1, engine="mujoco"), table, Driver(table)
        self.keeper, self.learner = (
            Goalkeeper(SHIPPED_POLICY, table),
            Learner(folder, table, SHIPPED_POLICY),
        )
        self.log, self.judge = PlayLog(table, REMEMBERED_SHOTS), Judge(self.world, self.driver)
        self.change = lambda _: None

    def play(self, shots: int) -> None:
        learner, journal, handed = self.learner, self.learner.journal, None
        for _ in play_exactly(self.world, self.table, self.keeper, self.driver, shots, self.log):
            self.judge.watch()
            if journal.total < len(self.world.outcomes):
                learner.note_shot(self.log.shots[-1])
                learner.review()
                if learner.is_due:
                    learner.refit(self.log.recording)
                    learner.consider(learner.train(self.log.recording))
            if self.world.ball is None and handed != (journal.generation, journal.changes):
                handed = (journal.generation, journal.changes)
                self.keeper.player, _ = load_player(learner.policy, learner.table)
                self.keeper.habits.use_table(learner.table)
                self.driver.pilot.use_model(learner.table)

    def scored(self, shots: int) -> dict:
        """With what it has learned so far, and no more rounds."""
        table, driver = self.learner.table, Driver(self.learner.table)
        self.change(world := World(self.world.table, 2, engine="mujoco"))
        judge = Judge(world, driver)
        for _ in play_exactly(world, table, self.keeper, driver, shots):
            judge.watch()
        return judge.result()


def against(seed: int, shooter: str, shots: int, folder: Path) -> dict:
    truth, table = fast_table(seed, SHOOTERS[shooter])
    session = Session(truth, table, folder)
    session.play(LEARNING_SHOTS)
    scripted = {"interceptor": Goalkeeper} | (
        {"at the mean": AtTheMean} if SHOOTERS[shooter] else {}
    )
    return {
        "learned": session.scored(shots),
        **{
            name: on_positions(truth, table, kind("interceptor", table), 2, shots)
            for name, kind in scripted.items()
        },
        "events": [each.kind for each in session.learner.journal.events],
    }


def through(seed: int, change: str, shots: int, folder: Path) -> dict:
    """Scored before the change, and a hundred shots after it."""
    truth, table = fast_table(seed, [LEFT])
    session = Session(truth, table, folder)
    session.play(LEARNING_SHOTS)
    before = session.scored(shots)
    session.change = CHANGES[change]
    session.change(session.world)
    session.play(LEARNING_SHOTS)
    return {"before": before, "after": session.scored(shots)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=[*SHOOTERS, *CHANGES])
    parser.add_argument("--first", type=int, default=330, help="the first table's seed")
    parser.add_argument("--shots", type=int, default=1000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for seed, name in enumerate(arguments.trials, arguments.first):
        with tempfile.TemporaryDirectory() as folder:
            trial = against if name in SHOOTERS else through
            print(
                seed, name, json.dumps(trial(seed, name, arguments.shots, Path(folder))), flush=True
            )


if __name__ == "__main__":
    main()
