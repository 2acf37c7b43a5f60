"""Turning recorded shots into steps that Q-learning can learn from."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from goalie.bags.recording import Shot
from goalie_core.field import ACTION_SPEEDS, KEEPER_ROW, SIZE, Picture, ball_centre, nearest_actions
from goalie_core.timing import Timing
from goalie_policy.learner import RealSteps, reward
from goalie_policy.plan import Plan
from goalie_policy.player import History
from goalie_sim.task import Observation


def real_steps(shots: Iterable[Shot], plan: Plan) -> RealSteps | None:
    """Play decides at every frame and training once a step, so a step gets its mean action."""
    network, timing, rows = plan.new_network(), plan.arena.timing, []
    assert timing is not None
    for shot in shots:
        seen = dict(observations(shot, timing))
        for start, observation in seen.items():
            later = np.abs(np.array(shot.times) - shot.times[start] - timing.step_period).argmin()
            held = [shot.shares[index] for index in range(start, later) if index in seen]
            if not held or None in held:
                continue
            action = nearest_actions(np.array(held, float).mean(keepdims=True))
            ended, speed = later not in seen, ACTION_SPEEDS[action]
            last = seen[max(seen) if ended else int(later)]
            outcome = np.array([ended * (1 if shot.outcome == "save" else -1)])
            earned = reward(plan.recipe, outcome, speed, np.array([_miss(last.frames[0, -1])]))
            parts = (
                network.encode(observation),
                torch.from_numpy(action),
                torch.from_numpy(earned),
            )
            rows.append((*parts, torch.tensor([ended]), network.encode(last)))
    return RealSteps(*(torch.cat(column) for column in zip(*rows, strict=True))) if rows else None


def observations(shot: Shot, timing: Timing) -> Iterator[tuple[int, Observation]]:
    """What a policy would have been shown, on each frame of the shot."""
    history, in_play = History(timing), shot.in_play
    for index, (time, frame, share) in enumerate(
        zip(shot.times, shot.frames, shot.shares, strict=True)
    ):
        history.add(frame, time)
        if index in in_play:
            yield index, Observation(history.stack(), history.recent_speeds())
        history.last_share = share or 0.0


def _miss(frame: Picture) -> float:
    ball, keeper = ball_centre(frame), frame[KEEPER_ROW]
    if ball is None or not keeper.any():
        return 0.0
    return float(abs(ball[0] - 0.5 - np.average(np.arange(SIZE), weights=keeper)) / SIZE)
