"""Scoring `goalie replay --tracks` on a real clip, against model-labelled positions.

tests/clips has a table file and labels for each. The clips are other people's, so they are
not here: the first line of each table file says where its clip is from, and the second names it.
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

CLIPS = Path(__file__).parents[1] / "clips"
SHARED_FOOTAGE = Path(__file__).parents[3] / "shared" / "data" / "footage"


class Score(NamedTuple):
    found: int
    """Frames in which the ball was tracked to within half its diameter."""
    with_ball: int
    imagined: int
    """Frames in which a ball was tracked though there was none."""
    without_ball: int
    shots: int


def clip_of(table: Path, folders: list[Path]) -> Path | None:
    name = table.read_text().splitlines()[1].removeprefix("# clip: ")
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def score(clip: Path, table: Path) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        tracks = Path(scratch) / "tracks.csv"
        words = ["replay", clip, "--table", table, "--tracks", tracks, "--json"]
        result = json.loads(subprocess.check_output([sys.executable, "-m", "goalie", *words]))
        rows = _rows(tracks)
    balls = defaultdict(list)  # a frame may show two, and either will do
    for label in _rows(table.with_suffix(".csv")):
        balls[int(label["frame"])] += [label] if label["u"] else []
    found = sum(any(_is_on(rows[frame], each) for each in there) for frame, there in balls.items())
    empty = [rows[frame] for frame, there in balls.items() if not there]
    imagined = sum(bool(row["ball_u"]) for row in empty)
    return Score(found, len(balls) - len(empty), imagined, len(empty), result["shots"])


def _is_on(row: dict[str, str], label: dict[str, str]) -> bool:
    tracked = [float(row[key] or "inf") for key in ("ball_u", "ball_v")]
    return math.dist(tracked, [float(label[key]) for key in "uv"]) <= float(label["diameter"]) / 2


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))
