"""The simulator as Gymnasium environments. Importing this module registers them."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from goalie_core.field import ACTION_SPEEDS, FRAMES, SIZE, Floats, Picture
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.timing import RECENT_STEPS, Timing
from goalie_sim.batched_env import BatchedEnv, Observation
from goalie_sim.env_config import EnvConfig
from goalie_sim.randomisation import Randomisation
from goalie_sim.reward import Shaping
from goalie_sim.shots import Shooter, table_shooter

_ZOOM = 8


class GoalieVectorEnv(VectorEnv[Any, Any, Any]):
    """Many keepers at once. An environment whose shot has ended is reset by its next step.

    Actions: 0 to 6 ask for -1, -1/2, -1/4, 0, 1/4, 1/2 and 1 times the keeper's top speed.
    Observations: the last four 50x50 frames, oldest first. On a table they come in a dictionary,
    as `frames`, beside `recent_speeds`, the speeds asked for in the last eight steps.
    Rewards: +1 for a save and -1 for a goal, either of which ends the episode, less the costs that
    `Shaping` describes.
    Info: `outcome` is +1, -1 or 0. `ball` is (x, y, vx, vy) and `keeper` is (x, speed), exactly as
    they are in the newest frame: in metres and seconds on a table, and else in cells and steps.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": ["rgb_array"],
        "render_fps": 30,
    }
    _batch: BatchedEnv

    def __init__(
        self,
        num_envs: int = 1,
        table: Table | Path | str | None = None,
        render_mode: str | None = None,
        *,
        look: str = "plain",
        randomise: bool | Randomisation = False,
        shooter: Shooter = table_shooter,
        timing: Timing | None = None,
        effort_cost: float = 0.0,
        miss_cost: float = 0.0,
        save_reward: float = 1.0,
        goal_reward: float = -1.0,
    ) -> None:
        """Without a table, the paper task in that `look`. `randomise=True` is the usual ranges."""
        self.num_envs, self.render_mode = num_envs, render_mode
        table = load_table(table) if isinstance(table, Path | str) else table
        self._config = EnvConfig(table, timing, look, shooter=shooter)
        self._randomisation = Randomisation() if randomise is True else randomise or None
        self._shaping = Shaping(effort_cost, miss_cost, save_reward, goal_reward)
        frames = spaces.Box(0, 255, (FRAMES, SIZE, SIZE), np.uint8)
        recent = spaces.Box(-1, 1, (RECENT_STEPS,), np.float32)
        self.single_observation_space = (
            spaces.Dict(frames=frames, recent_speeds=recent) if table else frames
        )
        self.single_action_space = spaces.Discrete(len(ACTION_SPEEDS))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def state(self) -> list[Picture]:
        """The bytes of the shots in flight. `reset(options={"state": state})` carries them on."""
        return [each.view(np.uint8).copy() for each in self._arrays()]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch = self._config.make(self.num_envs, self.np_random, self._randomisation)
        self._terminated = np.zeros(self.num_envs, bool)
        state = (options or {}).get("state") or []
        # Another release's simulator may keep other state, and then the shots begin afresh.
        if [each.nbytes for each in state] == [each.nbytes for each in self._arrays()]:
            for array, saved in zip(self._arrays(), state, strict=True):
                array.view(np.uint8)[:] = saved
            self._batch.reset(self._terminated)
            self._terminated[:] = False
        return self._observe(), self._info(np.zeros(self.num_envs, np.float32))

    def step(
        self, actions: Any, reset_at_once: bool = False
    ) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        last, actions = len(ACTION_SPEEDS) - 1, np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.min() < 0 or actions.max() > last:
            raise ValueError(f"expected {self.num_envs} actions from 0 to {last}")
        playing = ~self._terminated
        speed_fractions = ACTION_SPEEDS[actions] * playing
        outcomes = self._batch.step(speed_fractions) * playing
        ball_x, keeper_x = self._batch.positions()
        rewards = self._shaping.reward(outcomes, speed_fractions, np.abs(ball_x - keeper_x))
        ended, truncated = outcomes != 0, np.zeros(self.num_envs, bool)
        self._batch.reset(ended if reset_at_once else self._terminated)
        self._terminated = ended & (not reset_at_once)
        info = self._info(outcomes) | {"_outcome": playing}
        return self._observe(), rewards, ended, truncated, info

    def render(self) -> tuple[Any, ...]:
        large = self._newest.repeat(_ZOOM, axis=1).repeat(_ZOOM, axis=2)
        return tuple(np.stack([large] * 3, axis=-1))

    def _info(self, outcomes: Floats) -> dict[str, Any]:
        ball, keeper = self._batch.truth()
        info = {"ball": ball, "keeper": keeper, "outcome": outcomes}
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}

    def _arrays(self) -> list[Any]:
        return [self._terminated, *self._batch.arrays]

    def _observe(self) -> Any:
        frames, recent = self._batch.observe()
        self._newest: Picture = frames[:, -1]
        if self._config.table is None:
            return frames
        return {"frames": frames, "recent_speeds": recent.clip(-1, 1)}


class GoalieEnv(gymnasium.Env[Any, Any]):
    """One environment of `GoalieVectorEnv`, which describes it and its options."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self, table: Path | str | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        self._envs, self.render_mode = GoalieVectorEnv(1, table, **options), render_mode
        self.observation_space = self._envs.single_observation_space
        self.action_space = self._envs.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._envs.np_random = self.np_random
        observations, info = self._envs.reset()
        return _first(observations), _first(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, _, info = self._envs.step(np.array([action]))
        return _first(observations), float(rewards[0]), bool(terminated[0]), False, _first(info)

    def render(self) -> Any:
        return self._envs.render()[0] if self.render_mode else None


def as_observation(observations: Any) -> Observation:
    """A vector environment's observations, in the one form that goalie's networks take."""
    if isinstance(observations, dict):
        return Observation(observations["frames"], observations["recent_speeds"])
    return Observation(observations, np.zeros((len(observations), 0), np.float32))


def _first(observations: Any) -> Any:
    if isinstance(observations, dict):
        return {name: batch[0] for name, batch in observations.items() if name[0] != "_"}
    return observations[0]


for _name, _table in (("Paper", None), ("Table", str(DEFAULT_TABLE))):
    gymnasium.register(
        f"goalie/{_name}-v0",
        entry_point=f"{__name__}:GoalieEnv",
        vector_entry_point=f"{__name__}:GoalieVectorEnv",
        kwargs={"table": _table},
    )
