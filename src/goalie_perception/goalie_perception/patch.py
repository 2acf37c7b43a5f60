"""Measuring one bright patch of a score picture: its place, its shape and its colour."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from goalie_core.colours import Bgr
from goalie_core.field import Picture

BLUR = 2.5
"""Pixels over which a lens and JPEG spread the smallest thing."""
_FILL_FROM_SEED = 8 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE | 1 << 8
_RING_GAP, _RING_WIDTH = 0.15, 0.3  # of the patch's width
_COLOUR_TO_SCORE = 0.2  # a poorly guessed hue scores low, though the thing is plain to see
_THINNEST_BLUR = 0.35  # the least fraction of an exposure for which a streak's colour is corrected


class Patch(NamedTuple):
    x: float
    y: float
    width: float
    length: float
    angle: float
    """Of its length."""
    fullness: float
    """Its area over that of the ellipse with the same moments: 1 for a disc, 0.95 for a square."""
    contrast: float
    clutter: float
    """The score in a ring round it, as a fraction of its own. A fingertip has a finger there."""
    overlap: float
    """The fraction of it that was there a moment ago."""
    colour: Bgr
    """As it would be without blur."""
    is_cut: bool
    """By the edge of the picture."""

    @property
    def streak(self) -> tuple[float, float]:
        extra = self.length - self.width
        return extra * math.cos(self.angle), extra * math.sin(self.angle)


class Evidence(NamedTuple):
    """Pictures of the same pixels, from which a patch is measured."""

    picture: Picture
    score: Picture
    """Over the floor's."""
    earlier: Picture
    """The score a moment ago."""


class Region(NamedTuple):
    """The pixels joined to a seed that are above a level."""

    mask: Picture
    """1 for each of them, within `box`."""
    box: tuple[slice, slice]
    extent: int
    """The longer side of the rectangle round them."""
    is_cut: bool


def region_at(score: Picture, seed: tuple[int, int], level: float, margin: int) -> Region:
    """The region's box has `margin` pixels to spare on each side."""
    mask = np.zeros((score.shape[0] + 2, score.shape[1] + 2), np.uint8)
    below = max(float(score[seed[::-1]]) - level, 0)
    left, top, width, height = cv2.floodFill(score, mask, seed, 0, below, 255, _FILL_FROM_SEED)[3]
    rows = slice(max(top - margin, 0), top + height + margin)
    columns = slice(max(left - margin, 0), left + width + margin)
    is_cut = 0 in (left, top, score.shape[0] - top - height, score.shape[1] - left - width)
    return Region(mask[1:-1, 1:-1][rows, columns], (rows, columns), max(width, height), is_cut)


def measure(region: Region, evidence: Evidence, weights: Picture) -> Patch | None:
    """The centre is that of `weights`, which show the patch apart from what it touches."""
    solid = region.mask.copy()  # a highlight or a printed mark leaves a hole
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(solid, outlines, -1, [1], cv2.FILLED)
    moments = cv2.moments(solid)
    area = moments["m00"]
    xx, xy, yy = (moments[name] / area for name in ("mu20", "mu11", "mu02"))
    mean, spread = (xx + yy) / 2 + 1 / 12, math.hypot((xx - yy) / 2, xy)  # a pixel has a size
    width, length = 4 * math.sqrt(mean - spread), 4 * math.sqrt(mean + spread)

    colours, score, earlier = (each[region.box] for each in evidence)
    away = cv2.distanceTransform(1 - solid, cv2.DIST_L2, 3)
    gap = 1 + _RING_GAP * width
    ring = _between(away, gap + 0.01, gap + 1 + _RING_WIDTH * width)
    contrast = cv2.mean(score, region.mask)[0]
    weighted = cv2.moments(cv2.copyTo(weights[region.box], _between(away, 0, 1.5)))
    if not (contrast and weighted["m00"]):
        return None
    [[around]], [[unevenness]] = cv2.meanStdDev(score, mask=ring)
    overlap = cv2.mean(cv2.min(score, earlier), region.mask)[0] / contrast
    core = cv2.copyTo(_between(score, math.floor(contrast), 255), region.mask)
    shown = min(max(1.3 * width / length, overlap, _THINNEST_BLUR), 1) / (1 + (BLUR / width) ** 2)
    inside, outside = cv2.mean(colours, core), cv2.mean(colours, ring)
    return Patch(
        region.box[1].start + weighted["m10"] / weighted["m00"],
        region.box[0].start + weighted["m01"] / weighted["m00"],
        width,
        length,
        math.atan2(2 * xy, xx - yy) / 2,
        area / (math.pi * width * length / 4),
        max(contrast, _COLOUR_TO_SCORE * math.dist(inside, outside)) / shown,
        math.hypot(around, unevenness) / contrast,
        overlap,
        _unblurred(inside, outside, shown),
        region.is_cut,
    )


def _between(values: Any, lowest: float, highest: float) -> Any:
    return cv2.inRange(values, np.array([lowest], float), np.array([highest], float))


def _unblurred(seen: Any, floor: Any, shown: float) -> Bgr:
    """Light adds up before the camera's gamma, about a square root. None is more than halved."""
    blue, green, red = (
        math.sqrt(min(max(under**2 + (over**2 - under**2) / shown, (over / 2) ** 2), 255**2))
        for over, under in zip(seen[:3], floor[:3], strict=True)
    )
    return blue, green, red
