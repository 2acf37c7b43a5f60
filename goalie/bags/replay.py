"""Perception, the referee and a policy over a bag. There is no drive here, and no ROS."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from goalie.bags.footage import footage
from goalie.bags.reader import Bag
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_core.wire import read_action
from goalie_perception.observer import Observer
from goalie_perception.pipeline import Sighting
from goalie_policy.player import Player
from goalie_policy.policy_file import Policy

_HELD_FRAMES = 10


class Frame(NamedTuple):
    seconds: float
    picture: Picture
    sighting: Sighting
    outcome: Outcome | None
    share: float | None = None
    """What the policy would do."""
    recorded: float | None = None
    """What was done at the time, if the bag says and a ball was in play."""


class Replay:
    def __init__(self, bag: Bag, table: Table, policy: Policy, topic: str = "") -> None:
        self._footage, self._player = footage(bag, table, topic), Player(policy, table)
        self._half_frame = 0.5 / table.camera.fps
        self._recorded: deque[tuple[float, float | None]] = deque(maxlen=20 * _HELD_FRAMES)
        self.observer = Observer(table)
        self.skipped, self.first_fault = 0, ""

    def frames(self) -> Iterator[Frame]:
        """The policy runs a few frames behind perception, until their actions have been read."""
        held: deque[Frame] = deque()
        for frame in self._perceived():
            held.append(frame)
            if len(held) > _HELD_FRAMES:
                yield self._decided(held.popleft())
        yield from map(self._decided, held)

    def _perceived(self) -> Iterator[Frame]:
        for role, stored in self._footage:
            try:
                message = stored.decoded()
                if role == "camera_info":
                    self.observer.info = self.observer.info or message
                elif role == "action":
                    self._recorded.append((stored.seconds, read_action(message)))
                else:
                    now = stored.seconds
                    picture, sighting = self.observer.look(message, now)
                    yield Frame(now, picture, sighting, self.observer.judge(sighting, now))
            except GoalieError as error:  # as in play, a bad frame costs only itself
                self.skipped, self.first_fault = self.skipped + 1, self.first_fault or str(error)

    def _decided(self, frame: Frame) -> Frame:
        share = self._player.decide(frame.sighting.observation, frame.seconds).share
        recorded = self._recorded
        while recorded and recorded[0][0] < frame.seconds - self._half_frame:
            recorded.popleft()
        if not recorded or recorded[0][0] > frame.seconds + self._half_frame:
            return frame._replace(share=share)
        self._player.was_overruled(recorded[0][1])  # the rover did as was recorded
        return frame._replace(share=share, recorded=recorded[0][1])
