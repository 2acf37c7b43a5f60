"""Keepers written by hand, to judge learned ones by. Each gives a share of the top speed."""

from collections.abc import Callable

import numpy as np

from goalie_core.field import Floats
from goalie_core.situation import Pitch, Situation, landing

Script = Callable[[Situation, Pitch], Floats]


def stand_still(situation: Situation, pitch: Pitch) -> Floats:
    return np.zeros_like(situation.keeper_x)


def chase(situation: Situation, pitch: Pitch) -> Floats:
    """Head for where the ball is."""
    return _arrive(situation, pitch, situation.ball_x, np.full_like(situation.ball_x, np.inf))


def intercept(situation: Situation, pitch: Pitch) -> Floats:
    """Head for where the ball will be, allowing for walls, friction, lag and delay."""
    x, seconds = landing(situation, pitch)
    return _arrive(situation, pitch, x, seconds - pitch.delay)


def _arrive(situation: Situation, pitch: Pitch, x: Floats, deadline: Floats) -> Floats:
    """The steady speed that puts the keeper at `x` soon, and by the deadline at the latest."""
    horizon = np.clip(deadline, pitch.period, pitch.period + pitch.lag)
    coasting = pitch.lag * (1 - np.exp(-horizon / pitch.lag))
    gap = x - situation.keeper_x - situation.keeper_speed * coasting
    return np.asarray(np.clip(gap / (horizon - coasting) / pitch.top_speed, -1, 1))


BASELINES: dict[str, Script] = {
    "standing still": stand_still,
    "chasing the ball": chase,
    "interceptor": intercept,
}
