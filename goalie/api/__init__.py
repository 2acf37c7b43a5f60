"""goalie from Python. Each function loads only what it needs, so playing needs no torch."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goalie_core.errors import GoalieError, require_extra
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_sim.envs import GoalieVectorEnv
from goalie_sim.randomisation import Randomisation

if TYPE_CHECKING:
    from goalie_learning.sb3 import Sb3Envs

__all__ = [
    "DEFAULT_TABLE",
    "GoalieError",
    "Randomisation",
    "Table",
    "evaluate",
    "export",
    "load_table",
    "make_envs",
    "play",
    "sb3_envs",
    "sb3_features",
    "train",
]

TableLike = Table | Path | str | None
"""A table or its file. None is the paper task."""


def make_envs(
    table: TableLike = DEFAULT_TABLE, num_envs: int = 64, **options: Any
) -> GoalieVectorEnv:
    """A Gymnasium vector environment. `GoalieVectorEnv` describes it and its options."""
    return GoalieVectorEnv(num_envs, _loaded(table), **options)


def sb3_envs(table: TableLike = DEFAULT_TABLE, num_envs: int = 64, **options: Any) -> Sb3Envs:
    """The same, as Stable-Baselines3 takes it."""
    require_extra("sb3")
    from goalie_learning.sb3 import Sb3Envs

    return Sb3Envs(make_envs(table, num_envs, **options))


def sb3_features(table: Table | Path | str = DEFAULT_TABLE) -> dict[str, Any]:
    """`policy_kwargs` that give a Stable-Baselines3 model goalie's engineered features."""
    require_extra("sb3")
    from goalie_learning.sb3 import EngineeredFeatures

    return {
        "features_extractor_class": EngineeredFeatures,
        "features_extractor_kwargs": {"table": _loaded(table)},
        "normalize_images": False,
    }


def train(
    table: TableLike, out: Path | str, network: str | None = None, seed: int = 0, **settings: float
) -> Path:
    """As `goalie train`, whose `--set` lists the settings. Gives the policy's path."""
    require_extra("train")
    from goalie_learning.run import POLICY
    from goalie_learning.run_folder import OutFolder
    from goalie_learning.stages import TrainOptions, train_stages

    changes = {name: str(value) for name, value in settings.items()}
    given = Path(table) if isinstance(table, str) else table
    train_stages(
        TrainOptions(
            OutFolder(Path(out)), given, None, architecture=network, changes=changes, seed=seed
        )
    )
    return Path(out, POLICY)


def evaluate(
    *keepers: Path | str, table: TableLike = DEFAULT_TABLE, shots: int = 2000, seed: int = 0
) -> dict[str, Any]:
    """What `goalie eval --each-shot` prints."""
    from goalie_learning.comparison import compare

    if not keepers or shots < 1:
        raise GoalieError("evaluate needs a policy, and at least one shot")
    return compare(keepers, _loaded(table), "plain", shots, seed).as_json(each_shot=True)


def export(model: Any, path: Path | str, table: TableLike = DEFAULT_TABLE) -> Path:
    """Write a policy from a Stable-Baselines3 model, or any torch module that `--network` takes."""
    require_extra("train")
    import numpy as np

    from goalie_core.files import new_file
    from goalie_learning import export as exporting
    from goalie_learning.config import make_config
    from goalie_learning.own_network import OwnNetwork

    if hasattr(model, "policy") and hasattr(model, "learn"):
        from goalie_learning.sb3 import Scores

        model = Scores(model)
    config, network = make_config({}, None, table=_loaded(table)), OwnNetwork(model)
    env, modes = (
        config.env_config.make(16, np.random.default_rng(0)),
        [(each, each.training) for each in model.modules()],
    )
    try:
        with new_file(Path(path), "path") as draft:
            exporting.export(network, config.metadata, env, draft)
    finally:
        for module, was_training in modes:
            module.training = was_training
    return Path(path)


def play(
    keeper: Path | str, table: Path | str = DEFAULT_TABLE, shots: int = 20, **flags: Any
) -> dict[str, Any]:
    """Through the real nodes, in lockstep. It takes the flags of `goalie sim`; gives its JSON."""
    words = [
        "sim",
        "--fast",
        "--json",
        f"--policy={keeper}",
        f"--table={table}",
        f"--shots={shots}",
    ]
    if isinstance(table, Table):
        raise GoalieError("the nodes read the table from a file, so give its path")
    words += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    result = subprocess.run(
        [sys.executable, "-m", "goalie", *words], capture_output=True, text=True
    )
    if result.returncode:
        raise GoalieError(result.stderr.strip().removeprefix("goalie: "))
    return dict(json.loads(result.stdout))


def _loaded(table: TableLike) -> Table | None:
    return load_table(table) if isinstance(table, Path | str) else table
