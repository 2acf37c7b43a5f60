"""The infra-red detector: finding LEDs at the camera's full resolution."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import Pixel, Table
from goalie_core.view import View
from goalie_perception.detector import WORST_FIT, Blob, Detections, field_mask

MAX_LIGHTS = 64
_FRAMES_FOR_THRESHOLD = 8
_OVEREXPOSED_FRACTION = 0.15
_CELL = 0.015  # metres; the room's own light is measured on a grid this fine
_ABOVE_ROOM = 0.8  # of the threshold: what a light must add to the room's. The rest was the room.
_PROMINENCE = 0.8  # of the threshold: a light with that over the pixels round it has a misfit of 1
_LARGEST_RADIUS = 0.06  # metres; a glowing ball that is blurred by its speed
_SPECKLE_STEP = 6  # grey levels
_DIM_THE_CAMERA = (
    "turn auto-exposure off and shorten the exposure (v4l2-ctl -c auto_exposure=1; "
    "on older kernels the control is exposure_auto)"
)
_WHITE = 245  # the grey level from which a pixel counts as burnt out
_MOST_SPOTS = 24  # LEDs and reflections; more than this are noise breaking through
_MOST_LIT = 0.1  # of the field; more than this is the table itself glowing
_WIDEST_SPOT, _THINNEST_SPOT = 0.08, 2.5  # of the field's side; a length over the root of an area
_HEADROOM_FACTOR, _HEADROOM_LEVELS = 1.15, 15  # for flicker and noise that the frames did not show


class Spot(NamedTuple):
    """A patch of light in the picture."""

    pixel: Pixel
    radius: float


def check_exposure(picture: Picture) -> None:
    stride = max(1, len(picture) // 20)
    sample = picture[::stride, ::stride]
    white = np.count_nonzero(sample >= _WHITE) / sample.size
    if white > _OVEREXPOSED_FRACTION:
        raise GoalieError(f"{white:.0%} of the picture is white: {_DIM_THE_CAMERA}")


def choose_threshold(brightest: Picture, mask: Picture) -> int:
    """A little above the level at which noise and glowing walls break up into a few small spots.

    `brightest` is each pixel's maximum over some frames, so it takes in flicker.
    """
    field = brightest & mask
    largest = _WIDEST_SPOT * math.sqrt(cv2.countNonZero(mask))
    for level in range(4, 200, 4):
        lit = (field > level).view(np.uint8)
        count, _, stats, _ = cv2.connectedComponentsWithStats(lit)
        boxes = stats[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
        # A large reflection stays large at any level. It is masked instead.
        sprawling = boxes.max(axis=1) > np.maximum(largest, _THINNEST_SPOT * np.sqrt(stats[1:, -1]))
        if (
            count < _MOST_SPOTS
            and not sprawling.any()
            and lit.sum() < _MOST_LIT * cv2.countNonZero(mask)
        ):
            return round(_HEADROOM_FACTOR * level + _HEADROOM_LEVELS)
    raise GoalieError(f"the table is too bright to tell LEDs from it: {_DIM_THE_CAMERA}")


def find_spots(lit: Picture) -> list[Spot]:
    """The patches of a picture that is zero everywhere else. Of too many, the brightest."""
    outlines = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(outlines) > MAX_LIGHTS:
        return find_spots(np.asarray(cv2.subtract(lit, np.array([_SPECKLE_STEP], float))))
    spots = []
    for left, top, width, height in map(cv2.boundingRect, reversed(outlines)):
        moments = cv2.moments(lit[top : top + height, left : left + width])
        x, y = left + moments["m10"] / moments["m00"], top + moments["m01"] / moments["m00"]
        spots.append(Spot((x, y), max(width, height) / 2))
    return spots


class InfraredDetector:
    """Ignores whatever is dim, beside the table, or a reflection that calibration found."""

    def __init__(self, table: Table, view: View) -> None:
        self._table, self._threshold = table, table.camera.threshold
        self._first_pictures: list[Picture] = []
        self._reflections = table.camera.reflections
        self._view = view
        self.aim(view)

    def aim(self, view: View) -> None:
        table = self._table
        if self._reflections:  # they lie on the table, so they move with its picture
            places = self._view.to_table([each[:2] for each in self._reflections])
            moved = zip(view.to_pixels(places).tolist(), self._reflections, strict=True)
            self._reflections = tuple((x, y, radius) for (x, y), (_, _, radius) in moved)
        self._view, self._mask = view, field_mask(table, view)
        left, top, width, height = cv2.boundingRect(self._mask)
        self.origin, self._crop = (left, top), np.s_[top : top + height, left : left + width]
        self._reflecting = np.zeros_like(self._mask)
        for x, y, radius in self._reflections:
            cv2.circle(self._reflecting, (round(x), round(y)), round(radius), [255], cv2.FILLED)
        self._ignored = (~self._mask | self._reflecting)[self._crop].copy()
        self.lit = np.zeros_like(self._ignored)
        """By how much each pixel of the last picture, from `origin` on, passed the threshold."""
        scale = view.scale_at((table.field.width / 2, table.field.length / 2))
        cell, self._largest_radius = max(_CELL * scale, 3), _LARGEST_RADIUS * scale + 3
        self._grid = (math.ceil(width / cell), math.ceil(height / cell))
        self._wider_than_a_light = np.ones((2 * math.ceil(table.ball.diameter / _CELL) - 1,) * 2)

    def detect(self, picture: Picture, now: float) -> Detections | None:
        check_exposure(picture)
        threshold = self._threshold or self._choose_threshold(picture)
        if threshold is None:
            return None
        lights = self.lights(picture, threshold)
        whole = [light for light in lights if not light.clipped]
        return Detections(
            self._lifted(whole, self._table.ball.marker_height),
            self._lifted(lights, self._table.rover.marker_height),
        )

    def learn(self, ball: Blob | None, markers: Sequence[Blob]) -> None:
        """One LED looks like another."""

    def lights(self, picture: Picture, threshold: int) -> list[Blob]:
        """Each where it would be if it lay on the table."""
        field, (left, top) = picture[self._crop], self.origin
        cv2.subtract(field, cv2.max(self._levels(field, threshold), self._ignored), self.lit)
        spots = [Spot((x + left, y + top), radius) for (x, y), radius in find_spots(self.lit)]
        fits = [(spot, self._misfit(picture, spot, threshold)) for spot in spots]
        fits = [(spot, misfit) for spot, misfit in fits if misfit < WORST_FIT]
        points = self._view.to_table([spot.pixel for spot, _ in fits]) if fits else []
        return [
            Blob(point, pixel, radius, misfit, self.in_reflection(pixel, radius + 1))
            for point, ((pixel, radius), misfit) in zip(points, fits, strict=True)
        ]

    def in_reflection(self, pixel: Pixel, margin: float) -> bool:
        return any(math.dist(pixel, (x, y)) < size + margin for x, y, size in self._reflections)

    def _misfit(self, picture: Picture, spot: Spot, threshold: int) -> float:
        """An LED is small, and far brighter than its surroundings. An arm is neither."""
        faintness = _PROMINENCE * threshold / max(_prominence(picture, self._reflecting, spot), 1)
        return math.hypot(faintness, 2 * max(spot.radius / self._largest_radius - 1, 0))

    def _lifted(self, lights: list[Blob], height: float) -> list[Blob]:
        return [each._replace(point=self._view.lifted(each.point, height)) for each in lights]

    def _levels(self, field: Picture, threshold: int) -> Picture:
        """The threshold for each pixel: higher where daylight or an arm has brightened it."""
        coarse = cv2.resize(field, self._grid, interpolation=cv2.INTER_LINEAR)
        room = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, self._wider_than_a_light)
        room = cv2.dilate(room, np.ones((3, 3))).astype(np.float32)
        levels = np.maximum(np.minimum(room + _ABOVE_ROOM * threshold, (room + 255) / 2), threshold)
        return np.asarray(cv2.resize(levels.astype(np.uint8), field.shape[::-1]))

    def _choose_threshold(self, picture: Picture) -> int | None:
        """Without a threshold from calibration, choose one from the first few pictures."""
        self._first_pictures.append(picture.copy())
        if len(self._first_pictures) == _FRAMES_FOR_THRESHOLD:
            brightest, self._first_pictures = np.max(self._first_pictures, axis=0), []
            self._threshold = choose_threshold(brightest, self._mask)
        return self._threshold


def _prominence(picture: Picture, reflecting: Picture, spot: Spot) -> float:
    """The brightest level in a spot, less that of the brighter pixels round it but reflections."""
    (x, y), reach = spot.pixel, 1.5 * spot.radius + 3
    left, top = max(round(x - reach), 0), max(round(y - reach), 0)
    window = np.s_[top : round(y + reach) + 1, left : round(x + reach) + 1]
    box = picture[window] & ~reflecting[window]
    border = np.sort(np.concatenate([box[0], box[-1], box[:, 0], box[:, -1]]))
    return float(box[1:-1, 1:-1].max(initial=0)) - float(border[-len(border) // 8])
