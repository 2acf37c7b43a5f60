"""Measuring the camera: the threshold, fixed reflections, the corners and the lens."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.lens import plain_lens
from goalie_core.section import validated
from goalie_core.table import Corners, Lens, Pixel, Table
from goalie_core.view import View, field_corners, view_of
from goalie_perception.detector import Blob, field_mask
from goalie_perception.infrared import InfraredDetector, choose_threshold, find_spots
from goalie_perception.landmarks import Landmarks
from goalie_perception.rover_tracker import RoverTracker

Reflection = tuple[float, float, float]

_FAINTEST_BALL = 30
_FURTHEST_OFF_LINE = 0.05  # metres
_CLEARLY_WORSE = 0.004  # of the markers' spacing; less than this may be noise
_DARK = 12  # the grey level of a table that no daylight reaches
_K1_CANDIDATES = np.arange(-0.8, 0.2, 0.01).round(2).tolist()
_USUAL_RANK = 0.6  # a reflection shows in more of the pictures than the rover covers it in
_NEARLY_LIT = 0.9  # of the threshold; flicker may lift such a reflection over it
_MASK_FACTOR, _MASK_PIXELS = 1.1, 1.5  # the margin round a reflection, for noise at its edge


def find_lit_ball(without: Picture, with_ball: Picture) -> Pixel | None:
    """The largest bright light that was not there before."""
    gained = cv2.subtract(with_ball, without)
    peak = int(gained.max())
    if peak < _FAINTEST_BALL:
        return None
    lit = np.asarray(cv2.threshold(gained, peak // 2, 0, cv2.THRESH_TOZERO)[1], np.uint8)
    return max(find_spots(lit), key=lambda spot: spot.radius).pixel


def threshold_in_the_dark(table: Table, view: View, brightest: Picture) -> int:
    """Any daylight is taken off first. The detector adds back however much there is in play."""
    mask = field_mask(table, view)
    daylight = max(float(np.median(brightest[mask > 0])) - 2 * _DARK, 0)
    return choose_threshold(np.asarray(cv2.subtract(brightest, np.array([daylight]))), mask)


def corners_since(reference: Picture, table: Table, view: View, picture: Picture) -> Corners | None:
    """Where the corners are now, if the camera has moved since the reference was taken."""
    landmarks = Landmarks(reference, table, view)
    if not any(landmarks.moved(picture, now) for now in (0, 1)):
        return None
    return Corners.of(landmarks.corners.round(1).tolist())


def corners_from_ball(table: Table, ball_pixels: Sequence[Pixel], lens: Lens) -> Corners:
    """The ball's light is a radius in from each wall, and above the table."""
    named = dict(zip(Corners.model_fields, ball_pixels, strict=True))
    validated(Corners, named, "the four places where the ball was seen")
    raised = View(field_corners(table, table.ball.diameter / 2), ball_pixels, lens)
    pixels = raised.to_pixels(field_corners(table), -table.ball.marker_height).round(1).tolist()
    return Corners.of(pixels)


def off_the_line(table: Table, markers: Sequence[Blob], lenses: Sequence[Lens]) -> str | None:
    """The near corners say where the rover's line is, and the rover will drive to it.

    Gives an objection, unless the markers are on that line through one of the lenses.
    """

    def distance(lens: Lens) -> float:
        view = view_of(table, lens.size, lens)
        points = view.to_table([marker.pixel for marker in markers])
        y = np.mean([view.lifted(point, table.rover.marker_height)[1] for point in points])
        return abs(float(y) - table.field.length)

    if min(map(distance, lenses)) < _FURTHEST_OFF_LINE:
        return None
    return (
        f"the rover is {100 * distance(lenses[0]):.0f} cm from the line between the near corners: "
        "move the rover or the corners, or set rover.marker_height"
    )


def likely_lenses(size: tuple[int, int]) -> list[Lens]:
    return [plain_lens(size, k1) for k1 in (0, -0.1, -0.2, -0.3)]


def rover_and_reflections(
    table: Table, view: View, picture: Picture, threshold: int
) -> tuple[tuple[Blob, ...], list[Reflection]]:
    """The rover's LEDs in a still picture. Every other light is taken for a reflection."""
    found = InfraredDetector(table.replace(camera={"threshold": threshold}), view).detect(
        picture, 0
    )
    lights = found.markers if found else []
    rover = RoverTracker(table, view)
    if rover.update(lights, 0.0) is None:
        raise GoalieError(
            f"the rover's LEDs are not among the {len(lights)} lights found: check that they "
            "are lit and on the line, and check rover.marker_spacing and camera.corners"
        )
    return rover.markers, [_with_margin(light) for light in lights if light not in rover.markers]


def fixed_reflections(
    table: Table, view: View, pictures: Sequence[Picture], threshold: int
) -> list[Reflection]:
    """The lights that stay put in pictures with the rover in different places."""
    rank = round(_USUAL_RANK * (len(pictures) - 1))
    usual = np.partition(pictures, rank, axis=0)[rank]
    lights = InfraredDetector(table, view).lights(usual, round(_NEARLY_LIT * threshold))
    return [_with_margin(light) for light in lights]


def _with_margin(spot: Blob) -> Reflection:
    return (
        round(spot.pixel[0], 1),
        round(spot.pixel[1], 1),
        float(math.ceil(_MASK_FACTOR * spot.radius + _MASK_PIXELS)),
    )


def best_lens(
    table: Table,
    size: tuple[int, int],
    marker_pairs: Sequence[Sequence[Pixel]],
    offered: Lens | None,
) -> Lens:
    """The lens under which the rover's markers keep one spacing, or a rail is straight.

    That is the one offered, unless it does worse than none. Then the distortion is estimated.
    """

    def unevenness(lens: Lens) -> float:
        view = view_of(table, size, lens)
        corners = table.camera.corners.pixels if table.camera.corners else []
        if not np.allclose(view.to_pixels(field_corners(table)), corners, atol=0.5):
            return math.inf  # this lens folds the picture over before it reaches the corners
        if table.rover.on_rail:
            y = np.array(view.to_table(marker_pairs))[:, 1]
            return float(np.mean(np.abs(y - np.median(y)))) / table.rover.length
        pairs = np.reshape(view.to_table(marker_pairs), (-1, 2, 2))
        spacings = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1)
        return float(np.mean(np.abs(spacings / np.median(spacings) - 1)))

    if offered and unevenness(offered) < unevenness(plain_lens(size)) + _CLEARLY_WORSE:
        return offered
    return min((plain_lens(size, k1) for k1 in _K1_CANDIDATES), key=unevenness)
