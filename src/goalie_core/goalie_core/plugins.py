"""Loading a user's own function or class, named on the command line."""

import pkgutil
import runpy
from pathlib import Path
from typing import Any

from goalie_core.errors import GoalieError


def names_code(name: str) -> bool:
    """As `file.py:name` or `module:name` does, where a file's path does not."""
    return ":" in name and not Path(name).is_file()


def load_code(name: str, role: str) -> Any:
    source, _, attribute = name.rpartition(":")
    try:
        if source.endswith(".py"):
            found = runpy.run_path(source)[attribute]
        else:
            found = pkgutil.resolve_name(name)
    except Exception as error:  # the user's file may raise anything
        raise GoalieError(f"the {role} {name} cannot be loaded: {error!r}") from None
    if not callable(found):
        raise GoalieError(f"the {role} {name} is not a function or a class")
    return found
