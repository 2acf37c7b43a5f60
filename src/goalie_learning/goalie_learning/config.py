"""Everything that decides a run, so that the same configuration always gives the same policy."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pydantic
import torch

from goalie_core.plugins import load_code, names_code
from goalie_core.section import validated
from goalie_core.situation import Dynamics
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_learning.imitation.models import RecurrentNetwork, Vote
from goalie_learning.imitation.settings import TUNED, Imitation
from goalie_learning.lookahead import LookaheadNetwork
from goalie_learning.networks import CentresNetwork, PaperNetwork, QNetwork
from goalie_learning.own_network import OwnNetwork
from goalie_learning.recipes import Architecture, Method, Recipe, Start, tuned_recipe
from goalie_policy.policy_file import Metadata, table_parameters
from goalie_sim.env_config import EnvConfig
from goalie_sim.envs import GoalieVectorEnv
from goalie_sim.paper_env import PaperEnv

_PAPER_SHOT_STEPS = 20
_SHORTEST_EPOCH = 200  # steps; validating more often would take longer than training
_NOISE_FLOOR = 56
"""Tables need none: perception filters their noise, and their greys carry fine positions."""


class RunConfig(pydantic.BaseModel, frozen=True, extra="forbid"):
    recipe: Recipe
    table: Table | None = None
    look: str = "plain"
    method: Method = "fast"
    architecture: Architecture = "centres"
    own_network: str | None = None
    """For the architecture `own`: the class, as file.py:Name."""
    seed: int = pydantic.Field(0, ge=0, lt=2**63)
    until: float | None = pydantic.Field(None, gt=0, le=1)
    freeze_convolutions: bool = False
    imitation: Imitation | None = None
    """If given, the run imitates, and only `width` in the recipe applies."""

    @pydantic.model_validator(mode="after")
    def _parts_agree(self) -> RunConfig:
        if self.method == "paper" and self.recipe.num_envs != 1:
            raise ValueError("the paper's recipe plays one environment")
        EnvConfig(self.table, look=self.look)
        if (self.architecture == "own") != bool(self.own_network):
            raise ValueError("name your own network as file.py:Class")
        if self.freeze_convolutions and self.architecture != "paper":
            raise ValueError("only the paper's network has convolutions to freeze")
        if self.architecture == "lstm" and (self.imitation is None or self.imitation.mixes):
            raise ValueError("the LSTM learns by bc or dagger only")
        return self

    @property
    def stride(self) -> int:
        """Camera frames in one step of the policy."""
        if self.table is None:
            return 1
        return round(Timing.for_table(self.table).step_period * self.table.camera.fps)

    @property
    def env_config(self) -> EnvConfig:
        if self.table is None:
            return EnvConfig(look=self.look)
        timing = Timing.for_table(self.table)
        # The replay memory needs each frame to move along the stack by one place a step.
        return EnvConfig(
            self.table, Timing.even(timing.step_period) if self.method == "paper" else timing
        )

    @property
    def metadata(self) -> Metadata:
        table, timing = self.table, self.env_config.timing
        if table is None or timing is None:
            return Metadata()
        return Metadata(**timing._asdict(), table=table_parameters(table))

    def make_envs(self) -> GoalieVectorEnv:
        """The environments that it trains on."""
        recipe = self.recipe
        return GoalieVectorEnv(
            recipe.num_envs,
            self.table,
            look=self.look,
            randomise=True,
            timing=self.env_config.timing,
            effort_cost=recipe.effort_cost,
            miss_cost=recipe.miss_cost,
        )

    def shortened(self, scale: float) -> RunConfig:
        """The same schedules, in a fraction of the steps."""
        recipe = self.recipe
        steps = {
            name: math.ceil(getattr(recipe, name) * scale)
            for name in ("steps", "exploration_steps")
        }
        reports = min(recipe.reports, math.ceil(steps["steps"] / _SHORTEST_EPOCH))
        return self.model_copy(
            update={"recipe": recipe.model_copy(update=steps | {"reports": reports})}
        )

    def new_network(self) -> QNetwork:
        if self.imitation and self.imitation.mixes:
            rounds = self.imitation.rounds
            return Vote([self.new_member() for _ in range(rounds)], [1.0] * rounds)
        return self.new_member()

    def new_member(self) -> QNetwork:
        torch.manual_seed(self.seed)
        width, table, timing = self.recipe.width, self.table, self.env_config.timing
        if self.own_network:
            return OwnNetwork(load_code(self.own_network, "network")())
        if self.architecture == "paper":
            network = PaperNetwork(width)
            if self.freeze_convolutions:
                network.freeze_convolutions()
            return network
        make: Callable[..., QNetwork] = (
            partial(RecurrentNetwork, stride=self.stride)
            if self.architecture == "lstm"
            else CentresNetwork
        )
        if self.architecture == "lookahead":
            dynamics = Dynamics.of(table) if table else PaperEnv.dynamics
            make = partial(LookaheadNetwork, dynamics=dynamics, timing=timing or Timing.even(1))
        if table is None or timing is None:
            return make(width, [1 / _PAPER_SHOT_STEPS] * 3, _NOISE_FLOOR, False)
        shot_time = table.contact_y / float(np.mean(table.ball.speed))
        gaps = [(older - newer) / shot_time for older, newer in pairwise(timing.frame_ages)]
        return make(width, gaps, 0, True)


def make_config(changes: dict[str, str], parent: RunConfig | None, **keys: Any) -> RunConfig:
    """The tuned recipe with `changes`. What `keys` leave open follows any parent."""
    method = keys.get("method") or (parent.method if parent else "fast")
    usual = "paper" if method == "paper" else "lookahead" if keys.get("table") else "centres"
    architecture: Any = keys.get("architecture") or (parent.architecture if parent else usual)
    if names_code(architecture):
        architecture, keys["own_network"] = "own", architecture
    start: Start = (
        "scratch" if parent is None else "imitation" if parent.imitation else "q-learning"
    )
    recipe = tuned_recipe(method, architecture, bool(keys.get("table")), start).model_dump()
    if "steps" in changes:  # whoever asks for so many steps wants them all
        recipe["patience"] = 0
    if parent:
        recipe["width"] = parent.recipe.width
    keys |= {"recipe": recipe | changes, "method": method, "architecture": architecture}
    return validated(RunConfig, keys, "the run's settings")


def imitation_config(method: str, changes: dict[str, Any], **keys: Any) -> RunConfig:
    tuned = TUNED[method] | ({"augment": 0} if keys["architecture"] == "lstm" else {})
    tuned |= {"batch": 64, "learning_rate": 1e-3} if keys["architecture"] == "paper" else {}
    return make_config({}, None, imitation=tuned | changes | {"method": method}, **keys)
