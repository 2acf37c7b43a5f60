"""Scoring keepers on the same unseen shots."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_learning.arena import TEST, Arena
from goalie_learning.lane_states import LaneStates
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import BASELINES, Script
from goalie_sim.task import Mask, Task

Keeper = Callable[[Task], Floats]

_LANES = 250
_Z_95 = 1.96


class Score(NamedTuple):
    shots: int
    saves: int

    @property
    def rate(self) -> float:
        return self.saves / self.shots if self.shots else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest near 100%."""
        n, z2 = self.shots, _Z_95**2
        spread = _Z_95 * math.sqrt(n * self.rate * (1 - self.rate) + z2 / 4)
        centre = self.saves + z2 / 2
        return max((centre - spread) / (n + z2), 0), min((centre + spread) / (n + z2), 1)

    def as_json(self) -> dict[str, object]:
        return {**self._asdict(), "save_rate": self.rate, "interval": self.interval}


def play_shots(
    keeper: Keeper, arena: Arena, shots: int, seed: int, stream: int
) -> tuple[Mask, Floats]:
    """Whether each shot was saved, and where it ended, as a share of the field's width.

    Each lane plays one shot. Counting whichever finish first would favour quick shots.
    """
    outcomes, places = np.zeros(shots), np.zeros(shots)
    for start in range(0, shots, _LANES):
        task = arena.task(min(_LANES, shots - start), np.random.default_rng([seed, stream, start]))
        while task.lanes:
            results = task.step(keeper(task))
            if results.any():
                lanes = start + task.numbers
                outcomes[lanes], places[lanes] = results, task.places()[0]
                task = task.select(np.flatnonzero(results == 0))
    return outcomes > 0, places


def score(keeper: Keeper, arena: Arena, shots: int, seed: int, stream: int = TEST) -> Score:
    return Score(shots, int(play_shots(keeper, arena, shots, seed, stream)[0].sum()))


def learned_keeper(policy: Policy) -> Keeper:
    states = LaneStates(policy.state_size)

    def keeper(task: Task) -> Floats:
        scores, state = policy.step(*task.observe(), states.recall(task))
        states.keep(task, state)
        return np.asarray(policy.action_speeds[scores.argmax(axis=1)])

    return keeper


def scripted_keeper(script: Script) -> Keeper:
    return lambda task: script(task.situation(), task.pitch)


def compare(policy: Policy, arena: Arena, shots: int, seed: int) -> dict[str, Score]:
    """The policy, then the scripted baselines."""
    if arena.table is None and policy.metadata.table is not None:
        raise GoalieError("this policy was trained for a table: score it with --table, not --task")
    keepers = {"policy": learned_keeper(policy)}
    keepers |= {name: scripted_keeper(script) for name, script in BASELINES.items()}
    return {name: score(each, arena, shots, seed) for name, each in keepers.items()}
