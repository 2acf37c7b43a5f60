"""The settings of Q-learning, and the tuned values for each use."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import pydantic
from pydantic import Field

Method = Literal["fast", "paper"]
Architecture = Literal["lookahead", "centres", "paper", "lstm", "own"]
Start = Literal["scratch", "q-learning", "imitation"]

_LEAST_GAIN = 0.005  # of the save rate
VERSION_1_KEYS = {
    "lanes": "num_envs",
    "final_learning_share": "final_learning_fraction",
    "trace": "q_lambda",
    "teacher_steps": "distillation_steps",
}
"""What version 1 checkpoints call some settings. `--set` takes either name."""


class Recipe(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    steps: int = Field(ge=1, le=10**10, description="Simulator steps, over all environments.")
    num_envs: int = Field(ge=1, le=4096, description="Environments that are played side by side.")
    rollout: int = Field(8, ge=1, le=64, description="Steps of each environment between updates.")
    batch: int = Field(ge=1, le=8192, description="Steps that one update learns from.")
    width: int = Field(128, ge=4, le=2048, description="Units in each hidden layer.")
    learning_rate: float = Field(gt=0, le=1, description="Adam's learning rate at the start.")
    final_learning_fraction: float = Field(
        0, ge=0, le=1, description="The fraction of the learning rate that is left at the end."
    )
    discount: float = Field(0.99, ge=0, le=1, description="The discount factor, for each step.")
    q_lambda: float = Field(0.7, ge=0, le=1, description="The lambda of the Q(lambda) returns.")
    exploration: float = Field(0.03, ge=0, le=1, description="The final epsilon.")
    exploration_steps: int = Field(ge=0, description="Steps over which epsilon falls from 1.")
    effort_cost: float = Field(0, ge=0, le=1, description="The cost of a step at top speed.")
    miss_cost: float = Field(
        0, ge=0, le=100, description="The cost of ending a shot a field's width from the ball."
    )
    memory: int = Field(100_000, ge=100, le=250_000, description="Frames in the replay memory.")
    distillation_steps: int = Field(
        0, ge=0, description="Steps over which the distillation loss decays to zero."
    )
    reports: int = Field(40, ge=1, le=1000, description="Validations and checkpoints in a run.")
    patience: int = Field(
        0, ge=0, description="Reports with no gain after which it cools down and ends. 0 is never."
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _with_current_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {VERSION_1_KEYS.get(key, key): value for key, value in given.items()}

    def epsilon(self, step: int) -> float:
        return max(1 - (step + 1) / (self.exploration_steps + 1), self.exploration)

    def learning_rate_at(self, step: int, cooldown: tuple[int, int] | None = None) -> float:
        progress = min(step / self.steps, 1)
        rate = self.learning_rate * (1 - progress * (1 - self.final_learning_fraction))
        return rate * max(cooldown[1] - step, 0) / (cooldown[1] - cooldown[0]) if cooldown else rate

    def cooldown(self, metrics: Sequence[dict[str, float]]) -> tuple[int, int] | None:
        """Once it has stopped improving, the steps between which the learning rate falls to 0."""
        best, best_at = -1.0, 0
        for report, row in enumerate(metrics if self.patience else ()):
            if row["save_rate"] > best + _LEAST_GAIN or row["steps"] <= self.distillation_steps:
                best, best_at = row["save_rate"], report
            elif report - best_at >= self.patience:
                start = int(row["steps"])
                return start, start + math.ceil(self.patience * self.steps / self.reports)
        return None


_TABLE_SHAPING: dict[str, Any] = {"effort_cost": 0.001, "miss_cost": 2.0}
_PAPER_RECIPE = Recipe(
    steps=900_000,
    num_envs=1,
    batch=32,
    width=256,
    learning_rate=2.5e-4,
    final_learning_fraction=0.1,
    discount=0.95,
    exploration=0.05,
    exploration_steps=90_000,
    reports=100,
)
_FAST_ON_PAPER_TASK = Recipe(
    steps=1_000_000,
    num_envs=128,
    batch=256,
    width=64,
    learning_rate=6e-3,
    discount=0.95,
    q_lambda=0.85,
    exploration_steps=10_000,
    reports=100,
)
_FAST_ON_A_TABLE = Recipe(
    steps=2_500_000,
    num_envs=256,
    batch=512,
    width=64,
    learning_rate=1e-2,
    discount=0.97,
    q_lambda=0.9,
    exploration=0.1,
    exploration_steps=20_000,
    reports=25,
    patience=4,
    **_TABLE_SHAPING,
)
_FAST_WITH_PAPER_NETWORK = Recipe(
    steps=300_000,
    num_envs=64,
    batch=64,
    width=256,
    learning_rate=1.5e-3,
    discount=0.97,
    exploration_steps=15_000,
    reports=60,
)


def tuned_recipe(
    method: Method, architecture: Architecture, on_table: bool, start: Start
) -> Recipe:
    """From a trained network, a run is gentler and explores little."""
    transfer: dict[str, float]
    if method == "paper":
        recipe, transfer = _PAPER_RECIPE, {"steps": 40_000, "reports": 40}
    elif architecture in ("paper", "own"):
        recipe, transfer = _FAST_WITH_PAPER_NETWORK, {"steps": 40_000, "reports": 10}
        if on_table:
            recipe = recipe.model_copy(update=_TABLE_SHAPING | {"reports": 10})
    elif on_table:
        recipe, transfer = _FAST_ON_A_TABLE, {"steps": 1_000_000, "reports": 10, "patience": 2}
    else:
        recipe = _FAST_ON_PAPER_TASK
        transfer = {
            "steps": 10_000,
            "num_envs": 50,
            "batch": 400,
            "learning_rate": 1e-4,
            "reports": 5,
        }
    gentle = {"exploration_steps": 0, "learning_rate": 0.3 * recipe.learning_rate}
    changes = {
        "scratch": {},
        "q-learning": gentle | transfer,
        "imitation": gentle | {"distillation_steps": max(recipe.steps // 12, 80_000)},
    }
    return recipe.model_copy(update=changes[start])
