"""Compare the imitation methods, with plots."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags

EXAMPLE = "--seeds 1 --out lecture"
EXTRA = "train"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--seeds", type=flags.whole(1, 100), default=5, help="(default: 5)")
    parser.add_argument("--scale", type=flags.fraction, default=1.0, help="of the usual training")
    flags.add_out(parser, resumable=False)


def run(arguments: Namespace) -> None:
    from goalie.studies.lecture_figure import run_lecture

    run_lecture(flags.out_folder(arguments), arguments.seeds, arguments.scale)
