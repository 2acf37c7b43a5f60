"""Shots on a physical table, as a policy meets them through perception and the drive.

A late camera and a late command look the same to a policy, so the environments run in the time that
the camera shows and each command takes hold `delay` later. The drive's line holding is taken as
perfect; its wall limit is the drive's own code.
"""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import FIRST_BALL_Y, FRAMES, Floats
from goalie_core.motors import keep_off_walls
from goalie_core.situation import Dynamics, Situation
from goalie_core.table import Table
from goalie_core.timing import RECENT_STEPS, Timing
from goalie_sim import physics
from goalie_sim.compiled import Record, compiled
from goalie_sim.shots import draw_shots
from goalie_sim.batched_env import BALL_X, BALL_Y, KEEPER_X, Mask, Observation, BatchedEnv, draw

_ASKED = 3  # the history's last part: the sum of all the speeds asked for so far
_SHOTS_DRAWN_AT_ONCE = 4096


def dynamics_of(table: Table) -> Dynamics:
    return Dynamics(
        width=table.field.width,
        contact_y=table.contact_y,
        ball_radius=table.ball.diameter / 2,
        top_speed=table.top_speed,
        period=1 / table.camera.fps,
        lag=table.motor_model.lag,
        delay=table.motor_model.delay,
        restitution=table.field.likely_restitution,
        friction=physics.friction_of(table),
    )


class TableEnv:
    """A step is one camera frame, as in play.

    With `training`, a step is the policy's step period, and each shot draws its own figures
    from around the table's.
    """

    def __init__(
        self,
        table: Table,
        num_envs: int,
        rng: np.random.Generator,
        timing: Timing | None = None,
        training: bool = False,
    ) -> None:
        self.num_envs, self.dynamics = num_envs, dynamics_of(table)
        self.env_ids, self.just_reset = np.arange(num_envs), np.ones(num_envs, bool)
        self._table, self._rng, self._training = table, rng, training
        timing, fps = timing or Timing.for_table(table), table.camera.fps
        self._frames_a_step = max(1, round(timing.step_period * fps)) if training else 1
        self._frame_ages = np.array(timing.frame_ages) * fps
        self._step_ages = np.arange(RECENT_STEPS + 1) * timing.step_period * fps
        oldest = max(
            self._frame_ages[0], self._step_ages[-1], (2 * self.dynamics.delay + 0.1) * fps
        )
        self._history = np.zeros((num_envs, math.ceil(oldest) + 3, 4))
        self._cells_per_metre = np.array([table.columns_per_metre] * 2 + [table.rows_per_metre])
        self.bodies, self.extras = draw_shots(table, num_envs, rng, training)
        self._spare_bodies, self._spare_extras = self.bodies[:0], self.extras[:0]
        _begin(self.bodies, self.extras, self._history, np.arange(num_envs), self.dynamics.period)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.just_reset, self.bodies, self.extras, self._history]

    def observe(self) -> Observation:
        positions, recent = _look_back(
            self._history, self.extras, self._frame_ages, self._step_ages
        )
        cells = positions * self._cells_per_metre
        cells[..., BALL_Y] += FIRST_BALL_Y
        cells += self._rng.standard_normal(cells.shape) * self.extras["noise"][:, None, None]
        keeper_width = self._table.rover.length * self._table.columns_per_metre
        return Observation(draw(cells, keeper_width), recent)

    def situation(self) -> Situation:
        ahead = self.bodies.copy()
        _run_pending_commands(ahead, self.extras, self._history, self.dynamics.period)
        ball = (self.bodies[f"ball_{part}"] for part in ("x", "y", "vx", "vy"))
        return Situation._make([*ball, ahead["x"], ahead["far_speed"]])

    def step(self, speeds: Floats) -> Floats:
        frames, period = self._frames_a_step, self.dynamics.period
        self.just_reset = np.zeros(self.num_envs, bool)
        return _step(self.bodies, self.extras, self._history, speeds, frames, period)

    def positions(self) -> tuple[Floats, Floats]:
        return self.bodies["ball_x"] / self.dynamics.width, self.bodies["x"] / self.dynamics.width

    def select(self, num_envs: NDArray[np.intp]) -> BatchedEnv:
        other = copy.copy(self)
        other.num_envs, other.env_ids, other.just_reset = (
            len(num_envs),
            self.env_ids[num_envs],
            self.just_reset[num_envs],
        )
        other._history = self._history[num_envs]
        other.bodies, other.extras = self.bodies[num_envs], self.extras[num_envs]
        return other

    def reset(self, num_envs: Mask) -> None:
        chosen, self.just_reset = np.flatnonzero(num_envs), self.just_reset | num_envs
        count = len(chosen)
        if len(self._spare_bodies) < count:
            spares = draw_shots(
                self._table, count + _SHOTS_DRAWN_AT_ONCE, self._rng, self._training
            )
            self._spare_bodies, self._spare_extras = spares
        _replace(self.bodies, chosen, self._spare_bodies)
        _replace(self.extras, chosen, self._spare_extras)
        self._spare_bodies = self._spare_bodies[count:]
        self._spare_extras = self._spare_extras[count:]
        _begin(self.bodies, self.extras, self._history, chosen, self.dynamics.period)


@compiled
def _replace(records: Record, chosen: Record, spares: Record) -> None:
    for index in range(len(chosen)):
        records[chosen[index]] = spares[index]


@compiled
def _begin(bodies: Record, extras: Record, history: Floats, chosen: Record, period: float) -> None:
    """A policy first acts on the first frame that shows the ball moving."""
    for index in chosen:
        body, extra, past = bodies[index], extras[index], history[index]
        extra.newest = 0
        for slot in range(len(past)):
            age = -slot % len(past)
            past[slot, KEEPER_X] = body.x - body.far_speed * age * period
            past[slot, BALL_X] = body.ball_x if extra.rested or age == 0 else np.nan
            past[slot, BALL_Y], past[slot, _ASKED] = body.ball_y, 0
        physics.advance(body, 0.0, 0.0, period * extra.first_motion)
        _remember(body, extra, past, 0.0)


@compiled
def _step(
    bodies: Record, extras: Record, history: Floats, speeds: Floats, frames: int, period: float
) -> Floats:
    outcomes = np.zeros(len(bodies), np.float32)
    for index in range(len(bodies)):
        body, extra, past = bodies[index], extras[index], history[index]
        late = extra.delay / period
        for _ in range(frames):
            _remember(body, extra, past, speeds[index])
            _obey(body, extra, _asked(past, extra, int(late) + 1), period, late % 1)
            _obey(body, extra, _asked(past, extra, int(late)), period, 1 - late % 1)
            _note_positions(body, past[extra.newest])
            outcomes[index] = physics.outcome(body)
            if outcomes[index]:
                break
    return outcomes


@compiled
def _run_pending_commands(bodies: Record, extras: Record, history: Floats, period: float) -> None:
    for index in range(len(bodies)):
        body, extra, past = bodies[index], extras[index], history[index]
        late = extra.delay / period
        for age in range(int(late), -1, -1):
            _obey(body, extra, _asked(past, extra, age), period, min(late - age, 1.0))


@compiled
def _obey(body: Record, extra: Record, speed_fraction: float, period: float, part: float) -> None:
    middle, top = body.width / 2, extra.top_speed
    reach = middle - body.half_length
    target = keep_off_walls(
        speed_fraction * top, body.x - middle, body.far_speed, reach, top, body.lag, period
    )
    physics.advance(body, target, target, period * part)


@compiled
def _remember(body: Record, extra: Record, past: Floats, asked: float) -> None:
    total = past[extra.newest, _ASKED] + asked
    extra.newest = (extra.newest + 1) % len(past)
    past[extra.newest, _ASKED] = total
    _note_positions(body, past[extra.newest])


@compiled
def _note_positions(body: Record, slot: Floats) -> None:
    slot[KEEPER_X], slot[BALL_X], slot[BALL_Y] = body.x, body.ball_x, body.ball_y


@compiled
def _asked(past: Floats, extra: Record, age: int) -> float:
    return float(past[extra.newest - age, _ASKED] - past[extra.newest - age - 1, _ASKED])


@compiled
def _recall(past: Floats, extra: Record, part: int, age: float) -> float:
    whole = int(age + 1e-6)
    newer, older = past[extra.newest - whole, part], past[extra.newest - whole - 1, part]
    return float(newer if age - whole < 1e-6 else newer + (age - whole) * (older - newer))


@compiled
def _look_back(
    history: Floats, extras: Record, frame_ages: Floats, step_ages: Floats
) -> tuple[Floats, Floats]:
    positions = np.empty((len(history), FRAMES, 3))
    recent = np.empty((len(history), RECENT_STEPS), np.float32)
    for index in range(len(history)):
        past, extra = history[index], extras[index]
        for frame in range(FRAMES):
            for part in range(3):
                positions[index, frame, part] = _recall(past, extra, part, frame_ages[frame])
        for step in range(RECENT_STEPS):
            newer = _recall(past, extra, _ASKED, step_ages[step])
            older = _recall(past, extra, _ASKED, step_ages[step + 1])
            recent[index, step] = (newer - older) / step_ages[1]
    return positions, recent
