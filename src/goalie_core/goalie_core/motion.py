"""Dead reckoning: where a series of commands takes the rover's model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from goalie_core.response import Response, Wheelwork, roll

_LONGEST_STEP = 0.04  # seconds
_LONGEST_RUN = 3.0  # seconds on one command, after which the rover has long since settled


class Command(NamedTuple):
    """The wheels' demands from `time` on."""

    time: float
    far: float
    near: float


class Motion(NamedTuple):
    time: float
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    wheels: Wheelwork = Wheelwork()
    travel: float = 0.0
    """Along its path, since it began."""


def driven(
    motion: Motion, commands: Sequence[Command], rover: Response, until: float, veer: float = 0.0
) -> Motion:
    """`veer` is the radians that it turns in each metre, beyond what the model expects."""
    time, x, y, heading, wheels, total = motion
    ends = [*(each.time for each in commands), math.inf][1:]
    for command, end in zip(commands, ends, strict=True):
        if (end := min(end, until)) <= time:
            continue
        duration, time = min(end - time, _LONGEST_RUN), end
        steps = math.ceil(duration / _LONGEST_STEP)
        for _ in range(steps):
            wheels, travel, turn = roll(wheels, command.far, command.near, rover, duration / steps)
            turn += veer * travel
            x += travel * math.cos(heading + turn / 2)
            y += travel * math.sin(heading + turn / 2)
            heading, total = heading + turn, total + travel
    return Motion(time, x, y, heading, wheels, total)
