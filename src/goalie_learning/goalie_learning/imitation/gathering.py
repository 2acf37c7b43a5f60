"""Playing shots with a mixture of policies, and getting labels for the states that they visit."""

from collections.abc import Sequence

import numpy as np
import torch

from goalie_core.field import ACTION_SPEEDS, Floats
from goalie_core.situation import landing
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.experts import Actions, Expert
from goalie_learning.imitation.settings import Imitation
from goalie_learning.networks import ACTIONS, Mind, QNetwork
from goalie_sim.task import Mask, Task

_REGRET_SCALE = 0.02  # of SEARN's loss, over which an action's appeal falls by e
_SEARN_SHARE = 0.4  # of the states are costed, since each takes seven rollouts


class Gatherer:
    """At every step, each lane draws who plays it: one of the learners, or else the expert."""

    def __init__(self, expert: Expert, settings: Imitation, rng: np.random.Generator) -> None:
        self._expert, self._settings, self._rng = expert, settings, rng
        self._learners: Sequence[QNetwork] = []
        self._shares: Sequence[float] = []
        self.questions = 0
        """How many states the expert has been asked about."""

    def gather(
        self, task: Task, learners: Sequence[QNetwork], shares: Sequence[float]
    ) -> list[Demonstration]:
        """One shot from each lane."""
        self._learners, self._shares = learners, shares
        minds, playing = [Mind(each) for each in learners], np.ones(task.lanes, bool)
        shots: list[list[tuple[Floats, ...]]] = [[] for _ in range(task.lanes)]
        while playing.any():
            frames, recent = task.observe()
            opinions = [mind.values(task) for mind in minds]
            labels, answers = np.zeros((task.lanes, ACTIONS)), np.full(task.lanes, -1)
            if self._settings.method == "searn":
                sampled = playing & (self._rng.random(task.lanes) < _SEARN_SHARE)
                labels[sampled] = self._labels_by_rollout(
                    task.select(np.flatnonzero(sampled).repeat(ACTIONS))
                )
            else:
                asked = (
                    playing & self._unsure(minds[-1].network, opinions[-1]) if minds else playing
                )
                answers[asked] = self._ask(task, asked)
                labels[asked, answers[asked]] = 1
            for lane in np.flatnonzero(playing):
                shots[lane].append((frames[lane].copy(), recent[lane], labels[lane]))
            playing = playing & (self._play(task, playing, opinions, answers) == 0)
        return [Demonstration(*map(np.array, zip(*steps, strict=True))) for steps in shots]

    def _play(self, task: Task, playing: Mask, opinions: list[Floats], answers: Actions) -> Floats:
        """One step of the mixture. `answers` has the expert's actions where they are known."""
        rng = self._rng
        player = np.searchsorted(np.cumsum(self._shares), rng.random(task.lanes))
        actions = rng.integers(ACTIONS, size=task.lanes)
        for index, values in enumerate(opinions):
            actions = np.where(player == index, values.argmax(axis=1), actions)
        if not self._settings.random_start:
            its_turn = playing & (player == len(opinions))
            unknown = its_turn & (answers < 0)
            answers[unknown] = self._ask(task, unknown)
            actions[its_turn] = answers[its_turn]
        outcomes = task.step(ACTION_SPEEDS[actions])
        task.restart(outcomes != 0)
        return outcomes

    def _ask(self, task: Task, asked: Mask) -> Actions:
        count = int(asked.sum())
        self.questions += count
        slips = self._rng.random(count) < self._settings.expert_noise
        return np.where(slips, self._rng.integers(ACTIONS, size=count), self._expert(task, asked))

    def _unsure(self, learner: QNetwork, values: Floats) -> Mask:
        """By the spread of the speed, since doubt between neighbouring actions hardly matters."""
        chances = (learner.sharpness * torch.from_numpy(values)).softmax(dim=1).numpy()
        variance = chances @ ACTION_SPEEDS**2 - (chances @ ACTION_SPEEDS) ** 2
        return np.asarray(variance >= self._settings.unsure_above**2 - 1e-6)

    def _labels_by_rollout(self, task: Task) -> Floats:
        """SEARN's costs: take each action, then follow the mixture. `task` has each state 7 times.

        The loss is the keeper's distance from where the ball will land, summed over the shot.
        """
        if not task.lanes:
            return np.zeros((0, ACTIONS))
        minds, losses = [Mind(each) for each in self._learners], np.zeros(task.lanes)
        playing = task.step(np.resize(ACTION_SPEEDS, task.lanes)) == 0
        task.restart(~playing)
        while playing.any():
            situation = task.situation()
            distance = np.abs(landing(situation, task.pitch)[0] - situation.keeper_x)
            losses += playing * distance / task.pitch.width
            opinions = [mind.values(task) for mind in minds]
            playing &= self._play(task, playing, opinions, np.full(task.lanes, -1)) == 0
        costs = losses.reshape(-1, ACTIONS)
        appeal = np.exp((costs.min(axis=1, keepdims=True) - costs) / _REGRET_SCALE)
        return np.asarray(appeal / appeal.sum(axis=1, keepdims=True))
