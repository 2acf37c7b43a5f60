"""What both Q-learning recipes share: the schedules, epsilon-greedy play and the squared loss."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from goalie_core.field import ACTION_SPEEDS, Floats
from goalie_learning.adam import Adam
from goalie_learning.networks import QNetwork
from goalie_learning.recipes import Recipe
from goalie_sim.batched_env import Mask, BatchedEnv

_TEACHER_WEIGHT = 0.3
_WORST_MISS = 0.45  # of the field's width


@dataclass
class Tally:
    """What happened since the last report."""

    losses: list[float] = field(default_factory=list)
    best_values: list[float] = field(default_factory=list)
    outcomes: list[int] = field(default_factory=list)


@dataclass
class Step:
    actions: NDArray[np.int64]
    greedy: Mask
    best_values: Floats
    rewards: Floats
    ended: Mask


class Transitions(NamedTuple):
    """Steps from recordings of a real table, already encoded."""

    features: Tensor
    actions: Tensor
    rewards: Tensor
    ended: Tensor
    next_features: Tensor


def reward(recipe: Recipe, outcomes: Floats, speeds: Floats, misses: Floats) -> Floats:
    """`misses` are from the keeper's middle to the ball, and count only where a shot has ended."""
    effort = recipe.effort_cost * speeds**2
    miss = recipe.miss_cost * (outcomes != 0) * np.minimum(misses, _WORST_MISS)
    return np.asarray(outcomes - (effort + miss), np.float32)


class Learner:
    """Both schedules are functions of `steps` alone, so a resumed run continues them."""

    def __init__(self, network: QNetwork, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        self.optimiser = Adam(network)
        self.steps = 0
        self.teacher: QNetwork | None = None
        self.real: Transitions | None = None
        self.tally = Tally()

    def learn(self, env: BatchedEnv, rng: np.random.Generator, until_step: int) -> None:
        raise NotImplementedError

    @property
    def exploration(self) -> float:
        falling = 1 - (self.steps + 1) / (self.recipe.exploration_steps + 1)
        return max(falling, self.recipe.exploration)

    @property
    def learning_rate(self) -> float:
        done = min(self.steps / self.recipe.steps, 1)
        return self.recipe.learning_rate * (1 - done * (1 - self.recipe.final_learning_fraction))

    @torch.no_grad()
    def values(self, features: Tensor) -> Floats:
        return self.network.values(features).cpu().numpy()

    def act(self, env: BatchedEnv, features: Tensor, rng: np.random.Generator) -> Step:
        """One epsilon-greedy step in every environment. Lanes whose shots end start new ones."""
        values = self.values(features)
        best = values.argmax(axis=1)
        greedy = rng.random(env.num_envs) >= self.exploration
        actions = np.where(greedy, best, rng.integers(len(ACTION_SPEEDS), size=env.num_envs))
        speeds = ACTION_SPEEDS[actions]
        outcomes = env.step(speeds)
        ended = outcomes != 0
        ball_x, keeper_x = env.positions()
        env.reset(ended)
        best_values = values[np.arange(env.num_envs), best]
        self.tally.best_values.append(float(best_values.mean()))
        self.tally.outcomes += outcomes[ended].astype(int).tolist()
        rewards = reward(self.recipe, outcomes, speeds, np.abs(ball_x - keeper_x))
        return Step(actions, greedy, best_values, rewards, ended)

    def fit(self, features: Tensor, actions: NDArray[np.int64], targets: Floats) -> None:
        chosen = torch.from_numpy(actions).to(features.device)[:, None]
        values = self.network.values(features)
        loss = mse_loss(values.gather(1, chosen)[:, 0], torch.from_numpy(targets).to(values))
        if self.teacher and (hold := 1 - self.steps / self.recipe.distillation_steps) > 0:
            # Until its values mean something, an imitated policy is held to what it did at first.
            with torch.no_grad():
                taught = (self.teacher.sharpness * self.teacher.values(features)).softmax(dim=1)
            straying = cross_entropy(self.network.sharpness * values, taught)
            loss = loss + _TEACHER_WEIGHT * hold**2 * straying
        self.optimiser.descend(loss, self.learning_rate)
        self.tally.losses.append(loss.item())

    def fit_real(self, rng: np.random.Generator) -> None:
        """One update on recorded steps, if there are any."""
        if self.real is not None:
            batch = torch.from_numpy(rng.integers(len(self.real.actions), size=self.recipe.batch))
            features, actions, rewards, ended, after = (part[batch] for part in self.real)
            onward = self.values(after.to(self.network.device)).max(axis=1)
            targets = rewards.numpy() + self.recipe.discount * ~ended.numpy() * onward
            self.fit(features.to(self.network.device), actions.numpy(), targets)
