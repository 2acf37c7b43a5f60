"""Judging how well a disc of one colour and size fits what is at one place in a picture."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.field import Picture
from goalie_perception.appearance import Appearance
from goalie_perception.patch import BLUR, Evidence, Patch, measure, region_at

Seed = tuple[int, int]

FAINTEST = 7  # levels of score
_LONGEST_STREAK = 5.5  # diameters
_NEW_FRACTION = 0.4  # of its score that a thing must have over the background to count as new
_HIGHLIGHT = 1.15  # of a thing's smoothed score; any more is a highlight on it
_MUCH_STRONGER = 1.3
_CLOSE_FIT = 0.75  # a misfit that no other way of measuring need try to beat
# Each of these adds 1 to the misfit, in quadrature.
_FAINT, _CLUTTERED, _RAGGED, _OVAL = 11, 0.3, 0.13, 0.5
_ROUND = 1.2  # the length over the width that perspective and pixels can give a disc
_LEAST_OVERLAP = 0.26  # which allows a streak of 4.6 diameters
_CUT = 0.5  # of misfit, for being cut by the edge of the picture; more if it is still
_NARROWEST_CUT = 0.45  # of its width that a disc at the edge must show
_SEED_ERROR, _WIDEST_GAP, _WIDEST_STICK = 0.3, 0.6, 0.45  # diameters
# Of the peak. Closing a gap dims a disc's edge, and parting it from a hand takes a higher cut.
_PLAIN_CUT, _CLOSED_CUT, _OPENED_CUT = 0.5, 0.4, 0.65


class Layer(NamedTuple):
    """A score picture, and copies that are reduced by `cell` for searching."""

    score: Picture
    cell: int
    smooth: Picture
    base: Picture
    """What `smooth` would be with everything of a disc's size taken away."""

    def rise(self, seed: Seed) -> int:
        return int(self.smooth[seed[1] // self.cell, seed[0] // self.cell]) - self.floor(seed)

    def floor(self, seed: Seed) -> int:
        return int(self.base[seed[1] // self.cell, seed[0] // self.cell])


class Frame(NamedTuple):
    picture: Picture
    whole: Layer
    new: Layer
    """What of the score is not in the background."""
    earlier_whole: Picture
    earlier_new: Picture


class Fit(NamedTuple):
    misfit: float
    patch: Patch


class DiscFitter:
    def __init__(self, appearance: Appearance, width: float) -> None:
        """`width` is the disc's, in the frames' pixels."""
        self._appearance, self._width = appearance, width
        self._near, self._reach = (
            max(round(_SEED_ERROR * width), 1),
            math.ceil(_LONGEST_STREAK * width),
        )

    def size_of(self, width: float) -> float:
        """As a multiple of what is expected."""
        return width / math.hypot(self._width, BLUR)

    def fit(self, seed: Seed, frame: Frame, tried: Picture) -> Fit | None:
        """`tried` is raised there, to the score above which something else may lie on this."""
        whole, new = frame.whole, frame.new
        is_new = new.rise(seed) >= max(_NEW_FRACTION * whole.rise(seed), FAINTEST)
        if whole.rise(seed) < FAINTEST and not is_new:
            return None
        (x, y), reach = seed, self._reach
        left, top = max(x - reach, 0), max(y - reach, 0)
        window = np.s_[top : y + reach, left : x + reach]

        def raised(score: Picture, layer: Layer) -> Picture:
            return np.asarray(cv2.subtract(score[window], np.array([layer.floor(seed)], float)))

        layer, earlier = (new, frame.earlier_new) if is_new else (whole, frame.earlier_whole)
        score = raised(layer.score, layer)
        evidence = Evidence(frame.picture[window], score, raised(earlier, layer))
        best, region, ceiling = None, None, _HIGHLIGHT * layer.rise(seed)
        for weights, highest, fraction in self._readings(
            score, ceiling, raised(whole.score, whole)
        ):
            peak, start = _peak_near(weights, (x - left, y - top), self._near)
            if peak < FAINTEST:
                continue
            region = region_at(
                weights, start, fraction * min(peak, highest), round(self._width) + 3
            )
            if region.extent <= reach and (patch := measure(region, evidence, weights)):
                fit = Fit(self._misfit(patch), patch._replace(x=left + patch.x, y=top + patch.y))
                best = min(best or fit, fit)
                if fit.misfit < _CLOSE_FIT:
                    break
        if region:
            strength = _peak_near(whole.score, seed, self._near)[0]
            tried[window][region.box][region.mask > 0] = min(_MUCH_STRONGER * strength + 1, 255)
        return best

    def _readings(
        self, score: Picture, ceiling: float, whole: Picture
    ) -> Iterator[tuple[Picture, float, float]]:
        """Pictures to cut a disc from, each with a ceiling on its peak and where to cut it."""
        yield score, ceiling, _PLAIN_CUT
        # A line of its own colour parts a disc from its other half, so the gap is closed.
        closed = cv2.morphologyEx(score, cv2.MORPH_CLOSE, square(_WIDEST_GAP * self._width))
        yield np.asarray(closed), ceiling, _CLOSED_CUT
        # This parts it from a line, a stick or a paler hand.
        opened = cv2.morphologyEx(whole, cv2.MORPH_OPEN, square(_WIDEST_STICK * self._width))
        yield np.asarray(opened), math.inf, _OPENED_CUT

    def _misfit(self, patch: Patch) -> float:
        stretch, size = patch.length / patch.width, self.size_of(patch.width)
        if patch.is_cut and _NARROWEST_CUT < size < 1:
            stretch, size = stretch * size, min(size * stretch, 1)
        # Only speed makes a disc long, and then little of it is where it was a moment ago.
        explained = _ROUND / max(patch.overlap, _LEAST_OVERLAP)
        return math.hypot(
            self._appearance.misfit(patch.colour, size),
            _FAINT / patch.contrast,
            patch.clutter / _CLUTTERED,
            max(1 - patch.fullness, 0) / _RAGGED,
            max(stretch - explained, 0) / _OVAL,
            _CUT * patch.is_cut * (1 + patch.overlap / 2),
        )


@lru_cache
def square(side: float) -> Picture:
    odd = 2 * round(max(side - 1, 0) / 2) + 1
    return np.ones((odd, odd), np.uint8)


def _peak_near(score: Picture, seed: Seed, reach: int) -> tuple[float, Seed]:
    left, top = max(seed[0] - reach, 0), max(seed[1] - reach, 0)
    around = score[top : seed[1] + reach + 1, left : seed[0] + reach + 1]
    _, peak, _, (column, row) = cv2.minMaxLoc(around)
    return peak, (left + column, top + row)
