"""Draw simulated play as a GIF."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags

EXAMPLE = "--out play.gif"
EXTRA = None


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--table", type=Path, help="(default: the built-in table)")
    parser.add_argument("--policy", type=Path, help=flags.SHIPPED)
    parser.add_argument("--shots", type=flags.whole(1, 20), default=5, help="(default: 5)")
    flags.add_seed(parser)
    parser.add_argument("--out", type=Path, required=True, help="a new GIF file")


def run(arguments: Namespace) -> None:
    from goalie.studies.animation import animate
    from goalie_core.files import new_file
    from goalie_core.table_file import DEFAULT_TABLE, load_table
    from goalie_policy.policy_file import SHIPPED_POLICY

    table = load_table(arguments.table or DEFAULT_TABLE)
    with new_file(arguments.out, "--out") as draft:
        animate(table, arguments.policy or SHIPPED_POLICY, arguments.shots, arguments.seed, draft)
    print(f"wrote {arguments.out}")
