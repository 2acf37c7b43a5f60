"""What a goalie recording says of play: poses, commands, and each shot as the policy saw it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from goalie.bags.migration import ball_in_observation
from goalie.bags.reader import Bag
from goalie_core import topics
from goalie_core.field import Floats, Picture
from goalie_core.images import picture_of
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_core.view import Point
from goalie_core.wire import PERSON, read_action, read_ball, read_pose, read_twist, seconds
from goalie_policy.player import FrameStack

_LONGEST_SHOT = 15.0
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


@dataclass
class Recording:
    poses: Floats
    """Rows of (time, x)."""
    commands: Floats
    """Rows of (time, left, right)."""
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


def read_recording(path: Path, table: Table) -> Recording:
    bag, poses, commands = Bag(path), [], list[tuple[float, ...]]()
    actions: dict[float, tuple[float | None, bool]] = {}
    balls: dict[float, Point | None] = {}
    shots, pending, clock = list[Shot](), Shot(), _SplicedClock()
    for topic, message in _decoded(bag):
        if topic == topics.OUTCOME:
            pending.outcome = "save" if message.data == "save" else "goal"
            shots.append(pending)
            pending = Shot()
            continue
        now = clock.time_of(seconds(message.header.stamp))
        if topic == topics.OBSERVATION:
            _extend(pending, now, picture_of(message).copy())
        elif topic == topics.APPLIED_ACTION:
            actions.setdefault(now, (read_action(message), message.header.frame_id == PERSON))
        elif topic == topics.BALL:
            balls[now] = read_ball(message)
        elif topic == topics.COMMAND:
            commands.append((now, *read_twist(message.twist, table)))
        elif pose := read_pose(message):
            poses.append((now, pose.x))
    if not (poses and actions and any(left or right for _, left, right in commands)):
        raise bag.lacks(
            f"play by an armed goalie (poses, actions and commands in {topics.RECORDED_PREFIX})"
        )
    recording = Recording(np.array(poses), np.array(commands), shots)
    for shot in shots:
        applied = [actions.get(time, (None, False)) for time in shot.times]
        shot.speed_fractions = [speed_fraction for speed_fraction, _ in applied]
        shot.by_hand = [by_hand for _, by_hand in applied]
        shot.rover_xs = np.interp(shot.times, *recording.poses.T).tolist()
        if balls:
            shot.balls = [balls.get(time) for time in shot.times]
        else:
            shot.balls = [ball_in_observation(frame, table) for frame in shot.frames]
        shot.in_play = _in_play(shot, table)
    return recording


def _decoded(bag: Bag) -> Iterator[tuple[str, Any]]:
    wanted = (
        topics.OBSERVATION,
        topics.ROVER_POSE,
        topics.BALL,
        topics.APPLIED_ACTION,
        topics.COMMAND,
        topics.OUTCOME,
    )
    names = {topics.RECORDED_PREFIX + topic: topic for topic in wanted}
    return ((names[each.topic], each.decoded()) for each in bag.messages() if each.topic in names)


def _extend(shot: Shot, now: float, frame: Picture) -> None:
    """Idle frames are let go as they age, so memory follows the shots and not the hours."""
    shot.times.append(now)
    shot.frames.append(frame)
    while now - shot.times[0] > _LONGEST_SHOT:
        del shot.times[0], shot.frames[0]


def _in_play(shot: Shot, table: Table) -> range:
    stack, coming = FrameStack(Timing.for_table(table), table), [False]
    for time, frame, ball in zip(shot.times, shot.frames, shot.balls, strict=True):
        stack.add(frame, ball, time)
        coming.append(stack.ball_in_play())
    edges = np.flatnonzero(np.diff([*coming, False])).reshape(-1, 2).tolist()
    return max((range(*edge) for edge in edges), key=len, default=range(0))
