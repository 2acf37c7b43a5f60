"""Between shots: get to where the keeper waits, back onto the line and square to it, then rest."""

import math

from goalie_core.limits import coasting_distance
from goalie_core.motion import Motion
from goalie_core.response import Response, within
from goalie_core.table import Table

# Each is near enough, and then so far out that it sets off again. The gap stops jitter.
_HOME = (0.008, 0.033)  # metres
_SQUARE = (0.03, 0.09)  # radians
_OFF_LINE = 0.02  # metres, from which it drives out and back, since it cannot move sideways
_DETOUR, _DETOUR_FRACTION = 0.2, 0.7  # metres at most, and of the way to a wall
_MOST_DETOURS = 3  # between two shots
_HOMING_FRACTION = 0.7  # of the top speed, which leaves some for steering
_FASTEST = 0.75  # m/s; there is no hurry, and a knock at speed throws a rover off its line
_HOMING_TIME = 0.15  # seconds to close a gap; less would amplify noise
_SCRUB_GROWTH, _MOST_SCRUB = 0.12, 0.2  # m/s of spread a second, and m/s
_SMOOTHING = 0.3  # seconds over which a resting rover's heading is averaged
_STILL = 0.05  # m/s


class Parking:
    def __init__(self, table: Table) -> None:
        self._table, self._period = table, table.command_period
        self._least_move = table.motor_model.start_speed * self._period / 2
        self.home = table.field.width / 2
        self.scrub = 0.0
        """Spread to add while it turns on the spot, which drags the skids sideways."""
        self._is_home = self._is_square = True
        self._detour: float | None = None
        self._detours, self._heading = 0, 0.0

    @property
    def is_resting(self) -> bool:
        return self._is_home and self._is_square

    def interrupt(self) -> None:
        self._is_home, self._detour, self._detours, self.scrub = False, None, 0, 0.0

    def speed(self, state: Motion, heading: float, rover: Response) -> float:
        """Call it once for each command. `heading` is the one that the rover is coming to."""
        wheels, goal = state.wheels, self.home if self._detour is None else self._detour
        gap = goal - state.x - coasting_distance(wheels.demand, wheels.speed, rover)
        near_enough = max(_HOME[self._is_home], self._least_move)
        self._is_home = abs(gap) < near_enough + abs(wheels.speed) * rover.jitter / 2
        if self._is_home and self._detour is not None:
            self._detour, self._is_home = None, False
        elif self._is_home and abs(wheels.speed) < _STILL and not self._table.rover.on_rail:
            self._tidy_up(state, heading)
        if self._is_home:
            return 0.0
        self._is_square, self.scrub, self._heading = True, 0.0, state.heading
        closing = max(3 * self._period, _HOMING_TIME) + 2 * rover.jitter
        braking = min(rover.forward_braking, rover.backward_braking, rover.grip)
        left = goal - state.x - wheels.speed * rover.lag
        fastest = min(math.sqrt(braking * abs(left)), _HOMING_FRACTION * rover.top_speed, _FASTEST)
        return within(left / closing, fastest)

    def _tidy_up(self, state: Motion, heading: float) -> None:
        table = self._table
        self._heading += (heading - self._heading) * min(self._period / _SMOOTHING, 1)
        if self._is_square:
            self._is_square = abs(self._heading) < _SQUARE[True]
        else:
            self._is_square = abs(heading) < _SQUARE[False] or heading * self._heading < 0
            self._heading = 0.0 if self._is_square else self._heading
        growth = _SCRUB_GROWTH * self._period
        self.scrub = 0.0 if self._is_square else min(self.scrub + growth, _MOST_SCRUB)
        is_off = abs(state.y - table.field.length) > _OFF_LINE
        if self._is_square and is_off and self._detours < _MOST_DETOURS:
            inwards = table.field.width / 2 - self.home or 1
            distance = min(_DETOUR, _DETOUR_FRACTION * table.reach)
            self._detour = self.home + math.copysign(distance, inwards)
            self._detours, self._is_home = self._detours + 1, False
