"""A recurrent keeper's state in each lane of a task."""

import numpy as np

from goalie_core.field import Floats
from goalie_sim.task import Task


class LaneStates:
    def __init__(self, size: int) -> None:
        self._states = np.zeros((0, size), np.float32)

    def recall(self, task: Task) -> Floats:
        """Each lane's state, which is zero as its shot begins."""
        if (missing := task.numbers.max() + 1 - len(self._states)) > 0:
            self._states = np.pad(self._states, [(0, missing), (0, 0)])
        self._states[task.numbers[task.fresh]] = 0
        return self._states[task.numbers]

    def keep(self, task: Task, states: Floats) -> None:
        self._states[task.numbers] = states
