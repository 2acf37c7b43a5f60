"""Refitting a table's parameters from recordings of play."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goalie.bags.recording import Recording
from goalie.calibration.ball_play import ball_keys
from goalie.calibration.fitting import held_to, jitter_of, refit_straight, rounded
from goalie.calibration.trace import Trace, Windows
from goalie_core.errors import GoalieError
from goalie_core.table import MotorModel, Table
from goalie_policy.approach import free_flight

Changes = dict[str, dict[str, Any]]

FEWEST_SHOTS = 10
_FEWEST_POINTS, _FEWEST_WINDOWS = 5, 50
_WORST_ERROR = 0.5  # of the travel; worse is some other rover
_FITTED_PART = 0.7  # of the play; the rest judges the fit
_CLEARLY_BETTER = 0.85  # of the old model's error


def refit(table: Table, recordings: Sequence[Recording]) -> Changes:
    """The keys of the table file that the recordings can speak for."""
    trace = Trace.joined([each.trace for each in recordings])
    changes = refit_ball(table, recordings)
    return changes | {"motors": {"measured": _keys(table, _motors(table, trace))}}


def refit_ball(table: Table, recordings: Sequence[Recording]) -> Changes:
    flights = (free_flight(shot.samples, table) for each in recordings for shot in each.shots)
    tracks = [np.array(flight) for flight in flights if len(flight) >= _FEWEST_POINTS]
    if len(tracks) < FEWEST_SHOTS:
        raise GoalieError(
            f"the recordings hold {len(tracks)} shots, and learning needs {FEWEST_SHOTS}"
        )
    return ball_keys(table, tracks)


def better_motors(table: Table, trace: Trace, current: MotorModel) -> dict[str, Any] | None:
    """A model from the older play, if it foretells the newer clearly better than `current` does."""
    split = float(np.quantile(trace.poses[:, 0], _FITTED_PART))
    fitted, newer = (
        _motors(table, trace.between(-np.inf, split)),
        _windows(table, trace.between(split)),
    )
    new, old = (np.abs(newer.errors(model)[:, 0]).sum() for model in (fitted, current))
    return _keys(table, fitted) if new < _CLEARLY_BETTER * old else None


def differences(old: Table, new: Table) -> list[str]:
    def parameters(table: Table) -> dict[str, float | None]:
        motors, (right, down) = table.motor_model, table.field.slope or (None, None)
        return {
            "top speed (m/s)": motors.top_speed,
            "dead band": motors.dead_band,
            "lag (s)": motors.lag,
            "delay (s)": motors.delay,
            "grip (m/s^2)": motors.grip,
            "slowest shot (m/s)": table.ball.speed[0],
            "fastest shot (m/s)": table.ball.speed[1],
            "wall restitution": table.field.restitution,
            "friction (m/s^2)": table.field.friction,
            "slope right (deg)": right,
            "slope down (deg)": down,
            "spin (rad/s)": table.ball.spin,
            "flicked": table.ball.flicked,
        }

    def shown(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.3f}"

    before = parameters(old)
    return [
        f"{name:<20}{shown(before[name]):>8} -> {shown(after)}"
        for name, after in parameters(new).items()
        if after is not None
    ]


def _motors(table: Table, trace: Trace) -> MotorModel:
    windows = _windows(table, trace)
    model = refit_straight(windows, table.motor_model)
    if np.abs(windows.errors(model)[:, 0]).sum() > _WORST_ERROR * np.abs(windows.seen[:, 0]).sum():
        raise GoalieError(
            "the recorded motion does not follow the commands: was it made with this table file?"
        )
    return model.model_copy(update={"jitter": jitter_of(windows, model)})


def _windows(table: Table, trace: Trace) -> Windows:
    if (
        len(trace.poses) < _FEWEST_WINDOWS
        or len((windows := Windows(trace, table)).seen) < _FEWEST_WINDOWS
    ):
        raise GoalieError("the rover hardly moves in the recordings: record with it armed")
    return windows


def _keys(table: Table, model: MotorModel) -> dict[str, Any]:
    return rounded(held_to(model, table.motors.max_speed))
