"""Noticing that the camera has been knocked, from whatever in its picture stays put."""

import math
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from goalie_core.field import Floats, Picture
from goalie_core.images import size_of
from goalie_core.table import Table
from goalie_core.view import View, field_corners
from goalie_perception.detector import marker_band, strip_mask

_SIDE = 160  # pixels along the longer side of a thumbnail
_NOISE, _STRONGEST = 1.0, 6.0  # levels of an edge, so that a few bright things cannot outvote many
_FURTHEST = 24  # thumbnail pixels: 15% of the picture
_SMALLEST_MOVE, _STEADY = 0.35, 1.5  # thumbnail pixels
_FEWEST_EDGES = 25  # pixels, for a quarter of the picture to have a say
_AGREEMENT = 0.45  # the correlation at which a quarter is taken to show the same things
_UNRECOGNISED = 0.2  # the usual correlation, below which this is another scene
_QUORUM = 3  # quarters
_CLEARLY_BETTER = 0.1  # in correlation
_WORRYING_DROP = 0.8  # of the usual correlation
_MEMORY = 1.0  # seconds
_ALIGNED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)


def thumbnail(picture: Picture) -> Picture:
    width, height = (round(side * _SIDE / max(size_of(picture))) for side in size_of(picture))
    double = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))


class Landmarks:
    """The edges in a picture that was taken when the table's corners were right."""

    def __init__(self, reference: Picture, table: Table, view: View) -> None:
        """`reference` is a thumbnail of what `view` shows."""
        self._size = size_of(reference)
        self._scale = np.divide(view.size, self._size)
        self._corners = view.to_pixels(field_corners(table))
        start, height = table.field.length - marker_band(table), table.rover.marker_height
        clear_of_rover = thumbnail(~strip_mask(table, view, start, height))
        still = cv2.erode(clear_of_rover, np.ones((5, 5))) == 255
        self._reference = self._expected = _edges(reference) * still
        self._warp: Any = np.eye(2, 3, dtype=np.float32)
        self._usual, self._then, self._searched_at = 1.0, -math.inf, -math.inf
        self.are_enough = len(self._agreement(self._reference, self._reference)) >= _QUORUM
        self._were_seen = False
        self._proposed: Floats | None = None

    @property
    def in_doubt(self) -> bool:
        """The last picture was displaced, and the next will show whether it was only damaged."""
        return self._proposed is not None

    @property
    def are_lost(self) -> bool:
        """No picture has shown them yet, or none has for over a second, here or anywhere near."""
        return self.are_enough and (not self._were_seen or self._usual < _UNRECOGNISED)

    @property
    def corners(self) -> Floats:
        """The pixels at which the table's corners are now."""
        return self._corners_under(self._warp)

    @property
    def shift(self) -> float:
        """How many pixels the furthest of them is from where it was."""
        return float(np.linalg.norm(self.corners - self._corners, axis=1).max())

    def moved(self, picture: Picture, now: float) -> bool:
        """Whether this picture and the one before show the landmarks somewhere new."""
        if not self.are_enough:
            return False
        edges = _edges(thumbnail(picture))
        likeness = fmean(self._agreement(self._expected, edges) or [0])
        self._were_seen |= likeness > _UNRECOGNISED
        worried = self.in_doubt or likeness < _WORRYING_DROP * self._usual
        self._usual += (likeness - self._usual) * min((now - self._then) / _MEMORY, 0.2)
        self._then = now
        if not worried and now - self._searched_at < _MEMORY:
            return False
        warp, before, self._searched_at = self._search(edges, likeness), self._proposed, now
        # A camera in someone's hand never rests, but each frame is near the last.
        if warp is None or before is None or self._apart(warp, before) > _STEADY:
            self._proposed = warp
            return False
        self._warp, self._expected, self._proposed = warp, self._warped(warp), None
        self._were_seen = True
        return True

    def _search(self, edges: Floats, likeness: float) -> Floats | None:
        """A shift and turn of the reference that fits clearly better than the present one."""
        padded = np.pad(edges, _FURTHEST)
        fits = cv2.matchTemplate(padded, self._expected, cv2.TM_CCORR)
        shift = np.subtract(cv2.minMaxLoc(fits)[3], _FURTHEST)
        if not shift.any() and likeness > _WORRYING_DROP * self._usual:
            return None
        warp = self._warp.copy()
        warp[:, 2] += shift
        try:
            cv2.findTransformECC(self._reference, edges, warp, cv2.MOTION_EUCLIDEAN, _ALIGNED)
        except cv2.error:  # it found nothing alike
            return None
        agreement = self._agreement(self._warped(warp), edges)
        # An arm or a damaged frame moves part of the picture. Only the camera moves all of it.
        agreed = sum(each > _AGREEMENT for each in agreement) >= _QUORUM
        better = agreed and fmean(agreement) > likeness + _CLEARLY_BETTER
        return warp if better and self._apart(warp, self._warp) > _SMALLEST_MOVE else None

    def _warped(self, warp: Floats) -> Floats:
        return np.asarray(cv2.warpAffine(self._reference, warp, self._size))

    def _corners_under(self, warp: Floats) -> Floats:
        small = (self._corners + 0.5) / self._scale - 0.5
        return np.asarray((small @ warp[:, :2].T + warp[:, 2] + 0.5) * self._scale - 0.5)

    def _apart(self, first: Floats, second: Floats) -> float:
        """In thumbnail pixels."""
        apart = (self._corners_under(first) - self._corners_under(second)) / self._scale
        return float(np.linalg.norm(apart, axis=1).max())

    def _agreement(self, expected: Floats, edges: Floats) -> list[float]:
        """The correlation in each quarter of the picture that has landmarks."""
        row, column = self._size[1] // 2, self._size[0] // 2
        correlations = []
        for rows in (np.s_[:row], np.s_[row:]):
            for columns in (np.s_[:column], np.s_[column:]):
                old, new = expected[rows, columns], edges[rows, columns]
                if cv2.countNonZero(old) >= _FEWEST_EDGES:
                    norms = cv2.norm(old) * cv2.norm(new)
                    correlations.append(cv2.sumElems(old * new)[0] / norms if norms else 0.0)
        return correlations


def _edges(small: Picture) -> Floats:
    """How much lighter or darker each pixel is than those round it, so with a mean of 0."""
    grey = small.astype(np.float32)
    lighter = cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (7, 7))
    return np.asarray((lighter - lighter.clip(-_NOISE, _NOISE)).clip(-_STRONGEST, _STRONGEST))
