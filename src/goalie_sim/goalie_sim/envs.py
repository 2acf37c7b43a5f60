"""The simulator as Gymnasium environments. Importing this module registers them."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from goalie_core.field import ACTION_SPEEDS, FRAMES, SIZE, Picture
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.timing import RECENT_STEPS
from goalie_sim.paper_env import PaperEnv
from goalie_sim.table_env import TableEnv
from goalie_sim.batched_env import BatchedEnv

_ZOOM = 8


class GoalieVectorEnv(VectorEnv[Any, Any, Any]):
    """Many keepers at once. A environment whose shot has ended starts another at its next step.

    Actions: 0 to 6 ask for -1, -1/2, -1/4, 0, 1/4, 1/2 and 1 times the keeper's top speed.
    Observations: the last four 50x50 frames, oldest first. On a table they come in a dictionary,
    as `frames`, beside `recent_speeds`, the speeds asked for in the last eight steps.
    Rewards: +1 for a save and -1 for a goal, either of which ends the episode; otherwise 0.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": ["rgb_array"],
        "render_fps": 30,
    }
    _env: BatchedEnv

    def __init__(
        self, num_envs: int = 1, table: Path | str | None = None, render_mode: str | None = None
    ) -> None:
        """Without a table file, the paper task."""
        self.num_envs, self.render_mode = num_envs, render_mode
        self._table = load_table(table) if table else None
        frames = spaces.Box(0, 255, (FRAMES, SIZE, SIZE), np.uint8)
        recent = spaces.Box(-1, 1, (RECENT_STEPS,), np.float32)
        self.single_observation_space = (
            spaces.Dict(frames=frames, recent_speeds=recent) if table else frames
        )
        self.single_action_space = spaces.Discrete(len(ACTION_SPEEDS))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        num_envs, rng = self.num_envs, self.np_random
        self._env = TableEnv(self._table, num_envs, rng) if self._table else PaperEnv(num_envs, rng)
        self._ended = np.zeros(num_envs, bool)
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        last = len(ACTION_SPEEDS) - 1
        if np.shape(actions) != (self.num_envs,) or np.min(actions) < 0 or np.max(actions) > last:
            raise ValueError(f"expected {self.num_envs} actions from 0 to {last}")
        rewards = self._env.step(ACTION_SPEEDS[actions])
        rewards[self._ended] = 0
        self._env.reset(self._ended)
        self._ended = rewards != 0
        return self._observe(), rewards, self._ended.copy(), np.zeros(self.num_envs, bool), {}

    def render(self) -> tuple[Any, ...]:
        large = self._newest.repeat(_ZOOM, axis=1).repeat(_ZOOM, axis=2)
        return tuple(np.stack([large] * 3, axis=-1))

    def _observe(self) -> Any:
        frames, recent = self._env.observe()
        self._newest: Picture = frames[:, -1]
        return {"frames": frames, "recent_speeds": recent.clip(-1, 1)} if self._table else frames


class GoalieEnv(gymnasium.Env[Any, Any]):
    """One environment of `GoalieVectorEnv`, which describes the actions, observations and rewards."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, table: Path | str | None = None, render_mode: str | None = None) -> None:
        self._lanes, self.render_mode = GoalieVectorEnv(1, table), render_mode
        self.observation_space = self._lanes.single_observation_space
        self.action_space = self._lanes.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._lanes.np_random = self.np_random
        return _only_lane(self._lanes.reset()[0]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observations, rewards, ended, _, _ = self._lanes.step(np.array([action]))
        return _only_lane(observations), float(rewards[0]), bool(ended[0]), False, {}

    def render(self) -> Any:
        return self._lanes.render()[0] if self.render_mode else None


def _only_lane(observations: Any) -> Any:
    if isinstance(observations, dict):
        return {name: num_envs[0] for name, num_envs in observations.items()}
    return observations[0]


for _name, _table in (("Paper", None), ("Table", str(DEFAULT_TABLE))):
    gymnasium.register(
        f"goalie/{_name}-v0",
        entry_point=f"{__name__}:GoalieEnv",
        vector_entry_point=f"{__name__}:GoalieVectorEnv",
        kwargs={"table": _table},
    )
