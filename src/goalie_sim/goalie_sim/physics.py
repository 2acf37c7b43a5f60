"""A ball and a two-wheeled rover on a table, in table coordinates.

Each table is one record of `BODIES`: its parameters, then its state. A ball that is off the table
has NaN for its x.
"""

import math

import numpy as np
from numpy.typing import NDArray

from goalie_core.motors import first_order_step
from goalie_core.shot import STILL, bounce, outcome_of
from goalie_core.table import Table
from goalie_sim.compiled import Record, compiled

ROVER_RESTITUTION = 0.6
UNTOUCHED = -math.inf
_DAWDLING_TIME = 2.0  # seconds after a touch, from which a ball that is not coming on has settled
_FRICTION_MARGIN = 1.1  # so that no difference in step length can stop a ball that should arrive

_PARAMETERS = "width line restitution friction radius half_length guard half_width track lag"
_STATE = "x y heading far_speed near_speed wall_speed ball_x ball_y ball_vx ball_vy since_touch"
BODIES = np.dtype([(name, float) for name in f"{_PARAMETERS} {_STATE}".split()])


def friction_of(table: Table) -> float:
    """Unless the file says, enough to take about a tenth off the slowest shot's speed."""
    typical = 0.1 * table.ball.speed[0] ** 2 / table.field.length
    return typical if table.field.friction is None else table.field.friction


def new_bodies(table: Table, num_envs: int) -> Record:
    """Rovers at rest in the middle of their lines, and no balls."""
    bodies = np.zeros(num_envs, BODIES)
    bodies["width"], bodies["line"] = table.field.width, table.field.length
    bodies["restitution"] = table.field.likely_restitution
    bodies["friction"] = friction_of(table)
    bodies["radius"] = table.ball.diameter / 2
    bodies["half_length"], bodies["half_width"] = table.rover.length / 2, table.rover.width / 2
    bodies["guard"] = bodies["half_length"]  # how much of that half stops a ball
    track = table.motor_model.effective_track or table.rover.wheel_track
    bodies["track"] = math.inf if table.rover.on_rail else track
    bodies["lag"], bodies["since_touch"] = table.motor_model.lag, UNTOUCHED
    bodies["x"], bodies["y"], bodies["ball_x"] = table.field.width / 2, table.field.length, np.nan
    return bodies


def aim_shots(bodies: Record, speeds: tuple[float, float], rng: np.random.Generator) -> None:
    """Put a ball anywhere along each far end, heading within 45 degrees of straight down."""
    place, pace, aim = rng.random((3, len(bodies)))
    speed, angle = speeds[0] + pace * (speeds[1] - speeds[0]), (aim - 0.5) * np.pi / 2
    bodies["ball_x"] = bodies["radius"] + place * (bodies["width"] - 2 * bodies["radius"])
    bodies["ball_y"] = bodies["radius"]
    bodies["ball_vx"], bodies["ball_vy"] = speed * np.sin(angle), speed * np.cos(angle)
    bodies["since_touch"] = UNTOUCHED


@compiled
def advance(body: Record, far_target: float, near_target: float, duration: float) -> None:
    """Let time pass while the wheels head for these speeds."""
    ball_travel = math.hypot(body.ball_vx, body.ball_vy) * duration
    parts = 1
    if body.ball_y + ball_travel > body.y - body.half_length - body.half_width - body.radius:
        # Near the rover, nothing may move far enough to pass through anything else.
        travel = ball_travel + abs(body.far_speed) * duration
        parts += int(4 * travel / body.radius)
    for _ in range(parts):
        roll_rover(body, far_target, near_target, duration / parts)
        if not math.isnan(body.ball_x):
            _roll_ball(body, duration / parts)
            _bounce_off_rover(body)
    body.since_touch += duration


@compiled
def outcome(body: Record) -> int:
    clearance = body.y - body.half_width - 2 * body.radius - body.ball_y
    settled = stopped(body) or (body.since_touch > _DAWDLING_TIME and body.ball_vy < STILL)
    touched = body.since_touch >= 0
    return outcome_of(body.ball_y - body.line, clearance, body.ball_vy, touched, settled)


@compiled
def arriving(bodies: Record) -> NDArray[np.bool_]:
    """Which balls would cross the line if there were no rover. The others are no shots."""
    trials, arrives = bodies.copy(), np.ones(len(bodies), np.bool_)
    for index in range(len(trials)):
        body = trials[index]
        body.friction *= _FRICTION_MARGIN
        while body.ball_vy**2 < 2 * body.friction * (body.line - body.ball_y) + 4 * STILL**2:
            if body.ball_vy < 2 * STILL:
                arrives[index] = False
                break
            _roll_ball(body, 0.02)
    return arrives


@compiled
def stopped(body: Record) -> bool:
    return math.hypot(body.ball_vx, body.ball_vy) < STILL


@compiled
def roll_rover(body: Record, far_target: float, near_target: float, duration: float) -> None:
    body.far_speed, far = first_order_step(body.far_speed, far_target, body.lag, duration)
    body.near_speed, near = first_order_step(body.near_speed, near_target, body.lag, duration)
    turn = (far - near) / body.track
    body.x += (far + near) / 2 * math.cos(body.heading + turn / 2)
    body.y += (far + near) / 2 * math.sin(body.heading + turn / 2)
    body.heading += turn
    inside = min(max(body.x, body.half_length), body.width - body.half_length)
    if inside != body.x:
        speed = (body.far_speed + body.near_speed) / 2
        body.x, body.wall_speed = inside, max(body.wall_speed, abs(speed))
        body.far_speed -= speed
        body.near_speed -= speed


@compiled
def _roll_ball(body: Record, duration: float) -> None:
    speed = math.hypot(body.ball_vx, body.ball_vy)
    kept = max(1 - body.friction * duration / speed, 0.0) if speed else 0.0
    body.ball_x += body.ball_vx * (1 + kept) / 2 * duration
    body.ball_y += body.ball_vy * (1 + kept) / 2 * duration
    body.ball_vx *= kept
    body.ball_vy *= kept
    body.ball_x, body.ball_vx = bounce(
        body.ball_x, body.ball_vx, body.radius, body.width - body.radius, body.restitution
    )


@compiled
def _bounce_off_rover(body: Record) -> None:
    cos, sin = math.cos(body.heading), math.sin(body.heading)
    dx, dy = body.ball_x - body.x, body.ball_y - body.y
    along, across = dx * cos + dy * sin, dy * cos - dx * sin
    along -= min(max(along, -body.guard), body.guard)
    across -= min(max(across, -body.half_width), body.half_width)
    gap = math.hypot(along, across)
    if not 0 < gap < body.radius:
        return
    normal_x, normal_y = (along * cos - across * sin) / gap, (along * sin + across * cos) / gap
    speed = (body.far_speed + body.near_speed) / 2
    closing = (speed * cos - body.ball_vx) * normal_x + (speed * sin - body.ball_vy) * normal_y
    push = (1 + ROVER_RESTITUTION) * max(closing, 0.0)
    body.ball_vx += push * normal_x
    body.ball_vy += push * normal_y
    body.ball_x += (body.radius - gap) * normal_x
    body.ball_y += (body.radius - gap) * normal_y
    body.since_touch = max(body.since_touch, 0.0)
