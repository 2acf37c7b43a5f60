"""Measuring the rover, each step knowing just enough from the last to move safely."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from goalie.calibration.fitting import (
    fit_straight,
    fit_turning,
    held_to,
    jitter_of,
    rounded,
    unsaturated,
)
from goalie.calibration.probing import Prober
from goalie.calibration.pulses import SAFE_PERIOD, Bench
from goalie.calibration.trace import Trace, Windows
from goalie_core.errors import GoalieError
from goalie_core.limits import coasting_distance
from goalie_core.motors import Wheels
from goalie_core.section import validated
from goalie_core.table import MotorModel, Table
from goalie_drive.driver import SLOWEST_BASE
from goalie_drive.pilot import Pilot

SWEEP_SPEED = 0.3
_SWEEP_CLEARANCE = 0.03  # metres
_LATE_FRAME = 1.3  # frame periods
_BURST, _BURST_GAP = 8, 0.004  # commands, fewer than a queue holds, and seconds between them
_BURST_SPEED, _BURST_ROOM = 0.25, 0.6  # m/s at most, and of the reach, each second
_RATE_TRUSTED = 0.85  # of what the bursts show; too high a rate is far worse than too low
_FASTEST_QUEUE = 65  # commands a second; a base that takes more keeps up with any camera
_QUEUE_DRAINS = 1.5  # seconds
# Fractions of the top speed. Each lasts until the rover must brake, or else for `_LONGEST_DASH`.
_FITTED_DASHES = (1, -1, 1, -0.5, 0.25, -0.25, 0.5, -1, 1, -1)
_CHECKED_DASHES = (-0.5, 1, -1, 0.25, 1, -0.5)
_LONGEST_DASH = 1.4
_FITTED_ROOM, _CHECKED_ROOM = 0.65, 0.8  # of the reach; the rest is for what is not yet known
_WEAVE = 0.012  # metres either side of the line, so that the rover has to steer
_WORST_ERROR = 0.35  # of the travel; a model that errs more cannot be trusted to brake


class _DisobeyedError(GoalieError):
    """The rover did not move as the model said."""


class Check(NamedTuple):
    """Motion that the model was not fitted to."""

    trace: Trace
    error: float
    """Metres within which nine windows in ten were predicted."""


class MotorCalibration:
    def __init__(self, bench: Bench, table: Table) -> None:
        self._bench, self._table = bench, table
        self.prober = Prober(bench, table)
        self._pulser = self.prober.pulser
        self.model: MotorModel

    def measure_roughly(self) -> None:
        self.prober.climb()
        self.prober.creep()
        if not self._table.rover.on_rail:
            self.prober.swerve()
        self.model = self.prober.guess()
        self._refit(is_first=True)

    def sweep(self) -> None:
        """Hold the line to one end and then the other, too slowly for a wall to matter."""
        speed = min(SWEEP_SPEED, self._table.reach)
        fraction = -self.prober.towards_middle() * min(speed / self._measured.top_speed, 1)
        room = self._table.reach - _SWEEP_CLEARANCE
        longest = 2 + 3 * room / speed
        try:
            self._dash([fraction, -fraction], room, longest, weave=0)
        except _DisobeyedError:  # short pulses can hide a dead band, which this has now shown
            self._pulser.settle()
            self._refit()
            self._dash([fraction, -fraction], room, longest, weave=0)
        self._refit()  # a steady speed tells a weak motor from a slow ramp, as pulses cannot

    def measure_rate(self) -> None:
        """A base that queues commands obeys each of a burst for one tick, and so drives further."""
        bench, pulser, model, ticks = self._bench, self._pulser, self.model, []
        speed = max(min(_BURST_SPEED, _BURST_ROOM * self._table.reach), model.start_speed)
        wheels, gentlest = Wheels(model), min(model.acceleration or (math.inf,))
        lead = SAFE_PERIOD + (speed + wheels.dead_zone) / gentlest
        count = min(_BURST, max(int(0.7 * self._table.reach / speed / SAFE_PERIOD), 2))
        for _ in range(2):
            demand = self.prober.towards_middle() * (speed + wheels.dead_zone + 1e-3)
            start, began, commands = pulser.pose, bench.now(), wheels.commands(demand, demand)
            pulser.hold(commands, lead)
            for _ in range(count):
                bench.send(commands)
                bench.look(bench.now() + _BURST_GAP)
            pulser.settle()
            trace = bench.trace.between(began)
            expected = np.ptp(trace.modelled(self._table, model, trace.poses[:, 0])[:, 0])
            ticks.append(
                (abs(pulser.moved_since(start)[0]) - expected) / speed / count + _BURST_GAP
            )
            bench.forget_since(began)
        rate = 1 / max(float(np.mean(ticks)), 1e-3)
        rate_found = None if rate > _FASTEST_QUEUE else max(_RATE_TRUSTED * rate, SLOWEST_BASE)
        self.model = model.model_copy(update={"command_rate": rate_found})

    def measure_at_speed(self) -> Check:
        """A try that goes wrong has met a queue that fills, or else a tighter limit."""
        began, model = self._bench.now(), self.model
        if (model.command_rate or 0) > SLOWEST_BASE:
            if check := self._attempt():
                return check
            self._bench.forget_since(began)
            self.model = model.model_copy(update={"command_rate": SLOWEST_BASE})
        if check := self._attempt():
            return check
        self._refit()
        return self._fit_and_check()

    @property
    def keys(self) -> dict[str, object]:
        """For the table file."""
        return rounded(held_to(self.model, self._table.motors.max_speed))

    def _attempt(self) -> Check | None:
        try:
            return self._fit_and_check()
        except _DisobeyedError:
            self._pulser.settle(at_least=_QUEUE_DRAINS)
            return None

    def _fit_and_check(self) -> Check:
        """Drive as in play and fit that too. Then try the model on motion that it has not met."""
        if not self._table.motors.is_open_loop:  # only a long dash can show where a base tops out
            self.model = unsaturated(self.model)
        self._dash(_FITTED_DASHES, _FITTED_ROOM * self._table.reach)
        self._refit()
        began = self._bench.now()
        self._dash(_CHECKED_DASHES, _CHECKED_ROOM * self._table.reach)
        trace = self._bench.trace.between(began)
        windows = Windows(trace, self._table)
        errors = np.abs(windows.errors(self.model)[:, 0])
        if errors.sum() > _WORST_ERROR * np.abs(windows.seen[:, 0]).sum():
            raise _DisobeyedError(
                "the rover does not answer the same commands in the same way twice: "
                "check its battery and its wheels, and the link to its base"
            )
        jitter = (self.model.jitter + jitter_of(windows, self.model)) / 2
        self.model = self.model.model_copy(update={"jitter": jitter})
        return Check(trace, float(np.percentile(errors, 90)))

    @property
    def _measured(self) -> Table:
        model = validated(MotorModel, self.keys, "the rover's measurements")
        return self._table.replace(motors={"measured": model})

    def _refit(self, is_first: bool = False) -> None:
        table, windows = self._table, Windows(self._bench.trace, self._table)
        is_a_base = not table.motors.is_open_loop
        # The first pulses have too few levels to tell a bend from a jump.
        model = fit_straight(windows, self.model, is_a_base, may_bend=not is_first)
        if not table.rover.on_rail:
            model = fit_turning(windows, model, is_a_base, either_side=is_first)
            if (model.effective_track or 0) > 6 * table.rover.wheel_track:
                raise GoalieError(
                    "the rover does not steer as two wheels would: check rover.track and the wheels"
                )
        self.model = model.model_copy(update={"jitter": jitter_of(windows, model)})

    def _dash(
        self,
        speed_fractions: Sequence[float],
        room: float,
        longest: float = _LONGEST_DASH,
        weave: float = _WEAVE,
    ) -> None:
        """Drive as in play, between walls that are only `room` from the middle. Then go home."""
        table = self._measured
        pilot = Pilot(table)
        pilot.reach = room
        for number, fraction in enumerate(speed_fractions):
            pilot.line = table.field.length + weave * (-1) ** (number // 2)
            self._drive(pilot, fraction, longest)
        pilot.line, pilot.reach = table.field.length, table.reach
        self._drive(pilot, None, 2 + 2 * table.reach / table.top_speed)
        self._pulser.settle(at_least=table.motor_model.delay)

    def _drive(self, pilot: Pilot, speed_fraction: float | None, longest: float) -> None:
        bench, estimator, began = self._bench, pilot.estimator, self._bench.now()
        while bench.now() - began < longest:
            pose = bench.look(bench.now() + _LATE_FRAME / self._table.camera.fps)
            now = bench.now()
            if pose:
                estimator.update_pose(pose, now)
            if fault := estimator.condition.fault:
                raise _DisobeyedError(fault)
            commands = pilot.steer(speed_fraction, now)
            if not pilot.is_held:
                bench.send(commands)
            if (state := estimator.state(now)) is None:
                continue
            coasting = coasting_distance(state.wheels.demand, state.wheels.speed, estimator.rover)
            rest = state.x + coasting - self._table.field.width / 2
            if speed_fraction is None:
                if pilot.parking.is_resting and not any(commands):
                    return
            elif math.copysign(1, speed_fraction) * rest > pilot.reach - _SWEEP_CLEARANCE / 1.5:
                return
