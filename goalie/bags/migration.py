"""Reading a version 1 recording, which has no `ball` topic, as if it had."""

import cv2

from goalie_core.field import FIRST_BALL_Y, KEEPER_ROW, Picture
from goalie_core.table import Table
from goalie_core.view import Point


def ball_in_observation(frame: Picture, table: Table) -> Point | None:
    moments = cv2.moments(frame[:KEEPER_ROW])
    if not (light := moments["m00"]):
        return None
    column, row = moments["m10"] / light + 0.5, moments["m01"] / light + 0.5
    return column / table.columns_per_metre, (row - FIRST_BALL_Y) / table.rows_per_metre
