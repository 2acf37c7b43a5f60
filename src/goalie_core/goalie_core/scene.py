"""What is on the table at one moment, and its 50x50 picture."""

import cmath
from typing import Literal, NamedTuple

import numpy as np

from goalie_core.field import FIRST_BALL_Y, SIZE, Picture, draw_ball, draw_keeper
from goalie_core.table import Table

Outcome = Literal["save", "goal"]


class Pose(NamedTuple):
    """The rover's centre, and its axis within a quarter turn of +x."""

    x: float
    y: float
    heading: float


def rover_outline(pose: Pose, table: Table) -> list[tuple[float, float]]:
    along = cmath.rect(table.rover.length / 2, pose.heading)
    across = 1j * cmath.rect(table.rover.width / 2, pose.heading)
    offsets = (along + across, along - across, -along - across, across - along)
    return [(pose.x + each.real, pose.y + each.imag) for each in offsets]


class ObservationRenderer:
    """Draws positions in table coordinates as the simulator does in training."""

    def __init__(self, table: Table) -> None:
        self._columns, self._rows = table.columns_per_metre, table.rows_per_metre
        self._keeper_width, self._line = table.rover.length * self._columns, table.field.length

    def draw(self, keeper_x: float | None, ball: tuple[float, float] | None) -> Picture:
        frame = np.zeros((SIZE, SIZE), np.uint8)
        if keeper_x is not None:
            draw_keeper(frame, keeper_x * self._columns, self._keeper_width)
        if ball is not None and ball[1] <= self._line:
            draw_ball(frame, ball[0] * self._columns, FIRST_BALL_Y + ball[1] * self._rows)
        return frame
