"""The paper's preprocessing: straighten the picture, crop it and resize it to 50x50."""

import math

import cv2
import numpy as np

from goalie_core.field import FIRST_BALL_Y, KEEPER_ROW, SIZE, Picture
from goalie_core.table import Table
from goalie_core.view import View, field_corners

_FINEST = 4 * SIZE
"""Pixels across the field that are worth straightening. A larger picture is reduced first."""
_KEEPER_BAND = 0.4  # of the rover's width either side of its line; a ball beside it is further


class Shrinker:
    """One remap does the rotating and cropping, and also undoes perspective and the lens."""

    def __init__(self, table: Table, view: View, origin: tuple[int, int]) -> None:
        corners = view.to_pixels(field_corners(table))
        longest = max(math.dist(corners[i], corners[i - 1]) for i in range(4))
        self._step = max(int(longest / _FINEST), 1)
        # Samples a cell, so that none misses a pixel.
        fineness = math.ceil(longest / self._step / SIZE)
        cells = (np.arange(SIZE * fineness) + 0.5) / fineness
        x = cells / table.columns_per_metre
        ball_y = (cells[: KEEPER_ROW * fineness] - FIRST_BALL_Y) / table.rows_per_metre
        reach = _KEEPER_BAND * table.rover.width
        keeper_y = table.field.length + np.arange(-reach, reach, ball_y[1] - ball_y[0])
        self._bands = []
        for y, marked, rows in ((ball_y, table.ball, KEEPER_ROW), (keeper_y, table.rover, 1)):
            pixels = view.to_pixels(np.dstack(np.meshgrid(x, y)), marked.marker_height) - origin
            pixels = (pixels + 0.5) / self._step - 0.5
            sources = np.ascontiguousarray(pixels.T.reshape(2, len(y), len(x)), np.float32)
            self._bands.append((sources, rows))

    def shrink(self, lit: Picture) -> Picture:
        """`lit` has had noise and reflections filtered out already."""
        bands, fraction = [], 1 / self._step
        reduced = cv2.resize(lit, None, fx=fraction, fy=fraction, interpolation=cv2.INTER_AREA)
        for (columns, rows), height in self._bands:
            straight = cv2.remap(reduced, columns, rows, cv2.INTER_LINEAR).astype(np.float32)
            small = cv2.resize(straight, (SIZE, height), interpolation=cv2.INTER_AREA)
            # Shrinking fades an LED, so each band is brought back up to white.
            bands.append(cv2.convertScaleAbs(small, alpha=255 / max(float(small.max()), 1e-3)))
        ball, keeper = bands
        return np.vstack([ball, keeper, keeper])
