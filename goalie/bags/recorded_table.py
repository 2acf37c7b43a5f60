"""The table that a recording was made on, and whether another can stand for it."""

import atexit
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pydantic

from goalie.bags.reader import Bag
from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import KEEPER_ROW, SIZE
from goalie_core.images import picture_of
from goalie_core.table import Table
from goalie_core.table_file import load_table, update_table
from goalie_core.wire import read_pose

_SIZES = ("field.width", "field.length", "rover.length")
_SAME_SIZE = 0.08  # of a size; within this, it has only been measured again
_SAME_CORNER = 0.1  # of the field's diagonal in the picture
_TOLD = {
    "field": {"width", "length"},
    "ball": {"diameter", "colour"},
    "rover": {"length", "width", "marker_spacing", "marker_colour"},
    "camera": {"corners", "perception"},
}
_SURVEYED_MESSAGES = 400


def table_for(bags: Sequence[Path], given: Table | None, by_camera: bool = False) -> Table:
    """The given table, or else the first bag's own. One that does not fit a bag is refused.

    `by_camera` is for whoever reads the camera's pictures, and not only what was made of them.
    """
    table = given or _carried(Bag(bags[0]))
    if table is None:
        raise GoalieError(f"{bags[0]} does not carry its table: give --table")
    for bag in map(Bag, bags):
        own = _carried(bag)
        sizes = {key: _value(own, key) for key in _SIZES} if own else _apparent_sizes(bag)
        faults = [
            f"{key} {size:.2f}, not {_value(table, key):g}"
            for key, size in sizes.items()
            if not math.isclose(size, _value(table, key), rel_tol=_SAME_SIZE)
        ]
        faults += _camera_faults(own, table) if own and by_camera else []
        if faults:
            advice = "leave out --table" if own and given else "give that table's file"
            raise GoalieError(
                f"{bag.path} was recorded on another table ({'; '.join(faults)}): {advice}"
            )
        if own and by_camera and (changed := ", ".join(_changed_keys(own, table))):
            print(f"goalie: {bag.path} was recorded with another {changed}", file=sys.stderr)
    return table


def table_file_for(bag: Path, table_file: Path, was_given: bool) -> Path:
    """For nodes, which take a file. One that is made here lasts as long as this process."""
    if was_given or (own := _carried(Bag(bag))) is None:
        table_for([bag], load_table(table_file), by_camera=True)
        return table_file
    path = Path(tempfile.mkdtemp()) / "table.yaml"
    atexit.register(shutil.rmtree, path.parent)
    update_table(path, own.model_dump(exclude_none=True))
    return path


def _carried(bag: Bag) -> Table | None:
    if (text := (bag.notes() or {}).get("table")) is None:
        return None
    try:
        return Table.model_validate_json(text)
    except pydantic.ValidationError:  # damaged, or a later goalie's; the messages may be sound
        return None


def _value(table: Table, key: str) -> float:
    section, name = key.split(".")
    return float(getattr(getattr(table, section), name))


def _apparent_sizes(bag: Bag) -> dict[str, float]:
    """Of a recording that carries no table, from where the rover stood as it began."""
    poses, fractions = [], []
    for stored in islice(bag.messages(), _SURVEYED_MESSAGES if bag.notes() else 0):
        topic = stored.topic.removeprefix(topics.RECORDED_PREFIX)
        if topic == topics.ROVER_POSE and (pose := read_pose(stored.decoded())):
            poses.append(pose)
        elif (
            topic == topics.OBSERVATION and (row := picture_of(stored.decoded())[KEEPER_ROW]).any()
        ):
            fractions.append(np.average(np.arange(SIZE) + 0.5, weights=row) / SIZE)
    if not (poses and fractions):
        return {}
    x, y, _ = np.median(poses, axis=0).tolist()
    return {"field.width": x / float(np.median(fractions)), "field.length": y}


def _camera_faults(own: Table, table: Table) -> list[str]:
    if own.camera.in_colour != table.camera.in_colour:
        return [f"camera.perception {own.camera.perception}, not {table.camera.perception}"]
    if own.camera.corners and table.camera.corners:
        then, now = own.camera.corners.pixels, table.camera.corners.pixels
        if (shift := max(map(math.dist, then, now))) > _SAME_CORNER * math.dist(then[0], then[2]):
            return [f"camera.corners differ by {shift:.0f} pixels"]
    return []


def _changed_keys(own: Table, table: Table) -> Iterator[str]:
    then, now = (each.model_dump(include=_TOLD) for each in (own, table))
    for section, keys in then.items():
        yield from (f"{section}.{key}" for key in keys if keys[key] != now[section][key])
