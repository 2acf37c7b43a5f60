"""Drawing what perception found onto the camera's picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from goalie_core.field import Picture
from goalie_core.scene import rover_outline
from goalie_core.table import Table
from goalie_core.view import View, field_outline
from goalie_perception.pipeline import Sighting

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GREEN, _BLUE, _ORANGE, _WHITE = (90, 200, 90), (255, 166, 88), (62, 136, 240), (255, 255, 255)


def annotated(
    picture: Picture, sighting: Sighting, view: View, table: Table, lines: Sequence[str]
) -> Picture:
    """In BGR, with the observation in a corner and `lines` of text."""
    canvas: Picture = np.repeat(picture[..., None], 3, axis=2)
    scale = len(picture) / 480
    thickness = max(round(scale), 1)

    def trace(points: object, height: float, colour: tuple[int, int, int]) -> None:
        pixels = view.to_pixels(np.asarray(points), height).round().astype(np.int32)
        cv2.polylines(canvas, [pixels], True, colour, thickness, cv2.LINE_AA)

    trace(field_outline(table), 0, _GREEN)
    if rover := sighting.rover:
        trace(rover_outline(rover, table), table.rover.marker_height, _BLUE)
    if ball := sighting.ball:
        ring = table.ball.diameter * np.exp(2j * np.pi * np.arange(16) / 16)
        outline = np.column_stack([ball.x + ring.real, ball.y + ring.imag])
        trace(outline, table.ball.marker_height, _ORANGE)
    side = min(picture.shape) // 4
    inset = cv2.resize(sighting.observation, (side, side), interpolation=cv2.INTER_NEAREST)
    canvas[:side, -side:] = inset[..., None]
    for row, line in enumerate(lines, 1):
        place = (round(8 * scale), round(20 * scale * row))
        cv2.putText(canvas, line, place, _FONT, 0.5 * scale, _WHITE, thickness, cv2.LINE_AA)
    return canvas
