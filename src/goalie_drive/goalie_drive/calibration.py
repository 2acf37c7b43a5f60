"""Measuring the motors, each step knowing just enough from the last to move safely."""

import math
from typing import Any

import numpy as np

from goalie_core.errors import GoalieError
from goalie_core.motors import ACTION_FRACTIONS, Pair, Wheels
from goalie_core.section import validated
from goalie_core.table import MotorModel, Table
from goalie_drive.fitting import fit_curve, fit_lag_and_delay, fit_turning
from goalie_drive.pilot import Pilot
from goalie_drive.pulses import Bench, Pulse, Pulser

SWEEP_SPEED = 0.27
_NUDGE = 0.066  # seconds
_NOTICEABLE = 0.008  # metres of wheel travel
_LONGEST_PULSE = 0.5
_FURTHEST_PULSE = 0.22
_STEEPEST_CURVE = 4.0  # m/s for each unit of command, more than any rover in range
_EXTRA_CLEARANCE = 0.025
_LONGEST_CROSSING = 1.5
_FIRST_LEVEL, _LEVEL_STEP, _LEVEL_PRECISION = 0.1, 0.05, 0.03  # of a full command
_STRAIGHT, _SPINNING = 0.6, 0.4  # of the wheels' travel that carries the rover along
_CAUTION = 1.3  # times the last speed seen, that a pulse must have room for
_ROOM_USED = 0.6  # of the way to the wall, for one pulse
_FAST_ENOUGH = 0.97  # of max_speed
_FLATTEST_CURVE = 0.3  # m/s for each unit of command; a flatter one is noise
_ARC_SPEED = 0.7  # of the top speed, so that the outer wheel has some to spare
_LATE_FRAME = 1.3  # frame periods
_SPIN_LEVEL = 0.7  # of the level that moved it one way, from which the other way is tried
_LINE_GAIN, _STEEPEST_CHORD = 3.0, 0.15  # radians a metre off the line, and radians at most
_FACING_WITHIN, _LARGEST_TURN = 0.1, 0.3  # radians: near enough, and the most for one pulse
_ARC_TURN, _WIDEST_SPREAD = 0.15, 0.2  # half an arc's radians, and of the wheels' mean speed


class MotorCalibration:
    def __init__(self, bench: Bench, table: Table) -> None:
        self._bench, self._table = bench, table
        self._middle = table.field.width / 2
        self._reach = table.reach
        self._pulser = Pulser(bench, 1 / table.camera.fps, table.rover.wheel_track)
        self._signs = (1, 1)
        self._nudge: Pulse
        self._spin: Pulse | None = None
        self.pulses: list[Pulse] = []
        """The straight ones that moved the rover."""

    def find_signs(self) -> None:
        """Nudge the motors together and opposed. One must drive the rover, the other spin it."""
        together = self._nudge_until_it_moves((1, 1), _FIRST_LEVEL)
        if self._table.rover.on_rail:
            self._nudge = together
        else:
            opposed = self._nudge_until_it_moves(
                (1, -1), max(_FIRST_LEVEL, _SPIN_LEVEL * together.level)
            )
            self._spin, self._nudge = sorted([together, opposed], key=self._straightness)
            if (
                self._straightness(self._nudge) < _STRAIGHT
                or self._straightness(self._spin) > _SPINNING
            ):
                raise GoalieError(
                    "the rover neither drives straight nor spins on the spot: does each wheel "
                    "turn, and are the markers at least 4 pixels across?"
                )
        left, right = (
            round(math.copysign(1, each * self._nudge.travel)) for each in self._nudge.commands
        )
        self._signs = (left, right)

    def measure(self) -> MotorModel:
        dead_band = self._find_dead_band()
        self._climb_to_top_speed()
        points = self._speed_points()
        keys: dict[str, Any] = {"signs": self._signs, "mismatch": 0}
        keys |= fit_curve(dead_band, points, self._table.motors.max_speed)
        keys |= fit_lag_and_delay(self.pulses)
        if not self._table.rover.on_rail:
            keys |= self._measure_turning(Wheels(_checked_model(keys)), keys["top_speed"])
        return _checked_model(keys)

    def sweep(self, table: Table) -> None:
        """Hold the line to one end and then the other, too slowly for a wall to matter."""
        speed_fraction = min(SWEEP_SPEED / table.top_speed, 1)
        nearer = -self._towards_middle()
        for direction in (nearer, -nearer):
            self._cross(
                table,
                direction * speed_fraction,
                3 * self._reach / (speed_fraction * table.top_speed),
            )
        # An LED may now be in a reflection, where a new tracker would not find the rover.
        self._go_home(table)

    def time_crossings(self, table: Table) -> MotorModel:
        """As in the paper, time each action along the line, and correct its command to suit."""
        motor_model, points = table.motor_model, []
        wheels, usable = Wheels(motor_model.model_copy(update={"mismatch": 0})), table.top_speed
        for speed in sorted(
            {max(fraction * usable, motor_model.start_speed) for fraction in ACTION_FRACTIONS}
        ):
            first = self._towards_middle()
            runs = [
                self._cross(table, way * speed / usable, _LONGEST_CROSSING)
                for way in (first, -first)
            ]
            travelled, expected = np.abs(runs).sum(axis=0).tolist()
            points.append((abs(wheels.commands(speed, speed)[0]), speed * travelled / expected))
        self._go_home(table)
        curve = fit_curve(motor_model.dead_band, points, table.motors.max_speed)
        return _checked_model(motor_model.model_dump() | curve)

    def _nudge_until_it_moves(self, pattern: Pair, level: float) -> Pulse:
        """Alternate directions, so that a rover against a wall still shows itself."""
        direction = 1
        while level < 1:
            pulse = self._pulser.pulse(_scaled(pattern, direction * level), _NUDGE)
            if self._wheel_travel(pulse) > _NOTICEABLE and (sure := self._confirm(pulse)):
                return sure
            level, direction = level + _LEVEL_STEP, -direction
        raise GoalieError(
            "commanded but not moving: check the rover's power, and the motors section"
        )

    def _confirm(self, first: Pulse) -> Pulse | None:
        """Go back and forth again, waiting long enough that no late frame can mislead."""
        pulser, usual = self._pulser, self._pulser.least_settling
        pulser.pose, pulser.least_settling = pulser.settle()[0], 0.8
        longer = first.duration * min(max(0.02 / self._wheel_travel(first), 1), 2)
        back, forth = (pulser.pulse(_scaled(first.commands, way), longer) for way in (-1, 1))
        pulser.least_settling = usual
        half_track = self._table.rover.wheel_track / 2
        opposite = back.travel * forth.travel + back.turn * forth.turn * half_track**2 < 0
        clearer = max(back, forth, key=self._wheel_travel)
        return clearer if opposite and self._wheel_travel(clearer) > _NOTICEABLE else None

    def _find_dead_band(self) -> float:
        still, moving = 0.0, self._nudge.level
        while moving - still > _LEVEL_PRECISION:
            level = (still + moving) / 2
            pulse = self._drive(level, level, self._nudge.speed)
            if abs(pulse.travel) > _NOTICEABLE:
                moving = level
                self.pulses.append(pulse)
            else:
                still = level
        return moving

    def _climb_to_top_speed(self) -> None:
        level, fastest = self._nudge.level, _CAUTION * self._nudge.speed
        max_speed = self._table.motors.max_speed
        step = max((1 - level) / 5, _LEVEL_STEP)
        while True:
            pair = [self._drive(level, level, fastest) for _ in range(2)]
            self.pulses += pair
            speed = max(pulse.speed for pulse in pair)
            if level >= 1 or speed >= _FAST_ENOUGH * max_speed:
                return
            rise = min(step, 1 - level)
            if self._table.motors.is_open_loop:
                slowest = min(self.pulses, key=lambda pulse: pulse.level)
                climbed = level - slowest.level
                slope = (speed - slowest.speed) / climbed if climbed > 0 else 0
                rise = min(
                    rise,
                    (max_speed - speed) / (slope if slope > _FLATTEST_CURVE else _STEEPEST_CURVE),
                )
            level, fastest = min(level + rise + 1e-9, 1), speed + _STEEPEST_CURVE * rise

    def _speed_points(self) -> list[tuple[float, float]]:
        levels = sorted({pulse.level for pulse in self.pulses})
        return [
            (level, float(np.mean([p.speed for p in self.pulses if p.level == level])))
            for level in levels
        ]

    def _measure_turning(self, wheels: Wheels, top_speed: float) -> dict[str, Any]:
        """Drive arcs, since that is how the rover steers in play. Spinning scrubs the tyres."""
        speed, pulses = _ARC_SPEED * top_speed, list(self.pulses)
        spread = min(
            _ARC_TURN * self._table.rover.wheel_track / min(self._reach / 2, _FURTHEST_PULSE),
            _WIDEST_SPREAD,
        )
        for way in (1, 1, -1, -1):
            left, right = wheels.commands(speed * (1 + way * spread), speed * (1 - way * spread))
            pulses.append(self._drive(abs(left), abs(right), speed))
        travels = np.array([np.multiply(wheels.speeds(*p.commands), p.duration) for p in pulses])
        track, mismatch = fit_turning(travels, np.array([pulse.turn for pulse in pulses]))
        if not (0.2 < abs(track) / self._table.rover.wheel_track < 5 and abs(mismatch) < 0.4):
            raise GoalieError(
                "the rover does not steer as two wheels would: check rover.track and the wheels"
            )
        side = "far" if track > 0 else "near"
        return {
            "effective_track": round(abs(track), 3),
            "mismatch": round(mismatch, 3),
            "left_wheel": side,
        }

    def _drive(self, left: float, right: float, fastest: float) -> Pulse:
        """A pulse towards the middle that would stop well short of the wall even at `fastest`."""
        direction, pose = self._towards_middle(), self._pulser.pose
        distance = min(_ROOM_USED * (self._reach + abs(pose.x - self._middle)), _FURTHEST_PULSE)
        duration = min(distance / fastest, _LONGEST_PULSE)
        # Unequal wheels drive an arc, so aim its chord at the line.
        longest = max([self._nudge, *self.pulses], key=lambda pulse: abs(pulse.travel))
        veer = float(np.clip(longest.turn / longest.travel, -1, 1))
        chord = float(
            np.clip(
                _LINE_GAIN * (self._table.field.length - pose.y), -_STEEPEST_CHORD, _STEEPEST_CHORD
            )
        )
        self._face(direction * (chord - veer * fastest * duration / 2))
        commands = (direction * left * self._signs[0], direction * right * self._signs[1])
        return self._pulser.pulse(commands, duration)

    def _face(self, heading: float) -> None:
        for _ in range(3):
            if (spin := self._spin) is None:
                return
            error, rate = heading - self._pulser.pose.heading, spin.turn / spin.duration
            if abs(error) < max(_FACING_WITHIN, 0.7 * abs(rate) / self._table.camera.fps):
                return
            commands = _scaled(spin.commands, math.copysign(1, error * rate))
            pulse = self._pulser.pulse(commands, min(abs(error), _LARGEST_TURN) / abs(rate))
            # Better to turn too little than too far.
            if abs(pulse.turn / pulse.duration) > abs(rate):
                self._spin = pulse

    def _go_home(self, table: Table) -> None:
        self._cross(table, None, 1 + 2 * self._reach / table.top_speed)

    def _cross(self, table: Table, speed_fraction: float | None, longest: float) -> Pair:
        """Hold the line as in play, and give the (real, expected) travel.

        It lets go in time to coast to rest, so that even a failing camera cannot cause a crash.
        """
        pilot, wheels, bench = Pilot(table), Wheels(table.motor_model), self._bench
        period, start = 1 / table.camera.fps, self._pulser.pose
        began = then = bench.now()
        expected = speed = 0.0
        while True:
            pose, now = bench.look(then + _LATE_FRAME * period), bench.now()
            expected += speed * (now - then)
            if pose:
                pilot.estimator.update_pose(pose, now)
            if fault := pilot.estimator.fault:
                raise GoalieError(fault)
            if state := pilot.estimator.state(now):
                coasting = state.speed * table.motor_model.lag + _LATE_FRAME * speed * period
                rest = state.x + coasting - self._middle
                arrived = (
                    rest * (speed_fraction or 0) > 0 and abs(rest) > self._reach - _EXTRA_CLEARANCE
                )
                home = speed_fraction is None and pilot.resting and now > began + 0.3
                if arrived or home or now - began > longest:
                    break
            commands = pilot.steer(speed_fraction, now)
            bench.send(commands)
            then, speed = now, sum(wheels.speeds(*commands)) / 2
        self._pulser.pose = self._pulser.settle()[0]
        return self._pulser.pose.x - start.x, expected

    def _towards_middle(self) -> int:
        return 1 if self._pulser.pose.x < self._middle else -1

    def _wheel_travel(self, pulse: Pulse) -> float:
        return abs(pulse.travel) + abs(pulse.turn) * self._table.rover.wheel_track / 2

    def _straightness(self, pulse: Pulse) -> float:
        return abs(pulse.travel) / self._wheel_travel(pulse)


def _scaled(commands: Pair, factor: float) -> Pair:
    return commands[0] * factor, commands[1] * factor


def _checked_model(keys: dict[str, Any]) -> MotorModel:
    return validated(MotorModel, keys, "the rover's measurements do not suit motors.max_speed")
