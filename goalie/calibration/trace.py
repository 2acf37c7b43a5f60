"""What a rover was sent and what the camera saw, set against a model of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_core.limits import NEAR_WALL
from goalie_core.motors import Wheels
from goalie_core.response import Response, Wheelwork, roll
from goalie_core.table import MotorModel, Table
from goalie_sim.compiled import compiled

WINDOW = 0.3
"""Seconds. About as far ahead as the drive must predict."""
_LONGEST_STEP, _LONGEST_RUN = 0.025, 3.0  # seconds
_COASTING = 1.5  # seconds
_MOST_WINDOWS = 1200
_LEAST_MOVE = 0.003  # metres in a window; less is the camera's noise
_PLATEAU = 0.95  # of the furthest travel in a window
_STILL_WINDOWS_KEPT = 4  # one in this many


class Trace(NamedTuple):
    commands: Floats
    """Rows of (time, left, right)."""
    poses: Floats
    """Rows of (time, x, y, heading)."""

    def between(self, start: float, end: float = np.inf) -> "Trace":
        """With the commands that lead up to it."""
        sent_at, seen_at = self.commands[:, 0], self.poses[:, 0]
        commands = self.commands[(sent_at > start - _LONGEST_RUN) & (sent_at < end)]
        return Trace(commands, self.poses[(seen_at >= start) & (seen_at < end)])

    @staticmethod
    def joined(traces: "Sequence[Trace]") -> "Trace":
        """One after another, with a pause between that no window spans."""
        moved, end = [], 0.0
        for trace in traces:
            shift = end + 2 * _LONGEST_RUN - min(trace.commands[0, 0], trace.poses[0, 0])
            stop = (trace.commands[-1, 0] + _LONGEST_STEP, 0, 0)
            commands, poses = np.vstack([trace.commands, stop]), trace.poses.copy()
            commands[:, 0] += shift
            poses[:, 0] += shift
            moved.append((commands, poses))
            end = shift + max(trace.commands[-1, 0], trace.poses[-1, 0])
        return Trace(*map(np.concatenate, zip(*moved, strict=True)))

    @property
    def travel(self) -> Floats:
        """Along the rover's own heading, at each pose."""
        _, x, y, heading = self.poses.T
        along = (heading[1:] + heading[:-1]) / 2
        return np.cumsum([0, *(np.diff(x) * np.cos(along) + np.diff(y) * np.sin(along))])

    def modelled(self, table: Table, model: MotorModel, times: Floats) -> Floats:
        """Rows of the (travel, turn, speed) that a camera would show at these rising times."""
        wheels, levels = Wheels(model), self.commands[:, 1:] * model.signs
        demands = np.sign(levels) * np.interp(
            np.abs(levels), wheels.command_knots, wheels.demand_knots
        )
        demands = demands[:, ::-1].copy() if model.left_wheel == "near" else demands
        sent_at = np.ascontiguousarray(self.commands[:, 0])
        return _simulate(sent_at, demands, Response.of(table, model), times - model.delay)


class Windows:
    """Short stretches of a trace. Within one, errors in the model have no time to pile up."""

    def __init__(self, trace: Trace, table: Table) -> None:
        self._trace, self._table = trace, table
        times, x, _, heading = trace.poses.T
        first = np.arange(len(times))
        last = np.searchsorted(times, times + WINDOW).clip(max=len(times) - 1)
        at_wall = np.cumsum(np.abs(x - table.field.width / 2) > table.reach - NEAR_WALL / 2)
        seen = np.column_stack([trace.travel, heading])
        moved = seen[last] - seen[first]
        is_telling = (np.abs(moved[:, 0]) > _LEAST_MOVE) | (first % _STILL_WINDOWS_KEPT == 0)
        is_whole = np.abs(times[last] - times - WINDOW) < WINDOW / 2
        # Long after the last command to move, any motion is a person's or the ball's doing.
        driven_at = np.append(-np.inf, trace.commands[trace.commands[:, 1:].any(axis=1), 0])
        is_whole &= times[last] - driven_at[np.searchsorted(driven_at, times[last]) - 1] < _COASTING
        usable = np.flatnonzero(is_telling & is_whole & (at_wall[last] == at_wall))
        usable = usable[:: len(usable) // _MOST_WINDOWS + 1]
        needed, places = np.unique([usable, last[usable]], return_inverse=True)
        self._times, (self._first, self._last) = times[needed], places.reshape(2, -1)
        self.seen: Floats = moved[usable]
        """Rows of the (travel, turn) in each."""

    @property
    def show_a_steady_top_speed(self) -> bool:
        travels, starts = np.abs(self.seen[:, 0]), self._times[self._first]
        is_slower = travels < _PLATEAU * np.percentile(travels, 99)
        edges = np.flatnonzero(np.diff([True, *is_slower, True])).reshape(-1, 2)
        return bool(np.max(starts[edges[:, 1] - 1] - starts[edges[:, 0]]) > WINDOW / 2)

    def modelled(self, model: MotorModel) -> Floats:
        """Rows of the (travel, turn, change of speed) in each."""
        shown = self._trace.modelled(self._table, model, self._times)
        return np.asarray(shown[self._last] - shown[self._first])

    def errors(self, model: MotorModel) -> Floats:
        return np.asarray(self.modelled(model)[:, :2] - self.seen)


@compiled
def _simulate(sent_at: Floats, demands: Floats, rover: Response, times: Floats) -> Floats:
    shown, wheels = np.zeros((len(times), 3)), Wheelwork(0.0, 0.0, 0.0, 0.0, 0.0)
    now, sent, far, near, total, heading = min(sent_at[0], times[0]), 0, 0.0, 0.0, 0.0, 0.0
    for index in range(len(times)):
        while now < times[index]:
            while sent < len(sent_at) and sent_at[sent] <= now:
                far, near, sent = demands[sent, 0], demands[sent, 1], sent + 1
            end = min(times[index], sent_at[sent]) if sent < len(sent_at) else times[index]
            duration, now = min(end - now, _LONGEST_RUN), end
            steps = int(duration / _LONGEST_STEP) + 1
            for _ in range(steps):
                wheels, travel, turn = roll(wheels, far, near, rover, duration / steps)
                total, heading = total + travel, heading + turn
        shown[index] = total, heading, wheels.speed
    return shown
