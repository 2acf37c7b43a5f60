"""ROS image messages to grey pictures. Any object with the message's fields will do."""

import io
from typing import Any

import cv2
import numpy as np
import PIL.Image

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import MAX_IMAGE_SIDE

PIL.Image.MAX_IMAGE_PIXELS = None  # goalie's own limit is lower, and names the size

_UYVY, _YUYV = (2, cv2.COLOR_YUV2GRAY_UYVY), (2, cv2.COLOR_YUV2GRAY_YUY2)
# ROS names a Bayer pattern from the first row and column, and OpenCV from the second.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2GRAY,
    "bggr": cv2.COLOR_BayerRG2GRAY,
    "gbrg": cv2.COLOR_BayerGR2GRAY,
    "grbg": cv2.COLOR_BayerGB2GRAY,
}
_DEEP = {"mono": (1, None), "rgb": (3, cv2.COLOR_RGB2GRAY), "bgr": (3, cv2.COLOR_BGR2GRAY)}
_DEEP |= {"rgba": (4, cv2.COLOR_RGBA2GRAY), "bgra": (4, cv2.COLOR_BGRA2GRAY)}
_DEEP |= {f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()}

ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * depth}": (depth, *how) for name, how in _DEEP.items() for depth in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, *_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, *_YUYV)),
    **dict.fromkeys(("8uc1", "nv12", "nv21", "nv24"), (1, 1, None)),  # NV starts with its greys
    "16uc1": (2, 1, None),
    "8uc3": (1, 3, cv2.COLOR_BGR2GRAY),
}
"""Bytes a sample, samples a pixel, and OpenCV's conversion to grey."""


class UndecodableFrameError(GoalieError):
    """One compressed frame is damaged. The next may be sound."""


def grey_picture(message: Any) -> Picture:
    """From a sensor_msgs Image or CompressedImage."""
    return _from_raw(message) if hasattr(message, "encoding") else _from_compressed(message)


def _from_raw(image: Any) -> Picture:
    try:
        depth, channels, conversion = ENCODINGS[image.encoding.lower()]
    except KeyError:
        raise GoalieError(
            f"unknown image encoding {image.encoding!r:.40}: set the camera to mono8, rgb8 or yuyv"
        ) from None
    height, width, step = image.height, image.width, image.step
    _check_size(width, height)
    if step < width * channels * depth or len(image.data) < step * height:
        raise GoalieError(
            f"image data is too short: {len(image.data)} bytes in rows of {step} "
            f"for {width}x{height} {image.encoding}"
        )
    sample = "u1" if depth == 1 else ">u2" if image.is_bigendian else "<u2"
    strides = (step, channels * depth, depth)
    pixels: Any = np.ndarray((height, width, channels), sample, image.data, 0, strides)
    if depth == 2:
        pixels = cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=1 / 257)
    grey: Picture = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    return grey.reshape(height, width)


def _from_compressed(image: Any) -> Picture:
    """The data decides, since drivers often get `format` wrong."""
    try:
        # From the header alone, since a few bytes can claim a picture of gigabytes.
        _check_size(*PIL.Image.open(io.BytesIO(image.data)).size)
        data = np.frombuffer(image.data, np.uint8)
        grey = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    except (OSError, ValueError, cv2.error):
        grey = None
    if grey is None:
        raise UndecodableFrameError("a compressed frame could not be decoded")
    return np.asarray(grey)


def _check_size(width: int, height: int) -> None:
    if min(width, height) < 2 or max(width, height) > MAX_IMAGE_SIDE:
        raise GoalieError(f"image size {width}x{height} is outside 2 to {MAX_IMAGE_SIDE} a side")
