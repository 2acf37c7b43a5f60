"""`goalie sweep`: every combination of some settings, over several seeds."""

import csv
import math
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats
from tqdm import tqdm

from goalie_core.errors import GoalieError, require_extra
from goalie_core.files import draft_of, write_atomically
from goalie_core.plugins import names_code
from goalie_learning.checkpoint import CHECKPOINT, Origin, load_checkpoint
from goalie_learning.config import RunConfig, make_config
from goalie_learning.recipes import VERSION_1_KEYS
from goalie_learning.run import begin, publish, train
from goalie_learning.run_folder import OutFolder, run_files

MAX_RUNS = 10_000
_SUMMARY = "sweep.csv"
_MEASURES = {"test_save_rate": ".2%", "steps": ",.0f", "seconds": ".1f"}

Files = dict[str, bytes]
Job = tuple[RunConfig, Origin]
Groups = dict[str, dict[Path, RunConfig]]
"""For each setting, its runs by their folders."""


def grid(choices: dict[str, list[str]], seeds: int, **keys: Any) -> Groups:
    """`keys` are those of `RunConfig` that every run has."""
    if seeds * math.prod(map(len, choices.values())) > MAX_RUNS:
        raise GoalieError(f"a sweep may have at most {MAX_RUNS:,} runs")
    if names_code(keys.get("architecture") or ""):
        raise GoalieError("a sweep takes only goalie's own networks: run `goalie train` for each")
    groups = {}
    for values in product(*choices.values()):
        changes = dict(zip(choices, values, strict=True))
        configs = [make_config(changes, None, seed=seed, **keys) for seed in range(seeds)]
        parsed = {key: getattr(configs[0].recipe, VERSION_1_KEYS.get(key, key)) for key in changes}
        name = ",".join(f"{key}={value}" for key, value in parsed.items()) or "default"
        groups[name] = {Path(name, f"seed-{config.seed}"): config for config in configs}
    return groups


def sweep(
    groups: Groups, out: OutFolder, table_file: Path | None, at_once: int | None, ray: str | None
) -> None:
    """On this machine's cores, or on the Ray cluster at that address."""
    if ray:
        require_extra("ray")
    runs = {folder: config for group in groups.values() for folder, config in group.items()}
    with out.claimed([*run_files(runs), Path(_SUMMARY)]) as work:
        to_do = {
            work / name: (config, Origin(folder=str(out.path / name), table=str(table_file or "")))
            for name, config in runs.items()
            if not begin(config, None, work / name).finished
        }
        jobs = list(to_do.values())
        results = _on_ray(jobs, ray) if ray else _on_cores(jobs, at_once)
        for files, folder in zip(tqdm(results, total=len(jobs), unit="run"), to_do, strict=True):
            # The checkpoint goes last, since it marks the run as done.
            for name in sorted(files, key=CHECKPOINT.__eq__):
                (folder / name).parent.mkdir(exist_ok=True)
                write_atomically(folder / name, files[name])
        _tabulate(groups, work)


def run_job(job: Job) -> Files:
    """The run's files come back as values, since a worker may not share our disk."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        (config, origin), folder = job, Path(scratch)
        publish(train(begin(config, None, folder, origin), folder, quiet=True), folder)
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _on_cores(jobs: list[Job], at_once: int | None) -> Iterator[Files]:
    at_once = max(min(at_once or len(os.sched_getaffinity(0)), len(jobs)), 1)
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)  # leaving the pool ends its workers
    with multiprocessing.get_context("spawn").Pool(at_once, signal.signal, ignore_ctrl_c) as pool:
        yield from pool.imap(run_job, jobs)


def _on_ray(jobs: list[Job], address: str) -> Iterator[Files]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address=address, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise GoalieError(f"no Ray cluster at {address}: {str(error).splitlines()[0]}") from None
    try:
        remote_run = ray.remote(run_job)
        yield from map(ray.get, [remote_run.remote(job) for job in jobs])
    finally:
        ray.shutdown()


def _tabulate(groups: Groups, work: Path) -> None:
    """Means over the seeds, each with the half-width of its 95% Student's t interval."""
    widest = max(len("setting"), *map(len, groups))
    print(f"{'setting':<{widest}}{'save rate':>22}{'steps':>24}{'seconds':>16}")
    with draft_of(work / _SUMMARY) as draft, open(draft, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["setting", "seeds", *(f"{name}{end}" for name in _MEASURES for end in ("", "_margin"))]
        )
        for name, group in groups.items():
            checkpoints = [load_checkpoint(work / folder) for folder in group]
            lasts = [
                each.metrics[-1] | {"test_save_rate": each.test_save_rate} for each in checkpoints
            ]
            means = [_mean_and_margin([last[measure] for last in lasts]) for measure in _MEASURES]
            writer.writerow(
                [name, len(group), *(f"{number:.6g}" for pair in means for number in pair)]
            )
            rate, steps, seconds = (
                f"{mean:{form}}" + (f" ± {margin:{form}}" if len(group) > 1 else "")
                for (mean, margin), form in zip(means, _MEASURES.values(), strict=True)
            )
            print(f"{name:<{widest}}{rate:>22}{steps:>24}{seconds:>16}")


def _mean_and_margin(values: list[float]) -> tuple[float, float]:
    margin = (
        stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else math.nan
    )
    return float(np.mean(values)), float(margin)
