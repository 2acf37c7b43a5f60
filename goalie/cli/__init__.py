"""The `goalie` command. It imports a command's libraries only to run it, so help is instant."""

import atexit
import gc
import os
import pkgutil
import sys
from typing import Any

from goalie.cli.arguments import parser
from goalie_core.errors import GoalieError, require_extra
from goalie_core.network import OPEN_NETWORK

_INTERRUPTED = 130


def main() -> None:
    arguments = parser().parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # goalie names a damaged video itself, in one line.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # Spinning threads collapse on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if getattr(arguments, "open_network", False):
        os.environ[OPEN_NETWORK] = "1"
    try:
        if arguments.extra:
            require_extra(arguments.extra)
        _imported(arguments.handler)(arguments)
    except GoalieError as error:
        sys.exit(f"goalie: {error}")
    except OSError as error:  # such as a full disk
        sys.exit(
            f"goalie: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
        )
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _imported(handler: str) -> Any:
    """Spares the garbage collector from walking the libraries, as they load and at exit."""
    gc.disable()
    function = pkgutil.resolve_name(f"goalie.cli.{handler}")
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return function
