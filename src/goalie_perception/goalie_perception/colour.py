"""The colour detector: a coloured ball, and two paper discs on the rover, in room light."""

from collections.abc import Sequence

import numpy as np

from goalie_core.colours import Bgr, bgr_of
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import Table
from goalie_core.view import View
from goalie_perception.appearance import Appearance
from goalie_perception.detector import Blob, Detections, field_mask, marker_band, strip_mask
from goalie_perception.disc_finder import DiscFinder

_MARKER_DIAMETER = 0.042  # metres; from half to twice this is found, and then its size is learned
_ROVER_GREY = (110, 110, 110)  # what a marker is taken to lie on, the rover's colour being unknown
_BLANK = 12  # levels between the darkest and the lightest of a picture that shows nothing


class ColourDetector:
    """It looks for whichever of the ball and the markers the table file gives a colour."""

    def __init__(self, table: Table, view: View) -> None:
        self._table = table
        self._ball: Appearance | None = None
        marker = table.rover.marker_colour
        self._marker = Appearance(_as_meant(marker), _ROVER_GREY) if marker else None
        self.aim(view)

    def aim(self, view: View) -> None:
        table, self._view = self._table, view
        self._field = field_mask(table, view)
        self._balls: DiscFinder | None = None
        self._markers: DiscFinder | None = None
        height = table.rover.marker_height
        band = strip_mask(table, view, table.field.length - marker_band(table), height)
        if self._marker and band.any():  # a video may leave the rover out
            self._markers = DiscFinder(self._marker, view, band, _MARKER_DIAMETER, height)

    def detect(self, picture: Picture, now: float) -> Detections:
        self._balls = self._balls or self._ball_finder(picture)
        finders = (self._balls, self._markers)
        return Detections(*(each.find(picture, now) if each else [] for each in finders))

    def learn(self, ball: Blob | None, markers: Sequence[Blob]) -> None:
        if ball and self._balls:
            self._balls.learn(ball)
        if markers and self._markers:
            self._markers.learn(min(markers, key=lambda marker: marker.misfit))

    def _ball_finder(self, picture: Picture) -> DiscFinder | None:
        """The floor decides how the ball stands out, so this waits for a picture that shows it."""
        ball = self._table.ball
        if ball.colour is None or np.ptp(picture[::8, ::8]) < _BLANK:
            return None
        floor = floor_colour(picture, self._field)
        self._ball = self._ball or Appearance(_as_meant(ball.colour), floor)
        return DiscFinder(self._ball, self._view, self._field, ball.diameter, ball.marker_height)


def _as_meant(name: str) -> Bgr:
    """CSS's orange is yellower than nearly all that people call orange."""
    return bgr_of("#ff8020" if name == "orange" else name)


def floor_colour(picture: Picture, mask: Picture) -> Bgr:
    blue, green, red = np.median(picture[::4, ::4][mask[::4, ::4] > 0], axis=0).tolist()
    return blue, green, red


def require_colours(table: Table, with_rover: bool = True) -> None:
    colours = {"ball.colour": table.ball.colour, "rover.marker_colour": table.rover.marker_colour}
    for key, colour in list(colours.items())[: 1 + with_rover]:
        if table.camera.in_colour and colour is None:
            raise GoalieError(
                f"the table file has no {key}: give one, such as orange, or run `goalie calibrate`"
            )
