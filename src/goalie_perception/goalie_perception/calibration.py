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
from goalie_perception.lights import LightFinder, Spot, find_spots
from goalie_perception.rover_tracker import RoverTracker

Reflection = tuple[float, float, float]

_FAINTEST_BALL = 30
_K1_CANDIDATES = np.arange(-0.8, 0.2, 0.01).round(2).tolist()


def find_lit_ball(without: Picture, with_ball: Picture) -> Pixel | None:
    """The strongest light that was not there before."""
    gained = cv2.subtract(with_ball, without)
    peak = int(gained.max())
    if peak < _FAINTEST_BALL:
        return None
    lit = np.asarray(cv2.threshold(gained, peak // 2, 0, cv2.THRESH_TOZERO)[1], np.uint8)
    return max(find_spots(lit), key=lambda spot: spot.light).pixel


def corners_from_ball(table: Table, ball_pixels: Sequence[Pixel], lens: Lens) -> Corners:
    """The ball's light is a radius in from each wall, and above the table."""
    named = dict(zip(Corners.model_fields, ball_pixels, strict=True))
    validated(Corners, named, "the four places where the ball was seen")
    raised = View(field_corners(table, table.ball.diameter / 2), ball_pixels, lens)
    pixels = raised.to_pixels(field_corners(table), -table.ball.marker_height).round(1).tolist()
    return Corners(**dict(zip(Corners.model_fields, pixels, strict=True)))


def reflections_beside_rover(
    table: Table, view: View, picture: Picture, threshold: int
) -> list[Reflection]:
    """A first guess from a still picture: every light but the rover's."""
    lights = LightFinder(table, view, threshold).find(picture)
    rover = RoverTracker(table, view, masked=lambda _: False)
    if rover.update(lights, 0.0) is None:
        raise GoalieError(
            f"the rover's LEDs are not among the {len(lights)} lights found: check that they "
            "are lit and on the line, and check rover.marker_spacing and camera.corners"
        )
    return [_with_margin(light.spot) for light in lights if light not in rover.lights]


def fixed_reflections(
    table: Table, view: View, pictures: Sequence[Picture], threshold: int
) -> list[Reflection]:
    """The lights that stay put in pictures with the rover in different places."""
    rank = round(0.6 * (len(pictures) - 1))
    usual = np.partition(pictures, rank, axis=0)[rank]
    lights = LightFinder(table, view, round(0.9 * threshold)).find(usual)
    return [_with_margin(light.spot) for light in lights]


def _with_margin(spot: Spot) -> Reflection:
    return (
        round(spot.pixel[0], 1),
        round(spot.pixel[1], 1),
        float(math.ceil(1.1 * spot.radius + 1.5)),
    )


def estimate_lens(
    table: Table, size: tuple[int, int], led_pairs: Sequence[Sequence[Pixel]]
) -> Lens:
    """The barrel distortion under which the rover's LEDs keep one spacing all along the line."""

    def unevenness(lens: Lens) -> float:
        view = view_of(table, size, lens)
        corners = table.camera.corners.pixels if table.camera.corners else []
        if not np.allclose(view.to_pixels(field_corners(table)), corners, atol=0.5):
            return math.inf  # this lens folds the picture over before it reaches the corners
        leds = np.reshape(view.to_table(led_pairs), (-1, 2, 2))
        spacings = np.linalg.norm(leds[:, 0] - leds[:, 1], axis=1)
        return float(np.mean(np.abs(spacings / np.median(spacings) - 1)))

    return min((plain_lens(size, k1) for k1 in _K1_CANDIDATES), key=unevenness)
