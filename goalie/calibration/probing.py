"""Moving a rover of which nothing is known. Each pulse is sized from the last, to stay safe.

The pulses go to and fro. Unequal wheels drive an arc, but driving back retraces it.
"""

import math

import numpy as np

from goalie.calibration.pulses import SAFE_PERIOD, Bench, Pulse, Pulser
from goalie_core.errors import GoalieError
from goalie_core.motors import Pair
from goalie_core.response import within
from goalie_core.table import MotorModel, Table

# Short pulses suit motors that jump to a speed. Long ones get through a base's ramp.
_NUDGES = (
    *((level, SAFE_PERIOD) for level in (0.1, 0.15, 0.21, 0.28, 0.36, 0.46, 0.58)),
    *((0.58, seconds) for seconds in (0.17, 0.27, 0.42, 0.62, 0.9, 1.3)),
    *((0.75, 1.3), (1.0, 1.3)),
)
_NOTICEABLE = 0.012  # metres of wheel travel
_STRAIGHT = 0.62  # of the wheels' travel that carries the rover along; with one wheel it is 0.5
_FURTHEST_PULSE, _ROOM_USED = 0.25, 0.75  # metres, and of the way from the middle to a wall
_FAR_ENOUGH = 0.55  # of that; a shorter pulse is repeated for longer
_LONGEST_PULSE, _MOST_GROWTH = 1.6, 1.7
_MOST_PULSES_A_LEVEL = 5
_CREEPS, _CREEPING_TIME = (0.3, 0.5, 0.75), 1.0  # of the level that first moved it, and seconds
_STEEPEST_CURVE = 4.0  # m/s for each unit of command, more than any rover in range
_FLATTEST = 0.3  # a flatter one is noise
_FAST_ENOUGH = 0.96  # of max_speed
_ARC_TURN = 0.2  # radians
_MOST_ASKEW, _MOST_OFF_LINE = 0.9, 0.12  # radians and metres


class Prober:
    def __init__(self, bench: Bench, table: Table) -> None:
        self._table = table
        self.pulser = Pulser(bench, 1 / table.camera.fps, table.rover.wheel_track)
        self._goal = min(_ROOM_USED * table.reach, _FURTHEST_PULSE)
        # A rover that drove all the way to the middle of a wide table would arc off its line.
        middle, leeway = table.field.width / 2, max(table.reach - self._goal / _ROOM_USED, 0)
        self._station = middle + within(self.pulser.pose.x - middle, leeway)
        self._dead_times = {1: 0.0, -1: 0.0}  # for which a ramp keeps the rover still, each way
        self._gentle: dict[int, Pulse] = {}
        self.signs = (1, 1)
        self.pulses: list[Pulse] = []
        """The straight ones that moved the rover."""

    def find_signs(self) -> None:
        """Nudge the motors together. If that does not drive the rover, opposing them must."""
        first = 0
        for pattern in ((1, 1), (1, -1)):
            rung, nudge = self._nudge_until_it_moves(pattern, first)
            if self._straightness(nudge) > _STRAIGHT:
                left, right = (round(math.copysign(1, c * nudge.travel)) for c in nudge.commands)
                self.signs, self.pulses = (left, right), [nudge]
                dead_time = _NUDGES[rung - 2][1] / 2 if _NUDGES[rung][1] > 2 * SAFE_PERIOD else 0.0
                self._dead_times = {1: dead_time, -1: dead_time}
                return
            first = max(rung - 3, 0)
        raise GoalieError(
            "the rover does not drive straight whichever way its motors turn: does each wheel "
            "turn, and are the markers at least 4 pixels across?"
        )

    def climb(self) -> None:
        """Pulses of rising power, up to a full command or to `max_speed`."""
        max_speed, is_bare = self._table.motors.max_speed, self._table.motors.is_open_loop
        nudge = self.pulses[0]
        level, step, last = nudge.level, (1 - nudge.level) / 2 + 1e-9, {1: nudge, -1: nudge}
        slope, slowest = _STEEPEST_CURVE if is_bare else min(2 * max_speed, _STEEPEST_CURVE), None
        while True:
            for count in range(1, _MOST_PULSES_A_LEVEL + 1):
                way = self._towards_station()
                pulse = last[way] = self.drive(level, self._duration(way, last[way], level, slope))
                if abs(pulse.travel) < _NOTICEABLE / 3:
                    self._dead_times[way] = max(self._dead_times[way], 0.6 * pulse.duration)
                self.pulses.append(pulse)
                if count > 1 and (abs(pulse.travel) > _FAR_ENOUGH * self._goal or self._strays):
                    break
            self._gentle = self._gentle or dict(last)
            if level >= 1 or (is_bare and pulse.speed > _FAST_ENOUGH * max_speed):
                return
            slowest = slowest or pulse
            if (seen := (pulse.speed - slowest.speed) / (level - slowest.level + 1e-9)) > _FLATTEST:
                slope = min(slope, 1.2 * seen)
            level = min(level + min(step, (max_speed - pulse.speed) / slope if is_bare else 1), 1)

    def creep(self) -> None:
        """A dead band holds a rover for good, but a speed loop only takes its time to start."""
        nudge = self.pulses[0]
        for fraction in _CREEPS:
            self.drive(fraction * nudge.level, min(_CREEPING_TIME, self._goal / nudge.speed))

    def swerve(self) -> None:
        """Arcs, since that is how the rover steers in play. Spinning scrubs the tyres."""
        slope = 1.5 * max(each.speed / each.level for each in self.pulses)
        for count, turn in enumerate((1, -1, -1, 1)):
            if count > 1 and self._strays:
                return
            pulse = self._gentle[way := self._towards_station()]
            duration = pulse.duration * min(self._goal / abs(pulse.travel), 1)
            spread = _ARC_TURN * self._table.rover.wheel_track / 2 / duration / slope
            self.drive(min(pulse.level, 1 - spread), duration, turn * way * spread)

    def guess(self) -> MotorModel:
        """Something to start a fit from."""
        fastest, slowest = max(self.pulses, key=lambda each: each.speed), self.pulses[0]
        dead_band, full = min(slowest.level, 0.4) / 2, max(each.level for each in self.pulses)
        speed = max(fastest.speed * (full - dead_band) / (fastest.level - dead_band), 0.1)
        if not self._table.motors.is_open_loop:
            speed = (speed + self._table.motors.max_speed) / 2
        return MotorModel(
            top_speed=min(speed, 5),
            dead_band=dead_band,
            action_commands=np.interp([0.25, 0.5, 1], [0, 1], [dead_band, full]).tolist(),
            delay=0.12,
            mismatch=0,
            effective_track=self._table.rover.wheel_track,
            signs=self.signs,
            command_rate=1 / SAFE_PERIOD,
        )

    def drive(self, level: float, duration: float, spread: float = 0.0) -> Pulse:
        way, pose = self._towards_station(), self.pulser.pose
        if (
            abs(pose.heading) > _MOST_ASKEW
            or abs(pose.y - self._table.field.length) > _MOST_OFF_LINE
        ):
            raise GoalieError("the rover has left its line: set it square on it, and try again")
        commands = (way * (level + spread) * self.signs[0], way * (level - spread) * self.signs[1])
        return self.pulser.pulse(commands, duration, self._goal)

    def towards_middle(self) -> int:
        return 1 if self.pulser.pose.x < self._table.field.width / 2 else -1

    @property
    def _strays(self) -> bool:
        """Until it can be steered back, it should then be driven no more than it must be."""
        return abs(self.pulser.pose.y - self._table.field.length) > _MOST_OFF_LINE / 3

    def _towards_station(self) -> int:
        return 1 if self.pulser.pose.x < self._station else -1

    def _duration(self, way: int, last: Pulse, level: float, slope: float) -> float:
        """For a pulse like the `last` that goes nearer the goal, and at worst not far past it."""
        dead_time = self._dead_times[way]
        moving, travel = max(last.duration - dead_time, SAFE_PERIOD), abs(last.travel) + 1e-4
        if level > last.level + 1e-6:
            # A base that is slow to brake goes on for the square of its speed.
            faster = 1 + slope * (level - last.level) * moving / max(travel, self._goal / 2)
            return dead_time + moving * min(self._goal / travel / faster**2, 1)
        growth = self._goal / travel  # behind a ramp, travel grows with the square of the time
        return min(dead_time + moving * min(growth, growth**0.5, _MOST_GROWTH), _LONGEST_PULSE)

    def _nudge_until_it_moves(self, pattern: Pair, first: int) -> tuple[int, Pulse]:
        """Alternate directions, so that a rover against a wall still shows itself."""
        for rung, (level, duration) in enumerate(_NUDGES[first:], first):
            commands = _scaled(pattern, level * (-1) ** rung)
            pulse = self.pulser.pulse(commands, duration, _NOTICEABLE)
            if self._wheel_travel(pulse) > _NOTICEABLE and (sure := self._confirm(pulse)):
                return rung, sure
        raise GoalieError(
            "commanded but not moving: check the rover's power, and the motors section"
        )

    def _confirm(self, first: Pulse) -> Pulse | None:
        """Once more: towards the middle if that was a drive, or back if it was a spin."""
        onwards = self._straightness(first) > 0.5 and first.travel * self.towards_middle() > 0
        way, half_track = 1 if onwards else -1, self._table.rover.wheel_track / 2
        again = self.pulser.pulse(_scaled(first.commands, way), first.duration)
        alike = way * (again.travel * first.travel + again.turn * first.turn * half_track**2) > 0
        clearer = max(first, again, key=self._wheel_travel)
        return clearer if alike and self._wheel_travel(again) > _NOTICEABLE / 3 else None

    def _wheel_travel(self, pulse: Pulse) -> float:
        return self.pulser.wheel_travel(pulse.travel, pulse.turn)

    def _straightness(self, pulse: Pulse) -> float:
        return abs(pulse.travel) / self._wheel_travel(pulse)


def _scaled(commands: Pair, factor: float) -> Pair:
    return commands[0] * factor, commands[1] * factor
