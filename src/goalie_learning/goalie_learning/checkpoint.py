"""checkpoint.pt: tensors and plain values only, so that loading one never runs code."""

import io
import math
import zipfile
from pathlib import Path
from typing import Any, Literal

import pydantic
import torch

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.section import validated
from goalie_learning.networks import QNetwork
from goalie_learning.config import RunConfig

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


class Checkpoint(pydantic.BaseModel, arbitrary_types_allowed=True):
    format_version: Literal[1] = 1
    config: RunConfig
    weights: dict[str, torch.Tensor]
    optimiser: dict[str, Any] | None = None
    steps: int = 0
    metrics: list[Metrics] = []
    outcomes: torch.Tensor = torch.zeros(0, dtype=torch.int8)
    """Of each shot played in training: +1 for a save and -1 for a goal."""
    teacher: dict[str, torch.Tensor] | None = None
    """The imitated network that this run started from."""
    real_steps: list[torch.Tensor] | None = None
    shots_in_flight: list[torch.Tensor] = []
    """The bytes of the task's `arrays`, until the run is finished."""
    origin: Origin = Origin()
    finished: bool = False
    test_save_rate: float = math.nan

    def network(self, config: RunConfig | None = None) -> QNetwork:
        """These weights, in a network for the checkpoint's plan or for another."""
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

    def save(self, run: Path) -> None:
        content = io.BytesIO()
        torch.save(dict(self) | self.model_dump(mode="json", include={"plan", "origin"}), content)
        write_atomically(run / CHECKPOINT, content.getvalue())


def load_checkpoint(run: Path) -> Checkpoint:
    """`run` is a run's folder, or a file in it."""
    path = run if run.suffix == ".pt" else (run.parent if run.is_file() else run) / CHECKPOINT
    content = io.BytesIO(read_limited(path, _MAX_BYTES))
    try:
        if zipfile.ZipFile(content).testzip():  # torch does not check its own checksums
            raise zipfile.BadZipFile
        content.seek(0)
        keys = torch.load(content, map_location="cpu", weights_only=True)
    except Exception:  # a damaged pickle can raise anything
        raise GoalieError(f"{path}: damaged, or not a goalie checkpoint") from None
    return validated(Checkpoint, keys, path)
