"""Positions and speeds, for the scripted keepers that need no picture."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_core.response import UNLIMITED
from goalie_core.shot import bounce, friction_of, pull_of
from goalie_core.table import Table

_STEEPEST_SLOPE = 4  # sideways over forwards; a ball that hardly advances would bounce for ever


class Dynamics(NamedTuple):
    """The parameters that decide a shot, in any one unit of length and of time."""

    width: float
    contact_y: float
    ball_radius: float
    top_speed: float
    period: float
    lag: float = 1e-6
    delay: float = 0.0
    restitution: float = 1.0
    friction: float = 0.0
    acceleration: float = UNLIMITED
    """The least of the base's limits and the grip."""
    sideways_pull: float = 0.0
    """The acceleration that a slope gives the ball along x."""

    @classmethod
    def of(cls, table: Table) -> Dynamics:
        model, frame = table.motor_model, 1 / table.camera.fps
        limits = [*(model.acceleration or ()), *(model.braking or ()), model.grip or UNLIMITED]
        return cls(
            width=table.field.width,
            contact_y=table.contact_y,
            ball_radius=table.ball.diameter / 2,
            top_speed=table.top_speed,
            period=frame,
            lag=model.lag,
            delay=model.delay + (table.command_period - frame) / 2,
            restitution=table.field.likely_restitution,
            friction=friction_of(table),
            acceleration=min(limits),
            sideways_pull=pull_of(table)[0],
        )


class Situation(NamedTuple):
    """The ball as last seen, and the keeper as it will be when a new command takes hold."""

    ball_x: Floats
    ball_y: Floats
    ball_vx: Floats
    ball_vy: Floats
    keeper_x: Floats
    keeper_speed: Floats


def landing(situation: Situation, dynamics: Dynamics) -> tuple[Floats, Floats]:
    """Where each ball will reach the keeper, and how long after it was seen."""
    to_go = np.maximum(dynamics.contact_y - situation.ball_y, 0)
    vy = np.maximum(situation.ball_vy, 1e-6)
    low, high = dynamics.ball_radius, dynamics.width - dynamics.ball_radius
    slowing = dynamics.friction * vy / np.hypot(situation.ball_vx, vy)
    seconds = 2 * to_go / (vy + np.sqrt(np.maximum(vy**2 - 2 * slowing * to_go, 0)))
    # Friction acts along the path, so it changes when the ball arrives but not where.
    slope = (situation.ball_vx + dynamics.sideways_pull * seconds / 2) / vy
    x = situation.ball_x + np.clip(slope, -_STEEPEST_SLOPE, _STEEPEST_SLOPE) * to_go
    while np.any((x < low) | (x > high)):
        x, _ = bounce(x, situation.ball_vx, low, high, dynamics.restitution)
    return x, seconds
