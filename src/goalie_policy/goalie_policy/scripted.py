"""Keepers written by hand, to judge learned ones by. Each gives a fraction of the top speed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.plugins import load_code, names_code
from goalie_core.situation import Dynamics, Situation, landing

Script = Callable[[Situation, Dynamics], Floats]


def stand_still(situation: Situation, dynamics: Dynamics) -> Floats:
    return np.zeros_like(situation.keeper_x)


def chase(situation: Situation, dynamics: Dynamics) -> Floats:
    """Head for where the ball is."""
    return _arrive(situation, dynamics, situation.ball_x, np.full_like(situation.ball_x, np.inf))


def intercept(situation: Situation, dynamics: Dynamics) -> Floats:
    """Head for where the ball will be, allowing for walls, friction, lag and delay."""
    x, seconds = landing(situation, dynamics)
    return _arrive(situation, dynamics, x, seconds - dynamics.delay)


def _arrive(situation: Situation, dynamics: Dynamics, x: Floats, deadline: Floats) -> Floats:
    """The steady speed that puts the keeper at `x` soon, and by the deadline at the latest."""
    horizon = np.clip(deadline, dynamics.period, dynamics.period + dynamics.lag)
    coasting = dynamics.lag * (1 - np.exp(-horizon / dynamics.lag))
    gap = x - situation.keeper_x - situation.keeper_speed * coasting
    speed = gap / (horizon - coasting)
    # No faster than it can brake from, unless it would then be late.
    left = np.abs(x - situation.keeper_x)
    most = np.sqrt(dynamics.acceleration * left) + 2 * left / np.maximum(deadline, dynamics.period)
    return np.asarray(np.clip(np.clip(speed, -most, most) / dynamics.top_speed, -1, 1))


BASELINES: dict[str, Script] = {
    "standing still": stand_still,
    "chasing the ball": chase,
    "interceptor": intercept,
}


def load_script(name: str) -> Script | None:
    """`interceptor`, or a user's function as `file.py:name`. None if the name is a file's."""
    if name == "interceptor" and not Path(name).exists():
        return intercept
    if not names_code(name):
        return None
    function = load_code(name, "keeper")

    def script(situation: Situation, dynamics: Dynamics) -> Floats:
        rows = np.column_stack(situation).tolist()
        answers = [function(Situation(*row), dynamics) for row in rows]
        for answer in answers:
            if not isinstance(answer, int | float | np.number) or not np.isfinite(answer):
                raise GoalieError(f"{name} must return a number from -1 to 1, not {answer!r:.40}")
        return np.asarray(np.clip(answers, -1, 1), float)

    return script
