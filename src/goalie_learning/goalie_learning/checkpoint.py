"""checkpoint.pt: tensors and plain values only, so that loading one never runs code."""

from __future__ import annotations

import io
import math
import zipfile
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pydantic
import torch
from torch import Tensor

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.section import validated
from goalie_learning.config import RunConfig
from goalie_learning.networks import QNetwork

CHECKPOINT = "checkpoint.pt"
_MAX_BYTES = 500_000_000

Metrics = dict[str, float]


class Origin(pydantic.BaseModel, frozen=True):
    """The files behind a run, as the user named them."""

    folder: str = ""
    table: str = ""
    parent: str = ""
    bags: list[str] = []
    expert: str = ""


class Corrections(NamedTuple):
    """What a person did in place of the policy, and the encoded observations."""

    features: Tensor
    actions: Tensor


class Checkpoint(pydantic.BaseModel, frozen=True, arbitrary_types_allowed=True):
    format_version: Literal[2] = 2
    config: RunConfig
    weights: dict[str, Tensor]
    optimiser_state: dict[int, dict[str, Tensor]] = {}
    steps: int = 0
    metrics: list[Metrics] = []
    outcomes: Tensor = torch.zeros(0, dtype=torch.int8)
    """Of each shot played in training: +1 for a save and -1 for a goal."""
    teacher_weights: dict[str, Tensor] | None = None
    """The imitated network that this run started from."""
    corrections: Corrections | None = None
    env_state: list[Tensor] = []
    """The shots in flight, until the run is finished."""
    origin: Origin = Origin()
    finished: bool = False
    test_save_rate: float = math.nan

    def replace(self, **changes: Any) -> Checkpoint:
        return self.model_copy(update=changes)

    def teacher(self) -> QNetwork:
        return self.replace(weights=self.teacher_weights).network()

    def network(self, config: RunConfig | None = None) -> QNetwork:
        """These weights, in a network for the checkpoint's configuration or for another."""
        network = (config or self.config).new_network()
        weights, imitation = self.weights, self.config.imitation
        if config and not config.imitation and imitation and imitation.mixes:
            newest = f"members.{imitation.rounds - 1}."  # Q-learning goes on from one network
            weights = {
                name.removeprefix(newest): each
                for name, each in weights.items()
                if name.startswith(newest)
            }
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise GoalieError(
                "the checkpoint's weights are for a network of another shape"
            ) from None
        return network

    def save(self, run: Path, name: str = CHECKPOINT) -> None:
        content = io.BytesIO()
        plain = self.model_dump(mode="json", include={"config", "origin"})
        corrections = self.corrections and list(self.corrections)
        torch.save(dict(self) | plain | {"corrections": corrections}, content)
        write_atomically(run / name, content.getvalue())


def load_checkpoint(run: Path, own_network: str | None = None) -> Checkpoint:
    """`run` is a run's folder, or a file in it. A user's network must be named again."""
    path = run if run.suffix == ".pt" else (run.parent if run.is_file() else run) / CHECKPOINT
    content = io.BytesIO(read_limited(path, _MAX_BYTES))
    try:
        if zipfile.ZipFile(content).testzip():  # torch does not check its own checksums
            raise zipfile.BadZipFile
        content.seek(0)
        keys = torch.load(content, map_location="cpu", weights_only=True)
        keys = _from_version_1(keys) if keys["format_version"] == 1 else keys
    except Exception:  # a damaged pickle can raise anything
        raise GoalieError(f"{path}: damaged, or not a goalie checkpoint") from None
    checkpoint = validated(Checkpoint, keys, path)
    if (needed := checkpoint.config.own_network) not in (None, own_network):
        raise GoalieError(
            f"{path} needs the code {needed}. If you trust it, name it with --network"
        )
    return checkpoint


def _from_version_1(keys: dict[str, Any]) -> dict[str, Any]:
    moments = keys["optimiser"] or {"state_steps": [], "exp_avgs": [], "exp_avg_sqs": []}
    rows = zip(moments["state_steps"], moments["exp_avgs"], moments["exp_avg_sqs"], strict=True)
    return keys | {
        "format_version": 2,
        "config": keys["plan"],
        "optimiser_state": {
            index: {"step": step, "exp_avg": mean, "exp_avg_sq": square}
            for index, (step, mean, square) in enumerate(rows)
        },
        "teacher_weights": keys.get("teacher"),
        "origin": {"bags": ["a recording"] * bool(keys.get("real_steps"))},
    }
