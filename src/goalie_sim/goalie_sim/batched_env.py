"""The interface of both simulators: many environments, each playing one shot after another."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import SIZE, Floats, Picture, draw_ball, draw_keeper
from goalie_core.situation import Dynamics, Situation
from goalie_sim.compiled import compiled

Mask = NDArray[np.bool_]
KEEPER_X, BALL_X, BALL_Y = range(3)


class Observation(NamedTuple):
    frames: Picture
    """[num_envs, 4, 50, 50], oldest first."""
    recent: Floats
    """[num_envs, steps]: the mean speed asked for in each of the last steps, newest first."""


class BatchedEnv(Protocol):
    """Gymnasium's environments wrap this. Evaluation and imitation use it directly, to branch."""

    num_envs: int
    dynamics: Dynamics
    env_ids: NDArray[np.intp]
    """Each environment's own number, which `select` keeps."""
    just_reset: Mask
    """The environments whose shots have not yet had a step."""

    @property
    def arrays(self) -> list[NDArray[Any]]:
        """All the state of the shots in flight. Writing into them restores it."""

    def observe(self) -> Observation: ...

    def frame_positions(self) -> Floats:
        """What each observed frame shows, in the form that `draw` takes."""

    def situation(self) -> Situation: ...

    def truth(self) -> tuple[Floats, Floats]:
        """Rows of the ball's (x, y, vx, vy), and of the keeper's (x, speed)."""

    def step(self, speeds: Floats) -> Floats:
        """Ask each keeper for a fraction of its top speed. Gives +1 (save), -1 (goal) or 0."""

    def positions(self) -> tuple[Floats, Floats]:
        """The ball's x and the keeper's, as fractions of the field's width."""

    def select(self, indices: NDArray[np.intp]) -> BatchedEnv:
        """An independent copy of these environments, as they are now."""

    def reset(self, mask: Mask) -> None:
        """Begin a new shot in these environments."""


def draw(positions: Floats, keeper_width: float) -> Picture:
    """Frames from [num_envs, frames, (keeper x, ball x, ball y)] in cells. NaN is no ball."""
    frames = np.zeros((*positions.shape[:2], SIZE, SIZE), np.uint8)
    _draw(frames, positions, keeper_width)
    return frames


@compiled
def _draw(frames: Picture, positions: Floats, keeper_width: float) -> None:
    for index in range(frames.shape[0]):
        for age in range(frames.shape[1]):
            frame, at = frames[index, age], positions[index, age]
            draw_keeper(frame, at[KEEPER_X], keeper_width)
            if not np.isnan(at[BALL_X]):
                draw_ball(frame, at[BALL_X], at[BALL_Y])
