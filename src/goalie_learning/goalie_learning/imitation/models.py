"""The networks that only imitation uses."""

import math

import torch
from torch import Tensor, nn

from goalie_core.field import ACTION_SPEEDS
from goalie_learning.networks import ACTIONS, SIDEWAYS, CentresNetwork, QNetwork
from goalie_sim.batched_env import Observation

_COMPONENTS = 3
_NARROWEST = 0.08  # of top speed; actions are discrete, so a free width would shrink to nothing


class Vote(QNetwork):
    """A mixture of policies. A policy file is deterministic, so they vote by their weights."""

    shares: Tensor

    def __init__(self, members: list[QNetwork], shares: list[float]) -> None:
        super().__init__()
        self.members, self._members = nn.ModuleList(members), members
        self.takes_recent_speeds = members[0].takes_recent_speeds
        self.register_buffer("shares", torch.tensor(shares) / sum(shares))

    def forward(self, *inputs: Tensor) -> Tensor:
        if isinstance(first := self._members[0], CentresNetwork):
            return self.values(first.encode_densely(*inputs))
        return self._count([member(*inputs) for member in self._members])

    def encode(self, observation: Observation) -> Tensor:
        return self._members[0].encode(observation)

    def values(self, features: Tensor) -> Tensor:
        return self._count([member.values(features) for member in self._members])

    def _count(self, q_values: list[Tensor]) -> Tensor:
        values = torch.stack(q_values, dim=2)
        return (values == values.amax(dim=1, keepdim=True)).float() @ self.shares


class RecurrentNetwork(CentresNetwork):
    """An LSTM on the centres of light, whose head is a mixture of Gaussians over the speed.

    It steps once in every `stride` frames, so its state holds that many interleaved memories.
    """

    speeds: Tensor
    sharpness = 1.0

    def __init__(
        self,
        width: int,
        frame_gaps: list[float],
        floor: int,
        takes_recent_speeds: bool,
        stride: int,
    ) -> None:
        super().__init__(width, frame_gaps, floor, takes_recent_speeds)
        del self.head[3:]
        self.cell, self.mixture = nn.LSTMCell(width, width), nn.Linear(2 * width, 3 * _COMPONENTS)
        self.register_buffer("speeds", torch.tensor(ACTION_SPEEDS)[:, None], persistent=False)
        self._width, self.state_size = width, stride * 2 * width

    def forward(self, frames: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        *recent, state = others
        return self.step(self.encode_densely(frames, *recent), state)

    def step(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The log density at each action's speed, and the next state."""
        width, seen = self._width, self._embedded(features)
        hidden, cell = self.cell(seen, (state[:, :width], state[:, width : 2 * width]))
        return self._densities(seen, hidden), torch.cat(
            [state[:, 2 * width :], hidden, cell], dim=1
        )

    def unroll(self, features: Tensor) -> Tensor:
        """[steps, trajectories, features] to the same with actions, from an empty memory."""
        seen, memory, hidden = self._embedded(features), None, []
        for step in seen:
            memory = self.cell(step, memory)
            hidden.append(memory[0])
        return self._densities(seen.flatten(0, 1), torch.cat(hidden)).view(*seen.shape[:2], ACTIONS)

    def _embedded(self, features: Tensor) -> Tensor:
        """Unmirrored, since a memory must not turn round when the ball does."""
        side, sideways, rest = (
            features[..., :1],
            features[..., 1 : 1 + SIDEWAYS],
            features[..., 1 + SIDEWAYS :],
        )
        embedded: Tensor = self.head(torch.cat([side * sideways, rest], dim=-1))
        return embedded

    def _densities(self, seen: Tensor, hidden: Tensor) -> Tensor:
        weights, means, widths = self.mixture(torch.cat([seen, hidden], dim=1))[:, None].chunk(
            3, dim=2
        )
        widths = _NARROWEST + widths.sigmoid()
        exponents = (
            -0.5 * ((self.speeds - means) / widths) ** 2 - (widths * math.sqrt(math.tau)).log()
        )
        return torch.logsumexp(weights.log_softmax(dim=2) + exponents, dim=2)
