"""Turning a person's driving, as it was recorded, into demonstrations to imitate."""

import math
from pathlib import Path

import numpy as np

from goalie.bags.corrections import observations
from goalie.bags.recorded_table import table_for
from goalie.bags.recording import Shot, read_recording
from goalie_core.errors import GoalieError
from goalie_core.field import Floats, nearest_actions
from goalie_core.table import Table
from goalie_core.timing import Lookback, Timing
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.loop import recorded_rounds
from goalie_learning.imitation.run import ImitateOptions, imitate_into_folder
from goalie_learning.networks import ACTIONS


def imitate_bags(options: ImitateOptions, bags: list[Path]) -> None:
    """For DAgger each bag is a round. Cloning has only one."""
    if options.method not in ("bc", "dagger") or options.active:
        raise GoalieError("--bag takes --method bc or dagger, and no --active")
    table, is_dagger = table_for(bags, options.load_table()), options.method == "dagger"
    rounds = [_demonstrations(bag, table, with_approval=is_dagger) for bag in bags]
    rounds = rounds if is_dagger else [[shot for shots in rounds for shot in shots]]
    config = options.config(table, rounds=len(rounds))
    imitate_into_folder(options, config, recorded_rounds(rounds), bags=list(map(str, bags)))


def _demonstrations(bag: Path, table: Table, with_approval: bool) -> list[Demonstration]:
    """A person's actions. `with_approval`, a save that they left alone counts too."""
    demonstrations, by_hand, timing = [], 0, Timing.for_table(table)
    for shot in read_recording(bag, table).shots:
        if not shot.in_play:
            continue
        speed_fractions = np.array([shot.speed_fractions[index] for index in shot.in_play], float)
        theirs = np.array([shot.by_hand[index] for index in shot.in_play])
        approved = with_approval and shot.outcome == "save" and not theirs.any()
        labels = np.eye(ACTIONS)[nearest_actions(np.nan_to_num(speed_fractions))]
        labels *= ((theirs | approved) & np.isfinite(speed_fractions))[:, None]
        by_hand += theirs.sum()
        if labels.any():
            positions = table.in_cells(_frame_positions(shot, timing))
            demonstrations.append(
                Demonstration(*observations(shot, timing, table), positions, labels)
            )
    if not by_hand:
        raise GoalieError(f"{bag} has no demonstrations: nobody drove by hand during a shot in it")
    return demonstrations


def _frame_positions(shot: Shot, timing: Timing) -> Floats:
    balls = [ball or (math.nan, math.nan) for ball in shot.balls]
    entries = np.column_stack([shot.rover_xs, balls])
    return np.array([Lookback(shot.times[: i + 1], timing).frames(entries) for i in shot.in_play])
