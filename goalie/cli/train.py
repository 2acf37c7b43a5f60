"""`goalie train`."""

import sys
from argparse import Namespace
from pathlib import Path

import torch

from goalie_learning.run_folder import claimed, run_files, work_in_progress
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import Checkpoint, Origin, load_checkpoint
from goalie_learning.config import RunConfig, make_config
from goalie_learning.run import POLICY, begin, publish, train

_REFITTED_TABLE = "table.yaml"


def run(arguments: Namespace) -> None:
    torch.set_num_threads(arguments.threads)
    _check_device(arguments.device)
    try:
        if arguments.task or arguments.table or arguments.bag:
            _train_stages(arguments)
        elif arguments.resume:
            checkpoint = load_checkpoint(work_in_progress(arguments.out))
            with claimed(arguments, run_files(["."])) as work:
                _finish(checkpoint, work, arguments.out, arguments.device)
        else:
            raise GoalieError("say what to train on: --task paper, --table FILE, or --bag BAG")
    except KeyboardInterrupt:
        again = "in place of --overwrite " * arguments.overwrite
        print(f"goalie: stopped; the same command with --resume {again}carries on", file=sys.stderr)
        raise


def _train_stages(arguments: Namespace) -> None:
    """Each look starts from the one before. The last is in --out, the others in folders there."""
    out, table = arguments.out, arguments.table and load_table(arguments.table)
    parent, parent_name = arguments.parent and load_checkpoint(arguments.parent), arguments.parent
    lessons, table_file = None, arguments.table
    if arguments.bag:
        if arguments.task:
            raise GoalieError("--bag learns a table, so it cannot go with --task")
        # Here, since it brings bag and SciPy libraries that are slow to load.
        from goalie.bags.fine_tuning import Lessons

        lessons = Lessons(table, arguments.bag)
        table, table_file = lessons.table, out / _REFITTED_TABLE
    configs = _plans(arguments, table, parent)
    stages = [*(f"{number}-{config.look}" for number, config in enumerate(configs[:-1], 1)), "."]
    outputs = run_files(stages) + [Path(_REFITTED_TABLE)] * bool(lessons)
    with claimed(arguments, outputs) as work:
        for config, stage in zip(configs, stages, strict=True):
            origin = Origin(
                folder=str(out / stage),
                table=str(table_file or ""),
                parent=str(parent_name or ""),
                bags=list(map(str, arguments.bag)),
            )
            checkpoint = begin(config, parent, work / stage, origin)
            if lessons:
                lessons.give_to(checkpoint)
                checkpoint.save(work)  # which shows that the table file beside it is the run's
                lessons.write_table(work / _REFITTED_TABLE, arguments.table)
            _finish(checkpoint, work / stage, out / stage, arguments.device)
            if lessons:
                is_worse = parent and lessons.is_worse(checkpoint, parent)
                _recommend(arguments.parent if is_worse else None, out)
            parent, parent_name = checkpoint, out / stage


def _recommend(better_parent: Path | None, out: Path) -> None:
    """The refitted table file in any case, since the drive brakes by its figures."""
    policy = out / POLICY
    if better_parent:
        policy = (better_parent if better_parent.is_dir() else better_parent.parent) / POLICY
        if policy.resolve() == (out / POLICY).resolve():
            raise GoalieError(f"the new policy scores worse, so {out} is as it was")
        print("goalie: the new policy scores worse, so keep to the old one", file=sys.stderr)
    print(f"Play with: goalie robot --table {out / _REFITTED_TABLE} --policy {policy}")


def _plans(arguments: Namespace, table: Table | None, parent: Checkpoint | None) -> list[RunConfig]:
    configs, earlier = [], parent.config if parent else None
    for look in arguments.look.split(","):
        earlier = make_config(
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
        configs.append(earlier)
    if arguments.freeze and not configs[-1].freeze_convolutions:
        raise GoalieError("--freeze needs trained convolutions: give --from, or several looks")
    if parent:
        parent.network(configs[0])  # fails before anything is written if the shapes differ
    return configs


def _finish(checkpoint: Checkpoint, work: Path, folder: Path, device: str) -> None:
    train(checkpoint, work, device)
    score, until = publish(checkpoint, work), checkpoint.config.until
    print(f"{folder / POLICY} saves {score.rate:.2%} of {score.shots:,} unseen shots")
    if until and checkpoint.metrics[-1]["save_rate"] < until:
        print(f"goalie: the run ended before it reached {until:.2%}", file=sys.stderr)
    elif checkpoint.steps and not len(checkpoint.outcomes):
        advice = "raise steps, or lower environments"
        print(f"goalie: no shot ended, so nothing was learned: {advice}", file=sys.stderr)


def settings(pairs: list[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise GoalieError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise GoalieError(f"--device {name} cannot be used: {str(error).splitlines()[0]}") from None
