"""Writing the positions in a replay as CSV."""

import csv
from collections.abc import Generator, Iterator
from pathlib import Path

from goalie.bags.replay import Frame, Replay
from goalie_core.files import new_file

COLUMNS = (
    *("frame", "time", "ball_u", "ball_v", "ball_x", "ball_y"),
    *("rover_x", "rover_y", "rover_heading", "outcome"),
)


def tracked(frames: Iterator[Frame], replay: Replay, path: Path) -> Generator[Frame, None, None]:
    """Passes the frames on. The file is left only if they all were read."""
    with new_file(path, "--tracks") as draft:
        rows = []
        for frame in frames:
            rows.append(_row(frame))
            yield frame
        blank = [""] * (len(COLUMNS) - 2)
        rows += [[number, f"{time:.4f}", *blank] for number, time in replay.unusable]
        with open(draft, "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([COLUMNS, *sorted(rows)])


def _row(frame: Frame) -> list[object]:
    blob, rover = frame.sighting.ball_blob, frame.sighting.rover
    ball = [f"{each:.2f}" for each in blob.pixel] + _metres(blob.point) if blob else [""] * 4
    pose = _metres(rover) if rover else [""] * 3
    return [frame.number, f"{frame.seconds:.4f}", *ball, *pose, frame.outcome or ""]


def _metres(values: tuple[float, ...]) -> list[str]:
    return [f"{value:.4f}" for value in values]
