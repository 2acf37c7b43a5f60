"""Track and referee a video or a bag, and try a policy on it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from goalie.cli import flags

EXAMPLE = "clip.mp4 --table table.yaml --tracks clip.csv"
EXTRA = None


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("footage", type=Path, help="a video, or a bag: a folder, .mcap or .db3")
    parser.add_argument("--table", type=Path, help="the table file (default: a recording's own)")
    parser.add_argument("--policy", type=Path, help=flags.SHIPPED)
    parser.add_argument(
        "--topic", default="", help="the camera, if not the table's or a recording's"
    )
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="write an annotated .mp4 or .avi"
    )
    parser.add_argument("--tracks", type=Path, metavar="FILE", help="write the positions as CSV")
    flags.add_json(parser)


def run(arguments: Namespace) -> None:
    from goalie.bags.replay_report import open_replay, report

    replay = open_replay(arguments.footage, arguments.table, arguments.policy, arguments.topic)
    report(replay, arguments.video, arguments.tracks, arguments.json)
