"""A user's own torch module, as a Q-network that goalie can train and export."""

import inspect

import torch
from torch import Tensor, nn

from goalie_core.errors import GoalieError
from goalie_core.field import FRAMES, SIZE
from goalie_core.timing import RECENT_STEPS
from goalie_learning.networks import ACTIONS, QNetwork
from goalie_sim.batched_env import Observation

_PIXELS = FRAMES * SIZE * SIZE


class OwnNetwork(QNetwork):
    """`module(frames)` or `module(frames, recent_speeds)` gives a score for each action.

    The frames are floats from 0 to 1.
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise GoalieError(f"the network must be a torch.nn.Module, not {module!r:.60}")
        self.module = module
        self.takes_recent_speeds = len(inspect.signature(module.forward).parameters) > 1
        try:
            with torch.no_grad():
                shape = tuple(self.values(torch.zeros(2, _PIXELS + RECENT_STEPS)).shape)
        except Exception as error:  # the user's code may raise anything
            raise GoalieError(
                f"the network cannot take frames of [N, {FRAMES}, {SIZE}, {SIZE}]: {error!r:.200}"
            ) from None
        if shape != (2, ACTIONS):
            raise GoalieError(
                f"the network must give [N, {ACTIONS}] scores, and gave {list(shape)}"
            )

    def forward(self, frames: Tensor, recent: Tensor | None = None) -> Tensor:
        scores: Tensor = self.module(frames.float() / 255, *[recent] * self.takes_recent_speeds)
        return scores

    def encode(self, observation: Observation) -> Tensor:
        frames, recent = map(torch.from_numpy, observation)
        padding = torch.zeros(
            len(frames), RECENT_STEPS - recent.shape[1]
        )  # the paper task has none
        return torch.cat([frames.flatten(1), recent, padding], dim=1)

    def values(self, features: Tensor) -> Tensor:
        frames, recent = features.split([_PIXELS, RECENT_STEPS], dim=1)
        return self.forward(frames.unflatten(1, (FRAMES, SIZE, SIZE)), recent)
