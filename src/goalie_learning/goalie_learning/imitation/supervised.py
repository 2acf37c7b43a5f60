"""Fitting a network to labels."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.models import RecurrentNetwork
from goalie_learning.imitation.settings import Imitation
from goalie_learning.networks import QNetwork, adam

_CHECKS = 10
_TYPICAL_VALUE = 0.6
"""Labels fix only the differences between scores. This puts them where Q-learning can go on."""


class Examples:
    """Encoded trajectories. Without a memory, a network needs only their labelled steps."""

    def __init__(self, network: QNetwork, stride: int) -> None:
        self._network, self._stride = network, stride
        self._features: list[Tensor] = []
        self._labels: list[Tensor] = []

    def __len__(self) -> int:
        return len(self._labels)

    def add(self, shots: Iterable[Demonstration]) -> Examples:
        for shot in shots:
            for trajectory in shot.cut(self._stride):
                if trajectory.labelled.any():
                    kept = torch.from_numpy(trajectory.labelled) | bool(self._network.state_size)
                    self._features.append(self._network.encode(trajectory.observation)[kept])
                    self._labels.append(torch.from_numpy(trajectory.labels).float()[kept])
        return self

    def tensors(self) -> tuple[Tensor, Tensor]:
        """Features and labels, with steps or else whole trajectories along the first axis."""
        if self._network.state_size:
            return pad_sequence(self._features, True), pad_sequence(self._labels, True)
        return torch.cat(self._features), torch.cat(self._labels)


def fit(
    network: QNetwork,
    examples: Examples,
    held_out: Examples,
    settings: Imitation,
    rng: np.random.Generator,
) -> float:
    """Gives the loss. With held-out shots it is theirs, and their best weights are kept."""
    (features, labels), optimiser = examples.tensors(), adam(network, settings.learning_rate)
    size = max(settings.batch * len(labels) // int(labels.any(dim=-1).sum()), 1)
    best, kept, losses = np.inf, None, []
    for update in range(settings.updates):
        batch = torch.from_numpy(rng.integers(len(labels), size=size))
        loss = _loss(network, features[batch], labels[batch])
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - update / settings.updates)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if held_out and (settings.updates - 1 - update) % max(settings.updates // _CHECKS, 1) == 0:
            with torch.no_grad():
                unseen = _loss(network, *held_out.tensors()).item()
            if unseen < best:
                best, kept = (
                    unseen,
                    {name: each.clone() for name, each in network.state_dict().items()},
                )
    if kept is None:
        return float(np.mean(losses[len(losses) // 2 :]))
    network.load_state_dict(kept)
    return best


def _loss(network: QNetwork, features: Tensor, labels: Tensor) -> Tensor:
    if isinstance(network, RecurrentNetwork):
        return (
            -(labels * network.unroll(features.transpose(0, 1)).transpose(0, 1)).sum()
            / labels.sum()
        )
    values = network.values(features)
    anchor = (values.amax(dim=1) - _TYPICAL_VALUE).square().mean()
    return torch.nn.functional.cross_entropy(network.sharpness * values, labels) + anchor
