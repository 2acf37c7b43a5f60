"""Talking to the person at the table during calibration, in the terminal and on the page."""

import select
import sys
from collections.abc import Callable
from typing import Any

from goalie.page.calibrating import CalibrationPage
from goalie.rig import Rig
from goalie_core.errors import GoalieError
from goalie_core.table import Corners


class CornersChosen(Exception):
    """The person chose corners on the page, so calibration starts again with them."""

    def __init__(self, corners: Corners) -> None:
        self.corners = corners


class Person:
    def __init__(self, page: CalibrationPage, rig: Rig, may_move: bool) -> None:
        self._page, self._rig, self._may_move = page, rig, may_move

    def tell(self, news: str) -> None:
        self._page.news = news
        print(news, flush=True)

    def show_corners(self, corners: Corners) -> None:
        self._page.show_corners(corners)

    def wait_for(self, request: str) -> None:
        self._ask(f"{request}, then press Enter", "Or mark the corners here.", arm_answers=False)

    def confirm_motion(self) -> None:
        request = (
            "Put the rover near the middle of its line, and clear the table. May it move? (yes/no)"
        )
        if not self._may_move and self._ask(
            request, "Arm says yes.", arm_answers=True
        ).lower() not in ("y", "yes"):
            raise GoalieError("the rover was not moved, and the table file is as it was")

    def _ask(self, question: str, on_the_page: str, arm_answers: bool) -> str:
        page = self._page

        def answer_from_page() -> str | None:
            self._rig.picture(self._rig.now() + 0.05)  # keeps the page's picture live
            if corners := page.accepted:
                print()
                raise CornersChosen(corners)
            return "yes" if arm_answers and page.may_move else None

        page.accepted, page.may_move = None, False
        page.news, page.asking = (
            f"{question.replace('Enter', 'Enter in the terminal.')} {on_the_page}",
            True,
        )
        try:
            return ask(question, meanwhile=answer_from_page)
        finally:
            page.asking = False


def ask(question: str, default: str = "", meanwhile: Callable[[], str | None] | None = None) -> str:
    """`meanwhile` runs until a line is typed, and may answer in its place."""
    print(f"{question}{f' [{default}]' if default else ''}: ", end="", flush=True)
    while meanwhile and not select.select([0], [], [], 0)[0]:
        if answer := meanwhile():
            print(answer)
            return answer
    # A buffer would hide lines from select.
    with open(0, "rb", buffering=0, closefd=False) as keyboard:
        line = keyboard.readline()
    if not line:
        raise GoalieError(f"no answer to: {question}")
    return line.decode(errors="replace").strip() or default


def interview() -> dict[str, Any]:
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
    source = ask("Camera: a ROS image topic, or a webcam's number", "/image_raw")
    camera = {"device": int(source)} if source.isdecimal() else {"topic": source}
    motors: dict[str, Any] = {
        "kind": ask("Motors: twist_stamped, twist, serial or gpio", "twist_stamped").lower()
    }
    if motors["kind"] == "serial":
        motors["port"] = ask("Serial port", "/dev/ttyACM0")
    elif motors["kind"] == "gpio":
        for side in ("left", "right"):
            pins = [
                _number(f"GPIO number that drives the {side} motor {way}")
                for way in ("forward", "backward")
            ]
            motors[f"{side}_pins"] = [round(pin) for pin in pins]
    else:
        motors["topic"] = ask("The base's topic", "/cmd_vel")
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
            return float(ask(question, "" if default is None else str(default)))
        except ValueError:
            print("That is not a number. Write decimals with a point.", file=sys.stderr)
