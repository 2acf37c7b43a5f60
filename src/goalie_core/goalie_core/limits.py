"""Keeping a rover within its limits and off the walls, in the drive and in training alike.

These are plain Python that Numba can also compile. Each command is held for `period`.
"""

import math

from goalie_core.response import Response, demand_of, ramp, roll_straight, within

WALL_CLEARANCE = 0.01
NEAR_WALL = 0.008
"""Metres within which a wall may be what slows the rover."""
# Braking is planned with these fractions, and the rest is kept for errors in the model.
_REVERSE_PLANNED, _LIMITS_PLANNED = 0.6, 0.85
_GRIP_USED = 0.95
_SLIDING = 0.02  # m/s from which friction is known to oppose the rover's speed
_HALVINGS = 6
_NEGLIGIBLE = 0.002  # metres that a rover may roll on within the clearance, without braking


def friction_on(speed: float, target: float, rover: Response) -> float:
    heading_for = speed if abs(speed) > _SLIDING else target
    return math.copysign(rover.drag, heading_for) if heading_for else 0.0


def friction_against(push: float, speed: float, rover: Response) -> float:
    """At rest it takes no more than the push."""
    return math.copysign(rover.drag, speed) if abs(speed) > _SLIDING else within(push, rover.drag)


def net_push(demand: float, rover: Response) -> float:
    """What friction leaves of a demand's push."""
    return demand - within(demand, rover.dead_zone)


def within_limits(
    target: float, demand: float, speed: float, rover: Response, period: float
) -> float:
    """The next demand for a target speed: no more than the base will pass or the tyres can bear."""
    push = target / rover.charge + friction_on(0.0, target, rover)
    holding = speed / rover.charge + friction_on(speed, target, rover)
    slew = max(rover.forward_acceleration, rover.backward_acceleration)
    if (push - holding) * speed < 0:
        slew = max(rover.forward_braking, rover.backward_braking)
    ramping = period * min(rover.grip / slew, 1.0)  # until the base has passed the whole step
    bearable = _GRIP_USED * rover.grip * (rover.lag + (period + ramping) / 2) / rover.charge
    if abs(push - holding) > bearable:
        push = holding + within(push - holding, bearable)
    return ramp(demand, demand_of(push, rover), rover, period)


def coasting_distance(demand: float, speed: float, rover: Response) -> float:
    """How far the rover goes if it is sent zero now."""
    push, braking = net_push(demand, rover), min(rover.forward_braking, rover.backward_braking)
    skidding = max(abs(speed) - rover.grip * rover.lag, 0.0) ** 2 / (2 * rover.grip)
    ramping = rover.charge * push * abs(push) / (2 * braking)
    return speed * rover.lag + math.copysign(skidding, speed) + ramping


def stopping_distance(demand: float, speed: float, rover: Response) -> float:
    """At most how far towards +x the rover goes if it brakes now, by the weaker limit."""
    onward, push = max(speed, 0.0), max(net_push(demand, rover), 0.0)
    braking = _LIMITS_PLANNED * min(rover.forward_braking, rover.backward_braking)
    reversing = _LIMITS_PLANNED * min(rover.forward_acceleration, rover.backward_acceleration)
    coasted = speed * rover.lag + rover.charge * push**2 / (2 * braking)
    # Reverse power saves some of that, from the speed that is left once the ramp has come down.
    # Under a reverse target r, stopping takes lag * (v - r * ln(1 + v / r)) < lag * v^2 / (2r + v).
    reverse, left = _REVERSE_PLANNED * rover.top_speed, min(onward, braking * rover.lag)
    wait = rover.dead_zone / braking + (rover.dead_zone + reverse / 2) / reversing
    saved = left * max(rover.lag * 2 * reverse / (2 * reverse + left) - wait, 0.0)
    # The tyres give all their grip only once the ramp is `slack` below the speed.
    slack = min(push, rover.grip * rover.lag) + 1e-9
    easing = (slack + within(push - onward, slack)) ** 2 / (2 * slack * braking)
    return max(coasted - saved, onward**2 / (2 * _LIMITS_PLANNED * rover.grip) + onward * easing)


def keep_off_walls(
    target: float,
    x: float,
    reach: float,
    demand: float,
    speed: float,
    rover: Response,
    period: float,
) -> float:
    """The nearest speed to `target` from which the rover can stop short of both walls.

    It is at `x` from the middle, and can go `reach` either way.
    """
    for side in (1.0, -1.0):
        room = reach - side * x
        if can_stop(target, side, room, demand, speed, rover, period):
            continue
        safe, unsafe = -side * rover.top_speed, target
        if side * target > 0 and can_stop(0.0, side, room, demand, speed, rover, period):
            safe = 0.0
        for _ in range(_HALVINGS):
            trial = (safe + unsafe) / 2
            if can_stop(trial, side, room, demand, speed, rover, period):
                safe = trial
            else:
                unsafe = trial
        return safe
    return target


def can_stop(
    target: float,
    side: float,
    room: float,
    demand: float,
    speed: float,
    rover: Response,
    period: float,
) -> bool:
    wanted = within_limits(target, demand, speed, rover, period)
    demand, speed, travel = roll_straight(demand, speed, wanted, rover, period)
    onward = max(side * speed, 0.0)
    # Next to the wall the stopping distance alone would chatter.
    needed = max(stopping_distance(side * demand, side * speed, rover), 2 * period * onward)
    left = max(room - WALL_CLEARANCE - side * travel, _NEGLIGIBLE if side * target <= 0 else 0.0)
    # This command may come early and the next late, and then it stands for longer.
    return needed + rover.jitter * (onward + 2 * max(side * target, 0.0)) <= left


def keep_coasting_off_walls(
    target: float, rest_x: float, reach: float, top_speed: float, seconds_left: float
) -> float:
    """Limit a target speed, so that a rover whose motors stop in `seconds_left` meets no wall.

    `rest_x` is where it would coast to now. That point moves at about the target speed.
    """
    room = reach - WALL_CLEARANCE
    target = min(max(target, (-room - rest_x) / seconds_left), (room - rest_x) / seconds_left)
    return within(target, top_speed)
