"""Taking the ball's and the markers' colours from pictures, and judging whether they will do."""

import cv2
import numpy as np

from goalie_core.colours import Bgr, Shade, bgr_of, difference, hex_of
from goalie_core.field import Picture
from goalie_core.table import Pixel, Table
from goalie_core.view import View
from goalie_perception.appearance import contrast
from goalie_perception.colour import ColourDetector, floor_colour
from goalie_perception.detector import GOOD_FIT, Blob, field_mask
from goalie_perception.rover_tracker import RoverTracker

_PAPER_COLOURS = ("limegreen", "deeppink", "dodgerblue", "yellow", "red", "orange", "cyan", "white")
_BALL_COLOURS = ("orange", "white", "yellow", "red", "blue", "black")
_TOO_ALIKE = 0.75
_PALEST = 0.08  # the saturation above which a colour cannot be taken for white
_TOO_FAINT, _PLAIN_TO_SEE = 20, 50  # levels of contrast
_NOTICEABLE_CHANGE = 30  # levels, in any one channel
_SMALLEST_BALL, _LARGEST_BALL = 1 / 250, 1 / 6  # of the picture's shorter side
_ROUND_ENOUGH = 0.5  # of the circle round it that a ball fills, with its shadow
_CORE = 0.8  # of the strongest change; the ball's edge is mixed with the floor


def colour_at(picture: Picture, pixel: Pixel) -> str:
    """Of the few pixels round a click."""
    side = 2 * (min(picture.shape[:2]) // 300) + 1
    patch = cv2.getRectSubPix(picture, (side, side), pixel)
    return hex_of(np.median(patch, axis=(0, 1)).tolist())


def find_placed_ball(without: Picture, with_ball: Picture) -> tuple[Pixel, str] | None:
    """The place and colour of the round thing that was not there before."""
    before, after = (cv2.blur(each, (3, 3)).astype(np.float32) + 1 for each in (without, with_ball))
    before *= np.median(after[::8, ::8] / before[::8, ::8], axis=(0, 1))  # the camera has adjusted
    # A shadow leaves half or more of every channel, and so explains that much of a change.
    dimming = ((after * before).sum(axis=2) / (before**2).sum(axis=2)).clip(0.5, 1)
    change = np.abs(after - dimming[..., None] * before).max(axis=2)
    changed = (change > _NOTICEABLE_CHANGE).astype(np.uint8)
    best, side = None, min(changed.shape)
    for outline in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        radius = cv2.minEnclosingCircle(outline)[1]
        round_enough = cv2.contourArea(outline) > _ROUND_ENOUGH * np.pi * radius**2
        if round_enough and _SMALLEST_BALL < 2 * radius / side < _LARGEST_BALL:
            inside = (
                cv2.drawContours(np.zeros_like(changed), [outline], 0, [1], cv2.FILLED) * change
            )
            best = inside if best is None or inside.sum() > best.sum() else best
    if best is None:
        return None
    rows, columns = np.nonzero(best > best.max() / 2)
    colour = np.median(with_ball[best > _CORE * best.max()], axis=0)
    return (float(columns.mean()), float(rows.mean())), hex_of(colour.tolist())


def find_markers(table: Table, view: View, picture: Picture) -> tuple[Blob, ...]:
    """The rover's discs: of the table file's colour or, if it gives none, of any."""
    found = []
    for guess in [table.rover.marker_colour] if table.rover.marker_colour else _PAPER_COLOURS:
        told = table.replace(ball={"colour": None}, rover={"marker_colour": guess})
        rover = RoverTracker(told, view)
        if rover.update(ColourDetector(told, view).detect(picture, 0.0).markers, 0.0):
            found.append((max(marker.misfit for marker in rover.markers), rover.markers))
    misfit, markers = min(found, default=(0.0, ()))
    return markers if table.rover.marker_colour or misfit < GOOD_FIT else ()


def objection_to(table: Table, view: View, picture: Picture) -> str | None:
    floor = floor_colour(picture, field_mask(table, view))
    return objection(table.ball.colour, table.rover.marker_colour, floor)


def objection(ball: str | None, marker: str | None, floor: Bgr) -> str | None:
    """Why these colours will not do, and which would."""
    if ball and contrast(bgr_of(ball), floor) < _TOO_FAINT:
        better = [each for each in _BALL_COLOURS if contrast(bgr_of(each), floor) > _PLAIN_TO_SEE]
        return (
            f"the ball ({ball}) and the floor ({hex_of(floor)}) are too alike: "
            f"{_either(better)} would do for the ball"
        )
    if ball and marker and _are_alike(Shade.of(bgr_of(ball)), Shade.of(bgr_of(marker))):
        better = sorted(_PAPER_COLOURS, key=lambda each: -difference(bgr_of(each), bgr_of(ball)))
        return (
            f"the ball ({ball}) and the rover's discs ({marker}) are too alike: "
            f"{_either(better)} would do for the discs"
        )
    return None


def _are_alike(first: Shade, second: Shade) -> bool:
    only_one_is_grey = (first.saturation < _PALEST) != (second.saturation < _PALEST)
    return first.difference(second) < _TOO_ALIKE / (1 + only_one_is_grey)


def _either(names: list[str]) -> str:
    return " or ".join(names[:3]) or "any vivid colour"
