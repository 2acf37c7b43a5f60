"""How a camera sees a table: raw pixels to table coordinates, and back."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.lens import Optics, plain_lens
from goalie_core.table import Lens, Pixel, Table

Point = tuple[float, float]

_OVERHANG = 0.25  # of the picture, by which a corner may lie outside it
_NUDGE = 0.01  # metres


class View:
    """Fixed by four points on the table and the pixels that show them."""

    def __init__(self, points: Sequence[Point], pixels: Sequence[Pixel], lens: Lens) -> None:
        self.size, self.lens = lens.size, lens
        self._optics = Optics(lens)
        rays = self._optics.rays(_column(pixels))
        self._to_rays = cv2.getPerspectiveTransform(
            np.array(points, np.float32), rays.astype(np.float32)
        )
        self._to_table = np.linalg.inv(self._to_rays)
        # The homography is [r1 r2 t] up to scale, which gives the camera's place.
        along_x, along_y, origin = self._to_rays.T
        scale = np.sqrt(np.linalg.norm(along_x) * np.linalg.norm(along_y))
        axes = np.column_stack([along_x, along_y, np.cross(along_x, along_y) / scale])
        x, y, z = np.linalg.solve(axes, -origin).tolist()
        self._below_camera, self._camera_height = (x, y), abs(z)
        # A mirrored picture is one taken from below, with its x reversed.
        turned = axes / scale * np.sign(origin[2]) * np.array([1, 1, np.sign(origin[2])])
        self._camera_axes = turned.T if z < 0 else np.diag([1, 1, -1]) @ turned.T * (-1, 1, 1)

    @property
    def camera_pose(self) -> tuple[Floats, Floats]:
        """Its place and its optical frame's axes, in the table's frame, whose z is down."""
        left, _, right = np.linalg.svd(self._camera_axes)
        return np.array([*self._below_camera, -self._camera_height]), left @ right

    def to_table(self, pixels: ArrayLike) -> list[Point]:
        """Where the line of sight through each pixel meets the table."""
        points = cv2.perspectiveTransform(self._optics.rays(_column(pixels)), self._to_table)
        return [(x, y) for [[x, y]] in points.tolist()]

    def lifted(self, point: Point, height: float) -> Point:
        """Where a light really is that seems to lie at `point` but is `height` above the table."""
        fraction, (x, y) = height / self._camera_height, self._below_camera
        return point[0] + (x - point[0]) * fraction, point[1] + (y - point[1]) * fraction

    def to_pixels(self, points: ArrayLike, height: float = 0.0) -> Floats:
        below = np.array(self._below_camera)
        seeming = below + (_column(points) - below) / (1 - height / self._camera_height)
        rays = np.asarray(cv2.perspectiveTransform(seeming, self._to_rays), float)
        return self._optics.pixels(rays)[:, 0]

    def scale_at(self, point: Point, height: float = 0.0) -> float:
        """Pixels to the metre there, as the geometric mean of the two directions."""
        x, y = point
        here, *moved = self.to_pixels([point, (x + _NUDGE, y), (x, y + _NUDGE)], height)
        return float(np.sqrt(abs(np.linalg.det(np.array(moved) - here))) / _NUDGE)


def _column(points: ArrayLike) -> Floats:
    return np.asarray(points, float).reshape(-1, 1, 2)


def field_corners(table: Table, inset: float = 0.0) -> list[Point]:
    """Far left, far right, near right and near left, `inset` from the walls."""
    right, line = table.field.width - inset, table.field.length
    return [(inset, inset), (right, inset), (right, line), (inset, line)]


def field_outline(table: Table) -> Floats:
    """Enough points round the field to show how a lens bends its sides."""
    corners = field_corners(table)
    return np.linspace(corners, np.roll(corners, -1, axis=0), 16, axis=1).reshape(-1, 2)


def lens_for_size(lens: Lens | None, size: tuple[int, int]) -> Lens:
    if lens is not None and lens.size != size:
        raise GoalieError(
            f"the lens data is for {lens.size[0]}x{lens.size[1]} images, but the camera gives "
            f"{size[0]}x{size[1]}: correct camera.info, camera.lens or the driver's camera_info"
        )
    return lens or plain_lens(size)


def view_of(table: Table, size: tuple[int, int], lens: Lens | None) -> View:
    camera = table.camera
    if camera.corners is None:
        raise GoalieError("the table file has no camera.corners: run `goalie calibrate`")
    if camera.size not in (None, size):
        raise GoalieError(
            f"camera.size is {list(camera.size or ())}, but the camera gives {size[0]}x{size[1]}: "
            "set the camera back, or delete size, corners and lens and calibrate again"
        )
    if np.abs(np.divide(camera.corners.pixels, size) - 0.5).max() > 0.5 + _OVERHANG:
        raise GoalieError(f"camera.corners lie far outside the camera's {size[0]}x{size[1]} pixels")
    return View(field_corners(table), camera.corners.pixels, lens_for_size(lens, size))
