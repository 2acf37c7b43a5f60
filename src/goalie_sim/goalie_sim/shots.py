"""Drawing shots for a table, and the domain randomisation of training."""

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
    ]
)

# Training multiplies each parameter by a factor from its range.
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
RESTED_FRACTION = 0.4  # of shots whose ball lay in view before it was struck
FIRST_MOTION = (0.2, 1.0)  # of a frame, for which such a ball has rolled when it is first seen to
RESTITUTION_ERROR = 0.05
FURTHEST_START = 0.2  # of the way to the rover; a hand hides the first part of some shots
PARKING_ERROR = (-0.02, 0.02)  # metres from the middle


def draw_shots(
    table: Table, count: int, rng: np.random.Generator, randomise: bool
) -> tuple[Record, Record]:
    """Only balls that would reach the rover's line."""
    require_shots_to_arrive(table)
    bodies, extras = _draw_balls(table, count, rng, randomise)
    while len(short := np.flatnonzero(~physics.arriving(bodies))):
        bodies[short], extras[short] = _draw_balls(table, len(short), rng, randomise)
    return bodies, extras


def _draw_balls(
    table: Table, count: int, rng: np.random.Generator, randomise: bool
) -> tuple[Record, Record]:
    bodies, extras = physics.new_bodies(table, count), np.zeros(count, EXTRAS)
    extras["top_speed"], extras["delay"] = table.top_speed, table.motor_model.delay
    extras["noise"], extras["first_motion"] = np.mean(NOISE), 1
    slowest, fastest = table.ball.speed
    if randomise:
        slowest, fastest = slowest * BALL_SPEED_FACTORS[0], fastest * BALL_SPEED_FACTORS[1]
    physics.aim_shots(bodies, (slowest, fastest), rng)
    if randomise:
        _vary(bodies, extras, table, rng)
    return bodies, extras


def _vary(bodies: Record, extras: Record, table: Table, rng: np.random.Generator) -> None:
    def within(bounds: tuple[float, float]) -> Floats:
        return rng.uniform(*bounds, len(bodies))

    extras["top_speed"] *= within(SPEED_FACTORS)
    extras["delay"] = np.maximum(extras["delay"] * within(DELAY_FACTORS) + within(EXTRA_DELAY), 0)
    extras["noise"] = within(NOISE)
    extras["rested"] = within((0, 1)) < RESTED_FRACTION
    extras["first_motion"] = np.where(extras["rested"], within(FIRST_MOTION), 1)
    bodies["lag"] *= within(LAG_FACTORS)
    bodies["friction"] *= within(FRICTION_FACTORS)
    known = table.field.restitution
    bodies["restitution"] = within(
        (known - RESTITUTION_ERROR, min(known + RESTITUTION_ERROR, 1))
        if known
        else UNKNOWN_RESTITUTION
    )
    bodies["ball_y"] += within((0, 1)) ** 3 * FURTHEST_START * table.contact_y
    off_centre = within((0, 1)) < OFF_CENTRE_FRACTION
    bodies["x"] += np.where(off_centre, within((-table.reach, table.reach)), within(PARKING_ERROR))
    bodies["guard"] = bodies["half_length"] * within(ROVER_LENGTH_FACTORS)
