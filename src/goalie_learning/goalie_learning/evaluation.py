"""Scoring keepers on the same unseen shots."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_learning.hidden_states import HiddenStates
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import Script
from goalie_sim.batched_env import BatchedEnv, Mask
from goalie_sim.env_config import TEST, VALIDATION, EnvConfig
from goalie_sim.randomisation import Randomisation

Keeper = Callable[[BatchedEnv], Floats]

_ENVS_AT_ONCE = 250
_Z_95 = 1.96
_VALIDATION_SHOTS = 250
_FEWEST_CONFIRMING, _MOST_CONFIRMING = 2000, 20_000  # shots
_GOALS_TO_CONFIRM = 10  # that the target rate would let in; fewer give no useful interval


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


class Difference(NamedTuple):
    """Between two keepers' save rates on the same shots."""

    shots: int
    gained: int
    lost: int

    @classmethod
    def between(cls, first: Mask, second: Mask) -> "Difference":
        return cls(len(first), int((second & ~first).sum()), int((first & ~second).sum()))

    @property
    def rate(self) -> float:
        return (self.gained - self.lost) / self.shots

    @property
    def interval(self) -> tuple[float, float]:
        """Bonett and Price's 95% interval. Only the shots on which the two differ narrow it."""
        gained, lost = ((count + 1) / (self.shots + 2) for count in (self.gained, self.lost))
        spread = _Z_95 * math.sqrt((gained + lost - (gained - lost) ** 2) / (self.shots + 2))
        return max(gained - lost - spread, -1), min(gained - lost + spread, 1)

    def __str__(self) -> str:
        low, high = (100 * each for each in self.interval)
        return f"{100 * self.rate:+.2f} points (95% interval {low:+.2f} to {high:+.2f})"


def play_shots(
    keeper: Keeper,
    env_config: EnvConfig,
    shots: int,
    seed: int,
    stream: int,
    randomisation: Randomisation | None = None,
) -> tuple[Mask, Floats]:
    """Whether each shot was saved, and where it ended, as a fraction of the field's width.

    Each environment plays one shot. Counting whichever finish first would favour quick shots.
    """
    outcomes, places = np.zeros(shots), np.zeros(shots)
    for start in range(0, shots, _ENVS_AT_ONCE):
        env = env_config.make(
            min(_ENVS_AT_ONCE, shots - start),
            np.random.default_rng([seed, stream, start]),
            randomisation,
        )
        while env.num_envs:
            results = env.step(keeper(env))
            if results.any():
                played = start + env.env_ids
                outcomes[played], places[played] = results, env.positions()[0]
                env = env.select(np.flatnonzero(results == 0))
    return outcomes > 0, places


def score(
    keeper: Keeper, env_config: EnvConfig, shots: int, seed: int, stream: int = TEST
) -> Score:
    return Score(shots, int(play_shots(keeper, env_config, shots, seed, stream)[0].sum()))


def validate(
    keeper: Keeper, env_config: EnvConfig, seed: int, until: float | None
) -> tuple[float, bool]:
    """The save rate on validation shots, and whether it is surely at least `until`."""
    result = score(keeper, env_config, _VALIDATION_SHOTS, seed, VALIDATION)
    if until is None or result.rate < until:
        return result.rate, False
    wanted = round(_GOALS_TO_CONFIRM / (1.0001 - until))
    shots = min(max(wanted, _FEWEST_CONFIRMING), _MOST_CONFIRMING)
    result = score(keeper, env_config, shots, seed, VALIDATION)
    return result.rate, result.interval[0] >= until or result.saves == shots


def learned_keeper(policy: Policy) -> Keeper:
    states = HiddenStates(policy.state_size)

    def keeper(env: BatchedEnv) -> Floats:
        scores, state = policy.step(*env.observe(), states.recall(env))
        states.keep(env, state)
        return np.asarray(policy.action_speeds[scores.argmax(axis=1)])

    return keeper


def scripted_keeper(script: Script) -> Keeper:
    return lambda env: script(env.situation(), env.dynamics)
