"""What the page shows during calibration: the camera, the corners, and what is found in it."""

import time
from typing import Any, Literal

import cv2
import numpy as np

from goalie.page.server import Order, data_url
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import size_of
from goalie_core.table import Corners, Lens, Pixel, Table
from goalie_core.view import View, field_outline, view_of
from goalie_perception.colour_calibration import colour_at, objection_to
from goalie_perception.pipeline import Perception

_LIFT = (255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)
_STRAIGHT_WIDTH = 240
_MARGIN = 0.1  # of the field, on each side
_GRID = 24  # the straightening is worked out on a grid this fine, and stretched


class StopRequested(GoalieError):
    def __init__(self) -> None:
        super().__init__("stopped on request")


class CalibrationPage:
    def __init__(self, table: Table) -> None:
        self._notice = ""
        self._watching: tuple[Table, Perception] | None = None
        self.picture: Picture | None = None
        self.lens: Lens | None = None
        self.news = "Waiting for the camera."
        self.asking = False
        """Only then can the corners and colours be changed, or motion be allowed."""
        self.accepted: Table | None = None
        self.may_move = self.stopped = False
        self.objection = ""
        """Why the person is being asked again."""
        self._ending: str | None = None
        self.show(table)

    def show(self, table: Table) -> None:
        self._table = table
        self._pixels: list[Pixel] = table.camera.corners.pixels if table.camera.corners else []

    def tell_ending(self, ending: Literal["calibrated", "failed", "stopped"], news: str) -> None:
        self._ending, self.news, self._notice, self.objection = ending, news, "", ""

    def snapshot(self, viewer: str) -> dict[str, Any]:
        table = self._table
        snapshot: dict[str, Any] = {
            "mode": "calibration",
            "prompt": self.news,
            "ending": self._ending,
            "corners": self._pixels,
            "asking": self.asking,
            "notice": self._notice or self.objection,
        }
        if table.camera.in_colour:
            snapshot["colours"] = {"ball": table.ball.colour, "marker": table.rover.marker_colour}
        if (picture := self.picture) is None or self._ending:
            return snapshot
        # Behind its filter an infra-red camera is nearly blind to the walls, so the dark is lifted.
        shown = picture if table.camera.in_colour else np.asarray(cv2.LUT(picture, _LIFT), np.uint8)
        snapshot |= {"picture": data_url(shown), "size": size_of(picture)}
        if len(self._pixels) < 4:
            return snapshot
        try:
            table = self._as_marked()
            view = view_of(table, size_of(picture), self.lens)
            snapshot["outline"] = view.to_pixels(field_outline(table)).tolist()
            snapshot["straight"] = data_url(self._straightened(shown, view))
            # While the rover moves, calibration needs the processor.
            return snapshot | self._found(table, picture) if self.asking else snapshot
        except GoalieError as error:
            return snapshot | {"notice": str(error)}

    def obey(self, order: Order, viewer: str) -> None:
        self.stopped |= order.do == "stop"
        if not self.asking:
            return
        if order.do in ("corners", "accept"):
            self._pixels, self._notice = [(round(x, 1), round(y, 1)) for x, y in order.pixels], ""
        try:
            if order.do in ("ball", "marker"):
                self.accepted, self._notice = self._with_colour(order), ""
            elif order.do == "arm" and self._as_marked() == self._table:
                self.may_move = True
            elif order.do in ("accept", "arm"):  # what the page shows is what must be used
                self.accepted = self._as_marked()
        except GoalieError as error:
            self._notice = str(error)

    def _as_marked(self) -> Table:
        return self._table.replace(camera={"corners": Corners.of(self._pixels)})

    def _with_colour(self, order: Order) -> Table:
        picture = self.picture
        if picture is None or picture.ndim != 3 or not order.pixels or len(self._pixels) < 4:
            raise GoalieError("Mark the corners first.")
        colour, table = colour_at(picture, order.pixels[0]), self._as_marked()
        if order.do == "ball":
            table = table.replace(ball={"colour": colour})
        else:
            table = table.replace(rover={"marker_colour": colour})
        if fault := objection_to(table, view_of(table, size_of(picture), self.lens), picture):
            raise GoalieError(f"Not taken, since {fault}.")
        return table

    def _found(self, table: Table, picture: Picture) -> dict[str, Any]:
        """What play would take for the ball and the markers."""
        if self._watching is None or self._watching[0] != table:
            unreferenced = table.replace(camera={"reference": None})
            self._watching = (table, Perception(unreferenced, size_of(picture), self.lens))
        sighting = self._watching[1].see(picture, time.monotonic())
        return {
            "ball": sighting.ball_blob and sighting.ball_blob.pixel,
            "markers": [marker.pixel for marker in sighting.markers],
        }

    def _straightened(self, picture: Picture, view: View) -> Picture:
        field = self._table.field
        fractions = (np.arange(_GRID) + 0.5) / _GRID * (1 + 2 * _MARGIN) - _MARGIN
        grid = view.to_pixels(
            np.dstack(np.meshgrid(fractions * field.width, fractions * field.length))
        )
        size = (_STRAIGHT_WIDTH, round(_STRAIGHT_WIDTH * field.length / field.width))
        columns, rows = (
            cv2.resize(each, size) for each in grid.T.reshape(2, _GRID, _GRID).astype(np.float32)
        )
        return np.asarray(cv2.remap(picture, columns, rows, cv2.INTER_LINEAR))
