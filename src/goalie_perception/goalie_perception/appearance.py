"""What the ball or a marker looks like: a person's guess at first, and then what was seen."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.colours import Bgr, Shade
from goalie_core.field import Floats, Picture

_CHROMA = np.array([[-1, -1, 2] / np.sqrt(6), [-1, 1, 0] / np.sqrt(2)])  # of BGR, blind to grey
_GUESSED_HUES, _LEARNED_HUES = (
    math.radians(70),
    math.radians(45),
)  # at which a tint fades to nothing
_MOST_LIFT = 30  # levels of tint that grey is given, where the floor has the opposite hue
GREY = (128, 128, 128)
_LIGHTNESS_GAIN = 0.5  # shadows and glare change lightness, so a level of it is worth less
_BRIGHTER_FLOOR = 80  # levels; where the floor is lit more than usual it must still score above 0
_VIVID_FLOOR, _MUCH_DARKER = 80, 0.7
_ENOUGH_TINT = 25  # levels over the floor's
_GUESSED_HUE_SLACK = math.radians(12)  # a guess is never closer than this but by luck
_SIZE_TOLERANCE = math.log(2)
_LEARNING_RATE = 0.1  # a frame
_SURE = 0.6  # the confidence, reached in nine frames, from which the learned hue is looked for
_GUESS_WEIGHT, _LEARNED_WEIGHT = 0.4, 0.85
_FURTHEST_FROM_GUESS = 1.15  # so that small steps cannot lead to some other thing


class Look(NamedTuple):
    shade: Shade
    size: float
    """As a multiple of the width that the table file leads one to expect."""

    def difference(self, other: "Look", hue_slack: float = 0.0) -> float:
        size = math.log(self.size / other.size) / _SIZE_TOLERANCE
        return math.hypot(self.shade.difference(other.shade, hue_slack), size)


class Appearance:
    def __init__(self, guess: Bgr, floor: Bgr = GREY) -> None:
        self._guess = Look(Shade.of(guess), 1.0)
        self._mean, self._confidence = np.zeros(4), 0.0
        """Of recent sightings' colour and size, and how much of their weight has come."""
        self._learned, self._guess_error = self._guess, 0.0
        self._guessed_colour = guess
        self.lay_on(floor)

    def lay_on(self, floor: Bgr) -> None:
        """The floor's colour decides how the thing stands out."""
        self._floor, self._by_tint = floor, _stands_out_by_tint(self._guessed_colour, floor)
        self._aim()

    def score(self, picture: Picture) -> Picture:
        """How much of the colour each pixel has: its tint or, for white and black, lightness."""
        first, second, third = cv2.split(cv2.transform(picture, self._forms))
        return np.asarray(cv2.min(cv2.min(first, second), third))

    def misfit(self, colour: Bgr, size: float) -> float:
        """What is closer to the guess than the learned look always fits, so no mistake sticks."""
        look = Look(Shade.of(colour), size)
        from_guess = look.difference(self._guess, _GUESSED_HUE_SLACK)
        learned = _GUESS_WEIGHT * from_guess + _LEARNED_WEIGHT * look.difference(self._learned)
        if from_guess < self._guess_error:
            learned = min(from_guess, learned)
        return from_guess + self._confidence * (learned - from_guess)

    def learn(self, colour: Bgr, size: float) -> None:
        if (
            Look(Shade.of(colour), size).difference(self._guess, _GUESSED_HUE_SLACK)
            > _FURTHEST_FROM_GUESS
        ):
            return
        self._confidence += _LEARNING_RATE * (1 - self._confidence)
        self._mean += _LEARNING_RATE / self._confidence * (np.array([*colour, size]) - self._mean)
        *channels, size = self._mean.tolist()
        self._learned = Look(Shade.of(channels), size)
        self._guess_error = self._learned.difference(self._guess, _GUESSED_HUE_SLACK)
        self._aim()

    def _aim(self) -> None:
        if not self._by_tint:
            self._forms = _lightness(self._guessed_colour, self._floor)
        elif self._confidence > _SURE:
            blue, green, red, _ = self._mean.tolist()
            self._forms = _tint((blue, green, red), self._floor, _LEARNED_HUES)
        else:
            self._forms = _tint(self._guessed_colour, self._floor)


def contrast(colour: Bgr, floor: Bgr) -> float:
    """By how many levels of score a colour can stand out on a floor."""
    ways = (_tint(colour, GREY), _lightness(colour, floor))
    return max(_score(forms, colour) - _score(forms, floor) for forms in ways)


# A score is the least of three affine forms of a pixel, which OpenCV works out in one pass.


def _tint(colour: Bgr, floor: Bgr, spread: float = _GUESSED_HUES) -> Floats:
    x, y = _CHROMA @ colour
    hue = math.atan2(y, x)
    along, across = np.array([[math.cos(hue), math.sin(hue)], [-math.sin(hue), math.cos(hue)]])
    rows = (along + np.outer((-1, 0, 1), across / math.tan(spread))) @ _CHROMA
    # Blur mixes a ball with the floor, and opposite hues make grey.
    return np.column_stack([rows, (-rows @ floor).clip(0, _MOST_LIFT)]).astype(np.float32)


def _lightness(colour: Bgr, floor: Bgr) -> Floats:
    """Whiteness, or for a colour darker than the floor, how far a pixel is on the way to it."""
    towards = np.subtract(colour, floor)
    if towards.sum() >= 0:
        forms = np.eye(3, 4)
    else:
        towards = towards / np.linalg.norm(towards)
        forms = np.tile([*towards, _BRIGHTER_FLOOR - towards @ floor], (3, 1))
    return np.asarray(_LIGHTNESS_GAIN * forms, np.float32)


def _stands_out_by_tint(colour: Bgr, floor: Bgr) -> bool:
    tint, (hue, floor_hue) = _tint(colour, GREY), (_CHROMA @ each for each in (colour, floor))
    # Navy on blue cloth: a dark thing has little tint, and the cloth has much of a like one.
    alike = np.linalg.norm(floor_hue) > _VIVID_FLOOR and hue @ floor_hue > 0
    if alike and sum(colour) < _MUCH_DARKER * sum(floor):
        return False
    return _score(tint, colour) - _score(tint, floor) > _ENOUGH_TINT


def _score(forms: Floats, colour: Bgr) -> float:
    return max(float((forms @ (*colour, 1)).min()), 0)
