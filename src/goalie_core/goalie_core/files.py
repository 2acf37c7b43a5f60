"""Reading and writing users' files so that a fault is named and nothing is lost."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty file to write, which takes the place of `path` only if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".{target.stem}.{os.getpid()}{target.suffix}")
    try:
        draft.touch()
        yield draft
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except BrokenPipeError:  # standard output's, not this file's
        raise
    except OSError as error:
        raise GoalieError(f"{path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()


@contextmanager
def new_file(path: Path, flag: str) -> Iterator[Path]:
    """As `draft_of`, for a file that must not exist. `flag` is how the user named it."""
    refusal = GoalieError(f"{path} already exists: choose another {flag}")
    if os.path.lexists(path):
        raise refusal
    with draft_of(path) as draft:
        yield draft
        if os.path.lexists(path):
            raise refusal


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the program is stopped, `path` holds all of the old content or all of the new."""
    with draft_of(path) as draft:
        draft.write_bytes(content)
