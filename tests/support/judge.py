"""Judging play on a MuJoCo table, by what its own rover and ball do."""

from dataclasses import dataclass, field

import numpy as np

from goalie.calibration.motors import MotorCalibration
from goalie.calibration.trace import Trace
from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_sim.contact.engine import MujocoEngine
from goalie_sim.physics import new_bodies
from goalie_sim.world import World

_RUN = np.arange(0, 4, 0.02)
_POSE_NOISE = (0.0007, 0.0007, 0.012)


def full_power_run(truth: Table, side: int) -> np.ndarray:
    """The travel at each time of `_RUN` after the command is sent, with no walls in the way."""
    model = truth.motor_model
    truth = truth.replace(motors={"measured": model.model_copy(update={"jitter": 0})})
    [body] = new_bodies(truth, 1)
    engine = MujocoEngine(truth, body, np.random.default_rng(0), with_walls=False)
    engine.command((side * model.signs[0], side * model.signs[1]), 0)
    places = []
    for now in _RUN:
        engine.run(now - 0.02, now)
        places.append((body["x"], body["y"]))
    return np.cumsum([0, *np.hypot(*np.diff(places, axis=0).T)])


def true_top_speed(truth: Table) -> float:
    speeds = [np.ptp(full_power_run(truth, side)[-26:]) / 0.5 for side in (1, -1)]
    return min(float(np.mean(speeds)), truth.motors.max_speed)


def put_rover_back(world: World) -> None:
    data, model = world.engine._data, world.engine._model
    data.qpos[:7], data.qvel[:8] = model.qpos0[:7], 0


@dataclass
class Judge:
    """Call `watch` on every frame. Given the driver, it puts a disarmed rover back, and counts."""

    world: World
    driver: Driver | None = None
    disarms: int = 0
    hits: int = 0
    wall_speed: float = 0.0
    in_reach: list[bool] = field(default_factory=list)
    off_line: float = 0.0

    def __post_init__(self):
        self._runs = {side: full_power_run(self.world.table, side) for side in (1, -1)}
        self._struck_at = self._arrival = self._last = None
        self.in_reach += [True] * len(self.world.outcomes)  # those that it did not see

    def watch(self) -> None:
        world, table, body = self.world, self.world.table, self.world.body
        self.off_line = max(self.off_line, abs(world.rover.y - table.field.length))
        self.hits += bool(body["wall_speed"] > 0.3)
        self.wall_speed, body["wall_speed"] = max(self.wall_speed, float(body["wall_speed"])), 0
        if (driver := self.driver) and not (driver.armed or driver.arm_when_ready):
            self.disarms += 1
            put_rover_back(world)
            driver.arm_when_ready = True
        if world.ball is None or not (body["ball_vx"] or body["ball_vy"]):
            self._struck_at = self._arrival = None
        elif self._struck_at is None:
            self._struck_at = world.now - (body["ball_y"] - body["radius"]) / body["ball_vy"]
        if (
            self._struck_at is not None
            and body["since_touch"] < 0 < table.contact_y - body["ball_y"]
        ):
            left = (table.contact_y - body["ball_y"]) / max(body["ball_vy"], 1e-3)
            x = np.clip(body["ball_x"] + body["ball_vx"] * left, 0, table.field.width)
            self._arrival = (x - table.field.width / 2, world.now + left - self._struck_at)
        self._last = self._arrival or self._last
        if len(world.outcomes) > len(self.in_reach):
            gap, seconds = self._last
            run = self._runs[1 if gap > 0 else -1]
            travel = np.interp(seconds - 2 * world.frame_period, _RUN, run)
            self.in_reach.append(bool(abs(gap) <= travel + table.rover.length / 2))

    def result(self, first: int = 0) -> dict:
        saved = np.array(self.world.outcomes[first:]) == "save"
        in_reach = np.array(self.in_reach[first:])
        return {
            "shots": len(saved),
            "saves": int(saved.sum()),
            "in_reach": int(in_reach.sum()),
            "saves_in_reach": int((saved & in_reach).sum()),
            "off_line": round(self.off_line, 4),
            "wall_speed": round(self.wall_speed, 2),
            "hits": self.hits,
            "disarms": self.disarms,
        }


class ExactBench:
    """A bench with no pictures: the world's own poses, with about a camera's noise."""

    def __init__(self, world: World) -> None:
        self._world, self._next_frame, self._rng = world, 0.0, np.random.default_rng(0)
        self._commands, self._poses = [(0.0, 0.0, 0.0)], []

    @property
    def trace(self) -> Trace:
        return Trace(np.array(self._commands), np.array(self._poses))

    def now(self) -> float:
        return self._world.now

    def send(self, commands) -> None:
        self._world.command(*commands)
        self._commands.append((self.now(), *commands))

    def forget_since(self, time: float) -> None:
        self._poses = [row for row in self._poses if row[0] < time]

    def look(self, until: float) -> Pose | None:
        self._world.run_until(min(until, self._next_frame))
        if until < self._next_frame:
            return None
        self._next_frame += self._world.frame_period
        pose = noisy_pose(self._world, self._rng)
        self._poses.append((self.now(), *pose))
        return pose


def noisy_pose(world: World, rng: np.random.Generator) -> Pose:
    return Pose(*(world.rover + rng.normal(0, _POSE_NOISE)).tolist())


def measured_without_pictures(world: World, told: Table) -> Table:
    told = told.replace(camera={"fps": round(1 / world.frame_period)})
    motors = MotorCalibration(ExactBench(world), told)
    motors.prober.find_signs()
    for step in (
        motors.measure_roughly,
        motors.sweep,
        motors.measure_rate,
        motors.measure_at_speed,
    ):
        step()
    return told.replace(motors={"measured": motors.keys})
