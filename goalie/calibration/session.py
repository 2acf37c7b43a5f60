"""`goalie calibrate`: from a table file, through the real camera and motors, back to the file."""

from contextlib import closing
from pathlib import Path

from goalie.calibration.guide import Person, TableChanged
from goalie.calibration.interview import Interview
from goalie.calibration.picture import draw_calibration
from goalie.calibration.reach import describe_limits, reachable_fraction, what_would_help
from goalie.calibration.ros_rig import RosRig, interrupt_on_any_signal, opened_rig
from goalie.calibration.steps import Calibration, calibrate
from goalie.graph.options import RobotOptions
from goalie.page.calibrating import CalibrationPage, StopRequested
from goalie.page.server import PageServer
from goalie_core.errors import GoalieError
from goalie_core.reference import write_reference
from goalie_core.table import Table
from goalie_core.table_file import load_table, update_table
from goalie_perception.landmarks import thumbnail


def calibrate_file(options: RobotOptions, port: int, may_move: bool) -> None:
    path = Path(options.table)
    if not path.absolute().parent.is_dir():
        raise GoalieError(f"{path}: there is no such folder")
    interrupt_on_any_signal()
    if not path.exists():
        update_table(path, Interview().table_keys())
        print(f"Wrote your answers to {path}.")
    table = load_table(path, to_play=False).replace(motors={"measured": None})
    page = CalibrationPage(table)
    with closing(PageServer(page, port)):
        try:
            page.tell_ending("calibrated", _save(_measure(table, options, page, may_move), path))
        except (StopRequested, KeyboardInterrupt):
            page.tell_ending("stopped", "Calibration was stopped. The table file is as it was.")
            raise
        except GoalieError as error:
            page.tell_ending("failed", f"Calibration failed: {error}")
            raise
    print(page.news)


def _measure(
    table: Table, options: RobotOptions, page: CalibrationPage, may_move: bool
) -> Calibration:
    with opened_rig(options, table, page) as rig:
        rig.connect_camera()
        rig.connect_motors()
        return _calibrate(table, rig, Person(page, rig, may_move))


def _save(found: Calibration, path: Path) -> str:
    """Gives the summary."""
    picture = path.with_name(f"{path.stem}-calibration.png")
    reference = path.with_name(f"{path.stem}-reference.png")
    write_reference(reference, thumbnail(found.picture), found.table.camera)
    found.changes["camera"]["reference"] = reference.name
    update_table(path, found.changes)
    draw_calibration(found, picture)
    motor_model = found.table.motor_model
    advice = "".join(f"That would be {each}.\n" for each in what_would_help(found.table))
    return (
        f"Rover: top speed {motor_model.top_speed:.2f} m/s, dead band {motor_model.dead_band:.0%}, "
        f"wheels {abs(motor_model.mismatch):.0%} unequal, lag {1000 * motor_model.lag:.0f} ms, "
        f"delay {1000 * motor_model.delay:.0f} ms.\n"
        f"Its limits: {describe_limits(found.table)}.\n"
        f"On new motion, its model was within {1000 * found.check.error:.0f} mm.\n"
        f"It can physically reach {reachable_fraction(found.table):.0%} of shots.\n{advice}"
        f"Wrote {path}. Look at {picture}, then run: goalie robot --table {path} --learn run"
    )


def _calibrate(table: Table, rig: RosRig, person: Person) -> Calibration:
    while True:
        try:
            return calibrate(table, rig, person)
        except TableChanged as changed:
            table = changed.table
