"""The paper's preprocessing: straighten the picture, crop it and resize it to 50x50."""

import math

import cv2
import numpy as np

from goalie_core.field import FIRST_BALL_Y, KEEPER_ROW, SIZE, Picture
from goalie_core.table import Table
from goalie_core.view import View, field_corners


class Shrinker:
    """One remap does the rotating and cropping, and also undoes perspective and the lens."""

    def __init__(self, table: Table, view: View, origin: tuple[int, int]) -> None:
        corners = view.to_pixels(field_corners(table))
        longest = max(math.dist(corners[i], corners[i - 1]) for i in range(4))
        # Sampling every other pixel still meets every LED.
        fineness = math.ceil(longest / 2 / SIZE)
        cells = (np.arange(SIZE * fineness) + 0.5) / fineness
        x = cells / table.columns_per_metre
        ball_y = (cells[: KEEPER_ROW * fineness] - FIRST_BALL_Y) / table.rows_per_metre
        keeper_y = table.field.length + np.linspace(-0.4, 0.4, 2 * fineness) * table.rover.width
        bands = [(ball_y, table.ball.marker_height), (keeper_y, table.rover.marker_height)]
        pixels = [view.to_pixels(np.dstack(np.meshgrid(x, y)), height) for y, height in bands]
        self._map = (np.vstack(pixels) - origin).reshape(len(x), len(x), 2).astype(np.float32)

    def shrink(self, lit: Picture) -> Picture:
        """`lit` has had noise and reflections filtered out already."""
        straight = cv2.remap(lit, self._map, np.empty(0), cv2.INTER_LINEAR).astype(np.float32)
        small = cv2.resize(straight, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        # Shrinking fades an LED, so the ball's rows and the keeper's are each brought back to white.
        for band in (small[:KEEPER_ROW], small[KEEPER_ROW:]):
            band *= 255 / max(band.max(), 1e-3)
        return small.round().astype(np.uint8)
