"""The --out folder. goalie replaces only what it made, and only once the new work is whole."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from goalie_core.errors import GoalieError
from goalie_learning.checkpoint import CHECKPOINT, load_checkpoint
from goalie_learning.run import METRICS, POLICY, REPORT

_DRAFT = ".unfinished"
_SIGNATURES = {
    CHECKPOINT: rb"test_save_rate",
    POLICY: rb"action_speeds",
    METRICS: rb"\A(steps,seconds,shots|labels,seconds),save_rate,",
    REPORT: rb": goalie run</title>",
    "sweep.csv": rb"\Asetting,seeds,test_save_rate,",
    "results.json": rb'"steps_to_good_rate"|"first_policy"',
}
"""What shows that a file is goalie's own, whichever release wrote it."""


def run_files(folders: Iterable[Path | str]) -> list[Path]:
    names = (CHECKPOINT, POLICY, METRICS, REPORT)
    return [Path(folder, name) for folder in folders for name in names]


@dataclass(frozen=True)
class OutFolder:
    path: Path
    overwrite: bool = False
    resume: bool | None = None
    """None for work that cannot be resumed."""

    @property
    def work_in_progress(self) -> Path:
        return self.path / _DRAFT if (self.path / _DRAFT).is_dir() else self.path

    @contextmanager
    def claimed(self, outputs: Iterable[Path]) -> Iterator[Path]:
        """Gives the folder to work in. `outputs` are the files to be written, relative to it."""
        out = self.path
        in_use = out.exists() and any(out.iterdir())
        if in_use and not (self.resume or self.overwrite):
            flags = "--overwrite" if self.resume is None else "--resume or --overwrite"
            raise GoalieError(f"{out} already exists: choose another --out, or add {flags}")
        for path in (out / name for name in outputs):
            if os.path.lexists(path) and not _is_goalies(path):
                raise GoalieError(
                    f"goalie did not make {path}, so will not replace it: choose another --out"
                )
        if in_use and self.overwrite:
            shutil.rmtree(out / _DRAFT, ignore_errors=True)
            (out / _DRAFT).mkdir()
        out.mkdir(parents=True, exist_ok=True)
        work = self.work_in_progress
        yield work
        if work != out:
            _move_in(work, out)


def _is_goalies(path: Path) -> bool:
    if path.suffix == ".png":
        return _is_goalies(path.with_name("results.json"))
    if path.suffix == ".yaml":  # only a run that learned from bags has a table file of its own
        run = _is_goalies(path.with_name(CHECKPOINT)) and load_checkpoint(path.parent)
        return bool(run and not run.config.imitation and run.origin.bags)
    return path.is_file() and bool(re.search(_SIGNATURES[path.name], path.read_bytes()))


def _move_in(draft: Path, out: Path) -> None:
    """The checkpoints go last, so that --resume can finish this too."""
    files = [path for path in draft.rglob("[!.]*") if path.is_file()]
    for path in sorted(files, key=lambda path: path.name == CHECKPOINT):
        target = out / path.relative_to(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    shutil.rmtree(draft)
