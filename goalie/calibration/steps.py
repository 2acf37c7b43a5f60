"""The steps of calibration, from the first picture to the keys that go in the table file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from goalie.calibration.rig import Rig
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.lens import read_lens
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Corners, Lens, Pixel, Table
from goalie_core.view import lens_for_size, view_of
from goalie_drive.calibration import MotorCalibration
from goalie_drive.driver import DISARM_AFTER, STALE_AFTER
from goalie_drive.pulses import Pulse
from goalie_perception import calibration as camera
from goalie_perception.lights import check_exposure, choose_threshold, field_mask
from goalie_perception.pipeline import LOWEST_RATE, Perception

_SURVEY_TIME = 1.5
_PLACES = {
    "far_left": "in the far left corner (far is the shooter's end; left is as seen from the goal)",
    "far_right": "in the far right corner",
    "near_right": "against the right wall, on the rover's line",
    "near_left": "against the left wall, on the rover's line",
}


class Guide(Protocol):
    """The person at the table."""

    def tell(self, news: str) -> None: ...

    def show_corners(self, corners: Corners) -> None: ...

    def wait_for(self, request: str) -> None: ...

    def confirm_motion(self) -> None:
        """Raises unless the rover may move."""


@dataclass(frozen=True)
class Calibration:
    table: Table
    changes: dict[str, dict[str, Any]]
    """The keys to write to the table file."""
    picture: Picture
    path: list[Pose]
    pulses: list[Pulse]


def calibrate(table: Table, rig: Rig, guide: Guide) -> Calibration:
    picture, fps = _survey(rig, np.maximum)
    size = (picture.shape[1], picture.shape[0])
    lens = (read_lens(table.camera.info) if table.camera.info else rig.lens()) or table.camera.lens
    found: dict[str, Any] = {"size": size, "fps": fps}
    if table.camera.corners is None:
        corners = _corners_by_ball(table, lens_for_size(lens, size), rig, guide)
        guide.show_corners(corners)
        table = table.replace(camera={"corners": corners})
    view = view_of(table, size, lens)
    found |= table.camera.model_dump(include={"corners"})
    bare = table.replace(camera={"reflections": (), "perception": "markers"} | found)
    guide.tell(f"Camera: {size[0]}x{size[1]} at {fps:g} fps.")

    guide.confirm_motion()
    picture, _ = _survey(rig, np.maximum)  # the rover may have been moved, and the table cleared
    threshold = found["threshold"] = choose_threshold(picture, field_mask(bare, view))
    found["reflections"] = camera.reflections_beside_rover(bare, view, picture, threshold)
    bench = _Bench(rig, bare.replace(camera=found), size, lens)
    motors = MotorCalibration(bench, bare)
    guide.tell("Nudging the rover to find which way each motor turns...")
    motors.find_signs()
    guide.tell("Measuring the dead band, speeds, lag and delay...")
    rough = bare.replace(motors={"measured": motors.measure()})

    guide.tell("Driving slowly along the line to find the reflections...")
    led_pairs, pictures = bench.watch(lambda: motors.sweep(rough))
    if lens is None and not table.rover.on_rail:
        lens = camera.estimate_lens(bare, size, led_pairs)
    if lens is not None:
        found["lens"] = lens.model_dump()
    found["reflections"] = camera.fixed_reflections(
        bare, view_of(bare, size, lens), pictures, threshold
    )
    bench.refocus(bare.replace(camera=found), lens)

    guide.tell("Timing each action along the line...")
    measured = motors.time_crossings(rough).model_dump()
    if not table.motors.bare:
        measured["full_command"] = table.motors.max_speed
    changes = {"camera": found, "motors": {"measured": measured}}
    return Calibration(table.replace(**changes), changes, picture, bench.path, motors.pulses)


def _survey(rig: Rig, combine: Callable[[Picture, Picture], Any]) -> tuple[Picture, float]:
    """Some frames combined into one, and the frame rate."""
    arrivals, combined = list[float](), None
    fresh_from = rig.now() + 0.3  # the camera is late, and a frame may have been waiting
    while len(arrivals) < 6 or rig.now() < fresh_from + _SURVEY_TIME:
        picture = rig.picture(rig.now() + DISARM_AFTER)
        if picture is None:
            raise GoalieError("the camera has stopped")
        if rig.now() > fresh_from:
            check_exposure(picture)
            arrivals.append(rig.now())
            combined = picture if combined is None else combine(combined, picture)
    gaps = np.diff(arrivals)
    fps = 1 / float(gaps[gaps < 1.6 * np.median(gaps)].mean())  # the longer gaps are dropped frames
    if fps < LOWEST_RATE:
        raise GoalieError(f"the frame rate is {fps:.0f} fps, too low to play: shorten the exposure")
    return np.asarray(combined), round(fps)


def _corners_by_ball(table: Table, lens: Lens, rig: Rig, guide: Guide) -> Corners:
    guide.wait_for("Take the ball off the table")
    empty, pixels = _survey(rig, np.maximum)[0], list[Pixel]()
    for place in _PLACES.values():
        guide.wait_for(f"Put the lit ball {place}")
        while (pixel := camera.find_lit_ball(empty, _survey(rig, np.minimum)[0])) is None:
            guide.wait_for(
                f"The camera shows no new light. Check that the ball is lit, and {place}"
            )
        pixels.append(pixel)
    guide.wait_for("Take the ball off the table")
    return camera.corners_from_ball(table, pixels, lens)


class _Bench:
    """The rig as the motors' calibration sees it: poses, not pictures, under a watchdog."""

    def __init__(self, rig: Rig, table: Table, size: tuple[int, int], lens: Lens | None) -> None:
        self._rig, self._size, self.now = rig, size, rig.now
        self._seen_at = rig.now()
        self._waited = 0.0  # for the rover, not counting time spent on fitting
        self._on_sighting: Callable[[Picture, Pose], None] | None = None
        self.refocus(table, lens)

    def refocus(self, table: Table, lens: Lens | None) -> None:
        self._perception, self.path = Perception(table, self._size, lens), list[Pose]()

    def send(self, commands: Pair) -> None:
        self._rig.send(commands if self.now() - self._seen_at < STALE_AFTER else (0.0, 0.0))

    def look(self, until: float) -> Pose | None:
        while (now := self.now()) < until:
            if self._waited > DISARM_AFTER:
                raise GoalieError("the camera has lost the rover")
            if now - self._seen_at >= STALE_AFTER:
                self._rig.send((0.0, 0.0))
            picture = self._rig.picture(min(until, max(self._seen_at + STALE_AFTER, now + 0.02)))
            arrival = self.now()
            self._waited += arrival - now
            if picture is not None and (pose := self._perception.see(picture, arrival).rover):
                self._seen_at, self._waited = arrival, 0.0
                self.path.append(pose)
                if self._on_sighting:
                    self._on_sighting(picture, pose)
                return pose
        return None

    def watch(self, drive: Callable[[], None]) -> tuple[list[list[Pixel]], list[Picture]]:
        """The rover's LEDs during `drive`, and one picture from each stretch of the line."""
        led_pairs, pictures = [], {}

        def note(picture: Picture, pose: Pose) -> None:
            leds = self._perception.rover.lights
            if len(leds) == 2 and not any(led.clipped for led in leds):
                led_pairs.append([led.spot.pixel for led in leds])
            pictures[math.floor(pose.x / 0.04)] = picture

        self._on_sighting = note
        drive()
        self._on_sighting = None
        return led_pairs, list(pictures.values())
