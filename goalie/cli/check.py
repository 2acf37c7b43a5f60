"""Say what is wrong with the table file, the camera or the motors, if anything."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags

EXAMPLE = "--table table.yaml"
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--table", type=Path, required=True, help="it need not be calibrated")
    flags.add_bench(parser)


def run(arguments: Namespace) -> None:
    from goalie.bringup.check import check

    check(flags.bench_options(arguments), may_move=arguments.yes)
