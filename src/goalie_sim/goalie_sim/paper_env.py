"""The paper's 50x50 world, in cells and steps."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goalie_core.field import ACTION_CELLS, FIRST_BALL_Y, FRAMES, LAST_BALL_Y, SIZE, Floats
from goalie_core.shot import GOAL, SAVE, bounce
from goalie_core.situation import Dynamics, Situation
from goalie_sim.batched_env import BALL_X, BALL_Y, KEEPER_X, BatchedEnv, Mask, Observation
from goalie_sim.compiled import Record, compiled
from goalie_sim.looks import FRAME_KEY, KEYS, LOOKS, draw_look

KEEPER_WIDTH = 13
LAST_LEFT_EDGE = SIZE - KEEPER_WIDTH
TOP_SPEED = max(ACTION_CELLS)
_SLOWEST, _FASTEST = 1.5, 4.0  # cells a step, which gives the paper's 20 or so steps a shot
_KEY_STRIDE = 7919  # a prime, so that no frame's noise comes round again soon
_STATE = np.dtype([(name, float) for name in ("left_edge", "x", "y", "vx", "vy")])


class PaperEnv:
    dynamics = Dynamics(
        width=SIZE, contact_y=LAST_BALL_Y, ball_radius=1, top_speed=TOP_SPEED, period=1
    )

    def __init__(
        self, num_envs: int, rng: np.random.Generator, look: str = "plain", pace: float = 1
    ) -> None:
        self.num_envs, self._look = num_envs, LOOKS[look]
        self._pace, self.env_ids, self.just_reset = (
            pace,
            np.arange(num_envs),
            np.ones(num_envs, bool),
        )
        self.state = np.zeros(num_envs, _STATE)
        self._rng = rng
        self._shown = np.zeros((num_envs, FRAMES, 4))
        self.reset(np.ones(num_envs, bool))

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.just_reset, self.state, self._shown]

    def observe(self) -> Observation:
        frames = draw_look(self._shown, KEEPER_WIDTH, self._look)
        return Observation(frames, np.zeros((self.num_envs, 0), np.float32))

    def frame_positions(self) -> Floats:
        return self._shown[..., :FRAME_KEY].copy()

    def situation(self) -> Situation:
        state = self.state
        keeper_x = state["left_edge"] + KEEPER_WIDTH / 2
        return Situation(state["x"], state["y"], state["vx"], state["vy"], keeper_x, 0 * keeper_x)

    def truth(self) -> tuple[Floats, Floats]:
        situation = np.column_stack(self.situation())
        return situation[:, :4], situation[:, 4:]

    def step(self, speeds: Floats) -> Floats:
        self.just_reset = np.zeros(self.num_envs, bool)
        return _step(self.state, self._shown, speeds, not self._look.blur)

    def positions(self) -> tuple[Floats, Floats]:
        return self.state["x"] / SIZE, (self.state["left_edge"] + KEEPER_WIDTH / 2) / SIZE

    def select(self, indices: NDArray[np.intp]) -> BatchedEnv:
        other = copy.copy(self)
        other.num_envs, other.env_ids, other.just_reset = (
            len(indices),
            self.env_ids[indices],
            self.just_reset[indices],
        )
        other.state, other._shown = self.state[indices], self._shown[indices]
        return other

    def reset(self, mask: Mask) -> None:
        chosen, self.just_reset = np.flatnonzero(mask), self.just_reset | mask
        draws = self._rng.random((len(chosen), 5))
        _reset(self.state, self._shown, chosen, draws, not self._look.blur)
        if self._pace != 1:
            self.state["vx"][chosen] *= self._pace
            self.state["vy"][chosen] *= self._pace


@compiled
def _reset(state: Record, shown: Floats, chosen: Record, uniform: Floats, snap: bool) -> None:
    for index in range(len(chosen)):
        env, draws = state[chosen[index]], uniform[index]
        speed, angle = _SLOWEST + (_FASTEST - _SLOWEST) * draws[0], (draws[1] - 0.5) * np.pi / 2
        env.left_edge = np.floor(draws[2] * (LAST_LEFT_EDGE + 1))
        env.x, env.y = 1 + (SIZE - 2) * draws[3], FIRST_BALL_Y
        env.vx, env.vy = speed * np.sin(angle), speed * np.cos(angle)
        frames = shown[chosen[index]]
        for age in range(FRAMES):
            frames[age, KEEPER_X], frames[age, BALL_X] = env.left_edge + KEEPER_WIDTH / 2, np.nan
            frames[age, FRAME_KEY] = (int(draws[4] * KEYS) + age * _KEY_STRIDE) % KEYS
        _show(env, frames, snap)


@compiled
def _step(state: Record, shown: Floats, speeds: Floats, snap: bool) -> Floats:
    outcomes = np.zeros(len(state), np.float32)
    for index in range(len(state)):
        env = state[index]
        moved = env.left_edge + np.rint(speeds[index] * TOP_SPEED)
        env.left_edge = min(max(moved, 0), LAST_LEFT_EDGE)
        to_go = (LAST_BALL_Y - env.y) / env.vy
        env.x += env.vx * min(to_go, 1)
        env.y += env.vy * min(to_go, 1)
        env.x, env.vx = bounce(env.x, env.vx, 1.0, SIZE - 1.0, 1.0)
        if to_go <= 1:
            saved = env.left_edge - 1 <= env.x <= env.left_edge + KEEPER_WIDTH + 1
            outcomes[index] = SAVE if saved else GOAL
        _show(env, shown[index], snap)
    return outcomes


@compiled
def _show(env: Record, frames: Floats, snap: bool) -> None:
    """Only the plain look snaps the ball to whole pixels."""
    for age in range(FRAMES - 1):
        for part in range(4):
            frames[age, part] = frames[age + 1, part]
    frames[-1, KEEPER_X] = env.left_edge + KEEPER_WIDTH / 2
    frames[-1, BALL_X], frames[-1, BALL_Y] = (
        (np.rint(env.x), np.rint(env.y)) if snap else (env.x, env.y)
    )
    frames[-1, FRAME_KEY] = (int(frames[-1, FRAME_KEY]) + _KEY_STRIDE) % KEYS
