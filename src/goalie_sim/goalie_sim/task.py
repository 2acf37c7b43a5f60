"""What a learner needs of a simulation: many lanes, each playing one shot after another."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import SIZE, Floats, Picture, draw_ball, draw_keeper
from goalie_core.situation import Pitch, Situation
from goalie_sim.compiled import compiled

Mask = NDArray[np.bool_]
KEEPER_X, BALL_X, BALL_Y = range(3)


class Observation(NamedTuple):
    frames: Picture
    """[lanes, 4, 50, 50], oldest first."""
    recent: Floats
    """[lanes, steps]: the mean speed asked for in each of the last steps, newest first."""


class Task(Protocol):
    lanes: int
    pitch: Pitch
    numbers: NDArray[np.intp]
    """Each lane's own number, which `select` keeps."""
    fresh: Mask
    """The lanes whose shots have not yet had a step."""

    @property
    def arrays(self) -> list[NDArray[Any]]:
        """All the state of the shots in flight. Writing into them carries on another task's."""

    def observe(self) -> Observation: ...

    def situation(self) -> Situation: ...

    def step(self, speeds: Floats) -> Floats:
        """Ask each keeper for a share of its top speed. Gives +1 (save), -1 (goal) or 0."""

    def places(self) -> tuple[Floats, Floats]:
        """The ball's x and the keeper's, as shares of the field's width."""

    def select(self, lanes: NDArray[np.intp]) -> Task:
        """An independent copy of these lanes, as they are now."""

    def restart(self, lanes: Mask) -> None:
        """Begin a new shot in these lanes."""


def draw(positions: Floats, keeper_width: float) -> Picture:
    """Frames from [lanes, frames, (keeper x, ball x, ball y)] in cells. NaN is no ball."""
    frames = np.zeros((*positions.shape[:2], SIZE, SIZE), np.uint8)
    _draw(frames, positions, keeper_width)
    return frames


@compiled
def _draw(frames: Picture, positions: Floats, keeper_width: float) -> None:
    for lane in range(frames.shape[0]):
        for age in range(frames.shape[1]):
            frame, at = frames[lane, age], positions[lane, age]
            draw_keeper(frame, at[KEEPER_X], keeper_width)
            if not np.isnan(at[BALL_X]):
                draw_ball(frame, at[BALL_X], at[BALL_Y])
