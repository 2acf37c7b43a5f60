"""The colour detector: a coloured ball, and two paper discs on the rover, in room light."""

import math
from collections.abc import Sequence

import numpy as np

from goalie_core.colours import Bgr, bgr_of
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import Table
from goalie_core.view import View
from goalie_perception.appearance import GREY, Appearance
from goalie_perception.detector import Blob, Detections, field_mask, marker_band, strip_mask
from goalie_perception.disc_finder import DiscFinder

_MARKER_DIAMETER = 0.042  # metres; from half to twice this is found, and then its size is learned
_FLOOR_EVERY = 0.25  # seconds
_FLOOR_ROWS = 40  # of the picture, that are sampled


class ColourDetector:
    """It looks for whichever of the ball and the markers the table file gives a colour."""

    def __init__(self, table: Table, view: View) -> None:
        self._table, self._floor_seen_at = table, -math.inf
        self._ball, self._marker = (
            Appearance(bgr_of(colour)) if colour else None
            for colour in (table.ball.colour, table.rover.marker_colour)
        )
        self.aim(view)

    def aim(self, view: View) -> None:
        table, ball, height = self._table, self._table.ball, self._table.rover.marker_height
        self._field = field_mask(table, view)
        band = strip_mask(table, view, table.field.length - marker_band(table), height)
        self._balls = self._markers = None
        if self._ball:
            self._balls = DiscFinder(
                self._ball, view, self._field, ball.diameter, ball.marker_height
            )
        if self._marker and band.any():  # a video may leave the rover out
            self._markers = DiscFinder(self._marker, view, band, _MARKER_DIAMETER, height)

    def detect(self, picture: Picture, now: float) -> Detections:
        if self._ball and now - self._floor_seen_at > _FLOOR_EVERY:
            self._ball.lay_on(floor_colour(picture, self._field))
            self._floor_seen_at = now
        finders = (self._balls, self._markers)
        return Detections(*(each.find(picture, now) if each else [] for each in finders))

    def learn(self, ball: Blob | None, markers: Sequence[Blob]) -> None:
        if ball and self._balls:
            self._balls.learn(ball)
        if self._markers:
            self._markers.is_searching = len(markers) < (1 if self._table.rover.on_rail else 2)
            if markers:
                self._markers.learn(min(markers, key=lambda marker: marker.misfit))


def floor_colour(picture: Picture, mask: Picture) -> Bgr:
    step = max(len(picture) // _FLOOR_ROWS, 1)
    samples = picture[::step, ::step][mask[::step, ::step] > 0]
    blue, green, red = np.median(samples, axis=0).tolist() if len(samples) else GREY
    return blue, green, red


def require_colours(table: Table, with_rover: bool = True) -> None:
    colours = {"ball.colour": table.ball.colour, "rover.marker_colour": table.rover.marker_colour}
    for key, colour in list(colours.items())[: 1 + with_rover]:
        if table.camera.in_colour and colour is None:
            raise GoalieError(
                f"the table file has no {key}: give one, such as orange, or run `goalie calibrate`"
            )
