"""The share of shots that a rover could reach, whatever drove it."""

import numpy as np

from goalie_core.situation import landing
from goalie_core.table import Table
from goalie_sim.table_task import TableTask


def reachable_share(table: Table, shots: int = 20_000) -> float:
    """It waits in the middle, and goes flat out as soon as two frames have shown the shot."""
    task = TableTask(table, shots, np.random.default_rng(0))
    pitch = task.pitch
    x, seconds = landing(task.situation(), pitch)
    moving = np.maximum(seconds - pitch.delay, 0)
    travel = pitch.top_speed * (moving - pitch.lag * (1 - np.exp(-moving / pitch.lag)))
    covered = travel + table.rover.length / 2 + pitch.ball_radius / 2
    return float(np.mean(np.abs(x - pitch.width / 2) <= covered))
