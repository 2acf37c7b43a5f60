"""The rules of a shot on a table, for every simulation. Numba can also compile `outcome_of`."""

import math

from goalie_core.errors import GoalieError
from goalie_core.table import Table

GOAL, UNDECIDED, SAVE = -1, 0, 1
STILL = 0.02
"""Metres a second below which a ball counts as stopped."""
_DAWDLING_TIME = 2.0  # seconds after a touch, from which a ball that is not coming on is saved
_ROOM_TO_SPARE = 1.3  # times the field's length that the fastest shot must be able to roll
_FURTHEST_START = 0.6  # of the way to the rover
_LEAST_DRAG = 0.02  # metres
_LEAST_SLOPE = 0.2  # of a drag's length that must be down the field


def outcome_of(past_line: float, clearance: float, vx: float, vy: float, since_touch: float) -> int:
    """A ball that stops short of the rover is no shot, and stays undecided.

    `clearance` is how far the ball is in front of the rover, beyond its reach.
    `since_touch` is negative until the rover has touched it.
    """
    if past_line > 0:
        return GOAL
    dawdles = since_touch > _DAWDLING_TIME and vy < STILL
    is_kept_out = (vy < 0 and clearance > 0) or math.hypot(vx, vy) < STILL or dawdles
    return SAVE if since_touch >= 0 and is_kept_out else UNDECIDED


def require_shots_to_arrive(table: Table) -> None:
    friction, fastest = table.field.friction or 0.0, table.ball.speed[1]
    if fastest**2 < 2 * friction * table.field.length * _ROOM_TO_SPARE:
        raise GoalieError(
            f"with a field.friction of {friction:g} m/s^2 the fastest shot stops after "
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
