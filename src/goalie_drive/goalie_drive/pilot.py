"""Turning a wanted speed into motor commands that hold the line and stay off the walls."""

import math

from goalie_core.motors import Pair, Wheels, keep_coasting_off_walls, keep_off_walls
from goalie_core.table import Table
from goalie_drive.estimator import Estimator, RoverState

_STEEPEST_APPROACH = 0.3  # radians to the line
_LINE_GAIN = 8.0  # radians for each metre off the line, at low speed
_CREEP = 0.01  # m/s; crossing the dead band for less would only make the motors buzz
_TOUCH = 0.05  # m/s at which meeting a wall does no harm
_SHORTEST_COMMAND = 0.02  # seconds
_HOME_WITHIN, _LEAVE_REST_BEYOND = 0.008, 0.025  # metres; the gap between them stops jitter
_RECENTRING_FRACTION = 0.7  # of the top speed, which leaves some for steering
_HOMING_TIME, _TURNING_TIME = 0.15, 0.1  # seconds to close a gap; less would amplify noise
_LINE_DAMPING = 1.5  # keeps the line's loop slower than the heading's, so that it does not weave
_STEERING_SPEED = 0.1  # m/s from which the rover aims fully at its line


class Pilot:
    def __init__(self, table: Table, speed_limit: float = math.inf) -> None:
        motor_model = table.motor_model
        self.estimator = Estimator(table)
        self._wheels, self._lag = Wheels(motor_model), motor_model.lag
        self._line, self._middle = table.field.length, table.field.width / 2
        self._reach = table.reach
        self._period = 1 / table.camera.fps
        self._track = motor_model.effective_track or table.rover.wheel_track
        self._steers = not table.rover.on_rail
        self._top_speed = min(table.top_speed, speed_limit)
        self._weaker_wheel = motor_model.top_speed * min(self._wheels.gains)
        self._start_speeds = [motor_model.start_speed * gain for gain in self._wheels.gains]
        self._owed = [0.0, 0.0]
        self.resting = True

    def steer(self, speed_fraction: float | None, now: float, stop_at: float | None = None) -> Pair:
        """The (left, right) commands for a fraction of the top speed. None is 'no ball in play'.

        From `stop_at` on, the rover may have to coast.
        """
        state = self.estimator.state(now)
        if state is None:
            return self.stop(now)
        charge = self.estimator.charge
        top = min(self._top_speed, self._weaker_wheel * charge)
        self.resting &= speed_fraction is None
        speed = (
            self._homeward(state, top)
            if speed_fraction is None
            else speed_fraction * self._top_speed
        )
        if self.resting:
            return self.stop(now)
        x = state.x - self._middle
        speed = keep_off_walls(speed, x, state.speed, self._reach, top, self._lag, self._period)
        if stop_at is not None:
            rest_x, seconds_left = (
                x + state.speed * self._lag,
                max(stop_at - now, _SHORTEST_COMMAND),
            )
            speed = keep_coasting_off_walls(speed, rest_x, self._reach, top, seconds_left)
        # Steering comes first: at full speed one wheel slows to make room for it.
        veer = self.estimator.veer * speed
        turn_rate = self._turn_rate(state, speed) - veer if self._steers else 0.0
        spread = _within(turn_rate * self._track / 2, top / 2)
        speed = _within(speed, top - abs(spread))
        if abs(speed) + abs(spread) < _CREEP:
            return self.stop(now)
        wanted = ((speed + spread) / charge, (speed - spread) / charge)
        commands = self._wheels.commands(*self._dithered(wanted))
        far, near = self._wheels.speeds(*commands)
        self.estimator.command(
            charge * (far + near) / 2, charge * (far - near) / self._track + veer, now
        )
        return commands

    def would_coast_into_wall(self, now: float) -> bool:
        state = self.estimator.state(now)
        if state is None or abs(state.speed) < _TOUCH:
            return False
        rest_x = state.x + state.speed * self._lag - self._middle
        return math.copysign(1, state.speed) * rest_x > self._reach

    def stop(self, now: float) -> Pair:
        self.estimator.command(0.0, 0.0, now)
        return (0.0, 0.0)

    def _homeward(self, state: RoverState, top: float) -> float:
        """Head for the middle, and once there stay put until well away from it."""
        gap = self._middle - state.x - state.speed * self._lag
        near_enough = max(_HOME_WITHIN, self._start_speeds[0] * self._period / 2)
        self.resting = abs(gap) < near_enough + (_LEAVE_REST_BEYOND if self.resting else 0)
        return _within(gap / max(3 * self._period, _HOMING_TIME), _RECENTRING_FRACTION * top)

    def _turn_rate(self, state: RoverState, speed: float) -> float:
        """Aim back at the line. Driving backwards needs the opposite heading."""
        going = (state.speed + speed) / 2
        response = max(2 * self._period, _TURNING_TIME)
        gain = min(_LINE_GAIN, 1 / (_LINE_DAMPING * (self._lag + response) * max(abs(going), 1e-3)))
        off_line = state.y + state.speed * state.heading * self._lag - self._line
        aim = -_within(gain * off_line, _STEEPEST_APPROACH) * _within(going / _STEERING_SPEED, 1)
        return (aim - state.heading - state.turn_rate * self._lag) / response

    def _dithered(self, speeds: Pair) -> Pair:
        """Motors that jump from rest to `start_speed` are pulsed, to go slower on average."""
        pulsed = list(speeds)
        for wheel, (speed, start) in enumerate(zip(speeds, self._start_speeds, strict=True)):
            if abs(speed) < start:
                owed = self._owed[wheel] + speed
                pulsed[wheel] = 1.001 * start * round(_within(owed / start, 1))
                self._owed[wheel] = owed - pulsed[wheel]
        return pulsed[0], pulsed[1]


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
