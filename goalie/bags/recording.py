"""What a goalie recording says of play: poses, commands, and each shot as the policy saw it."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goalie.bags.migration import ball_in_observation
from goalie.bags.reader import Bag
from goalie.calibration.trace import Trace
from goalie_core import topics
from goalie_core.field import Picture
from goalie_core.images import picture_of
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_core.view import Point
from goalie_core.wire import PERSON, read_action, read_ball, read_pose, read_twist, seconds
from goalie_policy.approach import Sample
from goalie_policy.player import FrameStack

_LONGEST_SHOT = 15.0
_SECONDS_A_SHOT = 6.0
_SPLICE = 1 / 30  # seconds that stand for a jump
_LONGEST_STEP = 30.0  # seconds from one stamp to the next, beyond which the clock has been set


@dataclass
class Shot:
    """The frames that led up to an outcome."""

    times: list[float] = field(default_factory=list)
    frames: list[Picture] = field(default_factory=list)
    balls: list[Point | None] = field(default_factory=list)
    rover_xs: list[float] = field(default_factory=list)
    speed_fractions: list[float | None] = field(default_factory=list)
    """The action on each frame, or None where the drive was idle or disarmed."""
    outcome: Outcome = "goal"

    in_play: range = range(0)
    """The shot's own frames: the longest stretch in which a ball was coming."""
    by_hand: list[bool] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        """The ball on its way, from the frame before it was seen to move."""
        frames = range(max(self.in_play.start - 1, 0), self.in_play.stop)
        return [(self.times[i], *ball) for i in frames if (ball := self.balls[i])]


class Recording(NamedTuple):
    trace: Trace
    shots: list[Shot]


class _SplicedClock:
    """Takes out jumps. Around one, messages by the old clock and by the new are mixed."""

    def __init__(self) -> None:
        self._offsets, self._latest = list[float](), -math.inf

    def time_of(self, stamp: float) -> float:
        times = (stamp + offset for offset in self._offsets[-2:])
        time = next((each for each in times if abs(each - self._latest) < _LONGEST_STEP), None)
        if time is None:
            self._offsets.append(self._latest + _SPLICE - stamp if self._offsets else 0.0)
            time = stamp + self._offsets[-1]
        self._latest = max(self._latest, time)
        return time


class PlayLog:
    """Gathers play, from a bag or as it happens. With `most_shots` it keeps only the newest."""

    TOPICS = (
        *(topics.OBSERVATION, topics.ROVER_POSE, topics.BALL),
        *(topics.APPLIED_ACTION, topics.COMMAND, topics.OUTCOME),
    )

    def __init__(self, table: Table, most_shots: int | None = None) -> None:
        self._table, self._clock, self._pending = table, _SplicedClock(), Shot()
        rows = most_shots and round(most_shots * _SECONDS_A_SHOT * table.camera.fps)
        self.poses: deque[tuple[float, ...]] = deque(maxlen=rows)
        self.commands: deque[tuple[float, ...]] = deque(maxlen=rows)
        self.shots: deque[Shot] = deque(maxlen=most_shots)
        self.actions: dict[float, tuple[float | None, bool]] = {}
        self.balls: dict[float, Point | None] = {}

    @property
    def recording(self) -> Recording:
        commands = np.array(sorted(self.commands)).reshape(-1, 3)
        poses = np.array(sorted(self.poses)).reshape(-1, 4)
        return Recording(Trace(commands, poses), list(self.shots))

    def add(self, topic: str, message: Any) -> None:
        if topic == topics.OUTCOME:
            self.end_shot("save" if message.data == "save" else "goal")
            return
        now = self._clock.time_of(seconds(message.header.stamp))
        if topic == topics.OBSERVATION:
            self.add_frame(now, picture_of(message).copy())
        elif topic == topics.APPLIED_ACTION:
            self.actions.setdefault(now, (read_action(message), message.header.frame_id == PERSON))
        elif topic == topics.BALL:
            self.balls[now] = read_ball(message)
        elif topic == topics.COMMAND:
            self.commands.append((now, *read_twist(message.twist, self._table)))
        elif pose := read_pose(message):
            self.poses.append((now, *pose))

    def add_frame(self, now: float, frame: Picture) -> None:
        """Idle frames are let go as they age, so memory follows the shots and not the hours."""
        shot = self._pending
        shot.times.append(now)
        shot.frames.append(frame)
        while now - shot.times[0] > _LONGEST_SHOT:
            del shot.times[0], shot.frames[0]
        for by_time in (self.actions, self.balls):
            while by_time and now - (oldest := next(iter(by_time))) > 2 * _LONGEST_SHOT:
                del by_time[oldest]

    def end_shot(self, outcome: Outcome) -> None:
        shot, self._pending, table = self._pending, Shot(), self._table
        applied = [self.actions.get(time, (None, False)) for time in shot.times]
        shot.speed_fractions = [speed_fraction for speed_fraction, _ in applied]
        shot.by_hand, shot.outcome = [by_hand for _, by_hand in applied], outcome
        poses = sorted(islice(reversed(self.poses), 2 * len(shot.times))) or [(0, math.nan)]
        shot.rover_xs = np.interp(shot.times, *np.transpose(poses)[:2]).tolist()
        if self.balls:
            shot.balls = [self.balls.get(time) for time in shot.times]
        else:
            shot.balls = [ball_in_observation(frame, table) for frame in shot.frames]
        shot.in_play = _in_play(shot, table)
        self.shots.append(shot)


def read_recording(path: Path, table: Table) -> Recording:
    bag, log = Bag(path), PlayLog(table)
    names = {topics.RECORDED_PREFIX + topic: topic for topic in log.TOPICS}
    for stored in bag.messages():
        if stored.topic in names:
            log.add(names[stored.topic], stored.decoded())
    if not (log.poses and log.actions and any(left or right for _, left, right in log.commands)):
        raise bag.lacks(
            f"play by an armed goalie (poses, actions and commands in {topics.RECORDED_PREFIX})"
        )
    return log.recording


def _in_play(shot: Shot, table: Table) -> range:
    stack, coming = FrameStack(Timing.for_table(table), table), [False]
    for time, frame, ball in zip(shot.times, shot.frames, shot.balls, strict=True):
        stack.add(frame, ball, time)
        coming.append(stack.ball_in_play())
    edges = np.flatnonzero(np.diff([*coming, False])).reshape(-1, 2).tolist()
    return max((range(*edge) for edge in edges), key=len, default=range(0))
