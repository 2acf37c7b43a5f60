"""Score a policy beside scripted keepers."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags

EXAMPLE = "run/policy.onnx --table table.yaml"
EXTRA = None


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a policy.onnx")
    flags.add_task(parser)
    parser.add_argument("--look", default="plain", help=f"of the paper task: {flags.LOOKS}")
    parser.add_argument(
        "--shots", type=flags.whole(1, 10**7), default=10_000, help="(default: 10000)"
    )
    flags.add_seed(parser)
    flags.add_json(parser)


def run(arguments: Namespace) -> None:
    from goalie_core.table_file import load_table
    from goalie_learning.comparison import compare
    from goalie_policy.policy_file import Policy

    policy, table = Policy(arguments.policy), arguments.table and load_table(arguments.table)
    result = compare(policy, table, arguments.look, arguments.shots, arguments.seed)
    if result.misfit:
        print(
            f"goalie: {arguments.policy} may not suit this table: {result.misfit}", file=sys.stderr
        )
    print(result.as_json() if arguments.json else result.as_text())
