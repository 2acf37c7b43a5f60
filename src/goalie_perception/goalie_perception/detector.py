"""What a detector gives the trackers, whether it looks for LEDs or for colours."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from goalie_core.colours import Bgr
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import Pixel, Table
from goalie_core.view import Point, View

GOOD_FIT, FAIR_FIT, WORST_FIT = 1.0, 1.35, 2.0
"""Misfits up to which a blob is believed at once, once it has moved, and where one is expected."""


class Blob(NamedTuple):
    """A patch of the picture that may be the ball or one of the rover's markers."""

    point: Point
    """On the table."""
    pixel: Pixel
    radius: float
    """In pixels."""
    misfit: float = 0.0
    """How unlike the thing it looks, from 0."""
    clipped: bool = False
    """Part of it may be missing, so its centre is doubtful."""
    colour: Bgr = (255, 255, 255)
    streak: Point = (0.0, 0.0)
    """By how much it is longer than it is wide, and in which direction, on the table."""


class Detections(NamedTuple):
    balls: list[Blob]
    markers: list[Blob]


class Detector(Protocol):
    def aim(self, view: View) -> None:
        """Look at the table through this view from now on."""

    def detect(self, picture: Picture, now: float) -> Detections | None:
        """None until it has seen enough to begin. Raises GoalieError for a picture of no use."""

    def learn(self, ball: Blob | None, markers: Sequence[Blob]) -> None:
        """Hear which blobs of the last picture the trackers are sure of."""


def strip_mask(table: Table, view: View, start: float, height: float) -> Picture:
    """255 where something that high can appear, from `start` down to just behind the rover."""
    width, end = table.field.width, table.field.length + max(table.rover.width, 0.1)
    ring = np.array([(0, start), (width, start), (width, end), (0, end), (0, start)])
    outline = view.to_pixels(np.linspace(ring[:-1], ring[1:], 16, axis=1), height)
    mask = np.zeros(view.size[::-1], np.uint8)
    cv2.fillPoly(mask, [outline.clip(-1e5, 1e5).round().astype(np.int32)], [255])
    return mask


def field_mask(table: Table, view: View) -> Picture:
    heights = {0.0, table.ball.marker_height, table.rover.marker_height}
    mask = np.max([strip_mask(table, view, 0, height) for height in heights], axis=0)
    if not mask.any():
        raise GoalieError("camera.corners lie outside the picture")
    return np.asarray(mask)


def marker_band(table: Table) -> float:
    """How far from its line one of the rover's markers may be, in metres."""
    return table.rover.marker_spacing / 2 + (0.05 if table.rover.on_rail else 0.12)
