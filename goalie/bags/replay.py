"""Perception, the referee and a policy over a bag or a video. There is no drive, and no ROS."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

from goalie.bags.footage import footage
from goalie.bags.format import RECODED
from goalie.bags.reader import Bag, is_bag
from goalie.bags.video import Video
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import picture_of
from goalie_core.lens import lens_of
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_core.view import Point, view_of
from goalie_core.wire import POLICY, read_action, read_ball
from goalie_perception.colour import require_colours
from goalie_perception.observer import Observer
from goalie_perception.pipeline import Sighting
from goalie_policy.player import Player
from goalie_policy.policy_file import Policy

Value = TypeVar("Value")

_HELD_FRAMES = 10


class Frame(NamedTuple):
    number: int
    """From 0, counting the frames that were of no use."""
    seconds: float
    picture: Picture
    sighting: Sighting
    outcome: Outcome | None
    speed_fraction: float | None = None
    """What the policy would do."""
    recorded: float | None = None
    """What was done at the time, if the bag says and a ball was in play."""


class Replay:
    def __init__(self, path: Path, table: Table, policy: Policy, topic: str = "") -> None:
        require_colours(table, with_rover=False)
        self._path, self.table, self._player = path, table, Player(policy, table)
        self._observer = Observer(table, any_scene=True)
        self._half_frame = 0.5 / table.camera.fps
        self._actions: deque[tuple[float, float | None]] = deque(maxlen=20 * _HELD_FRAMES)
        self._overrulings: deque[tuple[float, float | None]] = deque(maxlen=20 * _HELD_FRAMES)
        self._observations: deque[tuple[float, Picture]] = deque(maxlen=20 * _HELD_FRAMES)
        self._balls: deque[tuple[float, Point | None]] = deque(maxlen=20 * _HELD_FRAMES)
        self.fps = table.camera.fps
        self.unusable: list[tuple[int, float]] = []
        """The number and time of each frame that was skipped."""
        self.skipped, self.first_fault = 0, ""
        self.recorded_calls: list[str] = []
        """The referee's at the time, if the bag says."""
        self.is_video = not is_bag(path)
        if not self.is_video:
            self._perceived = self._from_bag(Bag(path), topic)
        else:
            video = Video(path)
            _check_fit(video, table)
            self._perceived, self.fps = self._from_video(video), video.fps

    def frames(self) -> Iterator[Frame]:
        """The policy runs a few frames behind perception, until their actions have been read."""
        held: deque[Frame] = deque()
        for frame in self._perceived:
            held.append(frame)
            if len(held) > _HELD_FRAMES:
                yield self._decided(held.popleft())
        if not held:
            raise GoalieError(f"{self._path}: no frame is of use: {self.first_fault}")
        yield from map(self._decided, held)

    def _from_bag(self, bag: Bag, topic: str) -> Iterator[Frame]:
        observer, numbers, recoded = self._observer, count(), False
        for role, stored in footage(bag, self.table, topic):
            number = next(numbers) if role == "image" else None
            try:
                message = stored.decoded()
                if number is not None:
                    recoded = getattr(message, "format", None) in RECODED
                    yield self._looked_at(number, stored.seconds, observer.decode(message))
                elif role == "camera_info":
                    observer.info = observer.info or message
                elif role == "action":
                    self._actions.append((stored.seconds, read_action(message)))
                elif role == "applied_action":
                    if message.header.frame_id != POLICY:
                        self._overrulings.append((stored.seconds, read_action(message)))
                elif role == "outcome":
                    self.recorded_calls.append(message.data)
                elif recoded and role == "ball":
                    self._balls.append((stored.seconds, read_ball(message)))
                elif recoded:
                    self._observations.append((stored.seconds, picture_of(message)))
            except GoalieError as error:
                self._skip(error, number, stored.seconds)

    def _from_video(self, video: Video) -> Iterator[Frame]:
        for number, (now, picture) in enumerate(video.frames(self.table.camera.in_colour)):
            try:
                yield self._looked_at(number, now, picture)
            except GoalieError as error:
                self._skip(error, number, now)

    def _looked_at(self, number: int, now: float, picture: Picture) -> Frame:
        observer = self._observer
        sighting = observer.look(picture, now)
        outcome = observer.judge(sighting, now)
        return Frame(number, now, picture, sighting, outcome)

    def _skip(self, error: GoalieError, number: int | None, now: float) -> None:
        """As in play, a bad frame costs only itself."""
        self.skipped, self.first_fault = self.skipped + 1, self.first_fault or str(error)
        self.unusable += [] if number is None else [(number, now)]

    def _decided(self, frame: Frame) -> Frame:
        # A JPEG would change a close decision, so the policy then gets what it got at the time.
        observation = self._at(frame.seconds, self._observations, frame.sighting.observation)
        ball = self._at(frame.seconds, self._balls, frame.sighting.seen_ball)
        speed_fraction = self._player.decide(observation, ball, frame.seconds).speed_fraction
        action = self._at(frame.seconds, self._actions, speed_fraction)
        self._player.was_overruled(self._at(frame.seconds, self._overrulings, action))
        recorded = self._at(frame.seconds, self._actions, None)
        return frame._replace(speed_fraction=speed_fraction, recorded=recorded)

    def _at(self, now: float, recorded: deque[tuple[float, Value]], otherwise: Value) -> Value:
        while recorded and recorded[0][0] < now - self._half_frame:
            recorded.popleft()
        return (
            recorded[0][1] if recorded and recorded[0][0] <= now + self._half_frame else otherwise
        )


def _check_fit(video: Video, table: Table) -> None:
    (width, height), camera = video.size, table.camera
    start = f"{video.path} is {width}x{height}, but the table file"
    if camera.corners is None:
        raise GoalieError(
            f"{start} has no camera.corners. Read them off a still, or take the whole picture: "
            f"corners: {{far_left: [0, 0], far_right: [{width}, 0], "
            f"near_right: [{width}, {height}], near_left: [0, {height}]}}"
        )
    if camera.size not in (None, video.size):
        size = "x".join(map(str, camera.size or ()))
        raise GoalieError(
            f"{start} is for {size}: give camera.size and camera.corners for this one"
        )
    try:
        view_of(table, video.size, lens_of(camera))
    except GoalieError as error:
        raise GoalieError(f"{start} does not fit that: {error}") from None
