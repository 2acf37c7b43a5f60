"""Playing shots with a mixture of policies, and getting labels for the states that they visit."""

from collections.abc import Sequence

import numpy as np
import torch

from goalie_core.field import ACTION_SPEEDS, Floats
from goalie_core.situation import landing
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.experts import Actions, Expert
from goalie_learning.imitation.settings import Imitation
from goalie_learning.networks import ACTIONS, QNetwork, StatefulQNetwork
from goalie_sim.batched_env import BatchedEnv, Mask

_REGRET_SCALE = 0.02  # of SEARN's loss, over which an action's appeal falls by e
_SEARN_FRACTION = 0.4  # of the states are costed, since each takes seven rollouts


class RolloutCollector:
    """At every step, each environment draws who plays: one of the learners, or the expert."""

    def __init__(self, expert: Expert, settings: Imitation, rng: np.random.Generator) -> None:
        self._expert, self._settings, self._rng = expert, settings, rng
        self._learners: Sequence[QNetwork] = []
        self._weights: Sequence[float] = []
        self.questions = 0
        """How many states the expert has been asked about."""

    def gather(
        self, env: BatchedEnv, learners: Sequence[QNetwork], weights: Sequence[float]
    ) -> list[Demonstration]:
        """One shot from each environment."""
        self._learners, self._weights = learners, weights
        agents, playing = [StatefulQNetwork(each) for each in learners], np.ones(env.num_envs, bool)
        shots: list[list[tuple[Floats, ...]]] = [[] for _ in range(env.num_envs)]
        while playing.any():
            (frames, recent), positions = env.observe(), env.frame_positions()
            q_values = [agent.values(env) for agent in agents]
            labels, answers = np.zeros((env.num_envs, ACTIONS)), np.full(env.num_envs, -1)
            if self._settings.method == "searn":
                sampled = playing & (self._rng.random(env.num_envs) < _SEARN_FRACTION)
                labels[sampled] = self._labels_by_rollout(
                    env.select(np.flatnonzero(sampled).repeat(ACTIONS))
                )
            else:
                asked = (
                    playing & self._unsure(agents[-1].network, q_values[-1]) if agents else playing
                )
                answers[asked] = self._ask(env, asked)
                labels[asked, answers[asked]] = 1
            for index in np.flatnonzero(playing):
                shots[index].append(
                    (frames[index].copy(), recent[index], positions[index], labels[index])
                )
            playing = playing & (self._play(env, playing, q_values, answers) == 0)
        return [Demonstration(*map(np.array, zip(*steps, strict=True))) for steps in shots]

    def _play(
        self, env: BatchedEnv, playing: Mask, q_values: list[Floats], answers: Actions
    ) -> Floats:
        """One step of the mixture. `answers` has the expert's actions where they are known."""
        rng = self._rng
        player = np.searchsorted(np.cumsum(self._weights), rng.random(env.num_envs))
        actions = rng.integers(ACTIONS, size=env.num_envs)
        for index, values in enumerate(q_values):
            actions = np.where(player == index, values.argmax(axis=1), actions)
        if not self._settings.random_start:
            its_turn = playing & (player == len(q_values))
            unknown = its_turn & (answers < 0)
            answers[unknown] = self._ask(env, unknown)
            actions[its_turn] = answers[its_turn]
        outcomes = env.step(ACTION_SPEEDS[actions])
        env.reset(outcomes != 0)
        return outcomes

    def _ask(self, env: BatchedEnv, asked: Mask) -> Actions:
        count = int(asked.sum())
        self.questions += count
        slips = self._rng.random(count) < self._settings.expert_noise
        return np.where(slips, self._rng.integers(ACTIONS, size=count), self._expert(env, asked))

    def _unsure(self, learner: QNetwork, values: Floats) -> Mask:
        """By the spread of the speed, since doubt between neighbouring actions hardly matters."""
        chances = (learner.sharpness * torch.from_numpy(values)).softmax(dim=1).numpy()
        variance = chances @ ACTION_SPEEDS**2 - (chances @ ACTION_SPEEDS) ** 2
        return np.asarray(variance >= self._settings.unsure_above**2 - 1e-6)

    def _labels_by_rollout(self, env: BatchedEnv) -> Floats:
        """SEARN's costs: take each action, then follow the mixture. `env` has each state 7 times.

        The loss is the keeper's distance from where the ball will land, summed over the shot.
        """
        if not env.num_envs:
            return np.zeros((0, ACTIONS))
        agents, losses = [StatefulQNetwork(each) for each in self._learners], np.zeros(env.num_envs)
        playing = env.step(np.resize(ACTION_SPEEDS, env.num_envs)) == 0
        env.reset(~playing)
        while playing.any():
            situation = env.situation()
            distance = np.abs(landing(situation, env.dynamics)[0] - situation.keeper_x)
            losses += playing * distance / env.dynamics.width
            q_values = [agent.values(env) for agent in agents]
            playing &= self._play(env, playing, q_values, np.full(env.num_envs, -1)) == 0
        costs = losses.reshape(-1, ACTIONS)
        appeal = np.exp((costs.min(axis=1, keepdims=True) - costs) / _REGRET_SCALE)
        return np.asarray(appeal / appeal.sum(axis=1, keepdims=True))
