"""A person's takeovers in recorded shots, as corrections for Q-learning."""

from collections.abc import Iterable

import numpy as np
import torch

from goalie.bags.recording import Shot
from goalie_core.field import nearest_actions
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_learning.checkpoint import Corrections
from goalie_learning.config import RunConfig
from goalie_policy.player import FrameStack
from goalie_sim.batched_env import Observation


def corrections(shots: Iterable[Shot], config: RunConfig) -> Corrections | None:
    network, table, timing, parts = config.new_network(), config.table, config.env_config.timing, []
    assert table is not None
    assert timing is not None
    for shot in shots:
        theirs = np.array([shot.by_hand[index] for index in shot.in_play], bool)
        if theirs.any():
            asked = np.array([shot.speed_fractions[index] or 0.0 for index in shot.in_play])
            features = network.encode(observations(shot, timing, table))
            parts.append((features[theirs], torch.from_numpy(nearest_actions(asked[theirs]))))
    return Corrections(*map(torch.cat, zip(*parts, strict=True))) if parts else None


def observations(shot: Shot, timing: Timing, table: Table) -> Observation:
    """What a policy would have been shown, on each of the shot's own frames."""
    stack, shown = FrameStack(timing, table), []
    for index, time in enumerate(shot.times):
        stack.add(shot.frames[index], shot.balls[index], time)
        if index in shot.in_play:
            shown.append(stack.observe())
        stack.last_speed_fraction = shot.speed_fractions[index] or 0.0
    return Observation(*map(np.concatenate, zip(*shown, strict=True)))
