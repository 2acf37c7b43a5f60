"""The --out folder, which is never written over unasked."""

from argparse import Namespace
from pathlib import Path

from goalie_core.errors import GoalieError


def claim(arguments: Namespace) -> Path:
    out: Path = arguments.out
    ways = [way for way in ("resume", "overwrite") if way in arguments]
    try:
        if out.exists() and any(out.iterdir()) and not any(getattr(arguments, way) for way in ways):
            raise GoalieError(
                f"{out} already exists: choose another --out, or add --{' or --'.join(ways)}"
            )
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GoalieError(f"{out}: {error.strerror}") from None
    return out
