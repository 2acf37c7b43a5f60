"""The rig as the motors' calibration sees it: poses, not pictures, under a watchdog."""

import math
from collections.abc import Callable

from goalie.calibration.rig import Rig
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Lens, Pixel, Table
from goalie_drive.driver import DISARM_AFTER, STALE_AFTER
from goalie_perception.pipeline import Perception, Sighting


class CameraBench:
    def __init__(self, rig: Rig, table: Table, size: tuple[int, int], lens: Lens | None) -> None:
        self._rig, self._size, self.now = rig, size, rig.now
        self._seen_at, self._marker_count = rig.now(), 1 if table.rover.on_rail else 2
        self._waited = 0.0  # for the rover, not counting time spent on fitting
        self._on_sighting: Callable[[Picture, Sighting, Pose], None] | None = None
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
            sighting = None if picture is None else self._perception.see(picture, arrival)
            if picture is not None and sighting and (pose := sighting.rover):
                self._seen_at, self._waited = arrival, 0.0
                self.path.append(pose)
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
