"""The reward: a shot's outcome, less any shaping."""

from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats

WORST_MISS = 0.45
"""Of the field's width. A wider miss costs no more."""


class Shaping(NamedTuple):
    """With no costs, the reward is the paper's: +1 for a save and -1 for a goal."""

    effort_cost: float = 0.0
    """For each step, times the square of the fraction of top speed that was asked for."""
    miss_cost: float = 0.0
    """As a shot ends, saved or not, times the distance from the keeper's middle to the ball."""
    save_reward: float = 1.0
    goal_reward: float = -1.0

    def reward(self, outcomes: Floats, speed_fractions: Floats, misses: Floats) -> Floats:
        effort = self.effort_cost * speed_fractions**2
        miss = self.miss_cost * (outcomes != 0) * np.minimum(misses, WORST_MISS)
        earned = (outcomes > 0) * self.save_reward + (outcomes < 0) * self.goal_reward
        return np.asarray(earned - (effort + miss), np.float32)
