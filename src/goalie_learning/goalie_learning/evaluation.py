"""Scoring keepers on the same unseen shots."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_sim.env_config import TEST, EnvConfig
from goalie_learning.hidden_states import HiddenStates
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import BASELINES, Script
from goalie_sim.batched_env import Mask, BatchedEnv

Keeper = Callable[[BatchedEnv], Floats]

_ENVS_AT_ONCE = 250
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
    keeper: Keeper, env_config: EnvConfig, shots: int, seed: int, stream: int
) -> tuple[Mask, Floats]:
    """Whether each shot was saved, and where it ended, as a fraction of the field's width.

    Each environment plays one shot. Counting whichever finish first would favour quick shots.
    """
    outcomes, places = np.zeros(shots), np.zeros(shots)
    for start in range(0, shots, _ENVS_AT_ONCE):
        env = env_config.make(
            min(_ENVS_AT_ONCE, shots - start), np.random.default_rng([seed, stream, start])
        )
        while env.num_envs:
            results = env.step(keeper(env))
            if results.any():
                num_envs = start + env.env_ids
                outcomes[num_envs], places[num_envs] = results, env.positions()[0]
                env = env.select(np.flatnonzero(results == 0))
    return outcomes > 0, places


def score(
    keeper: Keeper, env_config: EnvConfig, shots: int, seed: int, stream: int = TEST
) -> Score:
    return Score(shots, int(play_shots(keeper, env_config, shots, seed, stream)[0].sum()))


def learned_keeper(policy: Policy) -> Keeper:
    states = HiddenStates(policy.state_size)

    def keeper(env: BatchedEnv) -> Floats:
        scores, state = policy.step(*env.observe(), states.recall(env))
        states.keep(env, state)
        return np.asarray(policy.action_speeds[scores.argmax(axis=1)])

    return keeper


def scripted_keeper(script: Script) -> Keeper:
    return lambda env: script(env.situation(), env.dynamics)


def compare(policy: Policy, env_config: EnvConfig, shots: int, seed: int) -> dict[str, Score]:
    """The policy, then the scripted baselines."""
    if env_config.table is None and policy.metadata.table is not None:
        raise GoalieError("this policy was trained for a table: score it with --table, not --task")
    keepers = {"policy": learned_keeper(policy)}
    keepers |= {name: scripted_keeper(script) for name, script in BASELINES.items()}
    return {name: score(each, env_config, shots, seed) for name, each in keepers.items()}
