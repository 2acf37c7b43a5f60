"""The 50x50 field that every policy sees, and how the keeper and the ball are drawn on it.

x runs right and y runs down, in cells. The drawing functions are plain Python that Numba can
also compile, so perception and the simulator draw with the same code.
"""

import math

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
Floats = NDArray[np.floating]

SIZE = 50
FRAMES = 4
KEEPER_ROW = 48
FIRST_BALL_Y = 1.0
LAST_BALL_Y = 47.0
ACTION_CELLS = (-4, -2, -1, 0, 1, 2, 4)
ACTION_SPEEDS = np.divide(ACTION_CELLS, max(ACTION_CELLS))


def nearest_actions(speed_fractions: Floats) -> NDArray[np.int64]:
    """The action that comes closest to each fraction of the top speed."""
    return np.asarray(np.abs(speed_fractions[:, None] - ACTION_SPEEDS).argmin(axis=1))


def covered(cell: int, start: float, end: float) -> float:
    return min(cell + 1.0, end) - max(float(cell), start)


def draw_keeper(frame: Picture, x: float, width: float) -> None:
    """Partly covered cells are grey, so the picture keeps positions finer than a cell."""
    left, right = x - width / 2, x + width / 2
    first, last = max(int(left), 0), min(math.ceil(right), SIZE) - 1
    if first > last:
        return
    for row in range(KEEPER_ROW, SIZE):
        for column in range(first + 1, last):
            frame[row, column] = 255
        frame[row, first] = int(255 * covered(first, left, right) + 0.5)
        frame[row, last] = int(255 * covered(last, left, right) + 0.5)


def draw_ball(frame: Picture, x: float, y: float) -> None:
    """A 2x2 square about (x, y), kept whole and clear of the keeper's rows."""
    left = min(max(x, 1.0), SIZE - 1.0) - 1
    top = min(max(y, FIRST_BALL_Y), LAST_BALL_Y) - 1
    for row in range(int(top), math.ceil(top + 2)):
        height = covered(row, top, top + 2)
        for column in range(int(left), math.ceil(left + 2)):
            frame[row, column] = int(255 * height * covered(column, left, left + 2) + 0.5)
