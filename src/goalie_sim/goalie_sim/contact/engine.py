"""Stepping the MuJoCo table: the firmware drives two DC motors, and contacts do the rest."""

import math

import mujoco
import numpy as np

from goalie_core.motors import Pair
from goalie_core.table import Table
from goalie_sim.compiled import Record
from goalie_sim.contact.firmware import Firmware, Link
from goalie_sim.contact.scene import WHEEL_RADIUS, back_emf, scene, tyre_friction

_TICK = 0.005  # seconds, of the firmware
_STEPS, _FINE_STEPS = 1, 5  # in a tick; an impact needs the fine ones
_SETTLED = 0.002  # m/s and radians a second
_PARKED = (0.0, -30.0, 50.0)  # where a ball that is not in play touches nothing
_USUAL_SPIN, _USUALLY_FLICKED = 20.0, 0.4


def with_ball_play(table: Table) -> Table:
    """Unless the file says, some shots are flicked and all have some spin."""
    usual = {"spin": _USUAL_SPIN, "flicked": _USUALLY_FLICKED}
    return table.replace(ball=usual | table.ball.model_dump(exclude_none=True))


class MujocoEngine:
    """The `charge` in `body` is the battery's."""

    def __init__(
        self, table: Table, body: Record, rng: np.random.Generator, with_walls: bool = True
    ) -> None:
        self._table, self._body = table, body
        self._link, self._firmware = Link(table, rng), Firmware(table)
        self._stall_torque = back_emf(table) * self._firmware.free_speed / WHEEL_RADIUS
        xml = scene(table, self._firmware.stiction * self._stall_torque, with_walls)
        self._model = mujoco.MjModel.from_xml_string(xml)
        self._data = data = mujoco.MjData(self._model)
        self._rover, self._ball = data.body("rover"), data.joint("ball")
        self._far, self._near = data.joint("far").qvel, data.joint("near").qvel
        self._rover_qvel = data.qvel[: -len(self._ball.qvel)]
        self._chassis, self._ball_geom = (self._model.geom(name).id for name in ("chassis", "ball"))
        self._time, self._is_rolling = 0.0, False
        self.take_ball()

    def set_tyre_friction(self, factor: float) -> None:
        """Times what the table file gives, as dust would change it."""
        tyres = [self._model.geom(name).id for name in ("far", "near")]
        pairs = np.isin(self._model.pair_geom1, tyres) | np.isin(self._model.pair_geom2, tyres)
        self._model.pair_friction[pairs, :2] = factor * tyre_friction(self._table)

    def command(self, commands: Pair, now: float) -> None:
        self._link.send(commands, now)

    def take_ball(self) -> None:
        body, radius = self._body, self._table.ball.diameter / 2
        vx, vy = body["ball_vx"], body["ball_vy"]
        self._is_rolling = bool(vx or vy) and not math.isnan(body["ball_x"])
        place = (body["ball_x"], body["ball_y"], radius) if self._is_rolling else _PARKED
        turning = ((body["skid_y"] - vy) / radius, (vx - body["skid_x"]) / radius, body["spin"])
        self._ball.qpos = (*place, 1, 0, 0, 0)
        self._ball.qvel = (vx, vy, 0, *turning) if self._is_rolling else 0

    def run(self, now: float, until: float) -> None:
        if not self._is_rolling:
            self._ball.qpos[:3], self._ball.qvel = _PARKED, 0
        while self._time + _TICK / 2 < until:
            commands, self._time = self._link.poll(self._time), self._time + _TICK
            is_idle = not (self._is_rolling or any(commands)) and self._firmware.is_idle
            if not (is_idle and np.abs(self._rover_qvel[:2]).max() < _SETTLED > abs(self._far[0])):
                self._tick(commands)
        self._show(until - self._time)
        self._body["since_touch"] += until - now

    def _tick(self, commands: Pair) -> None:
        body, data, table = self._body, self._data, self._table
        rims = (self._far.item() * WHEEL_RADIUS, self._near.item() * WHEEL_RADIUS)
        far, near = self._firmware.duties(commands, rims, _TICK)
        torque, extra = self._stall_torque * body["charge"], table.motor_model.mismatch / 2
        data.ctrl = (far * torque * (1 + extra), near * torque * (1 - extra))
        near_impact = self._is_rolling and self._may_hit_something()
        steps, speed = _FINE_STEPS if near_impact else _STEPS, data.qvel.item(0)
        self._model.opt.timestep = _TICK / steps
        mujoco.mj_step(self._model, data, steps)
        room = table.reach - abs(self._rover.xpos.item(0) - table.field.width / 2)
        if near_impact or room < table.rover.width / 2:
            for geoms in data.contact.geom.tolist():
                if self._chassis not in geoms:
                    continue
                if self._ball_geom in geoms:
                    body["since_touch"] = max(body["since_touch"], 0)
                else:
                    body["wall_speed"] = max(body["wall_speed"], abs(speed))

    def _may_hit_something(self) -> bool:
        (x, y), (vx, vy) = self._ball.qpos[:2].tolist(), self._ball.qvel[:2].tolist()
        table, (rover_x, rover_y, _) = self._table, self._rover.xpos.tolist()
        near = table.ball.diameter / 2 + 2 * _TICK * (math.hypot(vx, vy) + table.top_speed)
        if min(x, table.field.width - x) < near:
            return True
        size = table.rover
        return math.hypot(x - rover_x, y - rover_y) < near + math.hypot(size.length, size.width) / 2

    def _show(self, ahead: float) -> None:
        """`ahead` is the part of a tick by which the world's time differs from MuJoCo's."""
        mujoco.mj_kinematics(self._model, self._data)
        body, (x, y, _), axes = self._body, self._rover.xpos.tolist(), self._rover.xmat
        heading, speed = math.atan2(axes[3], axes[0]), self._data.qvel.item(0)
        body["x"], body["y"], body["speed"] = x + speed * ahead, y, speed
        body["heading"] = math.remainder(heading, math.pi)  # the markers are alike
        if self._is_rolling:
            (x, y), (vx, vy) = self._ball.qpos[:2].tolist(), self._ball.qvel[:2].tolist()
            body["ball_x"], body["ball_y"] = x + vx * ahead, y + vy * ahead
            body["ball_vx"], body["ball_vy"] = vx, vy
