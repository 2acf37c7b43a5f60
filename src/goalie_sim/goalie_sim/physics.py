"""A ball and a two-wheeled rover on a table, in table coordinates.

Each table is one record of `BODIES`: its parameters, then its state. A ball that is off the table
has NaN for its x.
"""

import math

import numpy as np
from numpy.typing import NDArray

from goalie_core.response import Response, Wheelwork, roll, within
from goalie_core.shot import ROLLING, STILL, bounce, friction_of, outcome_of, pull_of
from goalie_core.table import Table
from goalie_sim.compiled import Record, compiled

ROVER_RESTITUTION = 0.6
UNTOUCHED = -math.inf
_DAWDLING_TIME = 2.0  # seconds after a touch, from which a ball that is not coming on has settled
_FRICTION_MARGIN = 1.1  # so that no difference in step length can stop a ball that should arrive
_SLIDING_FRICTION = 2.5  # m/s^2
_WALL_FRICTION = 0.2

_FIELD = "width line restitution friction pull_x pull_y sliding wall_friction wall_skid radius"
_ROVER = "half_length guard half_width steers x y heading wall_speed"
LAUNCH = ("ball_x", "ball_y", "ball_vx", "ball_vy", "skid_x", "skid_y", "spin", "since_touch")
"""A ball's state. Its skid is the part of its velocity that its rolling does not account for."""
_NAMES = (*_FIELD.split(), *_ROVER.split(), *Response._fields, *Wheelwork._fields, *LAUNCH)
BODIES = np.dtype([(name, float) for name in _NAMES])


def new_bodies(table: Table, num_envs: int) -> Record:
    """Rovers at rest in the middle of their lines, and no balls."""
    body = np.zeros((), BODIES)
    for name, value in Response.of(table)._asdict().items():
        body[name] = value
    body["width"], body["line"] = table.field.width, table.field.length
    body["restitution"], body["friction"] = table.field.likely_restitution, friction_of(table)
    body["pull_x"], body["pull_y"] = pull_of(table)
    body["sliding"], body["wall_friction"] = (
        _SLIDING_FRICTION,
        _WALL_FRICTION * bool(table.ball.spin),
    )
    body["radius"], body["steers"] = table.ball.diameter / 2, not table.rover.on_rail
    body["half_length"], body["half_width"] = table.rover.length / 2, table.rover.width / 2
    body["guard"] = body["half_length"]  # how much of that half stops a ball
    body["x"], body["y"] = table.field.width / 2, table.field.length
    body["ball_x"], body["since_touch"] = np.nan, UNTOUCHED
    return np.full(num_envs, body)


@compiled
def advance(body: Record, far: float, near: float, duration: float) -> None:
    """Let a short time pass while the base is sent these demands."""
    ball_travel = math.hypot(body.ball_vx, body.ball_vy) * duration
    parts = 1
    if body.ball_y + ball_travel > body.y - body.half_length - body.half_width - body.radius:
        # Near the rover, nothing may move far enough to pass through anything else.
        parts += int(4 * (ball_travel + abs(body.speed) * duration) / body.radius)
    for _ in range(parts):
        _roll_rover(body, far, near, duration / parts)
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
        while body.ball_y < body.line and arrives[index]:
            arrives[index] = body.ball_vy > 3 * STILL
            _roll_ball(body, 0.05)
    return arrives


@compiled
def stopped(body: Record) -> bool:
    return math.hypot(body.ball_vx, body.ball_vy) < STILL


@compiled
def fell_short(body: Record) -> bool:
    """On a slope it may never stop, but roll back off the far end."""
    return bool(stopped(body) or (body.ball_y < 0 and body.ball_vy < 0))


@compiled
def _roll_rover(body: Record, far: float, near: float, duration: float) -> None:
    wheels = Wheelwork(
        body.demand, body.demand_spread, body.speed, body.speed_spread, body.shortfall
    )
    wheels, travel, turn = roll(wheels, far, near, body, duration)
    body.demand, body.demand_spread, body.speed, body.speed_spread, body.shortfall = wheels
    turn *= body.steers
    body.x += travel * math.cos(body.heading + turn / 2)
    body.y += travel * math.sin(body.heading + turn / 2)
    body.heading += turn
    inside = min(max(body.x, body.half_length), body.width - body.half_length)
    if inside != body.x:
        body.x, body.wall_speed, body.speed = inside, max(body.wall_speed, abs(body.speed)), 0.0


@compiled
def _roll_ball(body: Record, duration: float) -> None:
    vx, vy = body.ball_vx, body.ball_vy
    speed, skid = math.hypot(vx, vy), math.hypot(body.skid_x, body.skid_y)
    if speed == 0:
        return
    if skid > 0:
        spent = min(body.sliding * duration / (1 - ROLLING) / skid, 1.0)
        body.ball_vx -= (1 - ROLLING) * spent * body.skid_x
        body.ball_vy -= (1 - ROLLING) * spent * body.skid_y
        body.skid_x, body.skid_y = (1 - spent) * body.skid_x, (1 - spent) * body.skid_y
    kept = max(1 - body.friction * duration / speed, 0.0)
    body.ball_vx = kept * (body.ball_vx + body.pull_x * duration)
    body.ball_vy = kept * (body.ball_vy + body.pull_y * duration)
    body.ball_x += (vx + body.ball_vx) / 2 * duration
    body.ball_y += (vy + body.ball_vy) / 2 * duration
    if not body.radius <= body.ball_x <= body.width - body.radius:
        _bounce_off_wall(body)


@compiled
def _bounce_off_wall(body: Record) -> None:
    """A ball that still rolls towards the wall leaves it faster, and skids to its `restitution`."""
    into, net = body.ball_vx, body.restitution
    at_once = net + body.wall_skid * min(1 - net, (1 - ROLLING) * (1 + net))
    right = body.width - body.radius
    body.ball_x, body.ball_vx = bounce(body.ball_x, into, body.radius, right, at_once)
    body.skid_x = body.ball_vx * (1 - net / at_once) / (1 - ROLLING)
    side = math.copysign(1.0, into)
    rubbing = body.ball_vy + side * body.spin * body.radius
    kick = within((1 - ROLLING) * rubbing, body.wall_friction * (1 + at_once) * abs(into))
    body.ball_vy, body.skid_y = body.ball_vy - kick, body.skid_y - kick
    body.spin -= side * kick * ROLLING / (1 - ROLLING) / body.radius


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
    speed = body.speed
    closing = (speed * cos - body.ball_vx) * normal_x + (speed * sin - body.ball_vy) * normal_y
    push = (1 + ROVER_RESTITUTION) * max(closing, 0.0)
    body.ball_vx += push * normal_x
    body.ball_vy += push * normal_y
    body.ball_x += (body.radius - gap) * normal_x
    body.ball_y += (body.radius - gap) * normal_y
    body.since_touch = max(body.since_touch, 0.0)
