"""One physical table in continuous time: motor commands in, camera pictures out.

The world runs in the time that the camera shows, and each command takes hold `delay` later.
No controller can tell that from a late camera.
"""

import math
from functools import cached_property
from typing import Protocol

import numpy as np

from goalie_core.errors import require_extra
from goalie_core.field import Picture
from goalie_core.motors import Pair
from goalie_core.scene import Outcome, Pose
from goalie_core.shot import SAVE, UNDECIDED, objection_to_drag
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_sim import physics
from goalie_sim.camera import Snapshot
from goalie_sim.compiled import Record
from goalie_sim.infrared_camera import Darkroom, InfraredCamera
from goalie_sim.planar_engine import PlanarEngine
from goalie_sim.room import Room
from goalie_sim.shots import draw_shots
from goalie_sim.webcam import Webcam

PAUSE = 1.0
"""Seconds from one ball's leaving the table to the next shot."""
_REST = 0.3  # every other ball is put down this long before it is struck
_PERSONS_TURN = 8.0  # after a person's shot, before the simulator shoots again
_LONGEST_STEP = 0.02
_ROLL_ON = 0.4  # after its outcome, before the ball is picked up


def camera_over(
    table: Table, room: Room | Darkroom | None, rng: np.random.Generator
) -> Webcam | InfraredCamera:
    room = room or (Room() if table.camera.in_colour else Darkroom())
    return Webcam(table, room, rng) if isinstance(room, Room) else InfraredCamera(table, room, rng)


class Engine(Protocol):
    """What moves the rover and the ball. It keeps the world's `body` up to date."""

    def command(self, commands: Pair, now: float) -> None: ...

    def run(self, now: float, until: float) -> None: ...

    def take_ball(self) -> None:
        """The ball has been struck, or put down to lie still, or picked up, as `body` says."""


class World:
    def __init__(
        self,
        table: Table,
        seed: int = 0,
        room: Room | Darkroom | None = None,
        engine: str = "planar",
    ) -> None:
        self.table, self._room, self._seed = table, room, seed
        # The shots have their own generator, so every keeper meets the same ones.
        self._shot_rng = np.random.default_rng([seed, 0])
        self.body = physics.new_bodies(table, 1)[0]
        self.engine: Engine = PlanarEngine(table, self.body)
        if engine == "mujoco":
            require_extra("mujoco")
            from goalie_sim.contact.engine import MujocoEngine, with_ball_play

            self.table = with_ball_play(table)
            self.engine = MujocoEngine(table, self.body, np.random.default_rng([seed, 2]))
        self.now, self.frame_period = 0.0, 1 / table.camera.fps
        self._shots_left: float = 0
        self.outcomes: list[Outcome] = []
        self._launch: Record | None = None
        self._drag: tuple[Point, Point] | None = None
        self._decided = False
        self._struck = 0
        self._wait_until = self._yield_until = 0.0
        self._picked_up_at = -math.inf

    @cached_property
    def camera(self) -> Webcam | InfraredCamera:
        return camera_over(self.table, self._room, np.random.default_rng([self._seed, 1]))

    @property
    def rover(self) -> Pose:
        return Pose(float(self.body["x"]), float(self.body["y"]), float(self.body["heading"]))

    @property
    def ball(self) -> Point | None:
        x = float(self.body["ball_x"])
        return None if math.isnan(x) else (x, float(self.body["ball_y"]))

    @property
    def finished(self) -> bool:
        is_clear = self.ball is None and self._drag is None
        return self._shots_left <= 0 and is_clear and self.now >= self._wait_until

    def shoot(self, shots: float) -> None:
        """Take this many shots, after a pause."""
        self._shots_left, self._wait_until = shots, self.now + PAUSE

    def strike(self, start: Point, end: Point) -> None:
        """A person's shot from `start` towards `end`. It waits for any ball that is in play."""
        if objection_to_drag(self.table, start, end) is None:
            self._drag = (start, end)

    def command(self, left: float, right: float) -> None:
        self.engine.command((left, right), self.now)

    def run_until(self, time: float) -> None:
        while self.now < time:
            until = min(time, self.now + _LONGEST_STEP)
            self.engine.run(self.now, until)
            self.now = until
            self._tend_ball()

    def capture(self) -> Picture | None:
        speed = float(self.body["speed"])
        velocity = (float(self.body["ball_vx"]), float(self.body["ball_vy"]))
        return self.camera.capture(Snapshot(self.now, self.rover, self.ball, speed, velocity))

    def _tend_ball(self) -> None:
        """Play the shooter: put a ball down, strike it, let it roll on, and pick it up."""
        if self._drag and self.ball is None and self.now > self._picked_up_at + _REST:
            self._put_down_for(*self._drag)
        if self.now < self._wait_until:
            return
        if self._launch is not None:
            self._set_ball(self._launch, struck=True)
        elif self.ball is None:
            if self._shots_left > 0 and self.now > self._yield_until and not self._drag:
                self._put_ball_down()
        elif self._decided:
            self.body["ball_x"], self.body["ball_y"], self._decided = math.nan, 0, False
            self.engine.take_ball()
            self._picked_up_at = self.now
            self._wait_until = self.now + PAUSE - (_REST if self._struck % 2 else 0)
        elif (result := physics.outcome(self.body)) or physics.fell_short(self.body):
            self._decided, self._wait_until = True, self.now + _ROLL_ON
            if result != UNDECIDED:  # a ball that stops short is no shot
                self.outcomes.append("save" if result == SAVE else "goal")
                self._shots_left -= 1

    def _put_down_for(self, start: Point, end: Point) -> None:
        """A drag of half the field is the fastest shot."""
        table, [shot] = self.table, physics.new_bodies(self.table, 1)
        (slowest, fastest), radius = table.ball.speed, table.ball.diameter / 2
        drag = math.dist(start, end)
        speed = min(max(2 * drag / table.field.length * fastest, slowest), fastest)
        shot["ball_x"] = min(max(start[0], radius), table.field.width - radius)
        shot["ball_y"] = max(start[1], radius)
        shot["ball_vx"], shot["ball_vy"] = np.subtract(end, start) * speed / drag
        self._set_ball(shot, struck=False)
        self._drag, self._decided = None, False
        self._wait_until, self._yield_until = self.now + _REST, self.now + _PERSONS_TURN

    def _put_ball_down(self) -> None:
        [shot], _ = draw_shots(self.table, 1, self._shot_rng)
        lies_for = self.table.simulation.ball_lies_for
        lies_for = _REST * (self._struck % 2) if lies_for is None else lies_for
        self._set_ball(shot, struck=not lies_for)
        self._wait_until, self._struck = self.now + lies_for, self._struck + 1

    def _set_ball(self, shot: Record, struck: bool) -> None:
        for part in physics.LAUNCH:
            self.body[part] = shot[part]
        if not struck:
            self.body["ball_vx"] = self.body["ball_vy"] = 0
        self._launch = None if struck else shot
        self.engine.take_ball()
