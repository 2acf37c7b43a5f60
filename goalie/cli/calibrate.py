"""Measure a real table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags
from goalie.graph.options import PAGE_PORT

EXAMPLE = "--table table.yaml"
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--table", type=Path, required=True, help="the file to create or complete")
    parser.add_argument(
        "--port", type=flags.whole(0, 65535), default=PAGE_PORT, help="of the live page"
    )
    flags.add_bench(parser)


def run(arguments: Namespace) -> None:
    from goalie.calibration.session import calibrate_file

    calibrate_file(flags.bench_options(arguments), arguments.port, may_move=arguments.yes)
