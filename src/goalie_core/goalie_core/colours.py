"""Colours as people write them, and how unlike two of them look to a camera."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import ImageColor

Bgr = tuple[float, float, float]
"""From 0 to 255, in OpenCV's order."""

# Each of these is a difference of 1: about where two things get different colour names.
_HUE_TOLERANCE = math.radians(33)
_SATURATION_TOLERANCE = math.log(4)
_LIGHTNESS_TOLERANCE = math.log(2.5)
_GREY_SATURATION = 0.1  # a camera's white balance can give a white thing this much
_TINGE = 0.06
_VIVID_SATURATION = 0.2
_DARKEST = 0.25  # a black thing is photographed at about this lightness


def checked_colour(given: Any) -> str:
    """A CSS name or "#rrggbb", in lower case and with no spaces."""
    name = re.sub(r"[\s_-]", "", given).lower() if isinstance(given, str) else ""
    name = f"#{name}" if re.fullmatch(r"[0-9a-f]{6}", name) else name
    if name not in ImageColor.colormap and not re.fullmatch(r"#([0-9a-f]{3}){1,2}", name):
        raise ValueError('should be a CSS name such as orange, or "#ff8020" in quotes')
    return name


def bgr_of(name: str) -> Bgr:
    # CSS's orange is yellower than nearly all that people call orange.
    red, green, blue = ImageColor.getrgb("#ff8020" if name == "orange" else name)[:3]
    return blue, green, red


def hex_of(colour: Sequence[float]) -> str:
    return "#" + "".join(f"{round(channel):02x}" for channel in reversed(colour))


class Shade(NamedTuple):
    """A colour in Oklab's polar form. More or less light changes only its lightness."""

    lightness: float
    saturation: float
    hue: float

    @classmethod
    def of(cls, colour: Sequence[float]) -> "Shade":
        b, g, r = ((channel / 255) ** 2.2 for channel in colour)
        long = (0.4122 * r + 0.5363 * g + 0.0515 * b) ** (1 / 3)
        medium = (0.2119 * r + 0.6807 * g + 0.1074 * b) ** (1 / 3)
        short = (0.0883 * r + 0.2817 * g + 0.6300 * b) ** (1 / 3)
        lightness = max(0.2105 * long + 0.7936 * medium - 0.0041 * short, _DARKEST)
        redness = 1.9780 * long - 2.4286 * medium + 0.4506 * short
        yellowness = 0.0259 * long + 0.7828 * medium - 0.8087 * short
        chroma, hue = math.hypot(redness, yellowness), math.atan2(yellowness, redness)
        return cls(lightness, chroma / lightness, hue)

    def difference(self, other: "Shade", hue_slack: float = 0.0) -> float:
        """0 for the same colour, and 1 for another. Greys differ in lightness, others in hue."""
        paler, richer = sorted((self.saturation, other.saturation))
        hue = max(abs(math.remainder(self.hue - other.hue, math.tau)) - hue_slack, 0)
        hue *= min(paler / _GREY_SATURATION, 1) ** 1.5
        saturation = math.log((richer + _GREY_SATURATION) / (paler + _GREY_SATURATION))
        lightness = math.log(self.lightness / other.lightness) / (1 + paler / _VIVID_SATURATION)
        # No light makes a vivid thing quite grey.
        bleached = max(1 - paler / _TINGE, 0) * min(max(richer / _GREY_SATURATION - 1, 0), 1)
        return math.hypot(
            bleached,
            hue / _HUE_TOLERANCE,
            saturation / _SATURATION_TOLERANCE,
            lightness / _LIGHTNESS_TOLERANCE,
        )


def difference(first: Sequence[float], second: Sequence[float]) -> float:
    return Shade.of(first).difference(Shade.of(second))
