"""Finding round things of one colour and size, whether they lie still or are blurred by speed.

A reduced picture suggests places to look: where the colour has newly come, where it stands out,
and where a disc was last time. Only those few places are then measured.
"""

import math
from collections import deque
from typing import Any

import cv2
import numpy as np

from goalie_core.field import Picture
from goalie_core.view import View
from goalie_perception.appearance import Appearance
from goalie_perception.detector import GOOD_FIT, WORST_FIT, Blob
from goalie_perception.disc_fitter import FAINTEST, DiscFitter, Fit, Frame, Layer, Seed, square
from goalie_perception.patch import Patch

_MEASURED_WIDTH, _SEARCHED_WIDTH = 9, 3  # the fewest pixels across a disc, for each purpose
_WIDER_THAN_A_DISC = 4  # diameters
_MARGIN = 3  # diameters round the mask, which show that a stick or a finger goes on
_BACKGROUND_TIME = 1.5  # seconds over which a change becomes part of the table
_MOST_NEW, _MOST_STILL, _MOST_KEPT = 8, 24, 6  # places a frame, places in a survey, and discs
_STILL_A_FRAME = 2
_WORST_TO_LEARN_FROM = 1.2
# In diameters: the ring that should be clear, the widest line, and the gap between two peaks.
_RING, _WIDEST_LINE, _PEAKS_APART = 2.4, 0.4, 1.5
_EXTENT = 0.6  # of a disc's length from its centre: its radius, and a little for blur
_ALONE_WEIGHT = 3.0  # of how far a peak stands over its ring, against its height


class DiscFinder:
    def __init__(
        self, appearance: Appearance, view: View, mask: Picture, diameter: float, height: float
    ) -> None:
        """It looks within `mask` for discs of `diameter`, `height` above the table."""
        self._appearance, self._view, self._height = appearance, view, height
        left, top, columns, rows = cv2.boundingRect(mask)
        [middle] = view.to_table([(left + columns / 2, top + rows / 2)])
        across = diameter * view.scale_at(middle, height)
        self._step = _reduction(across, _MEASURED_WIDTH)
        self._width = across / self._step
        self._cell = _reduction(self._width, _SEARCHED_WIDTH)
        spans = zip((top, left), (rows, columns), mask.shape, strict=True)
        unit = self._step * self._cell
        self._crop = tuple(_padded(*span, round(_MARGIN * across) + 2, unit) for span in spans)
        self._searched = cv2.dilate(_halved(mask[self._crop], unit), square(3)) > 0
        self._fitter = DiscFitter(appearance, self._width)
        self._ring = square(_RING * self._width / self._cell).copy()
        self._ring[1:-1, 1:-1] = 0
        self._background: Any = None
        self._recent: deque[tuple[Picture, Picture]] = deque(maxlen=3)  # a video may repeat a frame
        self._then = 0.0
        self._known: list[Seed] = []
        self._unsurveyed: list[Seed] = []
        self.is_searching = True
        """Whether to look for discs that lie still, besides those that it is following."""

    def find(self, picture: Picture, now: float) -> list[Blob]:
        count = _MOST_STILL if self._background is None else _STILL_A_FRAME
        frame = self._frame(_halved(picture[self._crop], self._step))
        score = frame.whole.score
        still = self._survey(score, count) if self.is_searching else []
        tried, found = np.zeros_like(score), []
        for seed in [*self._known, *self._peaks(frame.new, _MOST_NEW), *still]:
            untried = score[seed[::-1]] >= tried[seed[::-1]]
            fit = self._fitter.fit(seed, frame, tried) if untried else None
            if fit and fit.misfit < WORST_FIT and self._is_inside(fit.patch):
                found.append(fit)
        found = _apart(found)[:_MOST_KEPT]
        self._known = [(round(patch.x), round(patch.y)) for _, patch in found]
        self._remember(score, [patch for misfit, patch in found if misfit < GOOD_FIT], now)
        return self._blobs(found)

    def learn(self, blob: Blob) -> None:
        if blob.misfit < _WORST_TO_LEARN_FROM and not blob.clipped:
            self._appearance.learn(blob.colour, self._fitter.size_of(2 * blob.radius / self._step))

    def _survey(self, score: Picture, count: int) -> list[Seed]:
        """The next few of the places that stand out."""
        places = self._unsurveyed or self._peaks(self._without_lines(score), _MOST_STILL)
        self._unsurveyed = places[count:]
        return places[:count]

    def _frame(self, picture: Picture) -> Frame:
        score = self._appearance.score(picture)
        if self._background is None:
            self._background = score.astype(np.float32)
        # Automatic exposure scales the whole picture.
        gain = (cv2.mean(score)[0] + 2) / (cv2.mean(self._background)[0] + 2)
        usual = cv2.convertScaleAbs(self._background, alpha=gain)
        new = np.asarray(cv2.subtract(score, usual), np.uint8)
        self._recent.append((score, new))
        return Frame(picture, self._layer(score), self._layer(new), *self._recent[0])

    def _layer(self, score: Picture) -> Layer:
        smooth = cv2.blur(_halved(score, self._cell), (3, 3))
        kernel = square(_WIDER_THAN_A_DISC * self._width / self._cell)
        base = cv2.dilate(cv2.erode(smooth, kernel, borderValue=[0]), kernel)
        return Layer(score, self._cell, np.asarray(smooth), np.asarray(base))

    def _without_lines(self, score: Picture) -> Layer:
        opened = cv2.morphologyEx(score, cv2.MORPH_OPEN, square(_WIDEST_LINE * self._width))
        return self._layer(np.asarray(opened))

    def _peaks(self, layer: Layer, most: int) -> list[Seed]:
        rise = cv2.subtract(layer.smooth, layer.base)
        highest = cv2.dilate(rise, square(_PEAKS_APART * self._width / self._cell))
        places = np.flatnonzero((rise == highest) & (rise >= FAINTEST) & self._searched)
        # Those that stand alone go first, before lines, arms and edges.
        alone = cv2.subtract(layer.smooth, cv2.dilate(layer.smooth, self._ring))
        merit = rise.ravel()[places] + _ALONE_WEIGHT * alone.ravel()[places]
        places = places[np.argsort(-merit, kind="stable")[:most]]
        cell = self._cell
        cells = (divmod(place, rise.shape[1]) for place in places.tolist())
        return [(column * cell + cell // 2, row * cell + cell // 2) for row, column in cells]

    def _is_inside(self, patch: Patch) -> bool:
        return bool(self._searched[round(patch.y) // self._cell, round(patch.x) // self._cell])

    def _remember(self, score: Picture, discs: list[Patch], now: float) -> None:
        """Let the background follow the picture, except under the discs."""
        elsewhere = np.ones_like(score)
        for disc in discs:
            centre = (round(disc.x), round(disc.y))
            cv2.circle(elsewhere, centre, round(_EXTENT * disc.length) + 1, [0], cv2.FILLED)
        rate, self._then = min(abs(now - self._then) / _BACKGROUND_TIME, 1), now
        cv2.accumulateWeighted(score, self._background, rate, elsewhere)

    def _blobs(self, found: list[Fit]) -> list[Blob]:
        if not found:
            return []
        corner = np.array([self._crop[1].start, self._crop[0].start])
        ends = [(patch[:2], np.add(patch[:2], patch.streak)) for _, patch in found]
        pixels = corner + (np.array(ends) + 0.5) * self._step - 0.5
        points, blobs = self._view.to_table(pixels), []
        for (misfit, patch), (u, v), (x, y), (end_x, end_y) in zip(
            found, pixels[:, 0].tolist(), points[::2], points[1::2], strict=True
        ):
            point, radius = self._view.lifted((x, y), self._height), patch.width * self._step / 2
            streak = (end_x - x, end_y - y)
            blobs.append(Blob(point, (u, v), radius, misfit, patch.is_cut, patch.colour, streak))
        return blobs


def _apart(found: list[Fit]) -> list[Fit]:
    """The best fits first, without those that measure the same thing again."""
    kept: list[Fit] = []
    for misfit, patch in sorted(found):
        if all(math.dist(patch[:2], other[:2]) > _EXTENT * other.length for _, other in kept):
            kept.append(Fit(misfit, patch))
    return kept


def _reduction(width: float, fewest: int) -> int:
    """The largest power of two by which `width` can be divided and leave `fewest`."""
    return 1 << max(math.floor(math.log2(width / fewest)), 0)


def _halved(picture: Picture, reduction: int) -> Picture:
    """Again and again, since OpenCV halves far more quickly than it divides by anything else."""
    for _ in range(reduction.bit_length() - 1):
        picture = np.asarray(cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA))
    return picture


def _padded(start: int, length: int, limit: int, margin: int, unit: int) -> slice:
    first, last = max(start - margin, 0), min(start + length + margin, limit)
    return slice(first, first + (last - first) // unit * unit)
