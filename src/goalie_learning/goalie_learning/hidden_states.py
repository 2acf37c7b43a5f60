"""A recurrent keeper's hidden state in each environment of a batch."""

import numpy as np

from goalie_core.field import Floats
from goalie_sim.batched_env import BatchedEnv


class HiddenStates:
    def __init__(self, size: int) -> None:
        self._states = np.zeros((0, size), np.float32)

    def recall(self, env: BatchedEnv) -> Floats:
        """Each environment's state, which is zero as its shot begins."""
        if (missing := int(env.env_ids.max()) + 1 - len(self._states)) > 0:
            self._states = np.pad(self._states, [(0, missing), (0, 0)])
        self._states[env.env_ids[env.just_reset]] = 0
        return self._states[env.env_ids]

    def keep(self, env: BatchedEnv, states: Floats) -> None:
        self._states[env.env_ids] = states
