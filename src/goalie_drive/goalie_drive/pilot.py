"""Turning a wanted speed into motor commands that keep to the line, the limits and the walls."""

import math

from goalie_core.limits import (
    coasting_distance,
    friction_against,
    friction_on,
    keep_coasting_off_walls,
    keep_off_walls,
    net_push,
    within_limits,
)
from goalie_core.motion import Motion
from goalie_core.motors import Pair, Wheels
from goalie_core.response import Response, demand_of, push_of, within
from goalie_core.table import Table
from goalie_drive.estimator import Estimator
from goalie_drive.parking import Parking
from goalie_drive.steering import Steering, is_slow_to_reverse
from goalie_drive.throttle import Throttle

_CREEP = 0.01  # m/s; crossing the dead band for less would only make the motors buzz
_TOUCH = 0.05  # m/s at which meeting a wall does no harm
_SHORTEST_COMMAND = 0.02  # seconds
_GRIP_FOR_STEERING = 0.3  # at most
_SURE_TO_START = 1.15  # times the speed that motors jump to, since their dead band is inexact
_PIVOTING = 0.03  # m/s of spread beyond that at which the inner wheel stalls


class Pilot:
    def __init__(self, table: Table, speed_limit: float = math.inf) -> None:
        self.estimator, self._speed_limit = Estimator(table), speed_limit
        self._throttle = Throttle(table.motor_model.shortest_period)
        self.line, self.reach = table.field.length, table.reach
        self.is_held = False
        """The last commands given are those that already stand, and must not be sent again."""
        self._owed = [0.0, 0.0]
        self.use_model(table)

    def use_model(self, table: Table) -> None:
        self._table, self._period = table, table.command_period
        self._wheels, self.parking = Wheels(table.motor_model), Parking(table)
        self._top_speed = min(table.top_speed, self._speed_limit)
        self.estimator.use_model(table)

    def steer(self, speed_fraction: float | None, now: float, stop_at: float | None = None) -> Pair:
        """The (left, right) commands for a fraction of the top speed. None is 'no ball in play'.

        From `stop_at` on, the rover may have to coast.
        """
        if not self._throttle.is_open(now):
            self.is_held = True
            return self._throttle.standing
        if (state := self.estimator.state(now)) is None:
            return self.stop(now)
        rover = self.estimator.rover
        strongest = self._table.motor_model.top_speed * rover.charge * (1 - abs(rover.mismatch) / 2)
        rover = rover._replace(top_speed=min(self._top_speed, strongest))
        steering = Steering(state, self.line, rover, self._period)
        if speed_fraction is None:
            speed = self.parking.speed(state, steering.heading, rover)
        else:
            speed = speed_fraction * self._top_speed
            self.parking.interrupt()
        if not self._table.rover.on_rail:
            speed = steering.within_lane(speed, self.estimator.seen_heading)
        speed = self._off_walls(speed, state, rover, now, stop_at)
        is_idle = self.parking.is_resting and abs(state.wheels.speed) < _TOUCH
        spread = 0.0 if is_idle else self._spread(steering, state, speed, rover)
        if abs(speed) + abs(spread) < _CREEP:
            speed = spread = 0.0
        return self._issue(self._wheels.commands(*self._demands(speed, spread, state, rover)), now)

    def would_coast_into_wall(self, now: float) -> bool:
        state = self.estimator.state(now)
        if state is None or abs(state.wheels.speed) < _TOUCH:
            return False
        return math.copysign(1, state.wheels.speed) * self._rest_x(state) > self.reach

    def stop(self, now: float) -> Pair:
        return self._issue((0.0, 0.0), now, is_stop=True)

    def _issue(self, commands: Pair, now: float, is_stop: bool = False) -> Pair:
        self.is_held = not self._throttle.admit(commands, now, is_stop)
        if not self.is_held:
            self.estimator.command(*self._wheels.demands(*commands), now)
        return self._throttle.standing

    def _rest_x(self, state: Motion) -> float:
        coasting = coasting_distance(state.wheels.demand, state.wheels.speed, self.estimator.rover)
        return state.x + coasting - self._table.field.width / 2

    def _off_walls(
        self, speed: float, state: Motion, rover: Response, now: float, stop_at: float | None
    ) -> float:
        x, wheels = state.x - self._table.field.width / 2, state.wheels
        reach = self.reach - self._table.rover.width / 2 * abs(math.sin(state.heading))
        speed = keep_off_walls(speed, x, reach, wheels.demand, wheels.speed, rover, self._period)
        if stop_at is None:
            return speed
        left = max(stop_at - now, _SHORTEST_COMMAND)
        return keep_coasting_off_walls(speed, self._rest_x(state), reach, rover.top_speed, left)

    def _spread(self, steering: Steering, state: Motion, speed: float, rover: Response) -> float:
        if self._table.rover.on_rail:
            return 0.0
        spread = steering.spread(speed) - math.copysign(self.parking.scrub, steering.heading)
        veer = self.estimator.condition.veer * (speed + state.wheels.speed) / 2
        return within(spread - veer * rover.track / 2, rover.top_speed / 2)

    def _demands(self, speed: float, spread: float, state: Motion, rover: Response) -> Pair:
        """Steering comes first: at the top speed or the grip, one wheel eases to make room."""
        wheels, speed = state.wheels, within(speed, rover.top_speed - abs(spread))
        steering = min(
            abs(spread - wheels.speed_spread) / rover.lag, _GRIP_FOR_STEERING * rover.grip
        )
        straight = rover._replace(grip=rover.grip - steering)
        demand = within_limits(speed, wheels.demand, wheels.speed, straight, self._period)
        push, spread = push_of(demand, rover), spread / rover.charge
        mismatch = 0 if rover.turn_integral else rover.mismatch  # a speed loop sees to it
        if self._must_ramp(rover) and (speed or demand or abs(wheels.speed) > _TOUCH):
            # The base ramps the mean, so a wheel that stopped or reversed would set both back.
            net = net_push(demand, rover)
            spread = within(spread - net * mismatch / 2, abs(net) + _PIVOTING)
            return demand + spread, demand - spread
        if not (push or spread):
            return 0.0, 0.0
        net, demands = push - friction_against(push, wheels.speed, rover), []
        for wheel, side in enumerate((1, -1)):
            target = self._dithered(wheel, (net + side * spread) / (1 + side * mismatch / 2))
            friction = friction_on(wheels.speed + side * wheels.speed_spread, target, rover)
            demands.append(demand_of(target + friction, rover))
        return demands[0], demands[1]

    def _must_ramp(self, rover: Response) -> bool:
        """Whether it takes more than one command to get through the dead zone."""
        gentlest = min(
            *(rover.forward_acceleration, rover.backward_acceleration),
            *(rover.forward_braking, rover.backward_braking),
        )
        return is_slow_to_reverse(rover) or rover.dead_zone > gentlest * self._period

    def _dithered(self, wheel: int, speed: float) -> float:
        """Motors that jump from rest to `start_speed` are pulsed, to go slower on average."""
        start = _SURE_TO_START * self._table.motor_model.start_speed
        if abs(speed) >= start:
            return speed
        owed = self._owed[wheel] + speed
        pulsed = start * round(within(owed / start, 1))
        self._owed[wheel] = owed - pulsed
        return pulsed
