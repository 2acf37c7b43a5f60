"""Experts. Each labels the states that it is asked about with an action from 0 to 6."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goalie_core.errors import GoalieError
from goalie_core.field import ACTION_SPEEDS, nearest_actions
from goalie_core.plugins import load_code, names_code
from goalie_core.situation import Situation
from goalie_learning.evaluation import Keeper, learned_keeper, scripted_keeper
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import intercept
from goalie_sim.batched_env import BatchedEnv, Mask

Actions = NDArray[np.int64]
Expert = Callable[[BatchedEnv, Mask], Actions]
"""Gives an action for each environment in the mask."""


def from_keeper(keeper: Keeper) -> Expert:
    return lambda env, asked: nearest_actions(keeper(env)[asked])


def from_function(function: Callable[..., Any]) -> Expert:
    """`function(frames, situation)` is given one state, and returns its action."""

    def expert(env: BatchedEnv, asked: Mask) -> Actions:
        frames, situations = env.observe().frames[asked], np.transpose(env.situation())[asked]
        actions = [
            function(stack, Situation(*row))
            for stack, row in zip(frames, situations.tolist(), strict=True)
        ]
        for action in actions:
            if not isinstance(action, int | np.integer) or not 0 <= action < len(ACTION_SPEEDS):
                raise GoalieError(
                    f"the expert must return a whole number from 0 to 6, not {action!r:.40}"
                )
        return np.array(actions, np.int64)

    return expert


def load_expert(name: str) -> Expert:
    """`interceptor`, a policy.onnx, or a function as `file.py:name` or `module:name`."""
    if name == "interceptor":
        return from_keeper(scripted_keeper(intercept))
    if names_code(name):
        return from_function(load_code(name, "expert"))
    policy = Policy(name)
    if policy.state_size:  # its state would not follow the questions and rollouts
        raise GoalieError(f"{name}: a recurrent policy cannot be the expert")
    return from_keeper(learned_keeper(policy))
