"""`goalie sweep`: every combination of some settings, over several seeds."""

import csv
import math
import multiprocessing
import os
import signal
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from scipy import stats
from tqdm import tqdm

from goalie.cli.out_folder import claim
from goalie.cli.train import settings
from goalie_core.errors import GoalieError, require_extra
from goalie_core.files import write_atomically
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import CHECKPOINT, load_checkpoint
from goalie_learning.plan import Plan, make_plan
from goalie_learning.training import begin, publish, train

MAX_RUNS = 10_000
_MEASURES = {"test_save_rate": ".2%", "steps": ",.0f", "seconds": ".1f"}

Files = dict[str, bytes]


def run(arguments: Namespace) -> None:
    choices = {key: values.split(",") for key, values in settings(arguments.set).items()}
    if arguments.seeds * math.prod(map(len, choices.values())) > MAX_RUNS:
        raise GoalieError(f"a sweep may have at most {MAX_RUNS:,} runs")
    table = arguments.table and load_table(arguments.table)
    keys = {
        "table": table,
        "method": arguments.recipe,
        "architecture": arguments.network,
        "until": arguments.until,
    }
    groups: dict[str, dict[Path, Plan]] = {}
    for values in product(*choices.values()):
        changes = dict(zip(choices, values, strict=True))
        plans = [make_plan(changes, None, seed=seed, **keys) for seed in range(arguments.seeds)]
        name = ",".join(f"{key}={getattr(plans[0].recipe, key)}" for key in changes) or "default"
        groups[name] = {arguments.out / name / f"seed-{plan.seed}": plan for plan in plans}
    if arguments.ray:
        require_extra("ray")
    claim(arguments)

    runs = {folder: plan for group in groups.values() for folder, plan in group.items()}
    to_do = {
        folder: plan
        for folder, plan in runs.items()
        if not begin(plan, None, folder, arguments.resume).finished
    }
    work = list(to_do.values())
    results = _on_ray(work, arguments.ray) if arguments.ray else _on_cores(work, arguments.jobs)
    for files, folder in zip(tqdm(results, total=len(work), unit="run"), to_do, strict=True):
        for name in sorted(files, key=CHECKPOINT.__eq__):  # last, since it marks the run as done
            write_atomically(folder / name, files[name])
    _tabulate(groups, arguments.out / "sweep.csv")


def run_plan(plan: Plan) -> Files:
    """The run's files come back as values, since a worker may not share our disk."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / f"seed-{plan.seed}"
        checkpoint = begin(plan, None, folder)
        train(checkpoint, folder, quiet=True)
        publish(checkpoint, folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}


def _on_cores(plans: list[Plan], jobs: int | None) -> Iterator[Files]:
    jobs = max(min(jobs or len(os.sched_getaffinity(0)), len(plans)), 1)
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)  # leaving the pool ends its workers
    with multiprocessing.get_context("spawn").Pool(jobs, signal.signal, ignore_ctrl_c) as pool:
        yield from pool.imap(run_plan, plans)


def _on_ray(plans: list[Plan], address: str) -> Iterator[Files]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address=address, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise GoalieError(f"no Ray cluster at {address}: {str(error).splitlines()[0]}") from None
    try:
        remote_run = ray.remote(run_plan)
        yield from map(ray.get, [remote_run.remote(plan) for plan in plans])
    finally:
        ray.shutdown()


def _tabulate(groups: dict[str, dict[Path, Plan]], path: Path) -> None:
    """Means over the seeds, each with the half-width of its 95% Student's t interval."""
    widest = max(len("setting"), *map(len, groups))
    print(f"{'setting':<{widest}}{'save rate':>22}{'steps':>24}{'seconds':>16}")
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["setting", "seeds", *(f"{name}{end}" for name in _MEASURES for end in ("", "_margin"))]
        )
        for name, group in groups.items():
            checkpoints = [load_checkpoint(folder) for folder in group]
            lasts = [
                each.metrics[-1] | {"test_save_rate": each.test_save_rate} for each in checkpoints
            ]
            figures = [_mean_and_margin([last[measure] for last in lasts]) for measure in _MEASURES]
            writer.writerow(
                [name, len(group), *(f"{number:.6g}" for pair in figures for number in pair)]
            )
            rate, steps, seconds = (
                f"{mean:{form}}" + (f" ± {margin:{form}}" if len(group) > 1 else "")
                for (mean, margin), form in zip(figures, _MEASURES.values(), strict=True)
            )
            print(f"{name:<{widest}}{rate:>22}{steps:>24}{seconds:>16}")


def _mean_and_margin(values: list[float]) -> tuple[float, float]:
    margin = (
        stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else math.nan
    )
    return float(np.mean(values)), float(margin)
