"""`goalie experiment`: the paper's experiment, and the measurements that it left out."""

import json
import sys
from pathlib import Path
from typing import Any

import torch

from goalie.studies.paper_figures import draw_figures
from goalie_core.files import write_atomically
from goalie_learning.checkpoint import Checkpoint, Origin
from goalie_learning.config import make_config
from goalie_learning.evaluation import score
from goalie_learning.networks import network_keeper
from goalie_learning.run import begin, publish, train
from goalie_learning.run_folder import OutFolder, run_files

_RESULTS, _FIGURES = "results.json", "figures.png"
_TEST_SHOTS, _FEWEST_TEST_SHOTS = 10_000, 500
_SMALLEST_SCALE = {"paper": 0.0, "fast": 0.1}  # the fast recipe takes only seconds at that
_PAPERS_RATES = {"control": 0.98, "switch": 0.97, "switch-frozen": 0.97}
_GOOD = {"paper": 0.97, "fast": 0.995}

RUNS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "plain": (None, {"method": "paper"}),
    "control": ("plain", {}),
    "switch": ("plain", {"look": "rich"}),
    "switch-frozen": ("plain", {"look": "rich", "freeze_convolutions": True}),
    "rich-from-scratch": (None, {"method": "paper", "look": "rich", "until": _GOOD["paper"]}),
    "fast-plain": (None, {}),
    "fast-switch": ("fast-plain", {"look": "rich"}),
    "fast-rich-from-scratch": (None, {"look": "rich", "until": _GOOD["fast"]}),
}
"""Each run's name, the run that it starts from, and what is particular to its configuration."""


def run_experiment(out: OutFolder, scale: float, seed: int) -> None:
    torch.set_num_threads(1)
    runs, results = dict[str, Checkpoint](), {}
    shots = max(round(_TEST_SHOTS * min(10 * scale, 1)), _FEWEST_TEST_SHOTS)
    with out.claimed([*run_files(RUNS), Path(_RESULTS), Path(_FIGURES)]) as work:
        for name, (parent_name, keys) in RUNS.items():
            print(name, file=sys.stderr)
            parent, folder = runs[parent_name] if parent_name else None, work / name
            config = make_config({}, parent.config if parent else None, seed=seed, **keys)
            config = config.shortened(max(scale, _SMALLEST_SCALE[config.method]))
            origin = Origin(folder=str(out.path / name), parent=parent_name or "")
            runs[name] = publish(train(begin(config, parent, folder, origin), folder), folder)
            results[name] = _measure(runs[name], parent, shots) | {"paper": _PAPERS_RATES.get(name)}
        write_atomically(work / _RESULTS, json.dumps(results, indent=2).encode())
        draw_figures(runs, work / _FIGURES)
    _tabulate(results, shots)


def _measure(checkpoint: Checkpoint, parent: Checkpoint | None, shots: int) -> dict[str, Any]:
    config = checkpoint.config

    def rate(run: Checkpoint) -> float:
        keeper = network_keeper(run.network(config))
        return score(keeper, config.env_config, shots, config.seed).rate

    good = (row["steps"] for row in checkpoint.metrics if row["save_rate"] >= _GOOD[config.method])
    return {
        "steps": checkpoint.steps,
        "before": parent and rate(parent),
        "after": rate(checkpoint),
        "good_rate": _GOOD[config.method],
        "steps_to_good_rate": next(good, None),
    }


def _tabulate(results: dict[str, dict[str, Any]], shots: int) -> None:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    print(f"Save rates on {shots:,} unseen shots, before and after each run")
    print(f"{'run':<24}{'steps':>10}{'before':>9}{'after':>9}{'paper':>7}   first validation at")
    for name, row in results.items():
        print(
            f"{name:<24}{row['steps']:>10,}{shown(row['before'], '.2%'):>9}{row['after']:>9.2%}"
            f"{shown(row['paper'], '.0%'):>7}   {row['good_rate']:.1%}: "
            f"step {shown(row['steps_to_good_rate'], ',.0f')}"
        )
