"""What a goalie recording says of play: poses, commands, and each shot as the policy saw it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from goalie.bags.reader import Bag
from goalie_core import topics
from goalie_core.field import Floats, Picture
from goalie_core.images import grey_picture
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_core.wire import read_action, read_pose, read_twist, seconds

_LONGEST_SHOT = 15.0


@dataclass
class Shot:
    """The frames that led up to an outcome."""

    times: list[float] = field(default_factory=list)
    frames: list[Picture] = field(default_factory=list)
    shares: list[float | None] = field(default_factory=list)
    """The action on each frame, or None where no ball was in play."""
    outcome: Outcome = "goal"

    @property
    def in_play(self) -> range:
        """The shot's own frames: the longest stretch in which a ball was in play."""
        playing = np.array([False, *(share is not None for share in self.shares), False])
        edges = np.flatnonzero(np.diff(playing)).reshape(-1, 2).tolist()
        return max((range(*edge) for edge in edges), key=len, default=range(0))


@dataclass
class Recording:
    poses: Floats
    """Rows of (time, x)."""
    commands: Floats
    """Rows of (time, left, right)."""
    shots: list[Shot]


def read_recording(path: Path, table: Table) -> Recording:
    bag, poses, commands, actions = Bag(path), [], [], {}
    shots, pending = list[Shot](), Shot()
    for topic, message in _decoded(bag):
        if topic == topics.OUTCOME:
            pending.outcome = "save" if message.data == "save" else "goal"
            shots.append(pending)
            pending = Shot()
            continue
        now = seconds(message.header.stamp)
        if topic == topics.OBSERVATION:
            _extend(pending, now, grey_picture(message).copy())
        elif topic == topics.ACTION:
            actions[now] = read_action(message)
        elif topic == topics.COMMAND:
            commands.append((now, *read_twist(message.twist, table)))
        elif pose := read_pose(message):
            poses.append((now, pose.x))
    for shot in shots:
        shot.shares = [actions.get(time) for time in shot.times]
    if not (poses and actions and commands):
        raise bag.lacks(
            f"play by an armed goalie (poses, actions and commands in {topics.RECORDED_PREFIX})"
        )
    return Recording(np.array(poses), np.array(commands), shots)


def _decoded(bag: Bag) -> Iterator[tuple[str, Any]]:
    wanted = (topics.OBSERVATION, topics.ROVER_POSE, topics.ACTION, topics.COMMAND, topics.OUTCOME)
    names = {topics.RECORDED_PREFIX + topic: topic for topic in wanted}
    return ((names[each.topic], each.decoded()) for each in bag.messages() if each.topic in names)


def _extend(shot: Shot, now: float, frame: Picture) -> None:
    """Idle frames are let go as they age, so memory follows the shots and not the hours."""
    shot.times.append(now)
    shot.frames.append(frame)
    while now - shot.times[0] > _LONGEST_SHOT:
        del shot.times[0], shot.frames[0]
