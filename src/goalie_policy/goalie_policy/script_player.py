"""Playing a scripted keeper, on the positions that perception publishes."""

import math
from collections import deque

import numpy as np

from goalie_core.field import Picture
from goalie_core.limits import keep_off_walls, within_limits
from goalie_core.motion import Command, Motion, driven
from goalie_core.response import Response
from goalie_core.situation import Dynamics, Situation
from goalie_core.table import Table
from goalie_core.timing import Timing
from goalie_core.view import Point
from goalie_policy.approach import Sample
from goalie_policy.player import Decision, FrameStack
from goalie_policy.scripted import Script

_BASELINE = 0.15  # seconds over which the ball's velocity is taken


class ScriptPlayer:
    """As `Player`. It runs the rover's model on its own answers, to allow for the delay."""

    def __init__(self, script: Script, table: Table) -> None:
        self._script, self._table = script, table
        self._dynamics, self._rover = Dynamics.of(table), Response.of(table)
        self._stack, self._track = FrameStack(Timing.for_table(table), table), list[Sample]()
        self._commands, self._shown = deque([Command(-math.inf, 0, 0)]), Motion(-math.inf)
        self.rover_x = table.field.width / 2
        """As the newest frame shows it."""

    def decide(self, frame: Picture, ball: Point | None, now: float) -> Decision:
        self._stack.add(frame, ball, now)
        self._follow(ball, now)
        if not (self._stack.ball_in_play() and len(self._track) > 1):
            self._send(0.0, self._predicted(now))
            return Decision(None, None, [0.0])
        (then, *old), (seen_at, *new), keeper = (
            self._track[0],
            self._track[-1],
            self._predicted(now),
        )
        velocity = np.subtract(new, old) / (seen_at - then)
        numbers = [*(new + velocity * (now - seen_at)), *velocity, keeper.x, keeper.wheels.speed]
        [speed_fraction] = self._script(
            Situation(*np.array(numbers)[:, None]), self._dynamics
        ).tolist()
        self._send(speed_fraction, keeper)
        return Decision(speed_fraction, 0, [0.0])

    def was_overruled(self, speed_fraction: float | None) -> None:
        """It finds the rover again within the delay."""

    def _follow(self, ball: Point | None, now: float) -> None:
        """Keep the samples since the ball was struck or last bounced."""
        track = [each for each in self._track if 0 < now - each[0] < _BASELINE] or self._track[-1:]
        if ball and len(track) > 1:
            (then, x0, y0), (last, x1, y1) = track[0], track[-1]
            has_turned = (ball[0] - x1) * (x1 - x0) < 0
            if has_turned or (y1 - y0) / (last - then) < 0.6 * (ball[1] - y1) / (now - last):
                track = track[-1:]
        self._track = [*track, (now, *ball)] if ball else self._track

    def _predicted(self, now: float) -> Motion:
        commands, shown_at = self._commands, now - self._dynamics.delay
        self._shown = driven(self._shown, commands, self._rover, shown_at)
        self._shown = self._shown._replace(x=self.rover_x, heading=0.0)
        while len(commands) > 1 and commands[1].time <= shown_at:
            commands.popleft()
        return driven(self._shown, commands, self._rover, now)

    def _send(self, speed_fraction: float, keeper: Motion) -> None:
        table, state = self._table, (keeper.wheels.demand, keeper.wheels.speed, self._rover)
        x, period = keeper.x - table.field.width / 2, table.command_period
        target = keep_off_walls(speed_fraction * table.top_speed, x, table.reach, *state, period)
        demand = within_limits(target, *state, period)
        self._commands.append(Command(keeper.time, demand, demand))
