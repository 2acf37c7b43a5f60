"""One physical table in continuous time: motor commands in, camera pictures out.

The world runs in the time that the camera shows, and each command takes hold `delay` later.
No controller can tell that from a late camera.
"""

import math
from collections import deque

import numpy as np

from goalie_core.field import Picture
from goalie_core.motors import Pair, Wheels
from goalie_core.scene import Outcome, Pose
from goalie_core.shot import SAVE, UNDECIDED, objection_to_drag
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_sim import physics
from goalie_sim.camera import Snapshot
from goalie_sim.infrared_camera import Darkroom, InfraredCamera
from goalie_sim.room import Room
from goalie_sim.shots import draw_shots
from goalie_sim.webcam import Webcam

PAUSE = 1.0
"""Seconds from one ball's leaving the table to the next shot."""
_REST = 0.3  # every other ball is put down this long before it is struck
_PERSONS_TURN = 8.0  # after a person's shot, before the simulator shoots again
_ROLL_ON = 0.4  # after its outcome, before the ball is picked up


def camera_over(
    table: Table, room: Room | Darkroom | None, rng: np.random.Generator
) -> Webcam | InfraredCamera:
    room = room or (Room() if table.camera.in_colour else Darkroom())
    return Webcam(table, room, rng) if isinstance(room, Room) else InfraredCamera(table, room, rng)


class World:
    def __init__(self, table: Table, seed: int = 0, room: Room | Darkroom | None = None) -> None:
        self._table, self._wheels = table, Wheels(table.motor_model)
        # The shots have their own generator, so every keeper meets the same ones.
        self._shot_rng = np.random.default_rng([seed, 0])
        self.camera = camera_over(table, room, np.random.default_rng([seed, 1]))
        self.body = physics.new_bodies(table, 1)[0]
        self.now, self.frame_period = 0.0, 1 / table.camera.fps
        self.charge = 1.0
        """The fraction of their speed that the battery gives the motors."""
        self._shots_left: float = 0
        self.outcomes: list[Outcome] = []
        self._targets: Pair = (0.0, 0.0)
        self._pending: deque[tuple[float, Pair]] = deque()
        self._launch: Point | None = None
        self._drag: tuple[Point, Point] | None = None
        self._decided = False
        self._struck = 0
        self._wait_until = self._yield_until = 0.0
        self._picked_up_at = -math.inf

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
        if objection_to_drag(self._table, start, end) is None:
            self._drag = (start, end)

    def command(self, left: float, right: float) -> None:
        far, near = self._wheels.speeds(left, right)
        targets = (far * self.charge, near * self.charge)
        self._pending.append((self.now + self._table.motor_model.delay, targets))

    def run_until(self, time: float) -> None:
        while self.now < time:
            while self._pending and self._pending[0][0] <= self.now:
                _, self._targets = self._pending.popleft()
            until = min(time, self.now + 0.02, self._pending[0][0] if self._pending else time)
            physics.advance(self.body, *self._targets, until - self.now)
            self.now = until
            self._tend_ball()

    def capture(self) -> Picture | None:
        body = self.body
        speed = float(body["far_speed"] + body["near_speed"]) / 2
        velocity = (float(body["ball_vx"]), float(body["ball_vy"]))
        return self.camera.capture(Snapshot(self.now, self.rover, self.ball, speed, velocity))

    def _tend_ball(self) -> None:
        """Play the shooter: put a ball down, strike it, let it roll on, and pick it up."""
        if self._drag and self.ball is None and self.now > self._picked_up_at + _REST:
            self._put_down_for(*self._drag)
        if self.now < self._wait_until:
            return
        if self._launch is not None:
            (self.body["ball_vx"], self.body["ball_vy"]), self._launch = self._launch, None
        elif self.ball is None:
            if self._shots_left > 0 and self.now > self._yield_until and not self._drag:
                self._put_ball_down()
        elif self._decided:
            self.body["ball_x"], self.body["ball_y"], self._decided = math.nan, 0, False
            self._picked_up_at = self.now
            self._wait_until = self.now + PAUSE - (_REST if self._struck % 2 else 0)
        elif (result := physics.outcome(self.body)) or physics.stopped(self.body):
            self._decided, self._wait_until = True, self.now + _ROLL_ON
            if result != UNDECIDED:  # a ball that stops short is no shot
                self.outcomes.append("save" if result == SAVE else "goal")
                self._shots_left -= 1

    def _put_down_for(self, start: Point, end: Point) -> None:
        """A drag of half the field is the fastest shot."""
        (slowest, fastest), body = self._table.ball.speed, self.body
        drag, radius = math.dist(start, end), self._table.ball.diameter / 2
        speed = min(max(2 * drag / self._table.field.length * fastest, slowest), fastest)
        body["ball_x"] = min(max(start[0], radius), self._table.field.width - radius)
        body["ball_y"], body["since_touch"] = max(start[1], radius), physics.UNTOUCHED
        body["ball_vx"] = body["ball_vy"] = 0
        self._launch = ((end[0] - start[0]) * speed / drag, (end[1] - start[1]) * speed / drag)
        self._drag, self._decided = None, False
        self._wait_until, self._yield_until = self.now + _REST, self.now + _PERSONS_TURN

    def _put_ball_down(self) -> None:
        [shot], _ = draw_shots(self._table, 1, self._shot_rng, randomise=False)
        for part in ("ball_x", "ball_y", "ball_vx", "ball_vy", "since_touch"):
            self.body[part] = shot[part]
        if self._struck % 2:
            self._launch = (float(self.body["ball_vx"]), float(self.body["ball_vy"]))
            self.body["ball_vx"] = self.body["ball_vy"] = 0
            self._wait_until = self.now + _REST
        self._struck += 1
