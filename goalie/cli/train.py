"""`goalie train`."""

import sys
from argparse import Namespace
from pathlib import Path

import torch

from goalie.cli.out_folder import claim
from goalie_core.errors import GoalieError
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import Checkpoint, load_checkpoint
from goalie_learning.plan import make_plan
from goalie_learning.training import POLICY, begin, clear, publish, train


def run(arguments: Namespace) -> None:
    torch.set_num_threads(arguments.threads)
    _check_device(arguments.device)
    try:
        if arguments.task or arguments.table:
            _train_stages(arguments)
        elif arguments.resume:
            _finish(load_checkpoint(arguments.out), arguments.out, arguments.device)
        else:
            raise GoalieError("say what to train on: --task paper, or --table FILE")
    except KeyboardInterrupt:
        print("goalie: stopped; the same command with --resume carries on", file=sys.stderr)
        raise


def _train_stages(arguments: Namespace) -> None:
    """Each look starts from the one before. The last is in --out, the others in folders there."""
    table = arguments.table and load_table(arguments.table)
    parent = arguments.parent and load_checkpoint(arguments.parent)
    lessons = None
    if arguments.bag:
        from goalie.bags.fine_tuning import (
            Lessons,  # which brings bag and SciPy libraries, slow to load
        )

        lessons = Lessons(table, arguments.bag)
        table = lessons.table
    plans, earlier = [], parent.plan if parent else None
    for look in arguments.look.split(","):
        earlier = make_plan(
            settings(arguments.set),
            earlier,
            table=table,
            look=look,
            method=arguments.recipe,
            architecture=arguments.network,
            seed=arguments.seed,
            until=arguments.until,
            freeze_convolutions=arguments.freeze and earlier is not None,
        )
        plans.append(earlier)
    if arguments.freeze and not plans[-1].freeze_convolutions:
        raise GoalieError("--freeze needs trained convolutions: give --from, or several looks")
    if parent:
        parent.network(plans[0])  # fails before anything is written if the shapes differ
    claim(arguments)
    folders = [arguments.out / f"{stage}-{plan.look}" for stage, plan in enumerate(plans[:-1], 1)]
    folders.append(arguments.out)
    for folder in folders if arguments.overwrite else ():
        clear(folder)  # all at once, or a later --resume could take an old stage for a new one
    for plan, folder in zip(plans, folders, strict=True):
        checkpoint = begin(plan, parent, folder, arguments.resume)
        if lessons:
            lessons.give_to(checkpoint, arguments.table, folder)
        _finish(checkpoint, folder, arguments.device)
        if lessons and parent:
            lessons.compare(parent, checkpoint)
        parent = checkpoint


def _finish(checkpoint: Checkpoint, folder: Path, device: str) -> None:
    train(checkpoint, folder, device)
    score, until = publish(checkpoint, folder), checkpoint.plan.until
    print(f"{folder / POLICY} saves {score.rate:.2%} of {score.shots:,} unseen shots")
    if until and checkpoint.metrics[-1]["save_rate"] < until:
        print(f"goalie: the run ended before it reached {until:.2%}", file=sys.stderr)


def settings(pairs: list[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise GoalieError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise GoalieError(f"--device {name} cannot be used: {str(error).splitlines()[0]}") from None
