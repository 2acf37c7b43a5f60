"""Playing a policy on a stream of observations, whatever their rate."""

from bisect import bisect_left
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.field import FRAMES, KEEPER_ROW, SIZE, Floats, Picture, ball_centre
from goalie_core.motors import interpolate
from goalie_core.table import Table
from goalie_core.timing import RECENT_STEPS, Timing
from goalie_policy.policy_file import Policy

_ADVANCE = 0.25
"""Cells by which a ball must have come down the field to be in play. Noise is well below it."""
_SNAP = 0.02


class Decision(NamedTuple):
    speed_fraction: float | None
    """Of the top speed, towards +x. None when no ball is in play."""
    action: int | None
    scores: list[float]


class History:
    """Recent frames and actions, looked up by time so that dropped frames change nothing."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._span = max(timing.frame_ages[0], RECENT_STEPS * timing.step_period)
        self._times: list[float] = []
        self._frames: list[Picture] = []
        self._ball_rows: list[float] = []  # only for the frames since the ball last appeared
        self._asked: list[float] = []  # the time integral of the speed asked for
        self.last_speed_fraction = 0.0

    def add(self, frame: Picture, now: float) -> None:
        if self._times and 0 < now - self._times[-1] < self._span:
            stale = max(bisect_left(self._times, now - self._span) - 1, 0)
            asked = self._asked[-1] + self.last_speed_fraction * (now - self._times[-1])
        else:
            stale, asked = len(self._times), 0.0
        del self._times[:stale], self._frames[:stale], self._asked[:stale]
        del self._ball_rows[: max(len(self._ball_rows) - len(self._times), 0)]
        self._times.append(now)
        self._frames.append(frame)
        self._asked.append(asked)
        if ball := ball_centre(frame):
            self._ball_rows.append(ball[1])
        else:
            self._ball_rows.clear()

    def ball_in_play(self) -> bool:
        rows, times = self._ball_rows, self._times
        if len(rows) < 2:
            return False
        shown = len(times) - bisect_left(times, times[-1] - self._timing.frame_ages[0])
        oldest = rows[-min(shown + 1, len(rows))]
        return rows[-1] - oldest > _ADVANCE and rows[-1] - rows[-2] > -_ADVANCE

    def stack(self) -> Picture:
        """A moment between two frames gets their blend, whose centre lies between theirs."""
        stack, times = np.empty((1, FRAMES, SIZE, SIZE), np.uint8), self._times
        first_with_ball = len(times) - len(self._ball_rows)
        for slot, age in zip(stack[0], self._timing.frame_ages, strict=True):
            place = interpolate(times[-1] - age, times, range(len(times)))
            older = int(place + _SNAP)
            newer_fraction = place - older
            if newer_fraction < _SNAP:
                slot[:] = self._frames[older]
            else:
                pair = self._frames[older : older + 2]
                cv2.addWeighted(pair[0], 1 - newer_fraction, pair[1], newer_fraction, 0, slot)
            if older < first_with_ball or times[-1] - age < times[0] - 1e-3:
                slot[:KEEPER_ROW] = 0
        return stack

    def recent_speeds(self) -> Floats:
        period, now = self._timing.step_period, self._times[-1]
        asked = [
            interpolate(now - step * period, self._times, self._asked)
            for step in range(RECENT_STEPS + 1)
        ]
        return np.array(
            [[(asked[i] - asked[i + 1]) / period for i in range(RECENT_STEPS)]], np.float32
        )


class Player:
    def __init__(self, policy: Policy, table: Table) -> None:
        self._policy, self._history = policy, History(policy.timing(table))
        self._state = self._blank = policy.blank_state(1)
        self._speeds = policy.metadata.action_speeds

    def decide(self, frame: Picture, now: float) -> Decision:
        history = self._history
        history.add(frame, now)
        if not history.ball_in_play():
            history.last_speed_fraction, self._state = 0.0, self._blank
            return Decision(None, None, [0.0] * len(self._speeds))
        values, self._state = self._policy.step(
            history.stack(), history.recent_speeds(), self._state
        )
        scores = values[0].tolist()
        action = scores.index(max(scores))
        history.last_speed_fraction = self._speeds[action]
        return Decision(history.last_speed_fraction, action, scores)

    def was_overruled(self, speed_fraction: float | None) -> None:
        """The last decision was not what the rover was asked to do. This was."""
        self._history.last_speed_fraction = speed_fraction or 0.0
