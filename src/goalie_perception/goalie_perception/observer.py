"""All that is made of a camera's messages, by the perception node and by replay alike."""

from typing import Any

from goalie_core.field import Picture
from goalie_core.images import picture_of, size_of
from goalie_core.lens import lens_from_message, lens_of
from goalie_core.scene import Outcome
from goalie_core.table import Table
from goalie_perception.pipeline import Perception, Sighting
from goalie_perception.referee import Referee


class Observer:
    def __init__(self, table: Table, any_scene: bool) -> None:
        self._any_scene = any_scene
        self._table, self._lens = table, lens_of(table.camera)
        self._made_for: object = None
        self.perception: Perception | None = None
        self.referee = Referee(table)
        self.info: Any = None
        """The camera's CameraInfo, which gives the lens if the table file does not."""

    def decode(self, image: Any) -> Picture:
        return picture_of(image, self._table.camera.in_colour)

    def look(self, picture: Picture, now: float) -> Sighting:
        size, told = size_of(picture), self._lens is None and self.info is not None
        if self.perception is None or (size, told) != self._made_for:
            lens = lens_from_message(self.info) if told else self._lens
            self.perception = Perception(self._table, size, lens, self._any_scene)
            self._made_for = (size, told)
        return self.perception.see(picture, now)

    def judge(self, sighting: Sighting, now: float) -> Outcome | None:
        """Apart from `look`, so that the observation can be sent on first."""
        return self.referee.update(sighting.ball, sighting.rover and sighting.rover.x, now)
