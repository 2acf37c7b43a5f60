"""One camera picture in; the observation and the positions out."""

from typing import NamedTuple

import numpy as np

from goalie_core.field import Picture
from goalie_core.scene import Pose, Sketcher
from goalie_core.table import Lens, Table
from goalie_core.view import Point, view_of
from goalie_perception.ball_tracker import BallState, BallTracker
from goalie_perception.lights import LightFinder, check_exposure, choose_threshold, field_mask
from goalie_perception.rover_tracker import RoverTracker
from goalie_perception.shrinker import Shrinker

LOWEST_RATE = 10
"""Frames a second below which there is no playing."""
_FRAMES_FOR_THRESHOLD = 8


class Sighting(NamedTuple):
    observation: Picture
    rover: Pose | None
    ball: BallState | None


class Perception:
    """For pictures of one size through one lens."""

    def __init__(self, table: Table, size: tuple[int, int], lens: Lens | None) -> None:
        self.view = view_of(table, size, lens)
        self.rover = RoverTracker(table, self.view, self._masked)
        self._table = table
        self._ball = BallTracker(table, self.view)
        self._sketcher = Sketcher(table)
        self._finder: LightFinder | None = None
        self._shrinker: Shrinker | None = None
        self._first_pictures: list[Picture] = []

    def see(self, picture: Picture, now: float) -> Sighting:
        """`now` must rise from call to call. Raises GoalieError if the picture is of no use."""
        check_exposure(picture)
        finder = self._finder or self._prepare(picture)
        if finder is None:
            return Sighting(self._sketcher.draw(None, None), None, None)
        lights = finder.find(picture)
        rover = self.rover.update(lights, now)
        ball = self._ball.update([each for each in lights if each not in self.rover.lights], now)
        if self._shrinker:
            return Sighting(self._shrinker.shrink(finder.lit), rover, ball)
        keeper = self.rover.last
        return Sighting(self._sketcher.draw(keeper and keeper.x, ball and ball[:2]), rover, ball)

    def _prepare(self, picture: Picture) -> LightFinder | None:
        """Without a threshold from calibration, choose one from the first few pictures."""
        threshold = self._table.camera.threshold
        if threshold is None:
            self._first_pictures.append(picture.copy())
            if len(self._first_pictures) < _FRAMES_FOR_THRESHOLD:
                return None
            brightest, self._first_pictures = np.max(self._first_pictures, axis=0), []
            threshold = choose_threshold(brightest, field_mask(self._table, self.view))
        self._finder = LightFinder(self._table, self.view, threshold)
        if self._table.camera.perception == "picture":
            self._shrinker = Shrinker(self._table, self.view, self._finder.origin)
        return self._finder

    def _masked(self, point: Point) -> bool:
        [[x, y]] = self.view.to_pixels([point], self._table.rover.marker_height).tolist()
        return self._finder is not None and self._finder.in_reflection((x, y), margin=3)
