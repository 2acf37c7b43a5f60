"""What the page shows during calibration: the camera, the corners, and the field straightened."""

from typing import Any

import cv2
import numpy as np

from goalie.page.server import Order, data_url
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.health import Level
from goalie_core.section import validated
from goalie_core.table import Corners, Lens, Pixel, Table
from goalie_core.view import View, field_outline, view_of

_LIFT = (255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)
_STRAIGHT_WIDTH = 240
_MARGIN = 0.1  # of the field, on each side
_GRID = 24  # the straightening is worked out on a grid this fine, and stretched


class CalibrationPage:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._pixels: list[Pixel] = table.camera.corners.pixels if table.camera.corners else []
        self._notice = ""
        self.picture: Picture | None = None
        self.lens: Lens | None = None
        self.news = "Waiting for the camera."
        self.asking = False
        """Only then can the corners be changed, or motion be allowed."""
        self.accepted: Corners | None = None
        self.may_move = self.stopped = False

    def show_corners(self, corners: Corners) -> None:
        self._pixels = corners.pixels

    def snapshot(self) -> dict[str, Any]:
        snapshot = {
            "mode": "calibration",
            "health": [{"name": "calibration", "level": Level.OK, "message": self.news}],
            "corners": self._pixels,
            "asking": self.asking,
            "notice": self._notice,
        }
        if (picture := self.picture) is None:
            return snapshot
        size = (picture.shape[1], picture.shape[0])
        # Behind its filter the camera is nearly blind to the walls, so the dark is lifted.
        lifted = np.asarray(cv2.LUT(picture, _LIFT), np.uint8)
        snapshot |= {"picture": data_url(lifted), "size": size}
        if len(self._pixels) < 4:
            return snapshot
        try:
            view = view_of(
                self._table.replace(camera={"corners": self._corners()}), size, self.lens
            )
        except GoalieError as error:
            return snapshot | {"notice": str(error)}
        outline = view.to_pixels(field_outline(self._table)).tolist()
        return snapshot | {
            "outline": outline,
            "straight": data_url(self._straightened(lifted, view)),
        }

    def obey(self, order: Order) -> None:
        self.stopped |= order.do == "stop"
        if not self.asking:
            return
        self.may_move |= order.do == "arm"
        if order.do in ("corners", "accept"):
            self._pixels, self._notice = [(round(x, 1), round(y, 1)) for x, y in order.pixels], ""
        if order.do == "accept":
            try:
                self.accepted = self._corners()
            except GoalieError as error:
                self._notice = str(error)

    def _corners(self) -> Corners:
        return validated(
            Corners, dict(zip(Corners.model_fields, self._pixels, strict=False)), "The corners"
        )

    def _straightened(self, picture: Picture, view: View) -> Picture:
        field = self._table.field
        shares = (np.arange(_GRID) + 0.5) / _GRID * (1 + 2 * _MARGIN) - _MARGIN
        grid = view.to_pixels(np.dstack(np.meshgrid(shares * field.width, shares * field.length)))
        size = (_STRAIGHT_WIDTH, round(_STRAIGHT_WIDTH * field.length / field.width))
        columns, rows = (
            cv2.resize(each, size) for each in grid.T.reshape(2, _GRID, _GRID).astype(np.float32)
        )
        return np.asarray(cv2.remap(picture, columns, rows, cv2.INTER_LINEAR))
