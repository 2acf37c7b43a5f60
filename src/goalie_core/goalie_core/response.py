"""The rover's model, shared by the drive, calibration and the planar simulator.

    demand -> the base's ramp -> dead zone -> friction -> grip -> first-order lag -> speed

A demand beyond the dead zone is a push, from which friction takes its part. The functions are
plain Python that Numba can also compile, and `rover` is anything with `Response`'s fields.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from goalie_core.motors import Pair, Wheels
from goalie_core.table import MotorModel, Table

UNLIMITED = 1e4
"""An acceleration that never binds."""
_LEFT_TO_INTEGRAL = 0.4  # of a turn, by a speed loop that has no feed-forward


class Response(NamedTuple):
    """In metres and seconds. `MotorModel` describes the fields that it has too."""

    top_speed: float
    lag: float
    dead_zone: float
    drag: float
    """The push that friction takes."""
    grip: float
    forward_acceleration: float
    backward_acceleration: float
    forward_braking: float
    backward_braking: float
    turn_integral: float
    jitter: float
    mismatch: float
    track: float
    turn_lag: float
    spread_acceleration: float
    """The base's limit on turning, at one wheel."""
    charge: float = 1.0
    """The motors' strength, as a fraction of what calibration measured."""

    @classmethod
    def of(cls, table: Table, model: MotorModel | None = None) -> Response:
        model = model or table.motor_model
        dead_zone, track = Wheels(model).dead_zone, model.effective_track or table.rover.wheel_track
        values = (
            *(min(model.top_speed, table.motors.max_speed), model.lag),
            *(dead_zone, model.drag * dead_zone, model.grip or UNLIMITED),
            *(model.acceleration or (UNLIMITED, UNLIMITED)),
            *(model.braking or (UNLIMITED, UNLIMITED)),
            *(model.turn_integral or 0, model.jitter),
            *(0 if table.rover.on_rail else model.mismatch, track),
            model.turn_lag or model.lag,
            model.turn_acceleration * track / 2 if model.turn_acceleration else UNLIMITED,
        )
        return cls(*map(float, values))


def within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def first_order_step(speed: float, target: float, lag: float, duration: float) -> Pair:
    """The speed after heading for `target` that long, and the distance covered meanwhile."""
    change = (target - speed) * (1 - math.exp(-duration / lag))
    return speed + change, target * duration - change * lag


def ramp(demand: float, wanted: float, rover: Response, duration: float) -> float:
    """The demand that a base has got to, that long after it was sent the `wanted` one."""
    if demand * (wanted - demand) < 0:
        braking = rover.forward_braking if demand > 0 else rover.backward_braking
        if wanted * demand >= 0 or abs(demand) >= braking * duration:
            return demand + within(wanted - demand, braking * duration)
        demand, duration = 0.0, duration - abs(demand) / braking
    acceleration = rover.forward_acceleration if wanted > 0 else rover.backward_acceleration
    return demand + within(wanted - demand, acceleration * duration)


def push_of(demand: float, rover: Response) -> float:
    return math.copysign(max(abs(demand) - rover.dead_zone + rover.drag, 0.0), demand)


def demand_of(push: float, rover: Response) -> float:
    return push + math.copysign(rover.dead_zone - rover.drag, push) if push else 0.0


def wheel_target(
    demand: float, speed: float, strength: float, rover: Response, duration: float
) -> float:
    """The speed that a wheel heads for during a short step, if its tyre holds."""
    closing, push = 1 - math.exp(-duration / rover.lag) + 1e-12, strength * push_of(demand, rover)
    # Friction opposes motion, but no more than would bring the wheel to rest.
    friction = within(push + speed * (1 - closing) / closing, abs(strength) * rover.drag)
    return push - friction


def gripping(target: float, speed: float, rover: Response, duration: float) -> float:
    """As much of the target as the tyre can give."""
    closing = 1 - math.exp(-duration / rover.lag) + 1e-12
    return speed + within(target - speed, rover.grip * duration / closing)


def roll_straight(
    demand: float, speed: float, wanted: float, rover: Response, duration: float
) -> tuple[float, float, float]:
    """A short step with like wheels. Gives the demand and the speed after it, and the travel."""
    halfway = ramp(demand, wanted, rover, duration / 2)
    target = wheel_target(halfway, speed, rover.charge, rover, duration)
    target = gripping(target, speed, rover, duration)
    speed, travel = first_order_step(speed, target, rover.lag, duration)
    return ramp(halfway, wanted, rover, duration / 2), speed, travel


class Wheelwork(NamedTuple):
    """A spread is half of how much more the far wheel has than the near one."""

    demand: float = 0.0
    demand_spread: float = 0.0
    speed: float = 0.0
    speed_spread: float = 0.0
    shortfall: float = 0.0
    """The spread of the wheels' travel that a base's speed loops have yet to make up."""


def roll(
    wheels: Wheelwork, far: float, near: float, rover: Response, duration: float
) -> tuple[Wheelwork, float, float]:
    """A short step towards these demands. Gives the wheels after it, the travel and the turn."""
    wanted, wanted_spread, half = (far + near) / 2, (far - near) / 2, duration / 2
    most = rover.spread_acceleration * half
    demand = ramp(wheels.demand, wanted, rover, half)
    spread = wheels.demand_spread + within(wanted_spread - wheels.demand_spread, most)
    speed, aside, extra = wheels.speed, wheels.speed_spread, rover.charge * rover.mismatch / 2
    far = wheel_target(demand + spread, speed + aside, rover.charge + extra, rover, duration)
    near = wheel_target(demand - spread, speed - aside, rover.charge - extra, rover, duration)
    # The shortfall is taken at the middle of the step, which keeps a stiff loop stable.
    making_up = rover.turn_integral * (wheels.shortfall + (spread - aside) * half)
    making_up -= _LEFT_TO_INTEGRAL * spread * (rover.turn_integral > 0)
    far = gripping(far + making_up, speed + aside, rover, duration)
    near = gripping(near - making_up, speed - aside, rover, duration)
    speed, travel = first_order_step(speed, (far + near) / 2, rover.lag, duration)
    aside, swing = first_order_step(aside, (far - near) / 2, rover.turn_lag, duration)
    shortfall = wheels.shortfall + spread * duration - swing if rover.turn_integral > 0 else 0.0
    demand, spread = (
        ramp(demand, wanted, rover, half),
        spread + within(wanted_spread - spread, most),
    )
    return Wheelwork(demand, spread, speed, aside, shortfall), travel, 2 * swing / rover.track
