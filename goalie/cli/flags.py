"""The flags that several commands have."""

import pkgutil
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from goalie.graph.options import OPEN_NETWORK_HELP, SIM_TIME_HELP, RobotOptions
from goalie_core.errors import GoalieError

LOOKS = "plain, soft, uneven, rich or covered"
SHIPPED = "(default: the one that ships with goalie)"


def add_graph_options(parser: ArgumentParser, options_class: Any) -> None:
    for option in fields(options_class):
        kind: Any = {"action": "store_true"} if option.type is bool else {"type": option.type}
        flag = f"--{option.name.replace('_', '-')}"
        parser.add_argument(flag, default=option.default, help=option.metadata["help"], **kind)


def graph_options(arguments: Namespace, options_class: Any) -> Any:
    names = (each.name for each in fields(options_class))
    return options_class(**{name: getattr(arguments, name) for name in names})


def add_network(parser: ArgumentParser) -> None:
    parser.add_argument("--open-network", action="store_true", help=OPEN_NETWORK_HELP)


def add_namespace(parser: ArgumentParser, default: str) -> None:
    description = f"which robot (default: {default})"
    parser.add_argument("--namespace", default="", metavar="NAME", help=description)


def add_bench(parser: ArgumentParser) -> None:
    """For a command that takes the camera and the motors itself."""
    parser.add_argument("--yes", action="store_true", help="move the rover without asking first")
    add_namespace(parser, "robot")
    parser.add_argument("--use-sim-time", action="store_true", help=SIM_TIME_HELP)
    add_network(parser)


def bench_options(arguments: Namespace) -> RobotOptions:
    keys = ("namespace", "use_sim_time", "open_network")
    return RobotOptions(
        table=str(arguments.table), **{key: getattr(arguments, key) for key in keys}
    )


def add_task(parser: ArgumentParser, required: bool = True) -> None:
    choice = parser.add_mutually_exclusive_group(required=required)
    choice.add_argument("--task", choices=["paper"], help="the paper's 50x50 world")
    choice.add_argument("--table", type=Path, help="a simulation of this table file")


def add_recipe(parser: ArgumentParser, form: str) -> None:
    parser.add_argument("--recipe", choices=["fast", "paper"], help="(default: fast)")
    networks = "lookahead, centres, paper or, to train, file.py:Class (default: the recipe's)"
    parser.add_argument("--network", help=networks)
    add_settings(parser, form)
    parser.add_argument("--until", type=fraction, metavar="RATE", help="stop at this, such as 0.98")


def add_settings(
    parser: ArgumentParser, form: str, model: str = "goalie_learning.recipes:Recipe"
) -> None:
    description = "change a setting; `--set list` lists them"
    parser.add_argument(
        "--set",
        action=_Settings,
        nargs="?",
        const=model,
        default=[],
        metavar=form,
        help=description,
    )


class _Settings(Action):
    """It lists the keys at once, before a missing flag can be complained of."""

    def __call__(self, parser: ArgumentParser, found: Namespace, pair: Any, *_: Any) -> None:
        if pair in (self.const, "list", "help"):
            for name, field in pkgutil.resolve_name(self.const).model_fields.items():
                if field.description:
                    print(f"{name:<26}{field.description}")
            parser.exit()
        found.set = [*found.set, pair]


def settings(arguments: Namespace) -> dict[str, str]:
    if malformed := [pair for pair in arguments.set if "=" not in pair]:
        raise GoalieError(f"--set takes KEY=VALUE, not {malformed[0]!r}")
    return dict(pair.split("=", 1) for pair in arguments.set)


def add_bags(parser: Any, description: str) -> None:
    parser.add_argument("--bag", type=Path, action="append", default=[], help=description)


def require_task_or_bags(arguments: Namespace) -> None:
    if arguments.bag and arguments.task:
        raise GoalieError("--bag learns a table, so it cannot go with --task")
    if not (arguments.task or arguments.table or arguments.bag or getattr(arguments, "resume", 0)):
        raise GoalieError("say what to train on: --task paper, --table FILE, or --bag BAG")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole(0, 2**32), default=0, help="(default: 0)")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_out(parser: ArgumentParser, resumable: bool = True) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    again = parser.add_mutually_exclusive_group()
    if resumable:
        again.add_argument("--resume", action="store_true", help="carry on with the work in --out")
    again.add_argument("--overwrite", action="store_true", help="replace the work in --out")


def out_folder(arguments: Namespace) -> Any:
    from goalie_learning.run_folder import OutFolder

    return OutFolder(arguments.out, arguments.overwrite, getattr(arguments, "resume", None))


def whole(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"must be from {lowest} to {highest:,}")
        return int(text)

    return number


def fraction(text: str) -> float:
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError("must be a number above 0 and at most 1")
