"""Shots on a physical table, as a policy meets them through perception and the drive.

A late camera and a late command look the same to a policy, so a shot runs in the time that the
camera shows and each command takes hold `delay` later. The drive's line holding is taken as
perfect; its wall limit is the drive's own code.
"""

import copy
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import Floats
from goalie_core.limits import keep_off_walls, within_limits
from goalie_core.shot import STILL
from goalie_core.situation import Dynamics, Situation
from goalie_core.table import Table
from goalie_core.timing import Lookback, Timing
from goalie_sim import physics
from goalie_sim.batched_env import BALL_X, BALL_Y, KEEPER_X, BatchedEnv, Mask, Observation, draw
from goalie_sim.compiled import Record, compiled
from goalie_sim.randomisation import Randomisation
from goalie_sim.shots import Shooter, draw_shots, table_shooter

# A history entry's last parts: the speed that the policy asked for up to that frame, and the one
# that the drive went by. They differ before the shot.
_ASKED, _DRIVEN, _PARTS = 3, 4, 5
_SHOTS_DRAWN_AT_ONCE = 4096
_SLOWEST_ARRIVAL = 1.5 * STILL


class TableEnv:
    """A step is one camera frame, as in play.

    With a `randomisation`, as in training, a step is the policy's step period, and each shot draws
    its own parameters from around the table's.
    """

    def __init__(
        self,
        table: Table,
        num_envs: int,
        rng: np.random.Generator,
        timing: Timing | None = None,
        randomisation: Randomisation | None = None,
        shooter: Shooter = table_shooter,
    ) -> None:
        self.num_envs, self.dynamics = num_envs, Dynamics.of(table)
        self.env_ids, self.just_reset = np.arange(num_envs), np.ones(num_envs, bool)
        self._table, self._rng = table, rng
        self._draw = partial(
            draw_shots, table, rng=rng, randomisation=randomisation, shooter=shooter
        )
        timing, fps = timing or Timing.for_table(table), table.camera.fps
        self._frames_a_step = max(1, round(timing.step_period * fps)) if randomisation else 1
        varied = randomisation or Randomisation()
        longest_delay = self.dynamics.delay * max(*varied.delay, 1) + max(*varied.extra_delay, 0)
        longest_delay += table.motor_model.jitter
        entries = math.ceil(max(timing.span, longest_delay) * fps) + self._frames_a_step + 2
        self._history = np.zeros((num_envs, entries, _PARTS))
        self._lookback = Lookback(np.arange(entries) / fps, timing)
        self.bodies, self.extras = self._draw(num_envs)
        self._spare_bodies, self._spare_extras = self.bodies[:0], self.extras[:0]
        _begin(self.bodies, self.extras, self._history, np.arange(num_envs), self.dynamics.period)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.just_reset, self.bodies, self.extras, self._history]

    def observe(self) -> Observation:
        cells = self.frame_positions()
        cells += self._rng.standard_normal(cells.shape) * self.extras["noise"][:, None, None]
        keeper_width = self._table.rover.length * self._table.columns_per_metre
        recent = self._lookback.recent_speeds(self._history[..., _ASKED])
        return Observation(draw(cells, keeper_width), recent)

    def frame_positions(self) -> Floats:
        entries = self._history[..., :_ASKED].swapaxes(0, 1)
        return self._table.in_cells(np.stack(self._lookback.frames(entries), axis=1))

    def situation(self) -> Situation:
        ahead = self.bodies.copy()
        _run_pending_commands(ahead, self.extras, self._history, self.dynamics.period)
        ball = (self.bodies[f"ball_{part}"] for part in ("x", "y", "vx", "vy"))
        return Situation._make([*ball, ahead["x"], ahead["speed"]])

    def truth(self) -> tuple[Floats, Floats]:
        ball = np.column_stack([self.bodies[name] for name in physics.LAUNCH[:4]])
        return ball, np.column_stack([self.bodies["x"], self.bodies["speed"]])

    def step(self, speeds: Floats) -> Floats:
        frames, period = self._frames_a_step, self.dynamics.period
        self.just_reset = np.zeros(self.num_envs, bool)
        return _step(self.bodies, self.extras, self._history, speeds, frames, period)

    def positions(self) -> tuple[Floats, Floats]:
        return self.bodies["ball_x"] / self.dynamics.width, self.bodies["x"] / self.dynamics.width

    def select(self, indices: NDArray[np.intp]) -> BatchedEnv:
        other = copy.copy(self)
        other.num_envs, other.env_ids, other.just_reset = (
            len(indices),
            self.env_ids[indices],
            self.just_reset[indices],
        )
        other._history = self._history[indices]
        other.bodies, other.extras = self.bodies[indices], self.extras[indices]
        return other

    def reset(self, mask: Mask) -> None:
        chosen, self.just_reset = np.flatnonzero(mask), self.just_reset | mask
        count = len(chosen)
        if len(self._spare_bodies) < count:
            self._spare_bodies, self._spare_extras = self._draw(count + _SHOTS_DRAWN_AT_ONCE)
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
        body.mismatch, homing = 0.0, body.speed / body.top_speed
        for age in range(len(past) - 1):
            entry = past[-2 - age]
            _note(entry, body, 0.0, homing)
            entry[KEEPER_X] -= body.speed * age * period
            entry[BALL_X] = body.ball_x if extra.rested or age == 0 else np.nan
        physics.advance(body, body.demand, body.demand, period * extra.first_motion)
        _note(past[-1], body, 0.0, homing)


@compiled
def _step(
    bodies: Record, extras: Record, history: Floats, speeds: Floats, frames: int, period: float
) -> Floats:
    outcomes = np.zeros(len(bodies), np.float32)
    for index in range(len(bodies)):
        body, extra, past = bodies[index], extras[index], history[index]
        late, values = extra.delay / period, past.reshape(-1)
        for value in range(len(values) - _PARTS * frames):  # the oldest entries make room
            values[value] = values[value + _PARTS * frames]
        for entry in range(len(past) - frames, len(past)):
            past[entry, _DRIVEN] = speeds[index]
            if not outcomes[index]:
                _obey(body, extra, past[entry - int(late) - 1, _DRIVEN], period, late % 1)
                _obey(body, extra, past[entry - int(late), _DRIVEN], period, 1 - late % 1)
                outcomes[index] = physics.outcome(body)
            _note(past[entry], body, speeds[index], speeds[index])
    return outcomes


@compiled
def _run_pending_commands(bodies: Record, extras: Record, history: Floats, period: float) -> None:
    for index in range(len(bodies)):
        body, extra, past = bodies[index], extras[index], history[index]
        late = extra.delay / period
        for age in range(int(late), -1, -1):
            _obey(body, extra, past[-1 - age, _DRIVEN], period, min(late - age, 1.0))


@compiled
def _obey(body: Record, extra: Record, speed_fraction: float, period: float, part: float) -> None:
    middle, held = body.width / 2, extra.command_period
    x, reach, target = body.x - middle, middle - body.half_length, speed_fraction * body.top_speed
    target = keep_off_walls(target, x, reach, body.demand, body.speed, body, held)
    demand = within_limits(target, body.demand, body.speed, body, held)
    physics.advance(body, demand, demand, period * part)
    if body.since_touch < 0:  # only balls that arrive are drawn, and rounding must not stop one
        body.ball_vy = max(body.ball_vy, _SLOWEST_ARRIVAL)


@compiled
def _note(entry: Floats, body: Record, asked: float, driven: float) -> None:
    entry[KEEPER_X], entry[BALL_X], entry[BALL_Y] = body.x, body.ball_x, body.ball_y
    entry[_ASKED], entry[_DRIVEN] = asked, driven
