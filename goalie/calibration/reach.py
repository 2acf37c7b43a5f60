"""The fraction of shots that a rover could reach, whatever drove it."""

import numpy as np

from goalie_core.situation import landing
from goalie_core.table import Table
from goalie_sim.table_env import TableEnv


def reachable_fraction(table: Table, shots: int = 20_000) -> float:
    """It waits in the middle, and goes flat out as soon as two frames have shown the shot."""
    env = TableEnv(table, shots, np.random.default_rng(0))
    dynamics = env.dynamics
    x, seconds = landing(env.situation(), dynamics)
    moving = np.maximum(seconds - dynamics.delay, 0)
    travel = dynamics.top_speed * (moving - dynamics.lag * (1 - np.exp(-moving / dynamics.lag)))
    covered = travel + table.rover.length / 2 + dynamics.ball_radius / 2
    return float(np.mean(np.abs(x - dynamics.width / 2) <= covered))
