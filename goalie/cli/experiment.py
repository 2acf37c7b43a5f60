"""Repeat the paper's experiment."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags

EXAMPLE = "--scale 0.1 --out paper"
EXTRA = "train"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--scale", type=flags.fraction, default=1.0, help="of the paper's length")
    flags.add_seed(parser)
    flags.add_out(parser)


def run(arguments: Namespace) -> None:
    from goalie.studies.experiment import run_experiment

    run_experiment(flags.out_folder(arguments), arguments.scale, arguments.seed)
