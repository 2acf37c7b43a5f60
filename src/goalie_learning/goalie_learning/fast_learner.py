"""The fast recipe: Q(lambda) on many lanes at once, with no replay memory or target network.

This is the scheme of PQN (Gallici et al., 2024): fresh, varied lanes stand in for the memory.
"""

import numpy as np
import torch

from goalie_core.field import Floats
from goalie_learning.learner import Learner, Step
from goalie_sim.task import Task


class FastLearner(Learner):
    def learn(self, task: Task, rng: np.random.Generator, until_step: int) -> None:
        newest = self.network.encode(task.observe())
        while self.steps < until_step:
            seen, rollout = [], []
            for _ in range(self.recipe.rollout):
                seen.append(newest)
                rollout.append(self.act(task, newest, rng))
                newest = self.network.encode(task.observe())
            features, actions = torch.cat(seen), np.concatenate([step.actions for step in rollout])
            onward = self.values(newest).max(axis=1)
            targets = lambda_targets(
                rollout, onward, self.recipe.discount, self.recipe.trace
            ).ravel()
            self.fit_real(rng)
            order = rng.permutation(len(actions))
            for start in range(0, len(order), self.recipe.batch):
                batch = order[start : start + self.recipe.batch]
                self.fit(features[torch.from_numpy(batch)], actions[batch], targets[batch])
            self.steps += len(actions)


def lambda_targets(rollout: list[Step], onward: Floats, discount: float, trace: float) -> Floats:
    """Watkins's Q(lambda) returns. `onward` is each lane's best value after the last step."""
    targets = np.empty((len(rollout), len(onward)), np.float32)
    for target, step in zip(targets[::-1], reversed(rollout), strict=True):
        target[:] = step.rewards + discount * ~step.ended * onward
        # What followed a random action says nothing of the greedy policy, so the trace is cut.
        onward = step.best_values + trace * step.greedy * (target - step.best_values)
    return targets
