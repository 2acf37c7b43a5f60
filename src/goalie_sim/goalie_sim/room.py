"""A table in room light: how it looks with nothing moving on it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from goalie_core.colours import Bgr, bgr_of, difference
from goalie_core.field import Floats
from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_sim.camera import Link

_FLOORS = ((120, 78, 42), (62, 58, 56), (205, 210, 212))  # table-tennis blue, slate and white
_SURROUNDINGS, _WALL = (118, 124, 130), (128, 160, 186)
_WALL_WIDTH = 0.02
_MARGIN = 0.35  # metres drawn round the field; beyond that the surroundings are plain
_FINEST_PLAN = 700  # pixels to the metre
_GRID = 48  # the camera's view of the plan is worked out on a grid this fine, and stretched


@dataclass(frozen=True)
class Thing:
    """Something that lies on or beside the table and never moves."""

    centre: Point
    size: Point
    colour: Bgr
    is_round: bool = False


@dataclass(frozen=True)
class Room(Link):
    """Levels run from 0 to 255, fractions from 0 to 1, and lengths are in metres."""

    floor: Bgr | None = None
    """By default, one on which the ball stands out."""
    grain: float = 0.05
    line_colour: Bgr = (215, 218, 220)
    line_width: float = 0.008
    things: tuple[Thing, ...] = ()
    glare: tuple[tuple[float, float, float, float], ...] = ((0.78, 0.3, 0.1, 70),)
    """Each is x and y as fractions of the field, a radius, and the level that it adds."""
    unevenness: float = 0.2
    """The fraction of the light that the darker side of the picture lacks."""
    shadow: float = 0.3
    """The fraction of the light that an arm, the rover or the ball keeps off the floor."""
    rover_colour: Bgr = (38, 36, 35)
    marker_diameter: float = 0.04
    skin: Bgr = (130, 160, 215)
    stick_colour: Bgr = (120, 175, 215)
    stick_fraction: float = 0.3
    """Of the shots, which are otherwise struck by a finger."""
    blur: float = 0.6
    """Ball diameters that the fastest shot covers in one exposure."""
    exposure_swing: float = 0.1
    white_balance_swing: float = 0.04
    bands: float = 0.02
    """The depth of the bands that a rolling shutter makes of mains flicker."""
    noise: float = 3
    jpeg_quality: int | None = None


def empty_table(table: Table, room: Room, view: View, rng: np.random.Generator) -> Floats:
    """The BGR picture before the camera's gains and noise."""
    width, length = table.field.width, table.field.length
    scale = min(1.5 * view.scale_at((width / 2, length / 2)), _FINEST_PLAN)
    plan = _plan(table, room, scale, rng)
    columns, rows = ((np.arange(_GRID) + 0.5) * side / _GRID - 0.5 for side in view.size)
    grid = np.array(view.to_table(np.dstack(np.meshgrid(columns, rows))), np.float32)
    x, y = cv2.split(cv2.resize(grid.reshape(_GRID, _GRID, 2), view.size))
    across, along = (((each + _MARGIN) * scale).astype(np.float32) for each in (x, y))
    picture = cv2.remap(plan, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    side = rng.uniform(0, math.tau)
    towards = (x / width - 0.5) * math.cos(side) + (y / length - 0.5) * math.sin(side)
    lit = picture * (1 - room.unevenness * (towards + 0.5).clip(0, 1))[..., None]
    for fraction_x, fraction_y, radius, level in room.glare:
        distance = np.hypot(x - fraction_x * width, y - fraction_y * length)
        lit += level * np.exp(-((distance / radius) ** 2))[..., None]
    return np.asarray(cv2.GaussianBlur(lit, (0, 0), 0.6))


def _plan(table: Table, room: Room, scale: float, rng: np.random.Generator) -> Floats:
    """The table from straight above, at `scale` pixels to the metre."""
    width, length = table.field.width, table.field.length
    end = length + table.rover.width
    shape = (round((end + 2 * _MARGIN) * scale), round((width + 2 * _MARGIN) * scale))
    plan = np.full((*shape, 3), _SURROUNDINGS, np.uint8)

    def pixel(x: float, y: float) -> tuple[int, int]:
        return round((x + _MARGIN) * scale), round((y + _MARGIN) * scale)

    ball = bgr_of(table.ball.colour or "orange")
    floor = room.floor or next((each for each in _FLOORS if difference(each, ball) > 1), _FLOORS[1])
    cv2.rectangle(plan, pixel(-_WALL_WIDTH, 0), pixel(width + _WALL_WIDTH, end), _WALL, cv2.FILLED)
    cv2.rectangle(plan, pixel(0, -_WALL_WIDTH), pixel(width, end), floor, cv2.FILLED)
    if thickness := round(room.line_width * scale):
        paint = (room.line_colour, thickness, cv2.LINE_AA)
        cv2.line(plan, pixel(0, length / 2), pixel(width, length / 2), *paint)
        cv2.circle(plan, pixel(width / 2, length / 2), round(0.17 * width * scale), *paint)
        cv2.rectangle(plan, pixel(0.2 * width, 0.8 * length), pixel(0.8 * width, end), *paint)
    for thing in room.things:
        (x, y), (across, down) = thing.centre, thing.size
        if thing.is_round:
            radius = round(across / 2 * scale)
            cv2.circle(plan, pixel(x, y), radius, thing.colour, cv2.FILLED, cv2.LINE_AA)
        else:
            corners = pixel(x - across / 2, y - down / 2), pixel(x + across / 2, y + down / 2)
            cv2.rectangle(plan, *corners, thing.colour, cv2.FILLED)
    # Long streaks, as in wood, and specks, as in carpet.
    streaks, specks = (
        cv2.resize(rng.standard_normal(cells, np.float32), shape[::-1])
        for cells in ((round(end / 0.15), round(width / 0.006)), (shape[0] // 3, shape[1] // 3))
    )
    return np.asarray(plan * (1 + room.grain * (streaks + 0.6 * specks))[..., None], np.float32)
