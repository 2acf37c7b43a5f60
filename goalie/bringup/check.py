"""`goalie check`: one verdict for each part of a table, and a fix for each fault."""

import os
import time
from collections.abc import Callable

import cv2
import numpy as np

from goalie.calibration.guide import ask
from goalie.calibration.pulses import SAFE_PERIOD
from goalie.calibration.ros_rig import RosRig, interrupt_on_any_signal, opened_rig
from goalie.calibration.survey import Survey, survey
from goalie.graph.options import RobotOptions
from goalie.page.calibrating import CalibrationPage, StopRequested
from goalie_core.errors import GoalieError
from goalie_core.images import size_of
from goalie_core.lens import lens_of
from goalie_core.network import is_open
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_core.view import View, view_of
from goalie_perception import calibration as camera
from goalie_perception.colour_calibration import find_markers, objection_to
from goalie_perception.pipeline import Perception
from goalie_perception.rover_tracker import unseen_rover

_DARK, _WHITE, _MOST_WHITE = 35, 250, 0.25  # grey levels, and a fraction of the picture
_SMALLEST_BALL, _CLOSEST_MARKERS = 4, 10  # pixels
_SLOWED = 0.7  # of camera.fps
_USUAL_SEGMENT = 500_000  # bytes
_MOST_LOAD = 0.7  # of the time between two frames
_TIMED_FRAMES = 15
_WHEEL_SPEED, _BARE_LEVEL, _WHEEL_TIME = 0.15, 0.45, 0.4  # m/s, of full power, and seconds


class Skipped(Exception):
    """A check that cannot be made yet. It says why."""


def check(options: RobotOptions, may_move: bool) -> None:
    interrupt_on_any_signal()
    failed: list[str] = []

    def tell(part: str, verdict: Callable[[], str]) -> None:
        try:
            word, news = "ok", verdict()
        except StopRequested:
            raise
        except Skipped as reason:
            word, news = "skip", str(reason)
        except GoalieError as error:
            word, news = "FAIL", str(error)
            failed.append(part)
        print(f"{word:<6}{part:<12}{news}", flush=True)

    tell("table file", lambda: _table_file(options.table))
    if not failed:
        table = load_table(options.table, to_play=False)
        with opened_rig(options, table, CalibrationPage(table)) as rig:
            checks = Checks(table, rig, may_move)
            for part, verdict in checks.in_order().items():
                tell(part, verdict)
    if failed:
        raise GoalieError(f"not ready: put right the {' and the '.join(failed)}, and check again")
    step = "robot" if table.motors.measured else "calibrate"
    print(f"Nothing is wrong. Next: goalie {step} --table {options.table}")


def _table_file(path: str) -> str:
    table = load_table(path)
    require_shots_to_arrive(table)
    lens_of(table.camera)
    state = "calibrated" if table.motors.measured else "not yet calibrated"
    return f"{table.field.width:g} x {table.field.length:g} m, {state}"


class Checks:
    """Each gives its news, or raises a GoalieError that names the fix."""

    def __init__(self, table: Table, rig: RosRig, may_move: bool) -> None:
        self._table, self._rig, self._may_move = table, rig, may_move
        self._survey: Survey | None = None
        self._has_base = False

    def in_order(self) -> dict[str, Callable[[], str]]:
        in_colour = self._table.camera.in_colour
        return {
            "camera": self._camera,
            "picture": self._picture,
            "colours" if in_colour else "LEDs": self._colours if in_colour else self._leds,
            "base": self._base,
            "network": self._network,
            "CPU": self._cpu,
            "wheels": self._wheels,
        }

    @property
    def _seen(self) -> Survey:
        if self._survey is None:
            raise Skipped("it needs the camera")
        return self._survey

    @property
    def _view(self) -> View:
        size = size_of(self._seen.usual)
        if self._table.camera.corners is None:
            raise Skipped("it needs the corners, which `goalie calibrate` will ask for")
        return view_of(self._table, size, lens_of(self._table.camera) or self._rig.lens())

    def _camera(self) -> str:
        self._rig.connect_camera()
        self._survey = seen = survey(self._rig, self._table.camera.in_colour)
        if self._table.motors.measured and seen.fps < _SLOWED * self._table.camera.fps:
            raise GoalieError(
                f"{seen.fps:g} fps, where it had {self._table.camera.fps:g}: add light, or shorten "
                "the exposure"
            )
        return "{}x{} at {:g} fps".format(*size_of(seen.usual), seen.fps)

    def _picture(self) -> str:
        table, picture = self._table, self._seen.usual
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if table.camera.in_colour else picture
        if table.camera.in_colour and np.percentile(grey, 90) < _DARK:
            raise GoalieError("it is nearly black: take off the lens cap, and add light")
        if np.mean(grey > _WHITE) > _MOST_WHITE:
            raise GoalieError("a quarter of it is white: set `auto_exposure` to automatic")
        if table.camera.corners is None:
            return "well exposed"
        scale = self._view.scale_at((table.field.width / 2, table.field.length))
        ball, spacing = scale * table.ball.diameter, scale * table.rover.marker_spacing
        if (table.camera.in_colour and ball < _SMALLEST_BALL) or 0 < spacing < _CLOSEST_MARKERS:
            raise GoalieError(
                f"the ball is {ball:.0f} pixels across and the markers {spacing:.0f} apart: "
                "lower the camera, or raise its resolution"
            )
        return f"well exposed, and the ball will be {ball:.0f} pixels across"

    def _colours(self) -> str:
        table, view, picture = self._table, self._view, self._seen.usual
        if not (table.ball.colour and table.rover.marker_colour):
            raise Skipped("`goalie calibrate` will take them from the ball and the rover")
        if fault := objection_to(table, view, picture):
            raise GoalieError(fault)
        if not find_markers(table, view, picture):
            raise GoalieError(unseen_rover(table))
        return f"{table.ball.colour} stands out, and the {table.rover.marker_colour} discs are seen"

    def _leds(self) -> str:
        table, view, brightest = self._table, self._view, self._seen.brightest
        threshold = camera.threshold_in_the_dark(table, view, brightest)
        _, reflections = camera.rover_and_reflections(table, view, brightest, threshold)
        return f"the rover's are seen, beside {len(reflections)} fixed reflections"

    def _base(self) -> str:
        self._rig.connect_motors()
        self._has_base, motors = True, self._table.motors
        places = {"serial": motors.port, "gpio": f"pins {[*motors.left_pins, *motors.right_pins]}"}
        return f"{motors.kind} on {places.get(motors.kind, motors.topic)}"

    def _network(self) -> str:
        domain = f"ROS domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
        is_large = self._rig.frame_bytes > _USUAL_SEGMENT and self._table.camera.device is None
        if is_large and self._survey and self._survey.lost_fraction > 1 - _SLOWED:
            raise GoalieError(
                f"{self._survey.lost_fraction:.0%} of the camera's large frames are lost: use its "
                "compressed topic, or see Large images in the manual's reference"
            )
        who = "open: anyone in it can arm the rover" if is_open() else "this machine only"
        return f"{domain}, {who}"

    def _cpu(self) -> str:
        table, view, costs = self._table, self._view, []
        if table.camera.in_colour and not (table.ball.colour and table.rover.marker_colour):
            raise Skipped("it needs the colours")
        perception = Perception(table, view.size, view.lens, any_scene=True)
        for _ in range(_TIMED_FRAMES):
            if (picture := self._rig.picture(self._rig.now() + 1)) is None:
                raise GoalieError("the camera has stopped")
            began = time.thread_time()
            perception.see(picture, self._rig.now())
            costs.append(time.thread_time() - began)
        cost, period = 1000 * float(np.median(costs)), 1000 / self._seen.fps
        news = f"a frame takes {cost:.0f} ms of the {period:.0f} that it has"
        if cost > _MOST_LOAD * period:
            raise GoalieError(f"{news}: lower the resolution or the frame rate")
        return news

    def _wheels(self) -> str:
        if not self._has_base:
            raise Skipped("it needs the base")
        if not (self._may_move or _agrees("Lift the rover's wheels off the table. May they turn?")):
            raise Skipped("they were not turned")
        table, rig = self._table, self._rig
        level = (
            _BARE_LEVEL if table.motors.is_open_loop else min(_WHEEL_SPEED / table.full_command, 1)
        )
        for side, commands in (("left", (level, 0.0)), ("right", (0.0, level))):
            for way in (1, -1):  # there and back, in case it stands on the table
                for _ in range(round(_WHEEL_TIME / SAFE_PERIOD)):
                    rig.send((way * commands[0], way * commands[1]))
                    rig.wait(SAFE_PERIOD)
                rig.send((0.0, 0.0))
                rig.wait(_WHEEL_TIME)
            if not (self._may_move or _agrees("Did just one wheel turn, one way and then back?")):
                raise GoalieError(
                    f"the {side} output does not turn one wheel: check the battery, that motor's "
                    "wires, and the motors section"
                )
        return "each was sent a slow turn, both ways" if self._may_move else "each turns both ways"


def _agrees(question: str) -> bool:
    try:
        return ask(f"{question} (yes/no)").lower() in ("y", "yes")
    except GoalieError:  # nobody is there to answer
        print()
        return False
