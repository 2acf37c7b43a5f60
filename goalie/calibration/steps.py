"""The steps of calibration, from the first picture to the keys that go in the table file."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from goalie.calibration.bench import CameraBench
from goalie.calibration.motors import Check, MotorCalibration
from goalie.calibration.rig import Rig
from goalie.calibration.survey import Guide, survey, with_colours, with_corners
from goalie_core.colours import hex_of
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import size_of
from goalie_core.lens import read_lens
from goalie_core.reference import read_reference
from goalie_core.table import Lens, Table
from goalie_core.view import View, lens_for_size, view_of
from goalie_perception import calibration as camera
from goalie_perception.colour_calibration import find_markers, objection_to
from goalie_perception.detector import Blob
from goalie_perception.rover_tracker import unseen_rover


@dataclass(frozen=True)
class Calibration:
    table: Table
    changes: dict[str, dict[str, Any]]
    """The keys to write to the table file."""
    picture: Picture
    """Of the cleared table, before the rover moved."""
    markers: tuple[Blob, ...]
    """The rover's, in that picture."""
    check: Check


def calibrate(table: Table, rig: Rig, guide: Guide) -> Calibration:
    in_colour = table.camera.in_colour
    picture, _, fps, _ = survey(rig, in_colour)
    size = size_of(picture)
    lens = (read_lens(table.camera.info) if table.camera.info else rig.lens()) or table.camera.lens
    table = _with_corners(table, picture, lens, rig, guide)
    view = view_of(table, size, lens)
    guide.tell(f"Camera: {size[0]}x{size[1]} at {fps:g} fps.")
    if in_colour:
        table = with_colours(table, view, picture, rig, guide)
        guide.tell(f"The ball is {table.ball.colour}, and the discs {table.rover.marker_colour}.")
    found = {"size": size, "fps": fps} | table.camera.model_dump(include={"corners"})
    by_markers = {} if in_colour else {"perception": "markers"}
    unmeasured = table.replace(camera={"reflections": ()} | by_markers | found)

    picture, markers, lights = _cleared_table(unmeasured, view, rig, guide)
    found |= lights
    offered = lens
    if lens and camera.off_the_line(unmeasured, markers, [lens]):
        lens = None
    bench = CameraBench(rig, unmeasured.replace(camera=found), size, lens)
    motors = MotorCalibration(bench, unmeasured)
    guide.tell("Nudging the rover to find which way each motor turns...")
    motors.prober.find_signs()
    guide.tell("Measuring the dead band, speeds, lag, delay and limits...")
    motors.measure_roughly()

    guide.tell("Driving slowly along the line to check the picture...")
    marker_pairs, pictures = bench.record_markers(motors.sweep)
    lens = camera.best_lens(unmeasured, size, marker_pairs, lens)
    if fault := camera.off_the_line(unmeasured, markers, [lens]):
        guide.object_to(fault)
        return calibrate(table, rig, guide)
    found["lens"] = lens.model_dump()
    if offered not in (None, lens):
        guide.tell("The lens data fits this camera worse than none, so it is dropped.")
        found["info"] = None
    if not in_colour:
        view = view_of(unmeasured, size, lens)
        found["reflections"] = camera.fixed_reflections(
            unmeasured, view, pictures, lights["threshold"]
        )
    bench.refocus(unmeasured.replace(camera=found), lens)

    guide.tell("Finding how fast the base takes commands...")
    motors.measure_rate()
    guide.tell("Driving each action as in play, and checking the model on new motion...")
    check, measured = motors.measure_at_speed(), motors.keys
    if not table.motors.is_open_loop:
        measured["full_command"] = table.motors.max_speed
    changes: dict[str, dict[str, Any]] = {"camera": found, "motors": {"measured": measured}}
    if in_colour:
        changes["ball"] = {"colour": table.ball.colour}
        changes["rover"] = {"marker_colour": table.rover.marker_colour}
    table = table.replace(**changes)
    return Calibration(table, changes, picture, markers, check)


def _with_corners(
    table: Table, picture: Picture, lens: Lens | None, rig: Rig, guide: Guide
) -> Table:
    """Asked for, or as the table file has them, or moved as the camera has since last time."""
    size, reference = size_of(picture), None
    with suppress(GoalieError):  # a new one is about to be taken
        reference = read_reference(table.camera)
    if table.camera.corners is None:
        table = with_corners(table, lens_for_size(lens, size), rig, guide)
    elif reference is not None and (
        moved := camera.corners_since(reference, table, view_of(table, size, lens), picture)
    ):
        guide.tell("The camera has moved since the last calibration, and the corners with it.")
        table = table.replace(camera={"corners": moved})
    table = table.replace(camera={"reference": None})
    guide.show(table)
    return table


def _cleared_table(
    table: Table, view: View, rig: Rig, guide: Guide
) -> tuple[Picture, tuple[Blob, ...], dict[str, Any]]:
    """Its picture, the rover's markers, and an infra-red camera's keys, once the rover may move."""
    while True:
        guide.confirm_motion()
        picture, brightest, *_ = survey(rig, table.camera.in_colour)
        keys: dict[str, Any] = {}
        try:
            if table.camera.in_colour:
                markers = _discs(table, view, picture)
            else:
                threshold = camera.threshold_in_the_dark(table, view, brightest)
                markers, others = camera.rover_and_reflections(table, view, brightest, threshold)
                keys = {"threshold": threshold, "reflections": others}
            fault = camera.off_the_line(
                table, markers, [view.lens, *camera.likely_lenses(view.size)]
            )
        except GoalieError as error:
            fault = str(error)
        if fault is None:
            return picture, markers, keys
        guide.object_to(fault)


def _discs(table: Table, view: View, picture: Picture) -> tuple[Blob, ...]:
    markers = find_markers(table, view, picture)
    if not markers:
        raise GoalieError(unseen_rover(table))
    seen = hex_of(markers[0].colour)  # the file's is a guess
    if fault := objection_to(table.replace(rover={"marker_colour": seen}), view, picture):
        raise GoalieError(fault)
    return markers
