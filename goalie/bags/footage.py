"""The camera's part of a bag."""

from collections.abc import Iterator

from goalie.bags.format import IMAGE_TYPES
from goalie.bags.reader import Bag, Stored
from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.stamps import StampRepairer
from goalie_core.table import Table
from goalie_core.wire import seconds

_ANSWERS = {
    topics.RECORDED_PREFIX + name: name
    for name in (topics.OBSERVATION, topics.BALL, topics.ACTION, topics.APPLIED_ACTION)
}
_LONGEST_GAP = 5.0
_CLOCK_SET = 600.0  # seconds between two frames that show a new clock, and not a pause
_LONGEST_BACKLOG = 3.0  # a recorder on a busy machine gets its frames late, and then in a rush


def footage(bag: Bag, table: Table, topic: str = "") -> Iterator[tuple[str, Stored]]:
    """Each ("image", "camera_info" or a recorded topic's name, message).

    Images' times rise from 0, spaced as the camera took them. What was made of one has its time.
    The camera is `topic` or else the first that turns up of the table's and a recording's.
    """
    names = [topic] if topic else [table.camera.topic, topics.RECORDED_PREFIX + topics.IMAGE]
    wanted = [topics.rooted(name) for name in names]
    cameras = wanted + [f"{name}/compressed" for name in wanted]
    infos = {topics.camera_info_beside(name) for name in wanted}
    stamps, frames, now, last = StampRepairer(_LONGEST_BACKLOG), 0, 0.0, 0.0
    for stored in bag.messages():
        if stored.topic in cameras and stored.kind in IMAGE_TYPES:
            gap = stored.seconds - last if frames else 0.0
            now += min(gap, _LONGEST_GAP) if 0 <= gap < _CLOCK_SET else 1 / table.camera.fps
            cameras, frames, last = [stored.topic], frames + 1, stored.seconds
            yield "image", stored._replace(seconds=stamps.repair(_stamp(stored), now))
        elif stored.topic in infos:
            yield "camera_info", stored._replace(seconds=now)
        elif stored.topic in _ANSWERS and frames:
            if abs(since_frame := _stamp(stored) - last) < _CLOCK_SET:
                yield _ANSWERS[stored.topic], stored._replace(seconds=now + since_frame)
        elif stored.topic == topics.RECORDED_PREFIX + topics.OUTCOME:
            yield topics.OUTCOME, stored._replace(seconds=now)
    if not frames:
        raise bag.lacks(f"images on {' or '.join(wanted)}")


def _stamp(stored: Stored) -> float:
    try:
        return seconds(stored.decoded().header.stamp)
    except GoalieError:  # whoever uses the message will say so
        return 0.0
