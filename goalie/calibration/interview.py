"""The questions that make a new table file."""

import sys
from typing import Any

from goalie.calibration.guide import ask
from goalie_core.errors import GoalieError
from goalie_core.section import as_spelt_here, validated
from goalie_core.table import Table


class Interview:
    def __init__(self) -> None:
        self._answers: dict[str, str] = {}

    def table_keys(self) -> dict[str, Any]:
        """Asks until the answers make a table. After a mistake, Enter repeats an answer."""
        print("This is a new table. Give sizes in metres; Enter takes the value in brackets.")
        while True:
            in_colour = self._is_in_room_light()
            keys: dict[str, Any] = {
                "version": 1,
                **self._sizes(in_colour),
                "camera": self._camera(),
            }
            keys["camera"]["perception"] = "colour" if in_colour else "markers"
            keys["motors"] = self._motors()
            try:
                validated(Table, keys, "Your answers")
                return keys
            except GoalieError as error:
                print(f"{error}. Once more:", file=sys.stderr)

    def _is_in_room_light(self) -> bool:
        question = "Kind of table: colour (a webcam and paper discs) or infrared (LEDs in the dark)"
        while True:
            kind = as_spelt_here(self._text(question, "colour")).replace("-", "")
            if kind in ("colour", "infrared"):
                return bool(kind == "colour")
            del self._answers[question]
            print("Answer colour or infrared.", file=sys.stderr)

    def _sizes(self, in_colour: bool) -> dict[str, Any]:
        number, marker = self._number, "disc" if in_colour else "LED"
        field = {
            "width": number("Field width, wall to wall", 1.0),
            "length": number("Length, from the shooter's end to the rover's line", 1.2),
        }
        diameter = number("Ball diameter", 0.04)
        ball = {
            "diameter": diameter,
            "marker_height": diameter / 2,
            "speed": [number("Slowest shot, in m/s", 0.5), number("Fastest shot, in m/s", 1.5)],
        }
        rover = {
            "length": number("Rover length, along its line", 0.26),
            "width": number("Rover width", 0.12),
            "marker_spacing": number(f"Between its two {marker}s (0 for one, on a rail)", 0.16),
            "marker_height": number(f"Height of the {marker}s above the table", 0.06),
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
