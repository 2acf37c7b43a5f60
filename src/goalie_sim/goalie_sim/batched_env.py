"""What a learner needs of a simulation: many environments, each playing one shot after another."""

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
    """[environments, 4, 50, 50], oldest first."""
    recent: Floats
    """[environments, steps]: the mean speed asked for in each of the last steps, newest first."""


class BatchedEnv(Protocol):
    num_envs: int
    dynamics: Dynamics
    numbers: NDArray[np.intp]
    """Each environment's own number, which `select` keeps."""
    fresh: Mask
    """The environments whose shots have not yet had a step."""

    @property
    def arrays(self) -> list[NDArray[Any]]:
        """All the state of the shots in flight. Writing into them carries on another task's."""

    def observe(self) -> Observation: ...

    def situation(self) -> Situation: ...

    def step(self, speeds: Floats) -> Floats:
        """Ask each keeper for a fraction of its top speed. Gives +1 (save), -1 (goal) or 0."""

    def positions(self) -> tuple[Floats, Floats]:
        """The ball's x and the keeper's, as fractions of the field's width."""

    def select(self, num_envs: NDArray[np.intp]) -> BatchedEnv:
        """An independent copy of these environments, as they are now."""

    def reset(self, num_envs: Mask) -> None:
        """Begin a new shot in these environments."""


def draw(positions: Floats, keeper_width: float) -> Picture:
    """Frames from [environments, frames, (keeper x, ball x, ball y)] in cells. NaN is no ball."""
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
