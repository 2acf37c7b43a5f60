"""Holding the line while the rover drives, and squaring up to it at rest."""

import math

from goalie_core.motion import Motion
from goalie_core.response import Response, ramp, within

_STEEPEST_APPROACH = 0.3  # radians to the line
_LINE_GAIN = 8.0  # radians for each metre off the line, at low speed
_TURNING_TIME = 0.1  # seconds to close a gap; less would amplify noise
_LINE_DAMPING = 1.5  # keeps the line's loop slower than the heading's, so that it does not weave
_STEERING_SPEED = 0.1  # m/s from which the rover aims fully at its line
_USUAL_TURN = 0.1  # radians
_JITTERS_TO_TURN = 2.0  # a turn that takes this many is not much changed by one late command
_MOST_LEAD = 3.0  # times that a long rover's turning lag may be shortened, by pushing harder
_RINGING_LAGS = 1.5
_LANE = 0.035  # metres either side of the line
_LEAST_ROOM = 0.006  # metres that a rover outside the lane may drift while it turns back
_QUICK = 0.05  # seconds, for a wheel to get through the dead zone
_SIDEWAYS = 0.7  # radians to the line, from which it only turns


def is_slow_to_reverse(rover: Response) -> bool:
    return rover.dead_zone > _QUICK * min(rover.spread_acceleration, rover.forward_acceleration)


class Steering:
    """For one moment."""

    def __init__(self, state: Motion, line: float, rover: Response, period: float) -> None:
        self._state, self._rover = state, rover
        self._response = max(2 * period, _TURNING_TIME) + _JITTERS_TO_TURN * rover.jitter
        if rover.turn_integral:  # a speed loop rings, if it is steered at its own pace
            self._response = max(self._response, _RINGING_LAGS * rover.turn_lag)
        self._lag = max(min(rover.turn_lag, self._response), rover.turn_lag / _MOST_LEAD)
        self._turning = 2 * rover.spread_acceleration / rover.track
        self._sluggishness = self._lag + self._response + math.sqrt(_USUAL_TURN / self._turning)
        self._turn_rate = rate = 2 * state.wheels.speed_spread / rover.track
        self._off_line = state.y + state.wheels.speed * state.heading * self._lag - line
        self.heading = state.heading + rate * (self._lag + abs(rate) / (2 * self._turning))
        """The one that it comes to if it straightens up now."""
        if rover.turn_integral:  # the base sees to it that the rover turns as far as it was asked
            steady = -rover.mismatch * state.wheels.speed / (2 * rover.turn_integral)
            owed = 2 * (state.wheels.shortfall - steady) / rover.track
            asked = 2 * state.wheels.demand_spread / rover.track
            self.heading = state.heading + owed + asked * abs(asked) / (2 * self._turning)
            self._lag = rover.turn_lag

    def within_lane(self, speed: float, seen_heading: float) -> float:
        """A rover that is askew goes only as fast as it can turn back.

        Steering that the camera has yet to confirm is only half believed.
        """
        if abs(heading := (self.heading + seen_heading) / 2) > _SIDEWAYS:
            return 0.0
        drift = heading * speed * self._sluggishness
        room = max(_LANE - math.copysign(1, drift) * self._off_line, _LEAST_ROOM)
        if abs(drift) <= room:
            return speed
        allowed = speed * room / abs(drift)
        if abs(allowed) > _STEERING_SPEED:
            return allowed
        # It had better stop and turn, unless its wheels take too long to go opposite ways.
        return within(speed, _STEERING_SPEED) if is_slow_to_reverse(self._rover) else 0.0

    def spread(self, target_speed: float) -> float:
        """Of the wheels' speeds, to aim back at the line. Backwards needs the other heading."""
        speed = self._state.wheels.speed
        soon = ramp(speed, target_speed, self._rover, self._sluggishness)
        going = (speed + soon) / 2
        gain = min(_LINE_GAIN, 1 / (_LINE_DAMPING * self._sluggishness * max(abs(going), 1e-3)))
        aim = -within(gain * self._off_line, _STEEPEST_APPROACH) * within(
            going / _STEERING_SPEED, 1
        )
        error = aim - self.heading
        wanted = within(error / self._response, math.sqrt(self._turning * abs(error)))
        rate = self._turn_rate + (wanted - self._turn_rate) * self._rover.turn_lag / self._lag
        return rate * self._rover.track / 2
