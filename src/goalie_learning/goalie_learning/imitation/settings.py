"""The settings of imitation, and the tuned values for each method."""

from typing import Any, Literal

import pydantic
from pydantic import Field

ImitationMethod = Literal["bc", "dagger", "smile", "searn"]


class Imitation(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    method: ImitationMethod
    rounds: int = Field(8, ge=1, le=100, description="Rounds of collecting and then learning.")
    shots: int = Field(100, ge=2, le=5000, description="Shots played in each round.")
    updates: int = Field(400, ge=1, le=10**6, description="Updates of the network in each round.")
    batch: int = Field(256, ge=1, le=8192, description="Steps that one update learns from.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="Adam's rate as a round starts.")
    expert_decay: float = Field(
        0.5, ge=0, lt=1, description="The factor by which the expert's part in play falls a round."
    )
    augment: int = Field(0, ge=0, le=20, description="Shifted and rotated copies of each step.")
    unsure_above: float = Field(
        0, ge=0, le=1, description="The spread of the predicted speed at which the expert is asked."
    )
    expert_noise: float = Field(
        0, ge=0, le=1, description="The fraction of the expert's actions that are random."
    )
    validation_shots: int = Field(1000, ge=1, le=10**6, description="Shots after each round.")
    random_start: bool = Field(
        False, description="A random policy takes the expert's turns in play."
    )

    @property
    def mixes(self) -> bool:
        """Whether the result is a mixture of every round's network, each learnt from one round."""
        return self.method in ("smile", "searn")


TUNED: dict[str, dict[str, Any]] = {
    "bc": {"rounds": 1, "shots": 400, "updates": 2000, "augment": 2},
    "dagger": {},
    "smile": {"expert_decay": 0.85, "rounds": 16, "shots": 250, "updates": 300},
    "searn": {"expert_decay": 0.5, "rounds": 6},
}
ACTIVE = {"unsure_above": 0.22, "expert_decay": 0}
