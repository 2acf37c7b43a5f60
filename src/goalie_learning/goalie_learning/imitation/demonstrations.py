"""Shots with an expert's labels on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from goalie_core.field import Floats, Picture
from goalie_sim.batched_env import Mask, Observation


@dataclass(frozen=True)
class Demonstration:
    """One shot, frame by frame."""

    frames: Picture
    recent: Floats
    positions: Floats
    """What each frame shows, in the form that `draw` takes."""
    labels: Floats
    """[steps, actions]: how much each action is wanted. All zero where the expert was not asked."""

    @property
    def observation(self) -> Observation:
        return Observation(np.ascontiguousarray(self.frames), np.ascontiguousarray(self.recent))

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.labels.any(axis=1))

    def cut(self, stride: int) -> list[Demonstration]:
        """A camera `stride` times as fast as a policy's steps films that many trajectories."""
        phases = (slice(first, None, stride) for first in range(min(stride, len(self.frames))))
        parts: tuple[Any, ...] = (self.frames, self.recent, self.positions, self.labels)
        return [Demonstration(*(part[phase] for part in parts)) for phase in phases]
