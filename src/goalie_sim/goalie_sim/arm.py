"""The shooter's arm, as the cameras see it. It touches nothing: the world moves the ball."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.field import Picture
from goalie_core.table import Table
from goalie_core.view import Point, View
from goalie_sim.camera import Snapshot

_REACHING_TIME = 0.6  # seconds, out over the empty table and back
_FOLLOW_THROUGH_TIME = 0.35
_FINGER, _PALM, _FOREARM, _STICK = 0.017, 0.08, 0.06, 0.014  # widths, in metres
_STICK_LENGTH = 0.45


class Limb(NamedTuple):
    """A line with round ends."""

    start: Point
    end: Point
    width: float
    is_stick: bool = False


class Arm:
    """Stands behind each ball, follows through, and reaches over the table between shots."""

    def __init__(self, table: Table, stick_fraction: float, rng: np.random.Generator) -> None:
        self._field, self._radius = table.field, table.ball.diameter / 2
        self._stick_fraction, self._rng = stick_fraction, rng
        self._had_ball = self._with_stick = False
        self._began = -math.inf
        self._aim: Point = (0.0, 0.0)
        self._lean = 0.0

    def limbs(self, snapshot: Snapshot) -> list[Limb]:
        ball, now = snapshot.ball, snapshot.time
        if (ball is not None) != self._had_ball:
            self._had_ball, self._began = ball is not None, now
            self._with_stick = self._rng.random() < self._stick_fraction
            self._lean = self._rng.uniform(-0.5, 0.5)
            across, down = self._rng.uniform((0.1, 0.2), (0.9, 0.7)).tolist()
            self._aim = (across * self._field.width, down * self._field.length)
        if ball is not None and self._began == now:
            self._aim = (ball[0], ball[1] - self._radius - _FINGER / 2)
        x, y = self._aim
        if ball is None:
            fraction = (now - self._began) / _REACHING_TIME
            return self._reaching_to((x, y * math.sin(math.pi * fraction))) if fraction < 1 else []
        if not any(snapshot.ball_velocity) and ball[1] < y + 2 * self._radius + _FINGER:
            self._began = now - 1e-6  # the ball has yet to be struck
        fraction = (now - self._began) / _FOLLOW_THROUGH_TIME
        return (
            self._reaching_to((x, y + 0.15 * fraction * (1 - 2 * fraction))) if fraction < 1 else []
        )

    def _reaching_to(self, tip: Point) -> list[Limb]:
        cos, sin = math.cos(self._lean), math.sin(self._lean)
        held = _STICK_LENGTH * self._with_stick

        def at(back: float, aside: float = 0.0) -> Point:
            return tip[0] + back * sin + aside * cos, tip[1] - back * cos + aside * sin

        fingers = [(0.0, 0.0), (0.035, 0.021), (0.045, 0.042), (0.07, -0.04)]
        return [
            *([Limb(tip, at(held + 0.1), _STICK, is_stick=True)] if held else []),
            *(Limb(at(held + back, by), at(held + 0.13, by / 2), _FINGER) for back, by in fingers),
            Limb(at(held + 0.12, 0.01), at(held + 0.15, 0.01), _PALM),
            Limb(at(held + 0.15, 0.01), at(held + 0.3 + max(tip[1], 0), 0.01), _FOREARM),
        ]


def draw_limbs(
    picture: Picture, limbs: list[Limb], view: View, scale: float, colour: tuple[float, ...]
) -> None:
    """`scale` is in pixels to the metre."""
    for limb in limbs:
        start, end = view.to_pixels(limb[:2]).clip(-1e4, 1e4).round().astype(int).tolist()
        cv2.line(picture, start, end, colour, max(round(limb.width * scale), 1), cv2.LINE_AA)
