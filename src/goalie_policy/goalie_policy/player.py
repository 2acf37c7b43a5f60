"""Playing a policy on a stream of observations, whatever their rate."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from goalie_core.field import KEEPER_ROW, Floats, Picture
from goalie_core.table import Table
from goalie_core.timing import Lookback, Timing
from goalie_core.view import Point
from goalie_policy.policy_file import Policy

_ADVANCE = 0.25
"""Cells by which a ball must have come down the field to be in play. Noise is well below it."""


class Decision(NamedTuple):
    speed_fraction: float | None
    """Of the top speed, towards +x. None when no ball is in play."""
    action: int | None
    scores: list[float]


class FrameStack:
    """Recent frames and actions, looked up by time so that dropped frames change nothing."""

    def __init__(self, timing: Timing, table: Table) -> None:
        self._timing, self._advance = timing, _ADVANCE / table.rows_per_metre
        self._times: list[float] = []
        self._frames: list[Picture] = []
        self._speeds: list[float] = []
        self._frames_with_ball = 0
        self._ball_track: list[tuple[float, float]] = []  # (time, y), since the ball last appeared
        self.last_speed_fraction = 0.0

    def add(self, frame: Picture, ball: Point | None, now: float) -> None:
        times, span = self._times, self._timing.span
        is_continuous = times and 0 < now - times[-1] < span
        stale = max(bisect_left(times, now - span) - 1, 0) if is_continuous else len(times)
        del times[:stale], self._frames[:stale], self._speeds[:stale]
        times.append(now)
        self._frames.append(frame)
        self._speeds.append(self.last_speed_fraction)
        # Perception draws a hidden ball too, and leaves a blank between one ball and the next.
        is_drawn = frame[:KEEPER_ROW].any()
        self._frames_with_ball = min(self._frames_with_ball + 1, len(times)) if is_drawn else 0
        track = [*self._ball_track, *([(now, ball[1])] if ball else [])] if is_drawn else []
        self._ball_track = [each for each in track if times[0] <= each[0] <= now]

    def ball_in_play(self) -> bool:
        track = self._ball_track
        if len(track) < 2:
            return False
        (_, before), (seen_at, y) = track[-2:]
        _, oldest = track[max(bisect_left(track, (seen_at - self._timing.frame_ages[0],)) - 1, 0)]
        return y - oldest > self._advance and y - before > -self._advance

    def observe(self) -> tuple[Picture, Floats]:
        """The policy's two inputs, as a batch of one."""
        times, lookback = self._times, Lookback(self._times, self._timing)
        stack = np.empty((1, len(lookback.older), *self._frames[0].shape), np.uint8)
        parts = zip(
            lookback.frames(self._frames), lookback.older, self._timing.frame_ages, strict=True
        )
        for slot, (frame, older, age) in enumerate(parts):
            stack[0, slot] = frame if frame.dtype == np.uint8 else frame.round()
            if older < len(times) - self._frames_with_ball or times[-1] - age < times[0] - 1e-3:
                stack[0, slot, :KEEPER_ROW] = 0  # as in training, no ball from before this one came
        return stack, lookback.recent_speeds(np.array([self._speeds]))


class Player:
    def __init__(self, policy: Policy, table: Table) -> None:
        self._policy, self._stack = policy, FrameStack(policy.timing(table), table)
        self._state = self._blank = policy.blank_state(1)
        self._speeds = policy.metadata.action_speeds

    def decide(self, frame: Picture, ball: Point | None, now: float) -> Decision:
        stack = self._stack
        stack.add(frame, ball, now)
        if not stack.ball_in_play():
            stack.last_speed_fraction, self._state = 0.0, self._blank
            return Decision(None, None, [0.0] * len(self._speeds))
        values, self._state = self._policy.step(*stack.observe(), self._state)
        scores = values[0].tolist()
        action = scores.index(max(scores))
        stack.last_speed_fraction = self._speeds[action]
        return Decision(stack.last_speed_fraction, action, scores)

    def was_overruled(self, speed_fraction: float | None) -> None:
        """The last decision was not what the rover was asked to do. This was."""
        self._stack.last_speed_fraction = speed_fraction or 0.0
