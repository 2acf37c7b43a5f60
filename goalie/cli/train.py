"""Train a policy by Q-learning."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags

EXAMPLE = "--table table.yaml --out run"
EXTRA = "train"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_task(parser, required=False)
    flags.add_recipe(parser, "KEY=VALUE")
    parser.add_argument("--look", default="plain", help=f"{flags.LOOKS}; a list trains in stages")
    parser.add_argument(
        "--from", dest="parent", type=Path, metavar="RUN", help="start from this run"
    )
    flags.add_bags(parser, "refit the table and learn from this recording")
    parser.add_argument("--freeze", action="store_true", help="leave the convolutions as they are")
    flags.add_seed(parser)
    parser.add_argument(
        "--threads", type=flags.whole(1, 256), default=1, help="for torch (default: 1)"
    )
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    flags.add_out(parser)


def run(arguments: Namespace) -> None:
    import torch

    from goalie_learning.stages import TrainOptions, resume, train_stages

    flags.require_task_or_bags(arguments)
    torch.set_num_threads(arguments.threads)
    options = TrainOptions(
        flags.out_folder(arguments),
        table=arguments.table,
        parent=arguments.parent,
        looks=tuple(arguments.look.split(",")),
        method=arguments.recipe,
        architecture=arguments.network,
        changes=flags.settings(arguments),
        seed=arguments.seed,
        until=arguments.until,
        freeze=arguments.freeze,
        device=arguments.device,
    )
    try:
        if arguments.bag:
            from goalie.bags.fine_tuning import fine_tune

            fine_tune(options, arguments.bag)
        elif arguments.task or arguments.table:
            train_stages(options)
        else:
            resume(options)
    except KeyboardInterrupt:
        again = "in place of --overwrite " * arguments.overwrite
        print(f"goalie: stopped; the same command with --resume {again}carries on", file=sys.stderr)
        raise
