"""Numba, set up so that the simulator can call goalie_core's plain functions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from goalie_core import field, limits, response, shot

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""

for shared in (
    field.covered,
    field.draw_ball,
    field.draw_keeper,
    limits.can_stop,
    limits.friction_on,
    limits.keep_off_walls,
    limits.net_push,
    limits.stopping_distance,
    limits.within_limits,
    response.demand_of,
    response.first_order_step,
    response.gripping,
    response.push_of,
    response.ramp,
    response.roll,
    response.roll_straight,
    response.wheel_target,
    response.within,
    shot.bounce,
    shot.outcome_of,
):
    register_jitable(shared)


def compiled(function: Function) -> Function:
    return cast(Function, njit(cache=True, error_model="numpy")(function))
