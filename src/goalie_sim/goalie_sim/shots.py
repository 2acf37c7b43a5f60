"""Drawing shots for a table task, and how far training strays from the table's figures."""

import numpy as np

from goalie_core.field import Floats
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_sim import physics
from goalie_sim.compiled import Record

EXTRAS = np.dtype(
    [
        ("top_speed", float),
        ("delay", float),
        ("noise", float),  # on each position, in cells
        ("rested", bool),  # whether the ball lay in view before it was struck
        ("first_motion", float),  # how much of its first frame the ball was moving
        ("newest", int),  # the newest slot in the environment's history
    ]
)

# Training multiplies each figure by a factor from its range.
SPEED_FACTORS = (0.88, 1.03)
LAG_FACTORS = (0.8, 1.25)
DELAY_FACTORS = (0.85, 1.15)
FRICTION_FACTORS = (0.0, 2.0)
ROVER_LENGTH_FACTORS = (0.8, 1.0)  # a shorter rover learns to meet the ball with room to spare
BALL_SPEED_FACTORS = (0.85, 1.1)
EXTRA_DELAY = (-0.005, 0.015)
UNKNOWN_RESTITUTION = (0.7, 1.0)
NOISE = (0.0, 0.06)
OFF_CENTRE_FRACTION = 0.35  # of shots that come before the rover is back in the middle
RESTED_FRACTION = 0.4


def draw_shots(
    table: Table, count: int, rng: np.random.Generator, training: bool
) -> tuple[Record, Record]:
    """Only balls that would reach the rover's line."""
    require_shots_to_arrive(table)
    bodies, extras = _draw_balls(table, count, rng, training)
    while len(short := np.flatnonzero(~physics.arriving(bodies))):
        bodies[short], extras[short] = _draw_balls(table, len(short), rng, training)
    return bodies, extras


def _draw_balls(
    table: Table, count: int, rng: np.random.Generator, training: bool
) -> tuple[Record, Record]:
    bodies, extras = physics.new_bodies(table, count), np.zeros(count, EXTRAS)
    extras["top_speed"], extras["delay"] = table.top_speed, table.motor_model.delay
    extras["noise"], extras["first_motion"] = np.mean(NOISE), 1
    slowest, fastest = table.ball.speed
    if training:
        slowest, fastest = slowest * BALL_SPEED_FACTORS[0], fastest * BALL_SPEED_FACTORS[1]
    physics.aim_shots(bodies, (slowest, fastest), rng)
    if training:
        _vary(bodies, extras, table, rng)
    return bodies, extras


def _vary(bodies: Record, extras: Record, table: Table, rng: np.random.Generator) -> None:
    def within(bounds: tuple[float, float]) -> Floats:
        return rng.uniform(*bounds, len(bodies))

    extras["top_speed"] *= within(SPEED_FACTORS)
    extras["delay"] = np.maximum(extras["delay"] * within(DELAY_FACTORS) + within(EXTRA_DELAY), 0)
    extras["noise"] = within(NOISE)
    extras["rested"] = within((0, 1)) < RESTED_FRACTION
    extras["first_motion"] = np.where(extras["rested"], within((0.2, 1)), 1)
    bodies["lag"] *= within(LAG_FACTORS)
    bodies["friction"] *= within(FRICTION_FACTORS)
    known = table.field.restitution
    bodies["restitution"] = within(
        (known - 0.05, min(known + 0.05, 1)) if known else UNKNOWN_RESTITUTION
    )
    bodies["ball_y"] += within((0, 1)) ** 3 * 0.2 * table.contact_y
    off_centre = within((0, 1)) < OFF_CENTRE_FRACTION
    bodies["x"] += np.where(off_centre, within((-table.reach, table.reach)), within((-0.02, 0.02)))
    bodies["guard"] = bodies["half_length"] * within(ROVER_LENGTH_FACTORS)
