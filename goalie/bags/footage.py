"""The camera's part of a bag."""

from collections.abc import Iterator

from goalie.bags.format import IMAGE_TYPES
from goalie.bags.reader import Bag, Stored
from goalie_core import topics
from goalie_core.table import Table
from goalie_core.wire import seconds

_LONGEST_GAP = 5.0


def footage(bag: Bag, table: Table, topic: str = "") -> Iterator[tuple[str, Stored]]:
    """Each ("image", "camera_info" or "action", message), timed from the first image.

    Images' times only rise, and an action has its frame's time.
    The camera is `topic` or else the first that turns up of the table's and a recording's.
    """
    names = [topic] if topic else [table.camera.topic, topics.RECORDED_PREFIX + topics.IMAGE]
    wanted = [topics.rooted(name) for name in names]
    cameras = wanted + [f"{name}/compressed" for name in wanted]
    infos = {topics.camera_info_beside(name) for name in wanted}
    frames, now, last = 0, 0.0, 0.0
    for stored in bag.messages():
        if stored.topic in cameras and stored.kind in IMAGE_TYPES:
            gap = stored.seconds - last if frames else 0.0
            now += min(gap, _LONGEST_GAP) if gap >= 0 else 1 / table.camera.fps
            cameras, frames, last = [stored.topic], frames + 1, stored.seconds
            yield "image", stored._replace(seconds=now)
        elif stored.topic in infos:
            yield "camera_info", stored._replace(seconds=now)
        elif stored.topic == topics.RECORDED_PREFIX + topics.ACTION and frames:
            offset = seconds(stored.decoded().header.stamp) - last
            yield "action", stored._replace(seconds=now + offset)
    if not frames:
        raise bag.lacks(f"images on {' or '.join(wanted)}")
