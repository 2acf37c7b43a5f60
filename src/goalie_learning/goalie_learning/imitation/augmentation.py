"""DAVE-2's augmentation: normal shifts and rotations, with the labels corrected to match.

A car is shifted off its lane and turned. Here the keeper is shifted along its line, and the ball's
path is turned. The lane's centre is where the demonstrator ends up in that shot.
"""

import numpy as np

from goalie_core.field import (
    ACTION_SPEEDS,
    FRAMES,
    KEEPER_ROW,
    LAST_BALL_Y,
    SIZE,
    Floats,
    nearest_actions,
)
from goalie_core.situation import Situation, landing
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_sim.batched_env import BALL_X, BALL_Y, KEEPER_X, draw
from goalie_sim.paper_env import PaperEnv

_GAP_BINS = np.arange(-SIZE, SIZE + 1.0)


class Augmenter:
    def __init__(self, shots: list[Demonstration]) -> None:
        """It measures the demonstrator: its spreads, and its usual speed at each gap."""
        places = [shot.positions[:, -1] for shot in shots]
        gaps = np.concatenate([each[-1, KEEPER_X] - each[:, KEEPER_X] for each in places])
        misses = np.array([each[-1, KEEPER_X] - each[-1, BALL_X] for each in places])
        labels = np.concatenate([shot.labels for shot in shots])
        self.shift_spread = 2 * float(gaps.std())
        self.turn_spread = 2 * float(np.nan_to_num(np.arctan(misses / LAST_BALL_Y)).std())
        self._width = float(
            np.median([shot.frames[-1, -1, KEEPER_ROW].sum() / 255 for shot in shots])
        )
        # Mirrored, so that the demonstrator is not taken to lean one way.
        asked = labels @ ACTION_SPEEDS
        both_ways, speeds = np.append(gaps, -gaps), np.append(asked, -asked)
        counts = np.histogram(both_ways, _GAP_BINS - 0.5, weights=np.tile(labels.sum(axis=1), 2))[0]
        sums = np.histogram(both_ways, _GAP_BINS - 0.5, weights=speeds)[0]
        self._gaps = _GAP_BINS[:-1][counts > 0]
        self._speeds = np.maximum.accumulate(sums[counts > 0] / counts[counts > 0])

    def perturbed(self, shot: Demonstration, rng: np.random.Generator) -> Demonstration:
        """Each step gets a shift and a turn of its own."""
        places, steps = shot.positions.copy(), len(shot.frames)
        keeper, half = places[:, -1, KEEPER_X].copy(), self._width / 2
        shifted = keeper + rng.normal(0, self.shift_spread, steps).round()
        shift = shifted.clip(half, SIZE - half) - keeper
        ball = places[..., BALL_X] + 1j * places[..., BALL_Y]
        turn = np.exp(1j * rng.normal(0, self.turn_spread, (steps, 1)))
        turned = ball[:, -1:] + (ball - ball[:, -1:]) * turn
        places[..., KEEPER_X] += shift[:, None]
        places[..., BALL_X], places[..., BALL_Y] = turned.real, turned.imag

        gap = keeper[-1] - keeper
        new_gap = gap - shift + _landing(turned) - _landing(ball)
        usual, new_usual = np.interp([gap, new_gap], self._gaps, self._speeds)
        actions = nearest_actions(shot.labels @ ACTION_SPEEDS + (new_usual - usual))
        labels = np.eye(len(ACTION_SPEEDS))[actions] * shot.labelled[:, None]
        return Demonstration(draw(places, self._width), shot.recent, places, labels)


def _landing(path: Floats) -> Floats:
    """In cells, from the ball's last two places, which are complex. 0 where it has no two."""
    now, motion = path[:, FRAMES - 1], path[:, FRAMES - 1] - path[:, FRAMES - 2]
    parts = np.nan_to_num([now.real, now.imag, motion.real, motion.imag, now.real, now.real])
    return np.where(np.isnan(motion), 0, landing(Situation(*parts), PaperEnv.dynamics)[0])
