"""Q-networks. Each splits into `encode`, which has no weights, and `values`, which learns."""

import copy
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from goalie_core.field import (
    ACTION_CELLS,
    ACTION_SPEEDS,
    FRAMES,
    KEEPER_ROW,
    LAST_BALL_Y,
    SIZE,
    Floats,
)
from goalie_core.timing import RECENT_STEPS
from goalie_learning.evaluation import Keeper
from goalie_learning.hidden_states import HiddenStates
from goalie_learning.sparse import (
    FILTERS,
    KERNEL,
    PADDING,
    STRIDE,
    SparseConvolution,
    sparse_product,
)
from goalie_sim.batched_env import BatchedEnv, Observation

ACTIONS = len(ACTION_CELLS)
SIDEWAYS = 3 + 3 * (FRAMES - 1) + RECENT_STEPS
"""How many of the centres network's features change sign in a mirror."""
_ADAM_BETAS = (0.9, 0.99)  # a short memory of the gradients' size suits runs this short
_ADVANTAGE_SCALE = 0.2  # most of a Q-value is the state's, so the actions' part learns more gently
_SLOWEST_APPROACH, _STEEPEST_SLOPE = 0.2, 2.5  # which keep the landing point of a slow ball finite
SPARSE_BELOW = 600  # lit pixels in a stack; more are quicker done densely
_LAST_BALL_Y = LAST_BALL_Y / (SIZE / 2) - 1
_ROUNDING = 1e-3  # so that rounding does not decide whether a straight shot is mirrored
_FAINTEST = 0.1  # less light than a tenth of one white cell is nothing


class QNetwork(nn.Module):
    takes_recent_speeds = False
    state_size = 0
    sharpness = 20.0
    """Turns values into logits, so that imitation learns differences of Q-values' size."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def structure(self) -> str | None:
        """The same for any two networks that differ only in their tensors, if that is known."""
        return None

    def encode(self, observation: Observation) -> Tensor:
        """A learner runs this once an observation, however often it learns from it."""
        raise NotImplementedError

    def values(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def step(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The values and the next state. Only a recurrent network has any."""
        return self.values(features), state


class StatefulQNetwork:
    """A network at play. It carries any state from step to step, and clears it for each shot."""

    def __init__(self, network: QNetwork) -> None:
        self.network, self._states = network, HiddenStates(network.state_size)

    @torch.no_grad()
    def values(self, env: BatchedEnv) -> Floats:
        features = self.network.encode(env.observe())
        values, state = self.network.step(features, torch.from_numpy(self._states.recall(env)))
        self._states.keep(env, state.numpy())
        return values.cpu().numpy()


def network_keeper(network: QNetwork) -> Keeper:
    """The greedy policy."""
    agent = StatefulQNetwork(network)
    return lambda env: ACTION_SPEEDS[agent.values(env).argmax(axis=1)]


def adam(
    network: QNetwork, learning_rate: float, state: dict[int, dict[str, Tensor]] | None = None
) -> torch.optim.Adam:
    trainable = [each for each in network.parameters() if each.requires_grad]
    optimiser = torch.optim.Adam(trainable, learning_rate, _ADAM_BETAS, fused=True)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": copy.deepcopy(state or {})})
    return optimiser


class PaperNetwork(QNetwork):
    """The paper's network. Without the one pixel of padding it could not see the keeper."""

    def __init__(self, width: int = 256) -> None:
        super().__init__()
        self.first = nn.Conv2d(FRAMES, FILTERS, KERNEL, STRIDE, PADDING, bias=False)
        self.first_bias = nn.Parameter(torch.zeros(FILTERS, 1, 1))
        self.second = nn.Conv2d(FILTERS, 32, 4, stride=2)
        self.head = nn.Sequential(
            nn.Linear(32 * 4 * 4, width), nn.ReLU(), nn.Linear(width, ACTIONS)
        )

    @property
    def structure(self) -> str | None:
        return repr(self)

    def freeze_convolutions(self) -> None:
        self.requires_grad_(False)
        self.head.requires_grad_(True)

    def forward(self, frames: Tensor) -> Tensor:
        return self._after_first(self.first(frames.float() / 255))

    def encode(self, observation: Observation) -> Tensor:
        return torch.from_numpy(observation.frames).to(self.device)

    def values(self, features: Tensor) -> Tensor:
        if features.is_cpu and features[0].count_nonzero() < SPARSE_BELOW:
            return self._after_first(SparseConvolution.apply(features, self.first.weight))
        return self.forward(features)

    def _after_first(self, maps: Tensor) -> Tensor:
        values: Tensor = self.head(self.second((maps + self.first_bias).relu()).relu().flatten(1))
        return values


class CentresNetwork(QNetwork):
    """A small perceptron on engineered features. No learned weight touches a pixel.

    The first layer pools each frame into the centre of the light above the keeper's rows and
    the centre of the light within them, as a spatial soft-argmax would. The perceptron gets the
    newest centres, their motion, and where that motion points, with the field mirrored so that
    the ball always heads right. Walls, lag, delay and what to do about them are left to learn,
    which takes seconds on one core.
    """

    pooling: Tensor
    motion_scale: Tensor

    def __init__(
        self,
        width: int,
        frame_gaps: list[float],
        floor: int,
        takes_recent_speeds: bool,
        extra_features: int = 0,
    ) -> None:
        """`frame_gaps` are fractions of a typical shot's time. Grey up to `floor` is black."""
        super().__init__()
        self._floor, self.takes_recent_speeds = floor, takes_recent_speeds
        self._pooling = _pooling_weights()
        self.register_buffer("pooling", torch.from_numpy(self._pooling), persistent=False)
        self.register_buffer(
            "motion_scale", 1 / torch.tensor(frame_gaps)[:, None], persistent=False
        )
        # There is always room for recent speeds, so that any run can go on with any task.
        inputs = SIDEWAYS + 2 * FRAMES + extra_features
        self.head = nn.Sequential(
            nn.Linear(inputs, width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, 1 + ACTIONS),
        )

    @property
    def structure(self) -> str | None:
        return None if self.state_size else f"{self!r} {self._floor} {self.takes_recent_speeds}"

    def forward(self, frames: Tensor, recent: Tensor | None = None) -> Tensor:
        return self.values(self.encode_densely(frames, recent))

    def encode_densely(self, frames: Tensor, recent: Tensor | None = None) -> Tensor:
        light = frames.flatten(2).float()
        if self._floor:
            light = (light - self._floor).relu()
        return self._features(light @ self.pooling, recent)

    def encode(self, observation: Observation) -> Tensor:
        pooled = sparse_product(observation.frames, self._floor, self._pooling)
        recent = None
        if self.takes_recent_speeds:
            recent = torch.from_numpy(observation.recent).to(self.device)
        return self._features(torch.from_numpy(pooled).to(self.device), recent)

    def values(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.head(features[:, 1:])
        values = outputs[:, :1] + _ADVANTAGE_SCALE * outputs[:, 1:]  # a duelling head
        return torch.where(features[:, :1] < 0, values.flip(1), values)

    def _features(self, pooled: Tensor, recent: Tensor | None) -> Tensor:
        """The first is -1 if the field has been mirrored, and the rest go to the perceptron."""
        light = torch.cat([pooled[..., :2], pooled[..., :1]], dim=2)
        seen = (light > _FAINTEST).float()
        centres = seen * pooled[..., 2:] / light.clamp(min=_FAINTEST)
        motion = (centres[:, 1:] - centres[:, :-1]) * seen[:, 1:] * seen[:, :-1] * self.motion_scale
        ball_x, keeper_x, ball_y = centres[:, -1].split(1, dim=1)
        ball_vx, keeper_vx, ball_vy = motion.unbind(2)
        slopes = (ball_vx / ball_vy.clamp(min=_SLOWEST_APPROACH)).clamp(
            -_STEEPEST_SLOPE, _STEEPEST_SLOPE
        )
        aims = ball_x + slopes * (_LAST_BALL_Y - ball_y)
        if recent is None:
            recent = torch.zeros_like(ball_x).repeat(1, RECENT_STEPS)
        places = torch.cat([ball_x, keeper_x, ball_x - keeper_x, aims], dim=1)
        sideways = torch.cat([2 * places, ball_vx, keeper_vx, recent], dim=1)
        side = 1 - 2 * (ball_vx[:, -1:] < -_ROUNDING).float()
        return torch.cat([side, side * sideways, seen[..., 0], 2 * ball_y, ball_vy], dim=1)


@cache
def _pooling_weights() -> Floats:
    """[pixels, 5]: the ball's and the keeper's light, their x, and the ball's y; -1 to 1."""
    y, x = (np.mgrid[:SIZE, :SIZE] + 0.5) / (SIZE / 2) - 1
    keeper = np.zeros((SIZE, SIZE))
    keeper[KEEPER_ROW:] = 1
    ball = 1 - keeper
    weights = np.stack([ball, keeper, ball * x, keeper * x, ball * y], axis=-1) / 255
    return np.asarray(weights.reshape(SIZE * SIZE, -1), np.float32)
