"""Finding the lights on the table, at the camera's full resolution."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import Pixel, Table
from goalie_core.view import Point, View

MAX_LIGHTS = 64
_OVEREXPOSED_SHARE = 0.15
_DIM_THE_CAMERA = (
    "turn auto-exposure off and shorten the exposure (v4l2-ctl -c auto_exposure=1; "
    "on older kernels the control is exposure_auto)"
)


class Spot(NamedTuple):
    """A patch of light in the picture."""

    pixel: Pixel
    radius: float
    light: float


class Light(NamedTuple):
    """A spot, and where it would be if it lay on the table."""

    point: Point
    spot: Spot
    clipped: bool
    """It touches a known reflection, so part of it may be missing."""


def check_exposure(picture: Picture) -> None:
    stride = max(1, len(picture) // 20)
    sample = picture[::stride, ::stride]
    white = np.count_nonzero(sample >= 245) / sample.size
    if white > _OVEREXPOSED_SHARE:
        raise GoalieError(f"{white:.0%} of the picture is white: {_DIM_THE_CAMERA}")


def field_mask(table: Table, view: View) -> Picture:
    """255 wherever a light on the field, or just behind the rover, can appear."""
    width, end = table.field.width, table.field.length + max(table.rover.width, 0.1)
    ring = np.array([(0, 0), (width, 0), (width, end), (0, end), (0, 0)])
    outline = np.linspace(ring[:-1], ring[1:], 16, axis=1)
    mask = np.zeros(view.size[::-1], np.uint8)
    for height in {0.0, table.ball.marker_height, table.rover.marker_height}:
        cv2.fillPoly(mask, [view.to_pixels(outline, height).round().astype(np.int32)], [255])
    return mask


def choose_threshold(brightest: Picture, mask: Picture) -> int:
    """A little above the level at which noise and glowing walls break up into a few small spots.

    `brightest` is each pixel's maximum over some frames, so it takes in flicker.
    """
    field = brightest & mask
    largest = 0.08 * math.sqrt(cv2.countNonZero(mask))
    for level in range(4, 200, 4):
        lit = (field > level).view(np.uint8)
        count, _, stats, _ = cv2.connectedComponentsWithStats(lit)
        boxes = stats[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
        # A large reflection stays large at any level. It is masked instead.
        sprawling = boxes.max(axis=1) > np.maximum(largest, 2.5 * np.sqrt(stats[1:, -1]))
        if count < 24 and not sprawling.any() and lit.sum() < 0.1 * cv2.countNonZero(mask):
            return round(1.15 * level + 15)
    raise GoalieError(f"the table is too bright to tell LEDs from it: {_DIM_THE_CAMERA}")


def find_spots(lit: Picture, origin: tuple[int, int] = (0, 0)) -> list[Spot]:
    """The patches of a picture that is zero everywhere else. `origin` is its top left pixel."""
    spots = []
    for top, bottom in _runs(lit.max(axis=1)):
        band = lit[top:bottom]
        for left, right in _runs(band.max(axis=0)):
            patch = band[:, left:right]
            # The band's other spots may bridge a gap between two that lie one above the other.
            for first, last in _runs(patch.max(axis=1)):
                moments = cv2.moments(patch[first:last])
                x = origin[0] + left + moments["m10"] / moments["m00"]
                y = origin[1] + top + first + moments["m01"] / moments["m00"]
                spots.append(Spot((x, y), max(right - left, last - first) / 2, moments["m00"]))
            if len(spots) > MAX_LIGHTS:
                raise GoalieError(
                    f"more than {MAX_LIGHTS} lights on the table: darken the room, "
                    "or run `goalie calibrate` in this light"
                )
    return spots


def _runs(levels: Picture) -> list[tuple[int, int]]:
    """The stretches that are not zero, as (start, end)."""
    runs: list[tuple[int, int]] = []
    start = end = -1
    for index in levels.nonzero()[0].tolist():
        if index != end:
            runs.append((start, end))
            start = index
        end = index + 1
    return [*runs, (start, end)][1:]


class LightFinder:
    """Ignores whatever is dim, beside the table, or a reflection that calibration found."""

    def __init__(self, table: Table, view: View, threshold: int) -> None:
        self._view, self._reflections = view, table.camera.reflections
        mask = field_mask(table, view)
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            raise GoalieError("camera.corners lie outside the picture")
        floor = np.where(mask, threshold, 255).astype(np.uint8)
        for x, y, radius in self._reflections:
            cv2.circle(floor, (round(x), round(y)), round(radius), [255], cv2.FILLED)
        self.origin, self._crop = (left, top), np.s_[top : top + height, left : left + width]
        self._floor = floor[self._crop].copy()
        self.lit = np.zeros_like(self._floor)
        """By how much each pixel of the last picture, from `origin` on, passed the threshold."""

    def find(self, picture: Picture) -> list[Light]:
        cv2.subtract(picture[self._crop], self._floor, self.lit)
        spots = find_spots(self.lit, self.origin)
        points = self._view.to_table([spot.pixel for spot in spots]) if spots else []
        return [
            Light(point, spot, self.in_reflection(spot.pixel, spot.radius + 1))
            for point, spot in zip(points, spots, strict=True)
        ]

    def in_reflection(self, pixel: Pixel, margin: float) -> bool:
        return any(math.dist(pixel, (x, y)) < size + margin for x, y, size in self._reflections)
