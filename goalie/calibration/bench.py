"""The rig as the motors' calibration sees it: poses, not pictures, under a watchdog."""

import math
from collections.abc import Callable

import numpy as np

from goalie.calibration.rig import Rig
from goalie.calibration.trace import Trace
from goalie_core.errors import GoalieError
from goalie_core.field import Floats, Picture
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Lens, Pixel, Table
from goalie_drive.driver import DISARM_AFTER, STALE_AFTER
from goalie_perception.pipeline import Perception, Sighting
from goalie_perception.rover_tracker import unseen_rover


class CameraBench:
    def __init__(self, rig: Rig, table: Table, size: tuple[int, int], lens: Lens | None) -> None:
        self._rig, self._size, self.now = rig, size, rig.now
        self._seen_at, self._marker_count = rig.now(), 1 if table.rover.on_rail else 2
        self._waited = 0.0  # for the rover, not counting time spent on fitting
        self._on_sighting: Callable[[Picture, Sighting, Pose], None] | None = None
        self._perception, self._height = Perception(table, size, lens), table.rover.marker_height
        self._commands = [(self.now(), 0.0, 0.0)]
        self._poses: list[tuple[float, ...]] = []
        self._unseen = unseen_rover(table)

    @property
    def trace(self) -> Trace:
        return Trace(np.array(self._commands), np.array(self._poses))

    def forget_since(self, time: float) -> None:
        self._poses = [row for row in self._poses if row[0] < time]

    def refocus(self, table: Table, lens: Lens | None) -> None:
        """What has been seen so far is put where this lens would have shown it."""
        old, self._perception = self._perception.view, Perception(table, self._size, lens)
        view, (times, x, y, heading) = self._perception.view, self.trace.poses.T

        def moved(along: float) -> Floats:
            points = np.column_stack([x + along * np.cos(heading), y + along * np.sin(heading)])
            seeming = view.to_table(old.to_pixels(points, self._height))
            return np.array([view.lifted(point, self._height) for point in seeming])

        back, front = moved(-table.rover.length / 4), moved(table.rover.length / 4)
        heading = np.arctan2(*(front - back).T[::-1])
        self._poses = np.column_stack([times, (front + back) / 2, heading]).tolist()

    def send(self, commands: Pair) -> None:
        commands = commands if self.now() - self._seen_at < STALE_AFTER else (0.0, 0.0)
        self._rig.send(commands)
        self._commands.append((self.now(), *commands))

    def look(self, until: float) -> Pose | None:
        while (now := self.now()) < until:
            if self._waited > DISARM_AFTER:
                raise GoalieError(f"the camera has lost the rover, since {self._unseen}")
            if now - self._seen_at >= STALE_AFTER and any(self._commands[-1][1:]):
                self.send((0.0, 0.0))
            picture = self._rig.picture(min(until, max(self._seen_at + STALE_AFTER, now + 0.02)))
            arrival = self.now()
            self._waited += arrival - now
            sighting = None if picture is None else self._perception.see(picture, arrival)
            if picture is not None and sighting and (pose := sighting.rover):
                self._seen_at, self._waited = arrival, 0.0
                self._poses.append((arrival, *pose))
                if self._on_sighting:
                    self._on_sighting(picture, sighting, pose)
                return pose
        return None

    def record_markers(self, drive: Callable[[], None]) -> tuple[list[list[Pixel]], list[Picture]]:
        """The rover's markers during `drive`, and one picture from each stretch of the line."""
        marker_pairs, pictures = [], {}

        def note(picture: Picture, sighting: Sighting, pose: Pose) -> None:
            markers = sighting.markers
            if len(markers) == self._marker_count and not any(marker.clipped for marker in markers):
                marker_pairs.append([marker.pixel for marker in markers])
            pictures[math.floor(pose.x / 0.04)] = picture

        self._on_sighting = note
        drive()
        self._on_sighting = None
        return marker_pairs, list(pictures.values())
