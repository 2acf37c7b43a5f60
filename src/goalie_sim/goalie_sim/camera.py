"""What the simulated cameras share: where they hang, what they are shown, and lost frames."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goalie_core.field import Picture
from goalie_core.lens import lens_of
from goalie_core.scene import Pose
from goalie_core.table import MAX_IMAGE_SIDE, Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.view import Point, View, view_of

_JPEG_BLOCK = 16  # pixels


class Snapshot(NamedTuple):
    """The table at the middle of one exposure."""

    time: float
    rover: Pose
    ball: Point | None = None
    rover_speed: float = 0.0
    ball_velocity: Point = (0.0, 0.0)


@dataclass(frozen=True)
class Link:
    """What happens to frames on their way from the camera, as fractions of them."""

    dropped_fraction: float = 0.0
    damaged_fraction: float = 0.0

    def deliver(self, picture: Picture, rng: np.random.Generator) -> Picture | None:
        chance = rng.random()
        if chance < self.dropped_fraction:
            return None
        return damaged(picture, rng) if chance > 1 - self.damaged_fraction else picture


def damaged(picture: Picture, rng: np.random.Generator) -> Picture:
    """As a JPEG that has lost some bytes: from one row on it is displaced, grey or garbled."""
    picture, kind = picture.copy(), rng.integers(3)
    rest = picture[rng.integers(len(picture) - _JPEG_BLOCK) :]
    if kind == 0:
        rest[:] = np.roll(rest, _JPEG_BLOCK * rng.integers(-3, 4, 2), axis=(0, 1))
    elif kind == 1:
        rest[:] = 128
    else:
        rows, columns = (side // _JPEG_BLOCK + 1 for side in rest.shape[:2])
        blocks = 255 * rng.random((rows, columns, *rest.shape[2:])) ** 8
        garble = blocks.astype(np.uint8).repeat(_JPEG_BLOCK, 0).repeat(_JPEG_BLOCK, 1)
        rest[:] = np.maximum(rest, garble[: rest.shape[0], : rest.shape[1]])
    return picture


def simulated_view(table: Table) -> View:
    """The table file's own camera or, where it has no corners, the default table's."""
    if table.camera.corners is None:
        table = table.replace(camera=load_table(DEFAULT_TABLE).camera.model_dump())
    lens, corners = lens_of(table.camera), table.camera.corners
    right, bottom = np.max(corners.pixels if corners else [], axis=0)
    width, height = np.clip([1.1 * right, 1.1 * bottom], (640, 480), MAX_IMAGE_SIDE)
    roomy = (round(width), round(height))
    return view_of(table, table.camera.size or (lens.size if lens else roomy), lens)


def marker_points(rover: Pose, table: Table) -> list[Point]:
    half = table.rover.marker_spacing / 2
    dx, dy = half * math.cos(rover.heading), half * math.sin(rover.heading)
    return [(rover.x - dx, rover.y - dy), (rover.x + dx, rover.y + dy)] if half else [rover[:2]]
