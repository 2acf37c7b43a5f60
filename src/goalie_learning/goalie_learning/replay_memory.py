"""A replay memory for one environment. It holds a frame once, not once for each stack it is in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from goalie_core.field import FRAMES, SIZE
from goalie_core.timing import RECENT_STEPS
from goalie_sim.batched_env import Observation


class Transitions(NamedTuple):
    """Steps whose observations have been encoded."""

    features: torch.Tensor
    actions: torch.Tensor
    rewards: torch.Tensor
    terminated: torch.Tensor
    next_features: torch.Tensor


class ReplayMemory:
    """A ring of frames. A slot is `acted` if the stack that ends in it was acted on."""

    def __init__(self, capacity: int) -> None:
        self._frames = np.zeros((capacity, SIZE, SIZE), np.uint8)
        self._recent = np.zeros((capacity, RECENT_STEPS), np.float32)
        self._actions, self._rewards = np.zeros(capacity, np.int64), np.zeros(capacity, np.float32)
        self._terminated, self._acted = np.zeros(capacity, bool), np.zeros(capacity, bool)
        self._newest, self._filled = -1, 0

    def __len__(self) -> int:
        return self._filled

    def begin(self, observation: Observation) -> None:
        """A shot's first observation shares no frame with the one before."""
        for age in range(FRAMES):
            self._push(observation, age)

    def add(self, action: int, reward: float, terminated: bool, then_seen: Observation) -> None:
        slot = self._newest
        self._actions[slot], self._rewards[slot] = action, reward
        self._terminated[slot], self._acted[slot] = terminated, True
        self._push(then_seen, -1)

    def sample(
        self, count: int, encode: Callable[[Observation], torch.Tensor], rng: np.random.Generator
    ) -> Transitions:
        slots = np.zeros(0, np.int64)
        while len(slots) < count:
            drawn = rng.integers(self._filled, size=2 * count)
            slots = np.concatenate([slots, drawn[self._acted[drawn]]])[:count]
        before, after = (encode(self._observations(each)) for each in (slots, slots + 1))
        actions, rewards, terminated = (
            torch.from_numpy(each[slots])
            for each in (self._actions, self._rewards, self._terminated)
        )
        return Transitions(before, actions, rewards, terminated, after)

    def _observations(self, slots: NDArray[np.int64]) -> Observation:
        stacks = slots[:, None] + np.arange(1 - FRAMES, 1)
        return Observation(
            self._frames.take(stacks, 0, mode="wrap"), self._recent.take(slots, 0, mode="wrap")
        )

    def _push(self, observation: Observation, age: int) -> None:
        capacity = len(self._frames)
        self._newest, self._filled = (self._newest + 1) % capacity, min(self._filled + 1, capacity)
        self._frames[self._newest] = observation.frames[0, age]
        self._recent[self._newest, : observation.recent.shape[1]] = observation.recent[0]
        # The next three stacks have now lost their oldest frames.
        self._acted.put(self._newest + np.arange(FRAMES), False, mode="wrap")
