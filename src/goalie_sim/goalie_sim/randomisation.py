"""Domain randomisation: how each shot's table differs from the file's, in training."""

from dataclasses import dataclass

import numpy as np

from goalie_core.field import Floats
from goalie_core.shot import PULL_A_DEGREE
from goalie_core.situation import Dynamics
from goalie_core.table import Table
from goalie_sim.compiled import Record

Range = tuple[float, float]

EXTRAS = np.dtype(
    [
        ("delay", float),
        ("command_period", float),
        ("noise", float),  # on each position, in cells
        ("rested", bool),  # whether the ball lay in view before it was struck
        ("first_motion", float),  # how much of its first frame the ball was moving
    ]
)
_NOISE = (0.0, 0.06)
_FIRST_MOTION = (0.2, 1.0)
_FURTHEST_START = 0.2  # of the way to the rover; a hand hides the first part of some shots
_PARKING_ERROR = (-0.02, 0.02)  # metres from the middle
_HOMING_SPEED = 0.7  # of the top speed, at most
_HOMING_TIME = 0.35  # seconds in which a rover on its way would get there, at least


def nominal_extras(table: Table, count: int) -> Record:
    nominal = (Dynamics.of(table).delay, table.command_period, np.mean(_NOISE), False, 1.0)
    return np.full(count, np.array(nominal, EXTRAS))


@dataclass(frozen=True)
class Randomisation:
    """Each shot draws every value from its range."""

    # Factors on the file's values. A shorter rover learns to meet the ball with room to spare.
    top_speed: Range = (0.88, 1.03)
    lag: Range = (0.8, 1.25)
    delay: Range = (0.85, 1.15)
    grip: Range = (0.8, 1.05)
    friction: Range = (0.0, 2.0)
    ball_speed: Range = (0.85, 1.1)
    rover_length: Range = (0.8, 1.0)
    # Added to the file's values.
    extra_delay: Range = (-0.005, 0.015)
    restitution_error: Range = (-0.08, 0.08)
    slope_error: Range = (-0.15, 0.15)
    # Where the file has no value.
    restitution: Range = (0.3, 1.0)
    slope: Range = (-1.0, 1.0)
    spin: Range = (-60.0, 60.0)
    flicked: float = 0.4
    # What no file gives.
    sliding_friction: Range = (1.5, 4.0)
    wall_friction: Range = (0.0, 0.3)
    wall_skid: Range = (0.0, 1.0)
    noise: Range = _NOISE
    # Fractions of the shots.
    rested: float = 0.4
    off_centre: float = 0.5
    moving: float = 0.2
    """These come while the rover is still on its way to where it waits."""

    def vary(self, bodies: Record, extras: Record, table: Table, rng: np.random.Generator) -> None:
        def within(bounds: Range) -> Floats:
            return rng.uniform(*bounds, len(bodies))

        def chance(fraction: float) -> Floats:
            return np.asarray(within((0, 1)) < fraction)

        for name in ("top_speed", "lag", "grip", "friction"):
            bodies[name] *= within(getattr(self, name))
        bodies["guard"] *= within(self.rover_length)
        delay = extras["delay"] * within(self.delay) + within(self.extra_delay)
        extras["delay"] = (delay + bodies["jitter"] * within((-0.5, 0.5))).clip(0)
        extras["noise"], extras["rested"] = within(self.noise), chance(self.rested)
        extras["first_motion"] = np.where(extras["rested"], within(_FIRST_MOTION), 1)

        field, ball = table.field, table.ball
        known = bodies["restitution"] + within(self.restitution_error)
        unknown = np.interp(within((0, 1)) ** 2, (0, 1), self.restitution)  # most balls keep little
        bodies["restitution"] = known.clip(0.1, 1) if field.restitution else unknown
        bodies["sliding"], bodies["wall_skid"] = (
            within(self.sliding_friction),
            within(self.wall_skid),
        )
        bodies["wall_friction"] = within(self.wall_friction)
        pace, slides = within(self.ball_speed), chance(self.flicked)
        for axis in "xy":
            degrees = within(self.slope_error if field.slope else self.slope)
            bodies[f"pull_{axis}"] += PULL_A_DEGREE * degrees
            if ball.flicked is None:
                bodies[f"skid_{axis}"] = slides * bodies[f"ball_v{axis}"]
            bodies[f"ball_v{axis}"] *= pace
            bodies[f"skid_{axis}"] *= pace
        if ball.spin is None:
            bodies["spin"] = within(self.spin) * within((0, 1))
        bodies["ball_y"] += within((0, 1)) ** 3 * _FURTHEST_START * table.contact_y

        line = (-table.reach, table.reach)
        place = np.where(chance(self.off_centre), within(line), within(_PARKING_ERROR))
        gap, fastest = 0.7 * within(line) - place, _HOMING_SPEED * bodies["top_speed"]
        braking = np.minimum(bodies["forward_braking"], bodies["backward_braking"])
        fastest = np.minimum(fastest, np.sqrt(np.minimum(braking, bodies["grip"]) * np.abs(gap)))
        speed = chance(self.moving) * (gap / _HOMING_TIME).clip(-fastest, fastest)
        bodies["x"] += place
        bodies["speed"], bodies["demand"] = speed, speed + np.sign(speed) * bodies["dead_zone"]
