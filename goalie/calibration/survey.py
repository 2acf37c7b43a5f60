"""Looking at a still table, and having a person put things on it."""

from typing import NamedTuple, Protocol

import numpy as np

from goalie.calibration.rig import Rig
from goalie_core.colours import hex_of
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.table import LOWEST_RATE, Lens, Pixel, Table
from goalie_core.view import View
from goalie_drive.driver import DISARM_AFTER
from goalie_perception.calibration import corners_from_ball, find_lit_ball
from goalie_perception.colour_calibration import find_markers, find_placed_ball, objection_to
from goalie_perception.infrared import check_exposure

_SURVEY_TIME = 1.5
_FRAMES_IN_COLOUR, _FRAMES_IN_GREY = 5, 15  # to keep; a threshold must clear the worst flicker
_BALL_OFF = "Take the ball off the table"
_PLACES = {
    "far_left": "in the far left corner (far is the shooter's end; left is as seen from the goal)",
    "far_right": "in the far right corner",
    "near_right": "against the right wall, on the rover's line",
    "near_left": "against the left wall, on the rover's line",
}
_FRAMES_A_SPAN = 4
_STALE_TIME = 0.3  # seconds; the camera is late, and a frame may have been waiting


class Guide(Protocol):
    """The person at the table."""

    def tell(self, news: str) -> None: ...

    def show(self, table: Table) -> None:
        """What is known of the table so far."""

    def wait_for(self, request: str) -> None: ...

    def object_to(self, fault: str) -> None:
        """Raises unless there is someone to put it right."""

    def confirm_motion(self) -> None:
        """Raises unless the rover may move."""


class Survey(NamedTuple):
    usual: Picture
    """Each pixel's median over some frames."""
    brightest: Picture
    """Each pixel's highest value but one, since a frame may be damaged."""
    fps: float
    lost_fraction: float


def survey(rig: Rig, in_colour: bool) -> Survey:
    arrivals, pictures = list[float](), list[Picture]()
    most = _FRAMES_IN_COLOUR if in_colour else _FRAMES_IN_GREY
    fresh_from = rig.now() + _STALE_TIME
    while len(arrivals) < 6 or rig.now() < fresh_from + _SURVEY_TIME:
        picture = rig.picture(rig.now() + DISARM_AFTER)
        if picture is None:
            raise GoalieError("the camera has stopped")
        if rig.now() > fresh_from:
            arrivals.append(rig.now())
            pictures = [*pictures, picture][-most:]
    fps = frame_rate(arrivals)
    frames = max(round(fps * (arrivals[-1] - arrivals[0])), len(arrivals) - 1)
    if fps < LOWEST_RATE:
        raise GoalieError(f"the frame rate is {fps:.0f} fps, too low to play: shorten the exposure")
    ordered = np.sort(pictures, axis=0)
    if not in_colour:
        check_exposure(ordered[-2])
    lost = 1 - (len(arrivals) - 1) / frames
    return Survey(ordered[len(ordered) // 2], ordered[-2], round(fps), lost)


def frame_rate(arrivals: list[float]) -> float:
    """Each span of a few frames holds a whole number of periods, whatever was dropped or late."""
    spans = np.subtract(arrivals[_FRAMES_A_SPAN:], arrivals[:-_FRAMES_A_SPAN])
    return float(np.median(np.rint(spans / np.median(np.diff(arrivals))) / spans))


def with_corners(table: Table, lens: Lens, rig: Rig, guide: Guide) -> Table:
    """From the ball put in each corner, which also shows its colour."""
    guide.wait_for(_BALL_OFF)
    empty = survey(rig, table.camera.in_colour)
    corners = None
    while corners is None:
        placed = [_placed_ball(table, empty, place, rig, guide) for place in _PLACES.values()]
        pixels, colours = zip(*placed, strict=True)
        try:
            corners = corners_from_ball(table, pixels, lens)
        except GoalieError as error:
            guide.object_to(str(error))
    guide.wait_for(_BALL_OFF)
    return table.replace(
        camera={"corners": corners}, ball={"colour": table.ball.colour or colours[0]}
    )


def with_colours(table: Table, view: View, picture: Picture, rig: Rig, guide: Guide) -> Table:
    """Any that the table lacks, or that will not do, is taken from the ball or the rover itself."""
    while True:
        if fault := objection_to(table.replace(rover={"marker_colour": None}), view, picture):
            guide.object_to(fault)
            table = table.replace(ball={"colour": None})
        elif fault := objection_to(table, view, picture):
            guide.object_to(fault)
            table = table.replace(rover={"marker_colour": None})
        guide.show(table)
        if table.ball.colour is None:
            guide.wait_for(_BALL_OFF)
            _, colour = _placed_ball(
                table, survey(rig, True), "in the middle of the table", rig, guide
            )
            table = table.replace(ball={"colour": colour})
            guide.show(table)
            guide.wait_for(_BALL_OFF)
        elif table.rover.marker_colour is None:
            table = table.replace(rover={"marker_colour": _disc_colour(table, view, rig, guide)})
        else:
            return table


def _disc_colour(table: Table, view: View, rig: Rig, guide: Guide) -> str:
    guide.wait_for("Put the rover on its line, and stand clear")
    while not (markers := find_markers(table, view, survey(rig, True).usual)):
        guide.wait_for("No discs were found. Put them on the line, rover.marker_spacing apart")
    return hex_of(markers[0].colour)


def _placed_ball(
    table: Table, empty: Survey, place: str, rig: Rig, guide: Guide
) -> tuple[Pixel, str | None]:
    in_colour = table.camera.in_colour
    request = f"Put the {'' if in_colour else 'lit '}ball {place}"
    while True:
        guide.wait_for(request)
        picture = survey(rig, in_colour).usual
        if in_colour:
            if found := find_placed_ball(empty.usual, picture):
                return found
            request = f"The camera shows no new ball. Put it {place}, and take your hand away"
        else:
            if pixel := find_lit_ball(empty.brightest, picture):
                return pixel, None
            request = f"The camera shows no new light. Check that the ball is lit, and {place}"
