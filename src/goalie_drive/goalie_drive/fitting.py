"""From measured pulses and crossings to the figures in the table file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goalie_core.field import Floats
from goalie_core.motors import ACTION_FRACTIONS
from goalie_drive.pulses import Pulse

_DELAYS = np.arange(0, 0.5, 0.003)
_LAGS = np.geomspace(0.01, 0.8, 110)
_SATURATED = 0.98


def response(times: Floats, pulse: Pulse, lag: Any, delay: Any) -> Floats:
    """How far the model says that the pulse has carried the rover at these times."""

    def ramp(since: Floats) -> Floats:
        moving = np.maximum(since - delay, 0)
        return np.asarray(moving - lag * (1 - np.exp(-moving / lag)))

    def shape(at: Floats) -> Floats:
        return ramp(at) - ramp(at - pulse.duration)

    # The travel was taken from the last few frames, when a slow rover may have had a little to go.
    return np.asarray(pulse.travel * shape(times) / np.maximum(shape(pulse.trace[-3:-2, 0]), 1e-6))


def fit_lag_and_delay(pulses: Sequence[Pulse]) -> dict[str, float]:
    """Least absolute error, so that a frame with a hidden LED does not count for much."""
    lags, delays = _LAGS[:, None, None], _DELAYS[None, :, None]
    errors = sum(
        np.abs(response(pulse.trace[:, 0], pulse, lags, delays) - pulse.trace[:, 1]).sum(axis=2)
        for pulse in pulses
    )
    lag, delay = np.unravel_index(np.argmin(errors), np.shape(errors))
    return {"lag": round(float(_LAGS[lag]), 3), "delay": round(float(_DELAYS[delay]), 3)}


def fit_curve(
    dead_band: float, points: Sequence[tuple[float, float]], max_speed: float
) -> dict[str, Any]:
    """`points` are (command, steady speed). The fastest action is held to `max_speed`."""
    commands, speeds = np.array(sorted(points)).T
    speeds = np.maximum.accumulate(speeds)
    top = min(speeds[-1], max_speed)
    rising = speeds < 0.9 * speeds[-1]
    rising[:2] = True
    slope, intercept = np.polyfit(commands[rising], speeds[rising], 1)
    # Some motors ease out of their dead band, and others jump to a speed.
    start = min(slope * dead_band + intercept, speeds[0])
    if start < 0.12 * top:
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
