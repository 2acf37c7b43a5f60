"""What calibration needs of a table: pictures in, motor commands out."""

from collections.abc import Callable
from typing import Protocol

from goalie_core.field import Picture
from goalie_core.motors import Pair
from goalie_core.table import Lens
from goalie_sim.world import World


class Rig(Protocol):
    @property
    def now(self) -> Callable[[], float]: ...

    def send(self, commands: Pair) -> None: ...

    def picture(self, until: float) -> Picture | None:
        """The next frame as soon as it arrives, or None if `until` comes first."""

    def lens(self) -> Lens | None:
        """What the camera says of its lens."""


class SimulatedRig:
    def __init__(self, world: World, lens: Lens | None = None) -> None:
        self._world, self._lens = world, lens
        self._next_frame = world.now

    def now(self) -> float:
        return self._world.now

    def send(self, commands: Pair) -> None:
        self._world.command(*commands)

    def picture(self, until: float) -> Picture | None:
        while self._next_frame <= until + 1e-9:
            self._world.run_until(self._next_frame)
            self._next_frame += self._world.frame_period
            if (picture := self._world.capture()) is not None:
                return picture
        self._world.run_until(until)
        return None

    def lens(self) -> Lens | None:
        return self._lens
