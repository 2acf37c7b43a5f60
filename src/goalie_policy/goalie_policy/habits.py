"""Learning where this shooter aims, and choosing where to wait.

Several forecasters each weigh the remembered shots in their own way: by how recent they are, and by
how near they began to where the ball now lies. One expects no habit at all. Each is trusted by how
well it has foretold the shots so far, so a habit is followed only while it pays.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from goalie_core.field import Floats
from goalie_core.reach import Reach
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_policy.approach import Approach, Sample, approach_of


class Forecaster(NamedTuple):
    decay: float
    """The weight that a shot keeps for each later one."""
    start_spread: float = math.inf
    """Of the field's width. Shots that began further than this from the ball count for little."""


_FORECASTERS = (
    Forecaster(0.0),  # no habit
    *(Forecaster(0.985), Forecaster(0.75)),
    *(Forecaster(0.99, 0.1), Forecaster(0.88, 0.15)),
)
_FIRST_TRUST = (0.8, 0.05, 0.05, 0.05, 0.05)
_SWITCHING = 0.04  # the chance, at each shot, that the shooter changes
_REMEMBERED = 120
_UNFORESEEN = 2.0  # shots' worth of weight that each forecaster spreads over the whole line
_LANDING_SPREAD = 0.07  # of the field's width
_PLACES = np.linspace(-1, 1, 21)  # of the reach
_MARGIN, _SOFTNESS = 0.03, 0.03  # metres that a real keeper needs to spare, and how surely
_WORTH_MOVING, _WORTH_LEAVING_MIDDLE = 0.015, 0.03  # of the shots
_LYING = (0.01, 0.15)  # metres and seconds within which a ball is seen to lie still
_TIME_TO_MOVE = 0.6  # seconds for which a shooter must usually leave the ball lying
_FAR_PART = 0.5  # of the field; a ball that lies nearer is not about to be shot


class Habits:
    def __init__(self, table: Table) -> None:
        self._shots: deque[Approach] = deque(maxlen=_REMEMBERED)
        self._lying_times: deque[float] = deque(maxlen=9)
        self._trust = np.array(_FIRST_TRUST)
        self._samples: list[Sample] = []
        self._lying: Sample | None = None
        self._was_in_play, self._chosen_for = False, -math.inf
        self.place = 0.0
        """Where to wait, from -1 at the left wall to 1 at the right."""
        self.use_table(table)

    def use_table(self, table: Table) -> None:
        self._table, self._reach = table, Reach(table)

    def update(self, ball: Point | None, in_play: bool, now: float) -> None:
        """Call it on every frame."""
        if in_play and not self._was_in_play:
            self._lying_times.append(now - self._lying[0] if self._lying else 0.0)
        elif self._was_in_play and not in_play:
            if approach := approach_of(self._samples, self._table):
                self.learn(approach)
            self._chosen_for = math.nan
        if not in_play:
            self._samples.clear()
            self._watch_lying_ball(ball, now)
        if ball:
            self._samples.append((now, *ball))
        self._was_in_play = in_play

    def learn(self, shot: Approach) -> None:
        if self._shots:
            width, (_, landings, _) = self._table.field.width, np.transpose(self._shots)
            misses = (landings - shot.landing_x) / (_LANDING_SPREAD * width)
            density = np.exp(-0.5 * misses**2) / (math.sqrt(math.tau) * _LANDING_SPREAD)
            weights = self._weights(shot.start_x)
            trust = self._trust * (weights @ density + 1 - weights.sum(axis=1))
            self._trust = (1 - _SWITCHING) * trust / trust.sum() + _SWITCHING * np.array(
                _FIRST_TRUST
            )
        self._shots.append(shot)

    def choose(self, start_x: float | None) -> None:
        """Move only for a clear gain, and go back to the middle when there is none."""
        if not self._shots:
            return
        table, (_, landings, seconds) = self._table, np.transpose(self._shots)
        places = table.field.width / 2 + _PLACES[:, None] * table.reach

        def chances(landings: Floats, seconds: Floats) -> Floats:
            margins = self._reach.margins(landings - places, seconds)
            return np.asarray(0.5 + 0.5 * np.tanh((margins - _MARGIN) / (2 * _SOFTNESS)))

        anywhere = np.meshgrid(
            np.linspace(0, table.field.width, 15), np.quantile(seconds, (0.2, 0.7))
        )
        weights = self._trust @ self._weights(start_x)
        values = chances(landings, seconds) @ weights
        values += (1 - weights.sum()) * chances(*(each.ravel() for each in anywhere)).mean(axis=1)
        here, middle = np.interp((self.place, 0), _PLACES, values)
        if values.max() - middle < (_WORTH_MOVING if self.place else _WORTH_LEAVING_MIDDLE):
            self.place = 0.0
        elif values.max() - here > _WORTH_MOVING:
            self.place = float(_PLACES[values.argmax()])

    def _watch_lying_ball(self, ball: Point | None, now: float) -> None:
        if ball is None or ball[1] > _FAR_PART * self._table.contact_y:
            self._lying = None
        elif self._lying is None or math.dist(ball, self._lying[1:]) > _LYING[0]:
            self._lying = (now, *ball)
        lying, times = self._lying, sorted(self._lying_times) or [0.0]
        if lying and now - lying[0] > _LYING[1] and times[len(times) // 2] > _TIME_TO_MOVE:
            if self._chosen_for != lying[0]:
                self._chosen_for = lying[0]
                self.choose(lying[1])
        elif math.isnan(self._chosen_for):
            self._chosen_for = -math.inf
            self.choose(None)

    def _weights(self, start_x: float | None) -> Floats:
        """[forecaster, shot]. What each row lacks of 1 is spread over the whole line."""
        decays, spreads = np.array(_FORECASTERS).T[..., None]
        weights = decays ** np.arange(len(self._shots), 0, -1)
        if start_x is not None:
            gaps = (np.transpose(self._shots)[0] - start_x) / self._table.field.width
            weights = weights * np.exp(-0.5 * (gaps / spreads) ** 2)
        return np.asarray(weights / (weights.sum(axis=1, keepdims=True) + _UNFORESEEN))
