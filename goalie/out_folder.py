"""The --out folder, which is never written over unasked."""

from argparse import Namespace
from pathlib import Path

from goalie_core.errors import GoalieError


def claim(arguments: Namespace) -> Path:
    out: Path = arguments.out
    try:
        if out.exists() and any(out.iterdir()) and not (arguments.resume or arguments.overwrite):
            raise GoalieError(
                f"{out} already exists: choose another --out, or add --resume or --overwrite"
            )
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GoalieError(f"{out}: {error.strerror}") from None
    return out
