"""The questions that make a new table file."""

import sys
from typing import Any

from goalie.calibration.guide import ask
from goalie_core.errors import GoalieError
from goalie_core.section import validated
from goalie_core.table import Table


class Interview:
    def __init__(self) -> None:
        self._answers: dict[str, str] = {}

    def table_keys(self) -> dict[str, Any]:
        """Asks until the answers make a table. After a mistake, Enter repeats an answer."""
        print("This is a new table. Give sizes in metres; Enter takes the value in brackets.")
        while True:
            keys = {"version": 1, **self._sizes(), "camera": self._camera()}
            keys["motors"] = self._motors()
            try:
                validated(Table, keys, "Your answers")
                return keys
            except GoalieError as error:
                print(f"{error}. Once more:", file=sys.stderr)

    def _sizes(self) -> dict[str, Any]:
        number = self._number
        field = {
            "width": number("Field width, wall to wall", 1.0),
            "length": number("Length, from the shooter's end to the rover's line", 1.2),
        }
        ball = {
            "diameter": number("Ball diameter", 0.04),
            "speed": [number("Slowest shot, in m/s", 0.5), number("Fastest shot, in m/s", 1.5)],
        }
        rover = {
            "length": number("Rover length, along its line", 0.26),
            "width": number("Rover width", 0.12),
            "marker_spacing": number("Between its two LEDs (0 for one LED on a rail)", 0.16),
        }
        return {"field": field, "ball": ball, "rover": rover}

    def _camera(self) -> dict[str, Any]:
        source = self._text("Camera: a ROS image topic, or a webcam's number or path", "/image_raw")
        if source.isdecimal():
            return {"device": int(source)}
        return {"device" if source.startswith("/dev/") else "topic": source}

    def _motors(self) -> dict[str, Any]:
        kind = self._text("Motors: twist_stamped, twist, serial or gpio", "twist_stamped").lower()
        motors: dict[str, Any] = {"kind": kind}
        if kind == "serial":
            motors["port"] = self._text("Serial port", "/dev/ttyACM0")
        elif kind == "gpio":
            for side in ("left", "right"):
                question = f"GPIO numbers that drive the {side} motor forward and backward"
                pins = self._text(question).replace(",", " ").split()
                motors[f"{side}_pins"] = [int(pin) if pin.isdecimal() else pin for pin in pins]
        else:
            motors["topic"] = self._text("The base's topic", "/cmd_vel")
        motors["max_speed"] = self._number("The fastest that the rover may be sent, in m/s", 0.9)
        return motors

    def _text(self, question: str, default: str = "") -> str:
        self._answers[question] = ask(question, self._answers.get(question, default))
        return self._answers[question]

    def _number(self, question: str, default: float) -> float:
        while True:
            try:
                return float(self._text(question, str(default)))
            except ValueError:
                del self._answers[question]
                print("That is not a number. Write decimals with a point.", file=sys.stderr)
