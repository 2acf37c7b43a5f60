"""Lens models, as ROS's camera_info gives them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pydantic

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.section import DECIMAL_COMMA, Section, validated
from goalie_core.table import Camera, ImageSide, Lens, LensModel
from goalie_core.table_file import read_yaml

# OpenCV's default of five iterations leaves a wide lens several pixels out.
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two


class _Matrix(Section, extra="ignore"):
    rows: int | None = None
    cols: int | None = None
    data: tuple[float, ...]

    @pydantic.model_validator(mode="after")
    def _has_its_size(self) -> "_Matrix":
        if self.rows and self.cols and self.rows * self.cols != len(self.data):
            raise ValueError(
                f"data has {len(self.data)} numbers, but rows and cols make "
                f"{self.rows * self.cols} ({DECIMAL_COMMA})"
            )
        return self


class _LensFile(Section, extra="ignore"):
    """As ROS's camera_calibration saves it, or OpenCV's own sample."""

    image_width: ImageSide
    image_height: ImageSide
    camera_matrix: _Matrix
    distortion_model: LensModel = "plumb_bob"
    distortion_coefficients: _Matrix

    @pydantic.model_validator(mode="after")
    def _model_is_clear(self) -> "_LensFile":
        named = "distortion_model" in self.model_fields_set
        if not named and len(self.distortion_coefficients.data) == 4:
            raise ValueError("distortion_model: missing, and four terms may be a fisheye's")
        return self


def lens_from_info(
    model: str, size: tuple[int, int], matrix: Sequence[float], terms: Sequence[float], source: str
) -> Lens | None:
    """None for an all-zero camera matrix, which is how ROS says that a camera is uncalibrated."""
    if len(matrix) != 9:
        raise GoalieError(f"{source}: the camera matrix needs 9 numbers, not {len(matrix)}")
    if not any(matrix):
        return None
    keys = {
        "model": model or "plumb_bob",
        "size": size,
        "focal": (matrix[0], matrix[4]),
        "centre": (matrix[2], matrix[5]),
        "distortion": list(terms) or [0.0] * 5,
    }
    return validated(Lens, keys, source)


def lens_from_message(info: Any) -> Lens | None:
    """For the pictures as they are sent: the sensor's region of interest, binned."""
    roi, (fx, _, cx, _, fy, cy, *_) = info.roi, info.k.tolist()
    across, down = info.binning_x or 1, info.binning_y or 1
    size = ((roi.width or info.width) // across, (roi.height or info.height) // down)
    cx, cy = (cx - roi.x_offset + 0.5) / across - 0.5, (cy - roi.y_offset + 0.5) / down - 0.5
    matrix = [fx / across, 0, cx, 0, fy / down, cy, 0, 0, 1] if any(info.k) else [0.0] * 9
    return lens_from_info(info.distortion_model, size, matrix, info.d.tolist(), "camera_info")


def read_lens(path: Path | str) -> Lens | None:
    file = validated(_LensFile, read_yaml(path), path)
    size = (file.image_width, file.image_height)
    terms = file.distortion_coefficients.data
    return lens_from_info(file.distortion_model, size, file.camera_matrix.data, terms, str(path))


def lens_of(camera: Camera) -> Lens | None:
    """The lens that a table file gives, through `info` or in the file itself."""
    return (read_lens(camera.info) if camera.info else None) or camera.lens


def plain_lens(size: tuple[int, int], k1: float = 0.0) -> Lens:
    """What a webcam is taken to be when there is no lens data: about 65 degrees across."""
    focal, centre = 0.8 * max(size), ((size[0] - 1) / 2, (size[1] - 1) / 2)
    terms = (k1, 0, 0, 0, 0)
    return Lens(model="plumb_bob", size=size, focal=(focal, focal), centre=centre, distortion=terms)


class Optics:
    """Converts between raw pixels and rays, which are (x/z, y/z) in the camera's frame."""

    def __init__(self, lens: Lens) -> None:
        (fx, fy), (cx, cy) = lens.focal, lens.centre
        self.matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        self._fisheye = lens.model == "equidistant"
        self._terms = np.array(lens.distortion[:4] if self._fisheye else lens.distortion, float)

    def rays(self, pixels: Floats) -> Floats:
        """Both are [n, 1, 2], as OpenCV has them."""
        if self._fisheye:
            return np.asarray(cv2.fisheye.undistortPoints(pixels, self.matrix, self._terms))
        rays = _undistort(pixels, self.matrix, self._terms, R=None, P=None, criteria=_CONVERGED)
        return np.asarray(rays)

    def pixels(self, rays: Floats) -> Floats:
        if self._fisheye:
            return np.asarray(cv2.fisheye.distortPoints(rays, self.matrix, self._terms))
        points, unmoved = np.dstack([rays, np.ones((len(rays), 1))]), np.zeros(3)
        return np.asarray(cv2.projectPoints(points, unmoved, unmoved, self.matrix, self._terms)[0])
