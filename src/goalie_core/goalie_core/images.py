"""ROS image messages to pictures. Any object with the message's fields will do."""

import io
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import MAX_IMAGE_SIDE

PIL.Image.MAX_IMAGE_PIXELS = None  # goalie's own limit is lower, and names the size


class Encoding(NamedTuple):
    depth: int
    """Bytes a sample."""
    channels: int
    to_grey: int | None
    """OpenCV's conversion, or None where the samples are that already."""
    to_bgr: int | None


_UYVY = Encoding(1, 2, cv2.COLOR_YUV2GRAY_UYVY, cv2.COLOR_YUV2BGR_UYVY)
_YUYV = Encoding(1, 2, cv2.COLOR_YUV2GRAY_YUY2, cv2.COLOR_YUV2BGR_YUY2)
_DEEP = {
    "mono": (1, None, None),
    "rgb": (3, cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2BGR),
    "bgr": (3, cv2.COLOR_BGR2GRAY, None),
    "rgba": (4, cv2.COLOR_RGBA2GRAY, cv2.COLOR_RGBA2BGR),
    "bgra": (4, cv2.COLOR_BGRA2GRAY, cv2.COLOR_BGRA2BGR),
    # ROS names a Bayer pattern from the first row and column, and OpenCV from the second.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2GRAY, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2GRAY, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2GRAY, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2GRAY, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    **{f"{name}{8 * size}": Encoding(size, *how) for name, how in _DEEP.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), _UYVY),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _YUYV),
    # The NV encodings start with their greys, and a plane of colours follows.
    "nv12": Encoding(1, 1, None, cv2.COLOR_YUV2BGR_NV12),
    "nv21": Encoding(1, 1, None, cv2.COLOR_YUV2BGR_NV21),
    "nv24": Encoding(1, 1, None, cv2.COLOR_YUV2BGR),
    "8uc1": Encoding(1, *_DEEP["mono"]),
    "16uc1": Encoding(2, *_DEEP["mono"]),
    "8uc3": Encoding(1, *_DEEP["bgr"]),
}


class UndecodableFrameError(GoalieError):
    """One compressed frame is damaged. The next may be sound."""


def picture_of(message: Any, in_colour: bool = False) -> Picture:
    """From a sensor_msgs Image or CompressedImage: grey, or BGR if that is asked for."""
    raw = hasattr(message, "encoding")
    picture = _from_raw(message, in_colour) if raw else _from_compressed(message, in_colour)
    if in_colour and picture.ndim == 2:
        raise GoalieError(
            "the camera's pictures are grey, but camera.perception is colour: set the camera to "
            "rgb8 or yuyv, or use an infra-red table file"
        )
    return picture


def from_bgr(frame: Any, in_colour: bool) -> Picture:
    """A frame that OpenCV has read, as `picture_of` would give it."""
    return np.asarray(frame if in_colour else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))


def size_of(picture: Picture) -> tuple[int, int]:
    return picture.shape[1], picture.shape[0]


def _from_raw(image: Any, in_colour: bool) -> Picture:
    name = image.encoding.lower()
    if name not in ENCODINGS:
        raise GoalieError(
            f"unknown image encoding {image.encoding!r:.40}: set the camera to mono8, rgb8 or yuyv"
        )
    encoding, height, width = ENCODINGS[name], image.height, image.width
    check_size(width, height)
    pixels = _plane(image, (height, width, encoding.channels), encoding.depth, image.step)
    if encoding.depth == 2:
        pixels = cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=1 / 257)
    if in_colour and name == "nv24":
        colours = _plane(image, (height, width, 2), 1, 2 * image.step, height * image.step)
        pixels = np.dstack([pixels, colours])
    elif in_colour and name.startswith("nv"):
        pixels = _plane(image, (height * 3 // 2, width, 1), 1, image.step)
    conversion = encoding.to_bgr if in_colour else encoding.to_grey
    try:
        picture: Picture = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error:  # neighbouring pixels share their colour, so the sides must be even
        raise GoalieError(f"{name} images cannot be {width}x{height}") from None
    return picture[..., 0] if picture.shape[2:] == (1,) else picture


def _plane(image: Any, shape: tuple[int, int, int], depth: int, step: int, start: int = 0) -> Any:
    rows, columns, channels = shape
    if step < columns * channels * depth or len(image.data) < start + step * rows:
        raise GoalieError(
            f"image data is too short: {len(image.data)} bytes in rows of {image.step} "
            f"for {image.width}x{image.height} {image.encoding}"
        )
    sample = "u1" if depth == 1 else ">u2" if image.is_bigendian else "<u2"
    return np.ndarray(shape, sample, image.data, start, (step, channels * depth, depth))


def _from_compressed(image: Any, in_colour: bool) -> Picture:
    """The data decides, since drivers often get `format` wrong."""
    try:
        # From the header alone, since a few bytes can claim a picture of gigabytes.
        check_size(*PIL.Image.open(io.BytesIO(image.data)).size)
        mode = cv2.IMREAD_ANYCOLOR if in_colour else cv2.IMREAD_GRAYSCALE
        data = np.frombuffer(image.data, np.uint8)
        picture = cv2.imdecode(data, mode | cv2.IMREAD_IGNORE_ORIENTATION)
    except (OSError, ValueError, cv2.error):
        picture = None
    if picture is None:
        raise UndecodableFrameError("a compressed frame could not be decoded")
    return np.asarray(picture)


def check_size(width: int, height: int) -> None:
    if min(width, height) < 2 or max(width, height) > MAX_IMAGE_SIDE:
        raise GoalieError(f"image size {width}x{height} is outside 2 to {MAX_IMAGE_SIDE} a side")
