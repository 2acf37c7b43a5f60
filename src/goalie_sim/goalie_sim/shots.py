"""Drawing shots for a table: who shoots, and how."""

from collections.abc import Callable

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_sim import physics
from goalie_sim.compiled import Record
from goalie_sim.randomisation import EXTRAS, Randomisation, nominal_extras

Shooter = Callable[[Table, int, np.random.Generator], Floats]
"""Gives that many rows of (x, y, vx, vy): where each ball is struck, and its velocity."""

_WIDEST_ANGLE = np.pi / 4
_MOST_REDRAWS = 500


def table_shooter(table: Table, count: int, rng: np.random.Generator) -> Floats:
    """From anywhere along the far end and within 45 degrees, but for the table file's habits."""
    (slowest, fastest), radius = table.ball.speed, table.ball.diameter / 2
    span, (place, pace, aim) = table.field.width - 2 * radius, rng.random((3, count))
    speed, angle = slowest + pace * (fastest - slowest), (2 * aim - 1) * _WIDEST_ANGLE
    if habits := table.simulation.habits:
        chosen = np.searchsorted(np.cumsum([each.fraction for each in habits]), rng.random(count))
        for number, habit in enumerate(habits):
            its = chosen == number
            place[its] = np.interp(place[its], (0, 1), habit.start)
            across = (np.interp(aim[its], (0, 1), habit.aim) - place[its]) * span
            angle[its] = np.arctan2(across, table.contact_y).clip(-_WIDEST_ANGLE, _WIDEST_ANGLE)
    start = (radius + place * span, np.full(count, radius))
    return np.column_stack([*start, speed * np.sin(angle), speed * np.cos(angle)])


def draw_shots(
    table: Table,
    count: int,
    rng: np.random.Generator,
    randomisation: Randomisation | None = None,
    shooter: Shooter = table_shooter,
) -> tuple[Record, Record]:
    """Only balls that would reach the rover's line."""
    require_shots_to_arrive(table)
    bodies, extras = np.empty(count, physics.BODIES), np.empty(count, EXTRAS)
    short = np.arange(count)
    for _ in range(_MOST_REDRAWS):
        drawn = _aimed(table, len(short), rng, shooter), nominal_extras(table, len(short))
        if randomisation:
            randomisation.vary(*drawn, table, rng)
        bodies[short], extras[short] = drawn
        if not len(short := short[~physics.arriving(drawn[0])]):
            return bodies, extras
    raise GoalieError("hardly any of the shots reach the rover: shoot faster, and towards +y")


def _aimed(table: Table, count: int, rng: np.random.Generator, shooter: Shooter) -> Record:
    bodies, launches = physics.new_bodies(table, count), np.asarray(shooter(table, count, rng))
    if launches.shape != (count, 4) or not np.isfinite(launches).all():
        raise GoalieError(f"the shooter must give {count} rows of four numbers: x, y, vx and vy")
    bodies["ball_x"], bodies["ball_y"], bodies["ball_vx"], bodies["ball_vy"] = launches.T
    if table.ball.flicked:
        slides = rng.random(count) < table.ball.flicked
        bodies["skid_x"], bodies["skid_y"] = slides * launches.T[2:]
    if table.ball.spin:
        bodies["spin"] = rng.uniform(-table.ball.spin, table.ball.spin, count)
    return bodies
