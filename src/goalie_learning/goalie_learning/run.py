"""One run in one folder: its checkpoint and metrics as it trains, then its policy and report."""

import csv
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from goalie_core.errors import GoalieError
from goalie_core.files import write_atomically
from goalie_learning.checkpoint import CHECKPOINT, Checkpoint, Metrics, Origin, load_checkpoint
from goalie_learning.config import RunConfig
from goalie_learning.export import export
from goalie_learning.networks import network_keeper
from goalie_learning.q_learning import q_learning
from goalie_learning.report import TEST_SHOTS, write_report
from goalie_learning.tensorboard_log import tensorboard_log

POLICY, METRICS, REPORT = "policy.onnx", "metrics.csv", "report.html"
_CHECKED_ENVS = 64

tqdm.set_lock(threading.RLock())  # its own would start a process, which warns as a learner ends


def begin(
    config: RunConfig, parent: Checkpoint | None, run: Path, origin: Origin | None = None
) -> Checkpoint:
    """Where the run in that folder has got to. Else step 0, with fresh weights or the parent's."""
    if (run / CHECKPOINT).exists():
        checkpoint = load_checkpoint(run, config.own_network)
        if checkpoint.config != config:
            raise GoalieError(
                f"{run} was started with other settings, so it cannot be resumed with these"
            )
        return checkpoint
    if (run / POLICY).exists():
        raise GoalieError(f"{run} has a policy but no {CHECKPOINT}, so it cannot be resumed")
    run.mkdir(parents=True, exist_ok=True)
    return first_checkpoint(config, parent).replace(origin=origin or Origin())


def first_checkpoint(config: RunConfig, parent: Checkpoint | None) -> Checkpoint:
    weights = (parent.network(config) if parent else config.new_network()).state_dict()
    teacher = weights if config.recipe.distillation_steps else None
    return Checkpoint(config=config, weights=weights, teacher_weights=teacher)


def train(
    checkpoint: Checkpoint, run: Path | None, device: str = "cpu", quiet: bool = False
) -> Checkpoint:
    """Carry the run on to its end, saving each checkpoint in any folder given. Gives the last."""
    total, epochs = checkpoint.config.recipe.steps, q_learning(checkpoint, device)
    bar = tqdm(total=total, initial=checkpoint.steps, unit="step", unit_scale=True, disable=quiet)
    with bar, _denormals_flushed(), tensorboard_log(run) as log:
        for checkpoint in epochs:
            log(checkpoint.metrics[-1])
            if run:
                checkpoint.save(run)
                write_metrics(checkpoint.metrics, run / METRICS)
            bar.set_postfix_str(f"saves {checkpoint.metrics[-1]['save_rate']:.1%}", refresh=False)
            bar.total = min(checkpoint.steps, total) if checkpoint.finished else total
            bar.update(min(checkpoint.steps, total) - bar.n)
    return checkpoint


def publish(checkpoint: Checkpoint, run: Path) -> Checkpoint:
    """Write the policy and the report. Gives the checkpoint with its score on unseen shots."""
    write_policy(checkpoint, run / POLICY)
    result = write_report(checkpoint, network_keeper(checkpoint.network()), run / REPORT)
    checkpoint = checkpoint.replace(test_save_rate=result.rate)
    checkpoint.save(run)
    return checkpoint


def write_policy(checkpoint: Checkpoint, path: Path) -> None:
    config = checkpoint.config
    env = config.env_config.make(_CHECKED_ENVS, np.random.default_rng(0))
    export(checkpoint.network(), config.metadata, env, path)


def summary(checkpoint: Checkpoint, run: Path) -> str:
    return f"{run / POLICY} saves {checkpoint.test_save_rate:.2%} of {TEST_SHOTS:,} unseen shots"


def write_metrics(rows: list[Metrics], path: Path) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: f"{value:.10g}" for name, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode())


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """Adam's averages for idle units decay into numbers that a CPU is very slow with."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
