"""The paper's 50x50 world, in cells and steps."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import ACTION_CELLS, FIRST_BALL_Y, FRAMES, LAST_BALL_Y, SIZE, Floats
from goalie_core.situation import Pitch, Situation
from goalie_sim.compiled import Record, compiled
from goalie_sim.looks import FRAME_KEY, KEYS, LOOKS, draw_look
from goalie_sim.task import BALL_X, BALL_Y, KEEPER_X, Mask, Observation, Task

KEEPER_WIDTH = 13
LAST_LEFT_EDGE = SIZE - KEEPER_WIDTH
TOP_SPEED = max(ACTION_CELLS)
_KEY_STRIDE = 7919
_STATE = np.dtype([(name, float) for name in ("left_edge", "x", "y", "vx", "vy")])


class PaperTask:
    pitch = Pitch(width=SIZE, contact_y=LAST_BALL_Y, ball_radius=1, top_speed=TOP_SPEED, period=1)

    def __init__(
        self, lanes: int, rng: np.random.Generator, look: str = "plain", pace: float = 1
    ) -> None:
        self.lanes, self._look = lanes, LOOKS[look]
        self._pace, self.numbers, self.fresh = pace, np.arange(lanes), np.ones(lanes, bool)
        self.state = np.zeros(lanes, _STATE)
        self._rng = rng
        self._shown = np.zeros((lanes, FRAMES, 4))
        self.restart(np.ones(lanes, bool))

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.fresh, self.state, self._shown]

    def observe(self) -> Observation:
        frames = draw_look(self._shown, KEEPER_WIDTH, self._look)
        return Observation(frames, np.zeros((self.lanes, 0), np.float32))

    def situation(self) -> Situation:
        state = self.state
        keeper_x = state["left_edge"] + KEEPER_WIDTH / 2
        return Situation(state["x"], state["y"], state["vx"], state["vy"], keeper_x, 0 * keeper_x)

    def step(self, speeds: Floats) -> Floats:
        self.fresh = np.zeros(self.lanes, bool)
        return _step(self.state, self._shown, speeds, not self._look.blur)

    def places(self) -> tuple[Floats, Floats]:
        return self.state["x"] / SIZE, (self.state["left_edge"] + KEEPER_WIDTH / 2) / SIZE

    def select(self, lanes: NDArray[np.intp]) -> Task:
        other = copy.copy(self)
        other.lanes, other.numbers, other.fresh = len(lanes), self.numbers[lanes], self.fresh[lanes]
        other.state, other._shown = self.state[lanes], self._shown[lanes]
        return other

    def restart(self, lanes: Mask) -> None:
        chosen, self.fresh = np.flatnonzero(lanes), self.fresh | lanes
        draws = self._rng.random((len(chosen), 5))
        _restart(self.state, self._shown, chosen, draws, not self._look.blur)
        if self._pace != 1:
            self.state["vx"][chosen] *= self._pace
            self.state["vy"][chosen] *= self._pace


@compiled
def _restart(state: Record, shown: Floats, chosen: Record, uniform: Floats, snap: bool) -> None:
    for index in range(len(chosen)):
        lane, draws = state[chosen[index]], uniform[index]
        speed, angle = 1.5 + 2.5 * draws[0], (draws[1] - 0.5) * np.pi / 2
        lane.left_edge = np.floor(draws[2] * (LAST_LEFT_EDGE + 1))
        lane.x, lane.y = 1 + (SIZE - 2) * draws[3], FIRST_BALL_Y
        lane.vx, lane.vy = speed * np.sin(angle), speed * np.cos(angle)
        frames = shown[chosen[index]]
        for age in range(FRAMES):
            frames[age, KEEPER_X], frames[age, BALL_X] = lane.left_edge + KEEPER_WIDTH / 2, np.nan
            frames[age, FRAME_KEY] = (int(draws[4] * KEYS) + age * _KEY_STRIDE) % KEYS
        _show(lane, frames, snap)


@compiled
def _step(state: Record, shown: Floats, speeds: Floats, snap: bool) -> Floats:
    outcomes = np.zeros(len(state), np.float32)
    for index in range(len(state)):
        lane = state[index]
        moved = lane.left_edge + np.rint(speeds[index] * TOP_SPEED)
        lane.left_edge = min(max(moved, 0), LAST_LEFT_EDGE)
        to_go = (LAST_BALL_Y - lane.y) / lane.vy
        lane.x += lane.vx * min(to_go, 1)
        lane.y += lane.vy * min(to_go, 1)
        wall = min(max(lane.x, 1), SIZE - 1)
        if wall != lane.x:
            lane.x, lane.vx = 2 * wall - lane.x, -lane.vx
        if to_go <= 1:
            saved = lane.left_edge - 1 <= lane.x <= lane.left_edge + KEEPER_WIDTH + 1
            outcomes[index] = 1 if saved else -1
        _show(lane, shown[index], snap)
    return outcomes


@compiled
def _show(lane: Record, frames: Floats, snap: bool) -> None:
    """Only the plain look snaps the ball to whole pixels."""
    for age in range(FRAMES - 1):
        for part in range(4):
            frames[age, part] = frames[age + 1, part]
    frames[-1, KEEPER_X] = lane.left_edge + KEEPER_WIDTH / 2
    frames[-1, BALL_X], frames[-1, BALL_Y] = (
        (np.rint(lane.x), np.rint(lane.y)) if snap else (lane.x, lane.y)
    )
    frames[-1, FRAME_KEY] = (int(frames[-1, FRAME_KEY]) + _KEY_STRIDE) % KEYS
