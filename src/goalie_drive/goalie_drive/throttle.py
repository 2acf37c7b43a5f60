"""Sending commands no faster than the base takes them, so that none waits in its queue."""

import math

from goalie_core.motors import Pair

_IDLE_PERIODS = 4  # between repeats of a zero, so that the base is free when a shot comes


class Throttle:
    def __init__(self, shortest_period: float) -> None:
        self._period, self._due, self._sent_at = shortest_period, -math.inf, -math.inf
        self.standing: Pair = (0.0, 0.0)
        """The last commands that were let through."""

    def is_open(self, now: float) -> bool:
        return now >= self._due or not self._period

    def admit(self, commands: Pair, now: float, is_stop: bool = False) -> bool:
        """A stop never waits, unless it only repeats one."""
        if not (any(commands) or any(self.standing)):
            admitted = not self._period or now >= self._sent_at + _IDLE_PERIODS * self._period
        else:
            admitted = is_stop or self.is_open(now)
        if admitted:
            # Frames seldom fall just as a command is due, so the next may make up some of the wait.
            self._due = max(self._due, now - self._period / 2) + self._period
            self.standing, self._sent_at = commands, now
        return admitted
