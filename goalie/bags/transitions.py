"""Turning recorded shots into transitions that Q-learning can learn from."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from goalie.bags.recording import Shot
from goalie_core.field import ACTION_SPEEDS, nearest_actions
from goalie_core.shot import GOAL, SAVE, UNDECIDED
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_learning.checkpoint import Transitions
from goalie_learning.config import RunConfig
from goalie_policy.player import FrameStack
from goalie_sim.batched_env import Observation
from goalie_sim.reward import Shaping


def recorded_transitions(shots: Iterable[Shot], config: RunConfig) -> Transitions | None:
    network, table, timing, parts = config.new_network(), config.table, config.env_config.timing, []
    shaping = Shaping(config.recipe.effort_cost, config.recipe.miss_cost)
    assert table is not None
    assert timing is not None
    for shot in shots:
        if not (shot.in_play and (steps := list(_steps(shot, timing)))):
            continue
        starts, ends, speed_fractions = map(np.array, zip(*steps, strict=True))
        features, actions = (
            network.encode(observations(shot, timing, table)),
            nearest_actions(speed_fractions),
        )
        terminated, ends = ends >= len(features), np.minimum(ends, len(features) - 1)
        outcomes = np.where(terminated, SAVE if shot.outcome == "save" else GOAL, UNDECIDED)
        misses = np.full(len(ends), _final_miss(shot) / table.field.width)
        rewards = shaping.reward(outcomes.astype(float), ACTION_SPEEDS[actions], misses)
        results = map(torch.from_numpy, (actions, rewards, terminated))
        parts.append((features[starts], *results, features[ends]))
    return Transitions(*map(torch.cat, zip(*parts, strict=True))) if parts else None


def _steps(shot: Shot, timing: Timing) -> Iterator[tuple[int, int, float]]:
    """Each step's first frame and the next step's, counted from the shot's start, and its action.

    Play decides at every frame and training once a step, so a step gets its mean action.
    """
    # With one more frame, so that a shot which runs to the last one still ends in its outcome.
    times = np.pad(shot.times, (0, 1), "reflect", reflect_type="odd")
    first = shot.in_play.start
    for start in shot.in_play:
        end = int(np.abs(times - times[start] - timing.step_period).argmin())
        held = shot.speed_fractions[start : min(end, shot.in_play.stop)]
        if held and None not in held:
            yield start - first, end - first, float(np.array(held, float).mean())


def observations(shot: Shot, timing: Timing, table: Table) -> Observation:
    """What a policy would have been shown, on each of the shot's own frames."""
    stack, shown = FrameStack(timing, table), []
    for index, time in enumerate(shot.times):
        stack.add(shot.frames[index], shot.balls[index], time)
        if index in shot.in_play:
            shown.append(stack.observe())
        stack.last_speed_fraction = shot.speed_fractions[index] or 0.0
    return Observation(*map(np.concatenate, zip(*shown, strict=True)))


def _final_miss(shot: Shot) -> float:
    """Metres from the rover's middle to the ball, when that was last seen coming."""
    misses = (
        abs(ball[0] - shot.rover_xs[i]) for i in reversed(shot.in_play) if (ball := shot.balls[i])
    )
    return next(misses, 0.0)
