"""A training run, from its plan to the files in its folder."""

import csv
import io
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from goalie_core.errors import GoalieError
from goalie_core.field import ACTION_SPEEDS
from goalie_core.files import write_atomically
from goalie_sim.env_config import TRAINING, VALIDATION
from goalie_learning.checkpoint import CHECKPOINT, Checkpoint, Metrics, Origin, load_checkpoint
from goalie_learning.evaluation import Keeper, Score, score
from goalie_learning.export import export
from goalie_learning.fast_learner import FastLearner
from goalie_learning.learner import Learner, Transitions, Tally
from goalie_learning.networks import StatefulQNetwork, QNetwork
from goalie_learning.paper_learner import PaperLearner
from goalie_learning.config import RunConfig
from goalie_learning.report import write_report
from goalie_sim.batched_env import BatchedEnv

POLICY, METRICS, REPORT = "policy.onnx", "metrics.csv", "report.html"
_VALIDATION_SHOTS = 250
_CONFIRMING_SHOTS = 2000


def begin(
    config: RunConfig, parent: Checkpoint | None, run: Path, origin: Origin | None = None
) -> Checkpoint:
    """Where the run in that folder has got to. Else step 0, with fresh weights or the parent's."""
    if (run / CHECKPOINT).exists():
        checkpoint = load_checkpoint(run)
        if checkpoint.config != config:
            raise GoalieError(
                f"{run} was started with other settings, so it cannot be resumed with these"
            )
        return checkpoint
    if (run / POLICY).exists():
        raise GoalieError(f"{run} has a policy but no {CHECKPOINT}, so it cannot be resumed")
    run.mkdir(parents=True, exist_ok=True)
    weights = (parent.network(config) if parent else config.new_network()).state_dict()
    teacher = weights if config.recipe.distillation_steps else None
    return Checkpoint(config=config, weights=weights, teacher=teacher, origin=origin or Origin())


def train(checkpoint: Checkpoint, run: Path, device: str = "cpu", quiet: bool = False) -> None:
    """Carry the checkpoint on to the end of its plan, saving it at every report.

    Each stretch between reports has its own seed, and takes over the shots that are in flight from
    the checkpoint. So resuming changes nothing.
    """
    if checkpoint.finished:
        return
    config, recipe = checkpoint.config, checkpoint.config.recipe
    learner_class = PaperLearner if config.method == "paper" else FastLearner
    learner = learner_class(checkpoint.network().to(device), recipe)
    learner.steps = checkpoint.steps
    learner.real = Transitions(*checkpoint.real_steps) if checkpoint.real_steps else None
    if checkpoint.teacher:
        learner.teacher = config.new_network().to(device)
        learner.teacher.load_state_dict(checkpoint.teacher)
    if checkpoint.optimiser:
        learner.optimiser.restore(checkpoint.optimiser)
    if not checkpoint.metrics:
        _report(checkpoint, learner, run, 0.0)
    bar = tqdm(
        total=recipe.steps, initial=learner.steps, unit="step", unit_scale=True, disable=quiet
    )
    with bar, _denormals_flushed():
        while not checkpoint.finished:
            stretch = learner.steps * recipe.reports // recipe.steps + 1
            rng, began = (
                np.random.default_rng([config.seed, TRAINING, stretch]),
                time.perf_counter(),
            )
            env = config.env_config.make(recipe.num_envs, rng, training=True)
            for part, before in zip(_bytes_of(env), checkpoint.shots_in_flight, strict=False):
                part.copy_(before)
            learner.learn(env, rng, math.ceil(recipe.steps * stretch / recipe.reports))
            checkpoint.shots_in_flight = _bytes_of(env)
            _report(checkpoint, learner, run, time.perf_counter() - began)
            bar.set_postfix_str(f"saves {checkpoint.metrics[-1]['save_rate']:.1%}", refresh=False)
            bar.update(min(learner.steps, recipe.steps) - bar.n)


def publish(checkpoint: Checkpoint, run: Path) -> Score:
    """Write the policy and the report. Gives the policy's score on unseen shots."""
    config, network = checkpoint.config, checkpoint.network()
    export(
        network, config.metadata, config.env_config.make(64, np.random.default_rng(0)), run / POLICY
    )
    result = write_report(checkpoint, network_keeper(network), run / REPORT)
    checkpoint.test_save_rate = result.rate
    checkpoint.save(run)
    return result


def network_keeper(network: QNetwork) -> Keeper:
    agent = StatefulQNetwork(network)
    return lambda env: ACTION_SPEEDS[agent.values(env).argmax(axis=1)]


def _report(checkpoint: Checkpoint, learner: Learner, run: Path, seconds: float) -> None:
    config, tally, learner.tally = checkpoint.config, learner.tally, Tally()
    rate, reached = validate(network_keeper(learner.network), config)
    earlier = checkpoint.metrics[-1]["seconds"] if checkpoint.metrics else 0.0
    checkpoint.metrics.append(
        {
            "steps": learner.steps,
            "seconds": earlier + seconds,
            "shots": len(checkpoint.outcomes) + len(tally.outcomes),
            "save_rate": rate,
            "average_q": _mean(tally.best_values),
            "loss": _mean(tally.losses),
            "exploration": learner.exploration,
            "learning_rate": learner.learning_rate,
        }
    )
    outcomes = torch.tensor(tally.outcomes, dtype=torch.int8)
    checkpoint.outcomes = torch.cat([checkpoint.outcomes, outcomes])
    checkpoint.weights = learner.network.state_dict()
    checkpoint.optimiser = learner.optimiser.state
    checkpoint.steps = learner.steps
    checkpoint.finished = reached or learner.steps >= config.recipe.steps
    if checkpoint.finished:
        checkpoint.shots_in_flight = []
    checkpoint.save(run)
    write_metrics(checkpoint.metrics, run / METRICS)


def validate(keeper: Keeper, config: RunConfig) -> tuple[float, bool]:
    """The save rate, and whether it is surely at least `plan.until`."""
    result = score(keeper, config.env_config, _VALIDATION_SHOTS, config.seed, VALIDATION)
    if config.until is None or result.rate < config.until:
        return result.rate, False
    shots = min(max(_CONFIRMING_SHOTS, round(10 / (1.0001 - config.until))), 20_000)
    result = score(keeper, config.env_config, shots, config.seed, VALIDATION)
    return result.rate, result.interval[0] >= config.until or result.saves == shots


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


def _bytes_of(env: BatchedEnv) -> list[torch.Tensor]:
    """Views, not copies."""
    return [torch.from_numpy(each.view(np.uint8)) for each in env.arrays]


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else math.nan
