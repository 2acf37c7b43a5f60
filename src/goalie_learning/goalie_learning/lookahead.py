"""The default network for a table: the centres network, told what the table file implies."""

import numpy as np
import torch
from torch import Tensor

from goalie_core.field import FRAMES, LAST_BALL_Y, SIZE
from goalie_core.situation import Dynamics
from goalie_core.timing import RECENT_STEPS, Timing
from goalie_learning.networks import CentresNetwork

_NEAR, _FAR = 8.0, 2.0  # gains on a gap, so that both small and large ones show clearly
_SLOWEST_APPROACH = 0.2
_EXTRA_FEATURES = 9


class LookaheadNetwork(CentresNetwork):
    """It adds where the ball lands after a wall, and where the keeper will be when it next obeys.

    These rough predictions make a fair keeper at once. What they leave out, such as spin, slope
    and the base's limits, is still learned.
    """

    constants: Tensor
    pending: Tensor

    def __init__(
        self,
        width: int,
        frame_gaps: list[float],
        floor: int,
        takes_recent_speeds: bool,
        dynamics: Dynamics,
        timing: Timing,
    ) -> None:
        super().__init__(width, frame_gaps, floor, takes_recent_speeds, _EXTRA_FEATURES)
        shot_time, half_width = (timing.frame_ages[-2]) / frame_gaps[-1], dynamics.width / 2
        sluggishness = dynamics.lag + min(dynamics.top_speed / dynamics.acceleration / 2, 0.3)
        wall, delay = 1 - dynamics.ball_radius / half_width, dynamics.delay / shot_time
        constants = [wall, dynamics.restitution, delay, sluggishness / shot_time]
        self.register_buffer("constants", torch.tensor(constants), persistent=False)
        # How far each recent step's command has yet to carry the keeper, beyond its coasting.
        unseen = (dynamics.delay - np.arange(RECENT_STEPS) * timing.step_period).clip(
            0, timing.step_period
        )
        pending = torch.tensor(unseen * dynamics.top_speed / half_width, dtype=torch.float32)
        self.register_buffer("pending", pending[:, None], persistent=False)

    def _features(self, pooled: Tensor, recent: Tensor | None) -> Tensor:
        features = super()._features(pooled, recent)
        gaps = FRAMES - 1
        sizes = [1, 1, 1, 1, gaps, gaps, gaps, RECENT_STEPS, FRAMES, 1, gaps]
        _, _, keeper_x, _, aims, ball_vx, keeper_vx, asked, _, ball_y, ball_vy = features.split(
            sizes, 1
        )
        wall, restitution, delay, sluggishness = self.constants.unbind()
        aims = aims[:, 1:] / 2
        landings = aims - (1 + restitution) * (aims - wall).relu()
        # The longer look is the finer one, unless the ball has bounced or appeared since.
        is_steady = (ball_vx[:, 1:2] > 0) & (ball_vy[:, 1:2] > 0.7 * ball_vy[:, 2:])
        landing = torch.where(is_steady, landings.mean(1, keepdim=True), landings[:, 1:])
        place = keeper_x / 2 + asked @ self.pending
        gap = landing.clamp(-1, 1) - place
        rest_gap = gap - keeper_vx[:, 2:] * sluggishness
        to_go = (LAST_BALL_Y / (SIZE / 2) - 1 - ball_y / 2) / ball_vy[:, 2:].clamp(
            min=_SLOWEST_APPROACH
        )
        left = (to_go - delay).clamp(-0.5, 1.5)
        extra = [
            *(2 * landing.clamp(-1, 1), 2 * left, (4 * left).clamp(max=1)),
            *((_FAR * gap).clamp(-3, 3), (_NEAR * gap).clamp(-2, 2)),
            *((_FAR * rest_gap).clamp(-3, 3), (_NEAR * rest_gap).clamp(-2, 2)),
            *((4 * (aims[:, 1:] - wall)).clamp(-1, 1), (gap / (left.abs() + 0.15)).clamp(-3, 3)),
        ]
        return torch.cat([features, *extra], dim=1)
