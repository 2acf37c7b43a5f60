"""Positions and speeds, for the scripted keepers that need no picture."""

from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_core.shot import bounce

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
    # Friction acts along the path, so it changes when the ball arrives but not where.
    x = (
        situation.ball_x
        + np.clip(situation.ball_vx / vy, -_STEEPEST_SLOPE, _STEEPEST_SLOPE) * to_go
    )
    while np.any((x < low) | (x > high)):
        x, _ = bounce(x, situation.ball_vx, low, high, dynamics.restitution)
    slowing = dynamics.friction * vy / np.hypot(situation.ball_vx, vy)
    final_vy = np.sqrt(np.maximum(vy**2 - 2 * slowing * to_go, 0))
    return x, 2 * to_go / (vy + final_vy)
