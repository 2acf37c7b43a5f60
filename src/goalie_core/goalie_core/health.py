"""How a part says that it is well, or what is wrong."""

from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    """As in diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2


class Status(NamedTuple):
    level: Level
    message: str
    values: tuple[tuple[str, str], ...] = ()
