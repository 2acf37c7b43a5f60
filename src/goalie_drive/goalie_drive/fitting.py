"""Fitting the motor model to what the camera saw, in calibration and from recordings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from goalie_core.field import Floats
from goalie_core.motors import ACTION_FRACTIONS
from goalie_drive.pulses import Pulse

TICK = 0.004
"""Seconds between the samples of a command."""
LEAD_TICKS = 125
"""The longest delay that is tried. Samples must begin this long before the first window."""
_LAGS = np.geomspace(0.01, 0.8, 90)  # seconds, 5% apart
_STRAIGHT_PART = 0.9  # of the top speed; above this a base's curve bends over
_SMALLEST_JUMP = 0.12  # of the top speed; a smaller start speed is taken for noise
_SATURATED = 0.98  # of the top speed


class Response(NamedTuple):
    lag: float
    delay: float
    gains: Floats
    error: float
    """In metres, over all the windows."""


def fit_response(
    inputs: Floats, starts: NDArray[np.intp], ends: NDArray[np.intp], moved: Floats
) -> Response:
    """The rover `moved` so far between ticks `starts` and `ends`, heading for `gains @ inputs`.

    For each lag and delay that is a linear fit. The least absolute error wins, so that a misread
    frame does not count for much.
    """
    late, fits = np.arange(LEAD_TICKS)[:, None], []
    for lag in _LAGS.tolist():
        travel = _travel(inputs, lag)
        columns = (travel[:, ends - late] - travel[:, starts - late]).transpose(1, 0, 2)
        normal = columns @ columns.transpose(0, 2, 1) + 1e-9 * np.eye(len(inputs))
        gains = np.linalg.solve(normal, (columns @ moved)[..., None])[..., 0]
        errors = np.abs((gains[:, None] @ columns)[:, 0] - moved).sum(axis=1)
        best = int(errors.argmin())
        fits.append(Response(round(lag, 3), round(best * TICK, 3), gains[best], errors[best]))
    return min(fits, key=lambda fit: fit.error)


def fit_lag_and_delay(pulses: Sequence[Pulse]) -> dict[str, float]:
    speeds, starts, ends = list[float](), list[int](), list[int]()
    for pulse in pulses:
        start = len(speeds) + LEAD_TICKS
        speeds += [0.0] * LEAD_TICKS + _speeds_during(pulse).tolist()
        starts += [start] * len(pulse.trace)
        ends += (start + np.rint(pulse.trace[:, 0] / TICK).astype(int)).tolist()
    moved = np.concatenate([pulse.trace[:, 1] for pulse in pulses])
    fit = fit_response(np.array([speeds]), np.array(starts), np.array(ends), moved)
    return {"lag": fit.lag, "delay": fit.delay}


def modelled_travel(times: Floats, pulse: Pulse, lag: float, delay: float) -> Floats:
    travel = _travel(_speeds_during(pulse), lag)
    return np.asarray(np.interp((times - delay) / TICK, np.arange(len(travel)), travel))


def _speeds_during(pulse: Pulse) -> Floats:
    """The steady speed that it asked for at each tick, until the rover was seen at rest."""
    ticks = np.arange(round(pulse.trace[-1, 0] / TICK) + 1)
    return np.asarray(pulse.travel / pulse.duration * (pulse.duration / TICK - ticks).clip(0, 1))


def _travel(targets: Floats, lag: float) -> Floats:
    """`first_order_step` over a whole series: the distance covered as each tick begins."""
    kept = np.exp(-TICK / lag)
    speeds = lfilter([0, 1 - kept], [1, -kept], targets)
    return np.asarray((np.cumsum(targets, axis=-1) - targets) * TICK - lag * speeds)


def fit_curve(
    dead_band: float, points: Sequence[tuple[float, float]], max_speed: float
) -> dict[str, Any]:
    """`points` are (command, steady speed). The fastest action is held to `max_speed`."""
    commands, speeds = np.array(sorted(points)).T
    speeds = np.maximum.accumulate(speeds)
    top = min(speeds[-1], max_speed)
    rising = speeds < _STRAIGHT_PART * speeds[-1]
    rising[:2] = True
    slope, intercept = np.polyfit(commands[rising], speeds[rising], 1)
    # Some motors ease out of their dead band, and others jump to a speed.
    start = min(slope * dead_band + intercept, speeds[0])
    if start < _SMALLEST_JUMP * top:
        dead_band, start = float(np.clip(-intercept / slope, 0, commands[0])), 0.0
    if speeds[-1] <= max_speed:  # past its own top speed, a base gives no more
        reached = int(np.argmax(speeds >= _SATURATED * top))
        commands, speeds = commands[: reached + 1], np.append(speeds[:reached], top)
        if len(commands) < len(points):
            commands[-1] = np.clip(
                (top - intercept) / slope, commands[max(reached - 1, 0)], commands[-1]
            )
    actions = np.interp(top * np.array(ACTION_FRACTIONS), [start, *speeds], [dead_band, *commands])
    return {
        "top_speed": round(float(top), 3),
        "dead_band": round(dead_band, 3),
        "start_speed": round(float(start), 3),
        "action_commands": actions.round(3).tolist(),
    }


def fit_turning(travels: Floats, turns: Floats) -> tuple[float, float]:
    """From each pulse's (first, second) wheel travel: the signed track, and the mismatch.

    The track is positive if the first wheel is the far one.
    """
    first, second = travels.T
    columns = np.column_stack([first - second, (first + second) / 2])
    per_track, veer = np.linalg.lstsq(columns, turns, rcond=None)[0].tolist()
    return 1 / per_track, veer / abs(per_track)
