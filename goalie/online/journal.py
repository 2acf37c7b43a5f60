"""learning.json: the shots that were played, and what the learner did about them."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any, Literal

import pydantic

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.table import Table

JOURNAL = "learning.json"
_MOST_SHOTS, _MOST_EVENTS, _MOST_BYTES = 2000, 200, 5_000_000


class Played(pydantic.BaseModel, frozen=True):
    saved: bool
    place: float | None = None
    """Where it reached the rover's line, as a fraction of the field's width."""
    in_reach: bool = True
    """Of a rover at full power, from where this one waited."""
    by_hand: bool = False
    generation: int = 0
    """Which policy played it."""


class Event(pydantic.BaseModel, frozen=True):
    shot: int
    kind: Literal["promoted", "rolled back", "kept", "refitted"]
    reason: str

    def __str__(self) -> str:
        return f"After shot {self.shot}, {self.kind}: {self.reason}."


class Journal(pydantic.BaseModel):
    format_version: Literal[1] = 1
    total: int = 0
    shots: list[Played] = []
    """The newest of `total`."""
    events: list[Event] = []
    generation: int = 0
    previous: int | None = None
    """The generation to go back to, while the present one is on trial."""
    changes: dict[str, dict[str, Any]] = {}
    """To the table file."""
    calibration: str = ""
    """Of the table file that they are changes to."""

    @classmethod
    def load(cls, folder: Path, table: Table) -> Journal:
        """A table that has been calibrated again starts from its own figures."""
        path, journal = folder / JOURNAL, cls()
        if path.exists():
            try:
                journal = cls.model_validate_json(read_limited(path, _MOST_BYTES))
            except pydantic.ValidationError:
                raise GoalieError(
                    f"{path} is damaged, or is not this goalie's: move it away to start afresh"
                ) from None
        figures = table.model_dump_json(include={"field", "ball", "motors"}, exclude_defaults=True)
        if (calibration := hashlib.sha256(figures.encode()).hexdigest()) != journal.calibration:
            journal.changes, journal.calibration = {}, calibration
        return journal

    def save(self, folder: Path) -> None:
        write_atomically(folder / JOURNAL, self.model_dump_json().encode())

    def add_shot(self, shot: Played) -> None:
        self.total, self.shots = self.total + 1, [*self.shots, shot][-_MOST_SHOTS:]

    def note(self, kind: Any, reason: str) -> None:
        """Of candidates that were turned down, only the last is worth keeping."""
        events = [each for each in self.events if each.kind != "kept"]
        self.events = [*events, Event(shot=self.total, kind=kind, reason=reason)][-_MOST_EVENTS:]
