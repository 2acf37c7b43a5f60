"""Shots on a physical table, as a policy meets them through perception and the drive.

A late camera and a late command look the same to a policy, so the lanes run in the time that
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
from goalie_core.situation import Pitch, Situation
from goalie_core.table import Table
from goalie_core.timing import RECENT_STEPS, Timing
from goalie_sim import physics
from goalie_sim.compiled import Record, compiled
from goalie_sim.shots import draw_shots
from goalie_sim.task import BALL_X, BALL_Y, KEEPER_X, Mask, Observation, Task, draw

_ASKED = 3  # the history's last part: the sum of all the speeds asked for so far
_SHOTS_DRAWN_AT_ONCE = 4096


def pitch_of(table: Table) -> Pitch:
    return Pitch(
        width=table.field.width,
        contact_y=table.contact_y,
        ball_radius=table.ball.diameter / 2,
        top_speed=table.top_speed,
        period=1 / table.camera.fps,
        lag=table.figures.lag,
        delay=table.figures.delay,
        restitution=table.field.likely_restitution,
        friction=physics.friction_of(table),
    )


class TableTask:
    """A step is one camera frame, as in play.

    With `training`, a step is the policy's step period, and each shot draws its own figures
    from around the table's.
    """

    def __init__(
        self,
        table: Table,
        lanes: int,
        rng: np.random.Generator,
        timing: Timing | None = None,
        training: bool = False,
    ) -> None:
        self.lanes, self.pitch = lanes, pitch_of(table)
        self.numbers, self.fresh = np.arange(lanes), np.ones(lanes, bool)
        self._table, self._rng, self._training = table, rng, training
        timing, fps = timing or Timing.for_table(table), table.camera.fps
        self._frames_a_step = max(1, round(timing.step_period * fps)) if training else 1
        self._frame_ages = np.array(timing.frame_ages) * fps
        self._step_ages = np.arange(RECENT_STEPS + 1) * timing.step_period * fps
        oldest = max(self._frame_ages[0], self._step_ages[-1], (2 * self.pitch.delay + 0.1) * fps)
        self._history = np.zeros((lanes, math.ceil(oldest) + 3, 4))
        self._cells_per_metre = np.array([table.columns_per_metre] * 2 + [table.rows_per_metre])
        self.bodies, self.extras = draw_shots(table, lanes, rng, training)
        self._spare_bodies, self._spare_extras = self.bodies[:0], self.extras[:0]
        _begin(self.bodies, self.extras, self._history, np.arange(lanes), self.pitch.period)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.fresh, self.bodies, self.extras, self._history]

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
        _run_pending_commands(ahead, self.extras, self._history, self.pitch.period)
        ball = (self.bodies[f"ball_{part}"] for part in ("x", "y", "vx", "vy"))
        return Situation._make([*ball, ahead["x"], ahead["far_speed"]])

    def step(self, speeds: Floats) -> Floats:
        frames, period = self._frames_a_step, self.pitch.period
        self.fresh = np.zeros(self.lanes, bool)
        return _step(self.bodies, self.extras, self._history, speeds, frames, period)

    def places(self) -> tuple[Floats, Floats]:
        return self.bodies["ball_x"] / self.pitch.width, self.bodies["x"] / self.pitch.width

    def select(self, lanes: NDArray[np.intp]) -> Task:
        other = copy.copy(self)
        other.lanes, other.numbers, other.fresh = len(lanes), self.numbers[lanes], self.fresh[lanes]
        other._history = self._history[lanes]
        other.bodies, other.extras = self.bodies[lanes], self.extras[lanes]
        return other

    def restart(self, lanes: Mask) -> None:
        chosen, self.fresh = np.flatnonzero(lanes), self.fresh | lanes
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
        _begin(self.bodies, self.extras, self._history, chosen, self.pitch.period)


@compiled
def _replace(records: Record, chosen: Record, spares: Record) -> None:
    for index in range(len(chosen)):
        records[chosen[index]] = spares[index]


@compiled
def _begin(bodies: Record, extras: Record, history: Floats, chosen: Record, period: float) -> None:
    """A policy first acts on the first frame that shows the ball moving."""
    for lane in chosen:
        body, extra, past = bodies[lane], extras[lane], history[lane]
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
    for lane in range(len(bodies)):
        body, extra, past = bodies[lane], extras[lane], history[lane]
        late = extra.delay / period
        for _ in range(frames):
            _remember(body, extra, past, speeds[lane])
            _obey(body, extra, _asked(past, extra, int(late) + 1), period, late % 1)
            _obey(body, extra, _asked(past, extra, int(late)), period, 1 - late % 1)
            _note_positions(body, past[extra.newest])
            outcomes[lane] = physics.outcome(body)
            if outcomes[lane]:
                break
    return outcomes


@compiled
def _run_pending_commands(bodies: Record, extras: Record, history: Floats, period: float) -> None:
    for lane in range(len(bodies)):
        body, extra, past = bodies[lane], extras[lane], history[lane]
        late = extra.delay / period
        for age in range(int(late), -1, -1):
            _obey(body, extra, _asked(past, extra, age), period, min(late - age, 1.0))


@compiled
def _obey(body: Record, extra: Record, share: float, period: float, part: float) -> None:
    middle, top = body.width / 2, extra.top_speed
    reach = middle - body.half_length
    target = keep_off_walls(
        share * top, body.x - middle, body.far_speed, reach, top, body.lag, period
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
    for lane in range(len(history)):
        past, extra = history[lane], extras[lane]
        for frame in range(FRAMES):
            for part in range(3):
                positions[lane, frame, part] = _recall(past, extra, part, frame_ages[frame])
        for step in range(RECENT_STEPS):
            newer = _recall(past, extra, _ASKED, step_ages[step])
            older = _recall(past, extra, _ASKED, step_ages[step + 1])
            recent[lane, step] = (newer - older) / step_ages[1]
    return positions, recent
