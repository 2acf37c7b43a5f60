"""The rules of a shot on a table, for the simulators, the trackers and the referee.

`outcome_of` and `bounce` are plain Python that Numba can also compile.
"""

import math
from typing import TypeVar

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.table import Table

Numbers = TypeVar("Numbers", float, Floats)

GOAL, UNDECIDED, SAVE = -1, 0, 1
STILL = 0.02
"""Metres a second below which a ball counts as stopped."""
ROLLING = 5 / 7
"""The part of a push or a slide that a solid ball keeps as speed. The rest goes into rolling."""
PULL_A_DEGREE = ROLLING * 9.81 * math.radians(1)
_ROOM_TO_SPARE = 1.3  # times the field's length that the fastest shot must be able to roll
_FURTHEST_START = 0.6  # of the way to the rover
_LEAST_DRAG = 0.02  # metres
_LEAST_SLOPE = 0.2  # of a drag's length that must be down the field


def outcome_of(past_line: float, clearance: float, vy: float, touched: bool, settled: bool) -> int:
    """A touch is not yet a save, and a ball that stops short of the rover stays undecided.

    `clearance` is how far the ball is in front of the rover, beyond its reach. A ball has `settled`
    once it has stopped coming on.
    """
    if past_line > 0:
        return GOAL
    return SAVE if touched and (settled or (vy < 0 and clearance > 0)) else UNDECIDED


def bounce(
    x: Numbers, vx: Numbers, left: float, right: float, restitution: float
) -> tuple[Numbers, Numbers]:
    """The place and sideways speed of a ball that has rolled to `x` as if there were no walls."""
    beyond = x - np.minimum(np.maximum(x, left), right)
    side = np.sign(beyond)
    return x - (1 + restitution) * beyond, (side == 0) * vx - side * restitution * np.abs(vx)


def friction_of(table: Table) -> float:
    """Unless the file says, enough to take about a tenth off the slowest shot's speed."""
    typical = 0.1 * table.ball.speed[0] ** 2 / table.field.length
    return typical if table.field.friction is None else table.field.friction


def pull_of(table: Table) -> tuple[float, float]:
    """The acceleration that the table's slope gives a rolling ball."""
    right, down = table.field.slope or (0.0, 0.0)
    return PULL_A_DEGREE * right, PULL_A_DEGREE * down


def require_shots_to_arrive(table: Table) -> None:
    friction = (table.field.friction or 0.0) - pull_of(table)[1]
    fastest = table.ball.speed[1] * (ROLLING if table.ball.flicked == 1 else 1)
    if fastest**2 < 2 * friction * table.field.length * _ROOM_TO_SPARE:
        raise GoalieError(
            f"slowed by {friction:.2g} m/s^2 (field.friction and slope), "
            "the fastest shot stops after "
            f"{fastest**2 / (2 * friction):.2f} m, so hardly any reach the rover: "
            "lower it, or raise ball.speed"
        )


def objection_to_drag(
    table: Table, start: tuple[float, float], end: tuple[float, float]
) -> str | None:
    """Why a person's drag from `start` to `end` is no shot."""
    margin, length = table.ball.diameter, math.dist(start, end)
    if not (-margin < start[0] < table.field.width + margin and start[1] > -margin):
        return "start it on the table"
    if start[1] > _FURTHEST_START * table.contact_y:
        return "start it in the far half of the table"
    if not (length > _LEAST_DRAG and end[1] - start[1] > _LEAST_SLOPE * length):
        return "drag towards the rover's end"
    return None
