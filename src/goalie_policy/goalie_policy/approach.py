"""One shot on its way to the rover, from the ball's positions."""

from collections.abc import Sequence
from typing import NamedTuple

from goalie_core.table import Table

Sample = tuple[float, float, float]
"""A time, and the ball's x and y."""

_BEFORE_CONTACT = 0.97  # of the way to the rover; beyond this it may have met it
_LATEST_START, _EARLIEST_END = 0.6, 0.75  # likewise


class Approach(NamedTuple):
    start_x: float
    landing_x: float
    """Where it met the rover's side, or would have."""
    seconds: float


def free_flight(samples: Sequence[Sample], table: Table) -> list[Sample]:
    return [each for each in samples if each[2] < _BEFORE_CONTACT * table.contact_y]


def approach_of(samples: Sequence[Sample], table: Table) -> Approach | None:
    """None unless the ball came most of the way. The first sample is from just before it moved."""
    samples, contact_y = free_flight(samples, table), table.contact_y
    if len(samples) < 3:
        return None
    (began, start_x, start_y), (then, old_x, old_y), (now, x, y) = samples[0], *samples[-2:]
    if start_y > _LATEST_START * contact_y or y < _EARLIEST_END * contact_y or y <= old_y:
        return None
    steps, radius = (contact_y - y) / (y - old_y), table.ball.diameter / 2
    landing_x = min(max(x + (x - old_x) * steps, radius), table.field.width - radius)
    return Approach(start_x, landing_x, now + (now - then) * steps - began)
