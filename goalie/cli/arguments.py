"""Every command and its flags."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from goalie.graph.options import OPEN_NETWORK_HELP, PAGE_PORT, RobotOptions, SimOptions

_LOOKS = "plain, soft, uneven, rich or covered"
_SHIPPED = "(default: the one that ships with goalie)"


class Command(NamedTuple):
    handler: str
    """As "module:function", in `goalie.cli`."""
    summary: str
    example: str = ""
    add_flags: Callable[[ArgumentParser], None] | None = None
    extra: str | None = None


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="goalie",
        description="A goalkeeper that learns in simulation and plays on a real table.",
        epilog="example: goalie sim --shots 20",
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        sub = commands.add_parser(
            name,
            help=command.summary,
            description=command.summary,
            epilog=f"example: goalie {name} {command.example}".strip(),
            formatter_class=RawDescriptionHelpFormatter,  # so that the example stays on one line
        )
        sub.set_defaults(handler=command.handler, extra=command.extra)
        if command.add_flags:
            command.add_flags(sub)
    return top


def _graph(options_class: Any, sub: ArgumentParser) -> None:
    for option in fields(options_class):
        kind: Any = {"action": "store_true"} if option.type is bool else {"type": option.type}
        description = option.metadata["help"]
        flag = f"--{option.name.replace('_', '-')}"
        sub.add_argument(flag, default=option.default, help=description, **kind)


def _calibrate(sub: ArgumentParser) -> None:
    sub.add_argument("--table", type=Path, required=True, help="the file to create or complete")
    sub.add_argument("--port", type=_whole(0, 65535), default=PAGE_PORT, help="of the live page")
    sub.add_argument("--yes", action="store_true", help="move the rover without asking first")
    _network(sub)


def _network(sub: ArgumentParser) -> None:
    sub.add_argument("--open-network", action="store_true", help=OPEN_NETWORK_HELP)


def _train(sub: ArgumentParser) -> None:
    _task(sub, required=False)
    _recipe(sub, "KEY=VALUE")
    sub.add_argument("--look", default="plain", help=f"{_LOOKS}; a list trains in stages")
    sub.add_argument("--from", dest="parent", type=Path, metavar="RUN", help="start from this run")
    _bags(sub, "refit the table and learn from this recording")
    sub.add_argument("--freeze", action="store_true", help="leave the convolutions as they are")
    _seed(sub)
    sub.add_argument("--threads", type=_whole(1, 256), default=1, help="for torch (default: 1)")
    sub.add_argument("--device", default="cpu", help="cpu or cuda")
    _out(sub)


def _eval(sub: ArgumentParser) -> None:
    sub.add_argument("policy", type=Path, help="a policy.onnx")
    _task(sub)
    sub.add_argument("--look", default="plain", help=f"of the paper task: {_LOOKS}")
    sub.add_argument("--shots", type=_whole(1, 10**7), default=10_000, help="(default: 10000)")
    _seed(sub)
    _json(sub)


def _replay(sub: ArgumentParser) -> None:
    sub.add_argument("footage", type=Path, help="a video, a bag's folder, or an .mcap or .db3 file")
    sub.add_argument("--table", type=Path, help="the table file (default: a recording's own)")
    sub.add_argument("--policy", type=Path, help=_SHIPPED)
    sub.add_argument("--topic", default="", help="the camera, if not the table's or a recording's")
    sub.add_argument("--video", type=Path, metavar="FILE", help="write an annotated .mp4 or .avi")
    sub.add_argument("--tracks", type=Path, metavar="FILE", help="write the positions as CSV")
    _json(sub)


def _imitate(sub: ArgumentParser) -> None:
    _task(sub, required=False)
    sub.add_argument("--method", choices=["bc", "dagger", "smile", "searn"], required=True)
    teacher = sub.add_mutually_exclusive_group()
    experts = "interceptor, a policy.onnx, or file.py:function"
    teacher.add_argument("--expert", default="interceptor", help=experts)
    _bags(teacher, "a recording of a person driving")
    sub.add_argument("--model", choices=["centres", "cnn", "lstm"], default="centres")
    sub.add_argument("--active", action="store_true", help="DAgger asks only when it is unsure")
    _settings(sub, "KEY=VALUE")
    _seed(sub)
    _out(sub, resumable=False)


def _sweep(sub: ArgumentParser) -> None:
    _task(sub)
    _recipe(sub, "KEY=A,B")
    sub.add_argument("--seeds", type=_whole(1, 1000), default=5, help="a setting (default: 5)")
    sub.add_argument("--jobs", type=_whole(1, 1024), help="runs at once (default: one a core)")
    sub.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as auto")
    _out(sub)


def _experiment(sub: ArgumentParser) -> None:
    sub.add_argument(
        "--scale", type=_fraction, default=1.0, help="a fraction of the paper's length"
    )
    _seed(sub)
    _out(sub)


def _lecture(sub: ArgumentParser) -> None:
    sub.add_argument("--seeds", type=_whole(1, 100), default=5, help="(default: 5)")
    sub.add_argument(
        "--scale", type=_fraction, default=1.0, help="a fraction of the usual training"
    )
    _out(sub, resumable=False)


def _animate(sub: ArgumentParser) -> None:
    sub.add_argument("--table", type=Path, help="(default: the built-in table)")
    sub.add_argument("--policy", type=Path, help=_SHIPPED)
    sub.add_argument("--shots", type=_whole(1, 20), default=5, help="(default: 5)")
    _seed(sub)
    sub.add_argument("--out", type=Path, required=True, help="a new GIF file")


def _task(sub: ArgumentParser, required: bool = True) -> None:
    choice = sub.add_mutually_exclusive_group(required=required)
    choice.add_argument("--task", choices=["paper"], help="the paper's 50x50 world")
    choice.add_argument("--table", type=Path, help="a simulation of this table file")


def _recipe(sub: ArgumentParser, form: str) -> None:
    sub.add_argument("--recipe", choices=["fast", "paper"], help="(default: fast)")
    sub.add_argument("--network", choices=["centres", "paper"], help="(default: the recipe's own)")
    _settings(sub, form)
    sub.add_argument("--until", type=_fraction, metavar="RATE", help="stop at this, such as 0.98")


def _settings(sub: ArgumentParser, form: str) -> None:
    sub.add_argument("--set", action="append", default=[], metavar=form, help="change a setting")


def _bags(sub: Any, description: str) -> None:
    sub.add_argument("--bag", type=Path, action="append", default=[], help=description)


def _seed(sub: ArgumentParser) -> None:
    sub.add_argument("--seed", type=_whole(0, 2**32), default=0, help="(default: 0)")


def _json(sub: ArgumentParser) -> None:
    sub.add_argument("--json", action="store_true", help="print the result as one JSON object")


def _out(sub: ArgumentParser, resumable: bool = True) -> None:
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    again = sub.add_mutually_exclusive_group()
    if resumable:
        again.add_argument("--resume", action="store_true", help="carry on with the work in --out")
    again.add_argument("--overwrite", action="store_true", help="replace the work in --out")


def _whole(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"must be from {lowest} to {highest:,}")
        return int(text)

    return number


def _fraction(text: str) -> float:
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError("must be a number above 0 and at most 1")


COMMANDS = {
    "sim": Command(
        "play:sim", "play on a simulated table", "--shots 20", partial(_graph, SimOptions), "ros"
    ),
    "robot": Command(
        "play:robot",
        "play on the real table",
        "--table table.yaml --policy run/policy.onnx",
        partial(_graph, RobotOptions),
        "ros",
    ),
    "arm": Command("remote:arm", "let a running robot move", "", _network, "ros"),
    "stop": Command("remote:stop", "stop and disarm a running robot", "", _network, "ros"),
    "calibrate": Command(
        "calibrate:run", "measure a real table", "--table table.yaml", _calibrate, "ros"
    ),
    "train": Command(
        "train:run", "train a policy by Q-learning", "--table table.yaml --out run", _train, "train"
    ),
    "eval": Command(
        "evaluate:run",
        "score a policy beside scripted keepers",
        "run/policy.onnx --table table.yaml",
        _eval,
    ),
    "replay": Command(
        "replay:run",
        "track and referee a video or a bag, and try a policy on it",
        "clip.mp4 --table table.yaml --tracks clip.csv",
        _replay,
    ),
    "imitate": Command(
        "imitate:run",
        "train a policy to copy an expert",
        "--task paper --method dagger --out pupil",
        _imitate,
        "train",
    ),
    "sweep": Command(
        "sweep:run",
        "train seeds and settings side by side",
        "--task paper --set learning_rate=0.002,0.008 --out sweep",
        _sweep,
        "train",
    ),
    "experiment": Command(
        "experiment:run",
        "repeat the paper's experiment",
        "--scale 0.1 --out paper",
        _experiment,
        "train",
    ),
    "lecture": Command(
        "lecture:run",
        "compare the imitation methods, with plots",
        "--seeds 1 --out lecture",
        _lecture,
        "train",
    ),
    "animate": Command("animate:run", "draw simulated play as a GIF", "--out play.gif", _animate),
}
