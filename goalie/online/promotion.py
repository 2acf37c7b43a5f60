"""The tests that a policy must pass to be played, and to stay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import fisher_exact

from goalie.online.journal import Played
from goalie_learning.evaluation import Difference, Keeper, play_shots
from goalie_sim.env_config import TEST, EnvConfig
from goalie_sim.randomisation import Randomisation

_PAIRED_SHOTS = 3000
_ON_TRIAL, _FEWEST_JUDGED = 100, 10  # shots in reach
_WORSE_BY_CHANCE = 0.01


class Verdict(NamedTuple):
    passed: bool
    reason: str


def paired_test(old: tuple[Keeper, EnvConfig], new: tuple[Keeper, EnvConfig], seed: int) -> Verdict:
    """On the same simulated shots, which vary as in training but are none that it met there."""
    saved = [
        play_shots(keeper, config, _PAIRED_SHOTS, seed, TEST, Randomisation())[0]
        for keeper, config in (old, new)
    ]
    gain = Difference.between(*saved)
    reason = (
        f"on {_PAIRED_SHOTS:,} simulated shots the candidate saved {np.mean(saved[1]):.1%} and the "
        f"policy in play {np.mean(saved[0]):.1%}, a gain of {gain}"
    )
    return Verdict(gain.interval[0] > 0, reason)


def trial(shots: Sequence[Played], old: int, new: int) -> Verdict | None:
    """By real shots in reach, where a takeover counts as a goal. None while it cannot tell."""
    before, after = (
        [s.saved and not s.by_hand for s in shots if s.generation == each and s.in_reach][
            -_ON_TRIAL:
        ]
        for each in (old, new)
    )
    if min(len(before), len(after)) >= _FEWEST_JUDGED:
        counts = [[sum(each), len(each) - sum(each)] for each in (before, after)]
        if fisher_exact(counts, "greater").pvalue < _WORSE_BY_CHANCE:
            return Verdict(
                False,
                f"it saved {sum(after)} of {len(after)} real shots in reach, where the policy "
                f"before it saved {sum(before)} of {len(before)}",
            )
    return Verdict(True, "") if len(after) >= _ON_TRIAL else None
