"""The `goalie` command. It imports a command's libraries only to run it, so help is instant."""

import argparse
import atexit
import gc
import os
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from goalie.options import PAGE_PORT, RobotOptions, SimOptions
from goalie_core.errors import GoalieError, require_extra

_INTERRUPTED = 130


def main() -> None:
    arguments = parser().parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Spinning threads collapse on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        for extra in arguments.extras:
            require_extra(extra)
        _imported(arguments.handler)(arguments)
    except GoalieError as error:
        sys.exit(f"goalie: {error}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _imported(handler: str) -> Any:
    """Spares the garbage collector from walking the libraries, as they load and at exit."""
    gc.disable()
    function = pkgutil.resolve_name(f"goalie.commands.{handler}")
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return function


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="goalie",
        description="A goalkeeper that learns in simulation and plays on a real table.",
        epilog="example: goalie sim --shots 20",
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str, example: str, *extras: str) -> Any:
        sub = commands.add_parser(
            name, help=summary, description=summary, epilog=f"example: goalie {name} {example}"
        )
        sub.set_defaults(handler=handler, extras=extras)
        return sub

    _graph_flags(
        command("sim", "play:sim", "play on a simulated table", "--shots 20", "ros"), SimOptions
    )
    robot = command(
        "robot", "play:robot", "play on the real table", "--table table.yaml --arm", "ros"
    )
    _graph_flags(robot, RobotOptions)
    command("arm", "remote:arm", "let a running robot move", "", "ros")
    command("stop", "remote:stop", "stop and disarm a running robot", "", "ros")

    sub = command("calibrate", "calibrate:run", "measure a real table", "--table table.yaml", "ros")
    sub.add_argument(
        "--table", type=Path, required=True, help="the table file to create or complete"
    )
    sub.add_argument("--port", type=_whole(0, 65535), default=PAGE_PORT, help="of the live page")
    sub.add_argument("--yes", action="store_true", help="move the rover without asking first")

    sub = command(
        "train",
        "train:run",
        "train a policy by Q-learning",
        "--table table.yaml --out run",
        "train",
    )
    _task_flags(sub, required=False)
    _recipe_flags(sub, "KEY=VALUE")
    sub.add_argument(
        "--look",
        default="plain",
        help="plain, soft, uneven, rich or covered; a list trains in stages",
    )
    sub.add_argument(
        "--from", dest="parent", type=Path, metavar="RUN", help="start from this run's network"
    )
    sub.add_argument(
        "--bag",
        type=Path,
        action="append",
        default=[],
        help="refit --table and learn from this recording",
    )
    sub.add_argument("--freeze", action="store_true", help="leave the convolutions as they are")
    _seed_flag(sub)
    sub.add_argument("--threads", type=_whole(1, 256), default=1, help="for torch (default: 1)")
    sub.add_argument("--device", default="cpu", help="cpu or cuda")
    _out_flags(sub)

    sub = command(
        "eval",
        "evaluate:run",
        "score a policy beside scripted keepers",
        "run/policy.onnx --task paper",
    )
    sub.add_argument("policy", type=Path, help="a policy.onnx")
    _task_flags(sub)
    sub.add_argument(
        "--look", default="plain", help="of the paper task: plain, soft, uneven, rich or covered"
    )
    sub.add_argument("--shots", type=_whole(1, 10**7), default=10_000, help="(default: 10000)")
    _seed_flag(sub)
    sub.add_argument("--json", action="store_true", help="print the result as one JSON object")

    sub = command(
        "replay", "replay:run", "referee a bag, and try a policy on it", "monday --table table.yaml"
    )
    sub.add_argument("bag", type=Path, help="a bag's folder, or an .mcap or .db3 file")
    sub.add_argument("--table", type=Path, required=True, help="the table file")
    sub.add_argument("--policy", type=Path, help="(default: the one that ships with goalie)")
    sub.add_argument(
        "--topic", default="", help="the camera (default: the table's, or a recording's)"
    )
    sub.add_argument("--video", type=Path, metavar="FILE", help="write an annotated .mp4 or .avi")
    sub.add_argument("--json", action="store_true", help="print the result as one JSON object")

    example = "--task paper --set learning_rate=0.002,0.008 --out sweep"
    sub = command("sweep", "sweep:run", "train seeds and settings side by side", example, "train")
    _task_flags(sub)
    _recipe_flags(sub, "KEY=A,B")
    sub.add_argument(
        "--seeds", type=_whole(1, 1000), default=5, help="for each setting (default: 5)"
    )
    sub.add_argument(
        "--jobs", type=_whole(1, 1024), help="runs at once (default: one for each core)"
    )
    sub.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as auto")
    _out_flags(sub)

    sub = command(
        "experiment",
        "experiment:run",
        "repeat the paper's experiment",
        "--scale 0.1 --out paper",
        "train",
    )
    sub.add_argument(
        "--scale", type=_share, default=1.0, help="the share of the paper's length to run"
    )
    _seed_flag(sub)
    _out_flags(sub)

    sub = command("animate", "animate:run", "draw simulated play as a GIF", "--out play.gif")
    sub.add_argument("--table", type=Path, help="(default: the built-in table)")
    sub.add_argument("--policy", type=Path, help="(default: the one that ships with goalie)")
    sub.add_argument("--shots", type=_whole(1, 20), default=5, help="(default: 5)")
    _seed_flag(sub)
    sub.add_argument("--out", type=Path, required=True, help="a new GIF file")

    example = "--task paper --method dagger --out run"
    sub = command("imitate", "imitate:run", "train a policy to copy an expert", example, "train")
    _task_flags(sub)
    sub.add_argument("--method", choices=["bc", "dagger", "smile", "searn"], required=True)
    teacher = sub.add_mutually_exclusive_group()
    teacher.add_argument(
        "--expert", default="interceptor", help="interceptor, a policy.onnx, or file.py:function"
    )
    teacher.add_argument(
        "--bag", type=Path, action="append", default=[], help="a recording of a person driving"
    )
    sub.add_argument("--model", choices=["centres", "cnn", "lstm"], default="centres")
    sub.add_argument(
        "--active", action="store_true", help="DAgger asks the expert only when unsure"
    )
    sub.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting"
    )
    _seed_flag(sub)
    _out_flags(sub, resumable=False)

    sub = command(
        "lecture",
        "lecture:run",
        "compare the imitation methods, with plots",
        "--out lecture",
        "train",
    )
    sub.add_argument("--seeds", type=_whole(1, 100), default=5, help="(default: 5)")
    sub.add_argument(
        "--scale", type=_share, default=1.0, help="the share of the usual training to do"
    )
    _out_flags(sub, resumable=False)
    return top


def _graph_flags(sub: Any, options_class: Any) -> None:
    for option in fields(options_class):
        kind = {"action": "store_true"} if option.type is bool else {"type": option.type}
        sub.add_argument(
            f"--{option.name}", default=option.default, help=option.metadata["help"], **kind
        )


def _task_flags(sub: Any, required: bool = True) -> None:
    choice = sub.add_mutually_exclusive_group(required=required)
    choice.add_argument("--task", choices=["paper"], help="the paper's 50x50 world")
    choice.add_argument("--table", type=Path, help="a simulation of this table file")


def _recipe_flags(sub: Any, setting: str) -> None:
    sub.add_argument("--recipe", choices=["fast", "paper"], help="(default: fast)")
    sub.add_argument("--network", choices=["centres", "paper"], help="(default: the recipe's own)")
    sub.add_argument(
        "--set", action="append", default=[], metavar=setting, help="change the recipe"
    )
    sub.add_argument(
        "--until", type=_share, metavar="RATE", help="stop at this save rate, such as 0.98"
    )


def _seed_flag(sub: Any) -> None:
    sub.add_argument("--seed", type=_whole(0, 2**32), default=0, help="(default: 0)")


def _out_flags(sub: Any, resumable: bool = True) -> None:
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    again = sub.add_mutually_exclusive_group()
    if resumable:
        again.add_argument("--resume", action="store_true", help="carry on with the work in --out")
    again.add_argument("--overwrite", action="store_true", help="replace the work in --out")


def _whole(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest:,}")
        return int(text)

    return number


def _share(text: str) -> float:
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be a number above 0 and at most 1")
