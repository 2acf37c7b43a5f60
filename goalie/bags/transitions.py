"""Turning recorded shots into steps that Q-learning can learn from."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from goalie.bags.recording import Shot
from goalie_core.field import ACTION_SPEEDS, KEEPER_ROW, SIZE, Picture, ball_centre, nearest_actions
from goalie_core.timing import Timing
from goalie_learning.learner import Transitions, reward
from goalie_learning.config import RunConfig
from goalie_policy.player import History
from goalie_sim.batched_env import Observation


def real_steps(shots: Iterable[Shot], config: RunConfig) -> Transitions | None:
    network, timing, parts = config.new_network(), config.env_config.timing, []
    assert timing is not None
    for shot in shots:
        if not (shot.in_play and (steps := list(_steps(shot, timing)))):
            continue
        starts, ends, speed_fractions = map(np.array, zip(*steps, strict=True))
        _, shown = zip(*observations(shot, timing), strict=True)
        seen = Observation(*map(np.concatenate, zip(*shown, strict=True)))
        features, actions = network.encode(seen), nearest_actions(speed_fractions)
        ended, ends = ends >= len(shown), np.minimum(ends, len(shown) - 1)
        outcomes = np.where(ended, 1.0 if shot.outcome == "save" else -1.0, 0.0)
        misses = np.array([_miss(frame) for frame in seen.frames[ends, -1]])
        earned = reward(config.recipe, outcomes, ACTION_SPEEDS[actions], misses)
        results = map(torch.from_numpy, (actions, earned, ended))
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


def observations(shot: Shot, timing: Timing) -> Iterator[tuple[int, Observation]]:
    """What a policy would have been shown, on each frame of the shot."""
    history, in_play = History(timing), shot.in_play
    for index, (time, frame, speed_fraction) in enumerate(
        zip(shot.times, shot.frames, shot.speed_fractions, strict=True)
    ):
        history.add(frame, time)
        if index in in_play:
            yield index, Observation(history.stack(), history.recent_speeds())
        history.last_speed_fraction = speed_fraction or 0.0


def _miss(frame: Picture) -> float:
    ball, keeper = ball_centre(frame), frame[KEEPER_ROW]
    if ball is None or not keeper.any():
        return 0.0
    return float(abs(ball[0] - 0.5 - np.average(np.arange(SIZE), weights=keeper)) / SIZE)
