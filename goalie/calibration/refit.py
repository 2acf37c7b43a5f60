"""Refitting a table's parameters from recordings of play."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from goalie.bags.recording import Recording, Shot
from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.motors import ACTION_FRACTIONS, Wheels
from goalie_core.table import Table
from goalie_drive.fitting import TICK, fit_response

FEWEST_SHOTS = 10
_WINDOW_FRAMES = 3
_MOST_WINDOWS, _FEWEST_WINDOWS = 3000, 50
_LEAST_TRAVEL = 0.002  # metres in a window; less is the camera's noise
_NEAR_WALL = 0.01  # metres; there the wall may be what stops the rover
_WORST_ERROR, _LEAST_GAIN = 0.5, 0.1  # of the travel and the speed; worse is some other rover
_FEWEST_POINTS, _FEWEST_BOUNCES = 5, 4
_BEFORE_CONTACT = 0.97  # of the way to the rover
_BOUNCE_ZONE = 0.15  # of the field's width; a turn further from a wall is noise
_SHALLOWEST_BOUNCE = 0.2  # sideways over forwards; noise swamps the ratio of smaller slopes
_TYPICAL_SLOPE = 0.6  # for a shot that met a wall before its slope could be read
_TAIL = 5  # per cent of the shots at each end of the speeds, which may be misread


def refit(table: Table, recordings: Sequence[Recording]) -> dict[str, dict[str, Any]]:
    """The keys of the table file that the recordings can speak for."""
    tracks = [
        track
        for each in recordings
        for shot in each.shots
        if len(track := _track(shot, table)) >= _FEWEST_POINTS
    ]
    if len(tracks) < FEWEST_SHOTS:
        raise GoalieError(
            f"the recordings hold {len(tracks)} shots, and learning needs {FEWEST_SHOTS}"
        )
    return _ball_and_walls(table, tracks) | {"motors": {"measured": _motors(table, recordings)}}


def differences(old: Table, new: Table) -> list[str]:
    def parameters(table: Table) -> dict[str, float | None]:
        motors = table.motor_model
        return {
            "top speed (m/s)": motors.top_speed,
            "dead band": motors.dead_band,
            "lag (s)": motors.lag,
            "delay (s)": motors.delay,
            "slowest shot (m/s)": table.ball.speed[0],
            "fastest shot (m/s)": table.ball.speed[1],
            "wall restitution": table.field.restitution,
            "friction (m/s^2)": table.field.friction,
        }

    def shown(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.3f}"

    before = parameters(old)
    return [
        f"{name:<20}{shown(before[name]):>8} -> {shown(after)}"
        for name, after in parameters(new).items()
    ]


def _motors(table: Table, recordings: Sequence[Recording]) -> dict[str, Any]:
    """Fit how far the rover moved in short windows, as gain * speed + shift * direction.

    The shift moves the dead band.
    """
    motor_model = table.motor_model
    asked, starts, ends, moved = _windows(table, recordings)
    fit = fit_response(np.stack([asked, np.sign(asked)]), starts, ends, moved)
    gain, shift = fit.gains
    if fit.error > _WORST_ERROR * np.abs(moved).sum() or gain < _LEAST_GAIN:
        raise GoalieError(
            "the recorded motion does not follow the commands: was it made with this table file?"
        )

    wheels = Wheels(motor_model.model_copy(update={"mismatch": 0}))
    full = abs(wheels.commands(motor_model.top_speed, 0)[motor_model.left_wheel == "near"])
    commands = np.linspace(motor_model.dead_band, full, 200)
    speeds = gain * np.abs([wheels.speeds(each, each)[0] for each in commands.tolist()]) + shift
    top = speeds[-1]
    dead_band = np.interp(0, speeds, commands)
    start = speeds[0] if motor_model.start_speed else 0
    return motor_model.model_dump(exclude_none=True) | {
        "lag": fit.lag,
        "delay": fit.delay,
        "top_speed": round(float(top), 3),
        "dead_band": round(float(dead_band), 3),
        "start_speed": round(max(float(start), 0), 3),
        "action_commands": np.interp(top * np.array(ACTION_FRACTIONS), speeds, commands)
        .round(3)
        .tolist(),
    }


def _windows(table: Table, recordings: Sequence[Recording]) -> tuple[Floats, Any, Any, Floats]:
    """The speed asked for at each tick, and windows of ticks with the rover's travel in them."""
    wheels = Wheels(table.motor_model)
    asked, windows, offset = [], [], 0
    for recording in recordings:
        sent_at, (times, x) = recording.commands[:, 0], recording.poses.T
        speeds = np.array(
            [0, *(np.mean(wheels.speeds(*row)) for row in recording.commands[:, 1:].tolist())]
        )
        ticks = np.arange(sent_at[0] - 1, sent_at[-1] + 1, TICK)
        asked.append(speeds[np.searchsorted(sent_at, ticks + TICK / 2)])
        index = np.rint((times - ticks[0]) / TICK).astype(int)
        first, last = np.arange(len(x) - _WINDOW_FRAMES), np.arange(_WINDOW_FRAMES, len(x))
        free = np.abs(x - table.field.width / 2) < table.reach - _NEAR_WALL
        driven_at = sent_at[speeds[1:] != 0]  # before that, a disarmed rover may be pushed
        during = (times[first] > driven_at.min(initial=np.inf)) & (times[last] < sent_at[-1])
        usable = during & free[first] & free[last] & (np.abs(x[last] - x[first]) > _LEAST_TRAVEL)
        rows = np.column_stack([index[first] + offset, index[last] + offset, x[last] - x[first]])
        windows.append(rows[usable])
        offset += len(ticks)
    rows = np.concatenate(windows)
    if len(rows) < _FEWEST_WINDOWS:
        raise GoalieError("the rover hardly moves in the recordings: record with it armed")
    starts, ends, moved = rows[:: len(rows) // _MOST_WINDOWS + 1].T
    return np.concatenate(asked), starts.astype(int), ends.astype(int), moved


def _track(shot: Shot, table: Table) -> Floats:
    """Rows of (time, x, y), until the ball is about to reach the rover."""
    seen = [(shot.times[i], *ball) for i in shot.in_play if (ball := shot.balls[i])]
    return np.array([row for row in seen if row[2] < _BEFORE_CONTACT * table.contact_y])


def _ball_and_walls(table: Table, tracks: list[Floats]) -> dict[str, dict[str, Any]]:
    speeds, frictions, restitutions = [], [], []
    for track in tracks:
        times, x, y = (track - (track[0, 0], 0, 0)).T
        half_slowing, vy, _ = np.polyfit(times, y, 2)
        # Between walls the path is straight, so a bounce shows as the ratio of two slopes.
        turns = np.flatnonzero(np.diff(np.sign(np.diff(x)))) + 1
        at_wall = (
            np.minimum(x[turns], table.field.width - x[turns]) < _BOUNCE_ZONE * table.field.width
        )
        edges = [-1, *turns[at_wall], len(x)]
        legs = [slice(start + 1, end) for start, end in pairwise(edges)]
        slopes = [np.polyfit(y[leg], x[leg], 1)[0] if len(x[leg]) > 2 else np.nan for leg in legs]
        restitutions += [
            -after / before
            for before, after in pairwise(slopes)
            if abs(before) > _SHALLOWEST_BOUNCE
        ]
        secant = np.hypot(1, np.nan_to_num(slopes[0], nan=_TYPICAL_SLOPE))
        speeds.append(vy * secant)
        frictions.append(-2 * half_slowing * secant)
    # The ends of the range, read from well inside it so that one misread shot cannot set them.
    low, high = np.percentile(speeds, [_TAIL, 100 - _TAIL])
    margin = (high - low) * _TAIL / (100 - 2 * _TAIL)
    walls: dict[str, float] = {"friction": round(max(float(np.median(frictions)), 0), 3)}
    if np.isfinite(restitutions).sum() >= _FEWEST_BOUNCES:
        walls["restitution"] = round(float(np.clip(np.nanmedian(restitutions), 0.3, 1)), 2)
    return {
        "field": walls,
        "ball": {"speed": np.round([max(low - margin, 0.7 * low), high + margin], 2).tolist()},
    }
