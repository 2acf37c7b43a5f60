"""Score keepers beside one another and scripted ones, on the same shots."""

import json
import sys
from argparse import ArgumentParser, Namespace

from goalie.cli import flags

EXAMPLE = "run run2 --table table.yaml"
EXTRA = None


def add_flags(parser: ArgumentParser) -> None:
    keepers = "each a policy.onnx, a run's folder, or file.py:function"
    parser.add_argument("keepers", nargs="+", metavar="POLICY", help=keepers)
    flags.add_task(parser)
    parser.add_argument("--look", default="plain", help=f"of the paper task: {flags.LOOKS}")
    parser.add_argument(
        "--shots", type=flags.whole(1, 10**7), default=10_000, help="(default: 10000)"
    )
    flags.add_seed(parser)
    flags.add_json(parser)
    parser.add_argument("--each-shot", action="store_true", help="the same, with every shot")


def run(arguments: Namespace) -> None:
    from goalie_core.table_file import load_table
    from goalie_learning.comparison import compare

    table = arguments.table and load_table(arguments.table)
    result = compare(arguments.keepers, table, arguments.look, arguments.shots, arguments.seed)
    for each in result.keepers:
        if each.misfit:
            print(f"goalie: {each.name} may not suit this table: {each.misfit}", file=sys.stderr)
    as_json = arguments.json or arguments.each_shot
    print(json.dumps(result.as_json(arguments.each_shot)) if as_json else result)
