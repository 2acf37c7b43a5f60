"""Reading and writing users' files so that a fault is named and nothing is lost."""

import os
import shutil
from pathlib import Path

from goalie_core.errors import GoalieError


def read_limited(path: Path | str, limit: int) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise GoalieError(f"{path}: {error.strerror}") from None
    if len(content) > limit:
        raise GoalieError(f"{path}: larger than the limit of {limit:,} bytes")
    return content


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the program is stopped, `path` holds all of the old content or all of the new."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise GoalieError(f"{path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
