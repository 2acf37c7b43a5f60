"""The paper's recipe: after every step, one update on a batch drawn from a replay memory."""

import numpy as np

from goalie_learning.learner import Learner
from goalie_learning.networks import QNetwork
from goalie_learning.recipes import Recipe
from goalie_learning.replay_memory import ReplayMemory
from goalie_sim.task import Task

_STEPS_A_REAL_UPDATE = 32
_WARM_UP = 500
"""Steps in the memory before the first update. A handful would be learnt by heart."""


class PaperLearner(Learner):
    def __init__(self, network: QNetwork, recipe: Recipe) -> None:
        super().__init__(network, recipe)
        self._memory = ReplayMemory(recipe.memory)

    def learn(self, task: Task, rng: np.random.Generator, until_step: int) -> None:
        memory, encode = self._memory, self.network.encode
        observation = task.observe()
        memory.begin(observation)
        while self.steps < until_step:
            step = self.act(task, encode(observation), rng)
            observation = task.observe()
            memory.add(step, observation)
            self.steps += 1
            if self.steps % _STEPS_A_REAL_UPDATE == 0:
                self.fit_real(rng)
            if len(memory) >= min(_WARM_UP, self.recipe.memory // 2):
                before, actions, rewards, ended, after = memory.sample(self.recipe.batch, rng)
                # As in the paper, the targets come from the network as it was one update ago.
                onward = self.values(encode(after)).max(axis=1)
                self.fit(encode(before), actions, rewards + self.recipe.discount * ~ended * onward)
