"""The `goalie` command.

Each command is a module, whose docstring is its summary. It has an `EXAMPLE`, the `EXTRA` that it
needs, `add_flags` and `run`. Only `run` imports libraries, so that help is instant.
"""

import gc
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module

from goalie import __version__
from goalie_core.errors import GoalieError, require_extra
from goalie_core.network import OPEN_NETWORK

COMMANDS = (
    *("sim", "robot", "arm", "stop", "check", "calibrate", "rehearse"),
    *("train", "eval", "replay", "imitate", "sweep", "experiment", "lecture", "animate"),
)
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="goalie",
        description="A goalkeeper that learns in simulation and plays on a real table.",
        epilog="example: goalie sim --shots 20",
    )
    top.add_argument("--version", action="version", version=f"goalie {__version__}")
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = import_module(f"goalie.cli.{name}")
        sub = subparsers.add_parser(
            name,
            help=command.__doc__,
            description=command.__doc__,
            epilog=f"example: goalie {name} {command.EXAMPLE}".strip(),
            formatter_class=RawDescriptionHelpFormatter,  # so that the example stays on one line
        )
        sub.set_defaults(command=command)
        command.add_flags(sub)
    return top


def main(words: list[str] | None = None) -> None:
    arguments = parser().parse_args(words)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # goalie names a damaged video itself, in one line.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # Spinning threads collapse on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Walking torch's and Numba's objects, again and again, would take seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if getattr(arguments, "open_network", False):
        os.environ[OPEN_NETWORK] = "1"
    try:
        if arguments.command.EXTRA:
            require_extra(arguments.command.EXTRA)
        arguments.command.run(arguments)
    except GoalieError as error:
        sys.exit(f"goalie: {error}")
    except OSError as error:  # such as a full disk
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"goalie: {place}{error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
