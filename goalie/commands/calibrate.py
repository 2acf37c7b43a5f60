"""`goalie calibrate`."""

import signal
import sys
import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from goalie.calibration import calibrate
from goalie.calibration_picture import draw_calibration
from goalie.graph import camera_graph
from goalie.launcher import started
from goalie.reach import reachable_share
from goalie.ros_rig import RosRig
from goalie_core.errors import GoalieError
from goalie_core.process import STOP_SIGNALS, ros_context
from goalie_core.table import Table
from goalie_core.table_file import load_table, update_table, validated


class Terminal:
    def __init__(self, may_move: bool) -> None:
        self._may_move = may_move

    def tell(self, news: str) -> None:
        print(news, flush=True)

    def wait_for(self, request: str) -> None:
        _ask(f"{request}, then press Enter")

    def confirm_motion(self) -> None:
        request = (
            "Put the rover near the middle of its line, and clear the table. May it move? (yes/no)"
        )
        if not self._may_move and _ask(request, "no").lower() not in ("y", "yes"):
            raise GoalieError("the rover was not moved, and the table file is as it was")


def run(arguments: Namespace) -> None:
    path: Path = arguments.table
    if not path.absolute().parent.is_dir():
        raise GoalieError(f"{path}: there is no such folder")
    for (
        number
    ) in STOP_SIGNALS:  # so that every way of ending passes through `close`, and stops the motors
        signal.signal(number, _interrupt)
    given = {} if path.exists() else _interview()
    table = validated(Table, given, "your answers") if given else load_table(path)
    with tempfile.TemporaryDirectory() as scratch:
        draft = (
            Path(scratch) / "table.yaml"
        )  # for the camera node, since the real file must not change yet
        update_table(draft, table.model_dump(exclude_none=True))
        with started(camera_graph(draft, table)), ros_context(), closing(RosRig(table)) as rig:
            rig.connect()
            found = calibrate(table, rig, Terminal(arguments.yes))
    picture = path.with_suffix(".png")
    picture = picture.with_stem(f"{picture.stem}-calibration")
    share = reachable_share(found.table)
    update_table(
        path, given | {name: given.get(name, {}) | keys for name, keys in found.changes.items()}
    )
    draw_calibration(found, picture)
    figures = found.table.figures
    print(
        f"Rover: top speed {figures.top_speed:.2f} m/s, dead band {figures.dead_band:.0%}, "
        f"wheels {abs(figures.mismatch):.0%} unequal, lag {1000 * figures.lag:.0f} ms, "
        f"delay {1000 * figures.delay:.0f} ms.\n"
        f"It can physically reach {share:.0%} of shots.\n"
        f"Wrote {path}. Look at {picture}, then run: goalie train --table {path} --out run"
    )


def _interrupt(*_: object) -> None:
    for number in STOP_SIGNALS:  # a second Ctrl-C must not cut short the stopping
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _interview() -> dict[str, Any]:
    print("This is a new table. Give sizes in metres; Enter takes the value in brackets.")
    field = {
        "width": _number("Field width, wall to wall", 1.0),
        "length": _number("Length, from the shooter's end to the rover's line", 1.2),
    }
    ball = {
        "diameter": _number("Ball diameter", 0.04),
        "speed": [_number("Slowest shot, in m/s", 0.5), _number("Fastest shot, in m/s", 1.5)],
    }
    rover = {
        "length": _number("Rover length, along its line", 0.26),
        "width": _number("Rover width", 0.12),
        "marker_spacing": _number("Distance between its two LEDs (0 for one LED on a rail)", 0.16),
    }
    source = _ask("Camera: a ROS image topic, or a webcam's number", "/image_raw")
    camera = {"device": int(source)} if source.isdecimal() else {"topic": source}
    motors: dict[str, Any] = {
        "kind": _ask("Motors: twist_stamped, twist, serial or gpio", "twist_stamped").lower()
    }
    if motors["kind"] == "serial":
        motors["port"] = _ask("Serial port", "/dev/ttyACM0")
    elif motors["kind"] == "gpio":
        for side in ("left", "right"):
            pins = [
                _number(f"GPIO number that drives the {side} motor {way}")
                for way in ("forward", "backward")
            ]
            motors[f"{side}_pins"] = [round(pin) for pin in pins]
    else:
        motors["topic"] = _ask("The base's topic", "/cmd_vel")
    motors["max_speed"] = _number("The fastest that the rover may be sent, in m/s", 0.9)
    return {
        "version": 1,
        "field": field,
        "ball": ball,
        "rover": rover,
        "camera": camera,
        "motors": motors,
    }


def _number(question: str, default: float | None = None) -> float:
    while True:
        try:
            return float(_ask(question, "" if default is None else str(default)))
        except ValueError:
            print("That is not a number. Write decimals with a point.", file=sys.stderr)


def _ask(question: str, default: str = "") -> str:
    try:
        return input(f"{question}{f' [{default}]' if default else ''}: ").strip() or default
    except EOFError:
        raise GoalieError(f"no answer to: {question}") from None
