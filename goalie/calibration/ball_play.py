"""What the balls' tracks say of the table and the shooter."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_core.shot import PULL_A_DEGREE, ROLLING
from goalie_core.table import Table

_FEWEST_BOUNCES = 4
_BOUNCE_ZONE = 0.15  # of the field's width; a turn further from a wall is noise
_SHALLOWEST_BOUNCE = 0.2  # sideways over forwards; noise swamps the ratio of smaller slopes
_TAIL = 5  # per cent of the shots at each end of the speeds, which may be misread
_SLID = 0.87  # of its first speed, beyond friction; a ball that keeps less was flicked
_SHORTEST_LEG = 6  # samples, to show a curve
_STEEPEST, _MOST_SPIN = 1.5, 80.0  # degrees, and radians a second
_STARTS, _AIMS = 3, 4  # parts of the far end and of the line, by which habits are counted
_HABITUAL = 0.7  # of what was seen. The rest is left to chance, in case the shooter changes.


class Leg(NamedTuple):
    """A run between walls."""

    early: Floats
    late: Floats
    """Velocities, from its first few samples and from its second half."""
    seconds: float
    """Between the two."""
    curving: Floats
    """Its acceleration as a whole, or NaN if it is too short to tell."""
    slowing: float
    """Its deceleration in the second half, when any slide is over."""


def ball_keys(table: Table, tracks: list[Floats]) -> dict[str, dict[str, Any]]:
    """Each track has rows of (time, x, y), from just before the strike until the rover."""
    shots = [_legs(track[1:], table) for track in tracks]
    firsts = [legs[0] for legs in shots if legs[0]]
    if not firsts:
        return {}
    pull = _pull(firsts)
    slowings = [leg.slowing + pull @ leg.late / np.hypot(*leg.late) for leg in firsts]
    friction = max(float(np.median([each for each in slowings if np.isfinite(each)] or 0)), 0)
    # The ends of the range, read from well inside it so that one misread shot cannot set them.
    low, high = np.percentile([np.hypot(*leg.early) for leg in firsts], [_TAIL, 100 - _TAIL])
    margin = (high - low) * _TAIL / (100 - 2 * _TAIL)
    slid = [
        np.hypot(*leg.late) + friction * leg.seconds < _SLID * np.hypot(*leg.early)
        for leg in firsts
    ]
    speeds = np.clip([max(low - margin, 0.7 * low), high + margin], 0.05, 20)
    friction = min(friction, (0.6 * high) ** 2 / (2 * table.field.length))  # these shots did arrive
    field = {"friction": round(friction, 3), "slope": (pull / PULL_A_DEGREE).round(2).tolist()}
    ball = {"speed": speeds.round(2).tolist(), "flicked": round(float(np.mean(slid)), 2)}
    bounces = [
        (legs[0], legs[1])
        for legs in shots
        if len(legs) > 1 and legs[0] and legs[1]
        if abs(legs[0].late[0]) > _SHALLOWEST_BOUNCE * legs[0].late[1]
    ]
    if len(bounces) >= _FEWEST_BOUNCES:
        ratios = np.array([after.late / before.late for before, after in bounces])
        # Slowing takes as much from both parts of the velocity, and a wall takes little from vy.
        kept = np.median(-ratios[:, 0] / np.maximum(ratios[:, 1], 0.9))
        field["restitution"] = round(float(np.clip(kept, 0.3, 1)), 2)
        kicks = np.array([after.early[1] - before.late[1] for before, after in bounces])
        spin = (
            2
            * np.median(np.abs(kicks - np.median(kicks)))
            / ((1 - ROLLING) * table.ball.diameter / 2)
        )
        ball["spin"] = round(min(float(spin), _MOST_SPIN))
    return {"field": field, "ball": ball, "simulation": {"habits": _habits(table, tracks, shots)}}


def _legs(track: Floats, table: Table) -> list[Leg | None]:
    x, width = track[:, 1], table.field.width
    turns = np.flatnonzero(np.diff(np.sign(np.diff(x)))) + 1
    turns = turns[np.minimum(x[turns], width - x[turns]) < _BOUNCE_ZONE * width]
    parts = np.split(track, turns)
    return [_leg(part[1:] if number else part) for number, part in enumerate(parts)]


def _leg(samples: Floats) -> Leg | None:
    if len(samples) < 3:
        return None
    times, places = samples[:, 0] - samples[0, 0], samples[:, 1:]
    early, late = slice(max(len(times) // 8, 3)), slice(min(len(times) // 2, len(times) - 3), None)
    first, last = (np.polyfit(times[part], places[part], 1)[0] for part in (early, late))
    if last[1] <= 0:
        return None
    curving, slowing = np.full(2, np.nan), np.nan
    if len(times) >= _SHORTEST_LEG:
        curving = 2 * np.polyfit(times, places, 2)[0]
    if len(times[late]) >= _SHORTEST_LEG:
        slowing = -2 * np.polyfit(times[late], places[late], 2)[0] @ last / np.hypot(*last)
    return Leg(first, last, times[late].mean() - times[early].mean(), curving, slowing)


def _pull(legs: list[Leg]) -> Floats:
    """Friction and sliding act along a path, so only a slope bends it. Long legs show that best."""
    legs = [leg for leg in legs if np.isfinite(leg.curving).all()]
    if not legs:
        return np.zeros(2)
    ways = np.array([leg.early + leg.late for leg in legs])
    across = ways[:, ::-1] * (1, -1) / np.hypot(*ways.T)[:, None]
    bends = (across * [leg.curving for leg in legs]).sum(axis=1)
    limit, weights = _STEEPEST * PULL_A_DEGREE, np.array([leg.seconds**2 for leg in legs])
    weights /= weights.mean()
    normal = (across.T * weights) @ across + 0.5 * np.eye(2)  # a level table, unless shots say not
    pull = np.linalg.solve(normal, (across.T * weights) @ bends.clip(-2 * limit, 2 * limit))
    return np.asarray(pull.clip(-limit, limit))


def _habits(
    table: Table, tracks: list[Floats], shots: list[list[Leg | None]]
) -> list[dict[str, Any]]:
    """Of the shots that were aimed at the line, and not at a wall."""
    launches = [
        (track[0, 1], legs[0].early) for track, legs in zip(tracks, shots, strict=True) if legs[0]
    ]
    places = np.array([(x, x + vx / max(vy, 1e-3) * table.contact_y) for x, (vx, vy) in launches])
    places = places[np.abs(places[:, 1] / table.field.width - 0.5) < 0.55] / table.field.width
    counts = Counter(map(tuple, (places.clip(0, 0.999) * (_STARTS, _AIMS)).astype(int).tolist()))
    return [
        {
            "start": [round((start + side) / _STARTS, 2) for side in (0, 1)],
            "aim": [(aim + side) / _AIMS for side in (0, 1)],
            "fraction": round(_HABITUAL * count / len(tracks), 3),
        }
        for (start, aim), count in sorted(counts.items())
    ]
