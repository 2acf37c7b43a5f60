"""`goalie imitate`."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import torch

from goalie.bags.recorded_table import table_for
from goalie.bags.recording import read_recording
from goalie.bags.transitions import observations
from goalie_learning.run_folder import claimed, run_files
from goalie.cli.train import settings
from goalie_core.errors import GoalieError
from goalie_core.field import nearest_actions
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_core.timing import Timing
from goalie_learning.checkpoint import Origin
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.experts import load_expert
from goalie_learning.imitation.loop import imitate, recorded_rounds, simulated_rounds
from goalie_learning.imitation.settings import ACTIVE
from goalie_learning.networks import ACTIONS
from goalie_learning.config import imitation_config
from goalie_learning.run import METRICS, POLICY, publish, write_metrics

_ARCHITECTURES = {"centres": "centres", "cnn": "paper", "lstm": "lstm"}


def run(arguments: Namespace) -> None:
    torch.set_num_threads(1)
    table, method = arguments.table and load_table(arguments.table), arguments.method
    if arguments.bag and not arguments.task:
        table = table_for(arguments.bag, table)
    elif not (table or arguments.task):
        raise GoalieError("say what to train on: --task paper, --table FILE, or --bag BAG")
    if arguments.active and (method != "dagger" or arguments.bag):
        raise GoalieError("--active is for --method dagger, with an expert that can be asked")
    changes = (ACTIVE if arguments.active else {}) | settings(arguments.set)
    rounds = _recorded_rounds(arguments.bag, table, method)
    changes |= {"rounds": len(rounds)} if rounds else {}
    config = imitation_config(
        method,
        changes,
        table=table,
        architecture=_ARCHITECTURES[arguments.model],
        seed=arguments.seed,
    )
    assert config.imitation is not None
    if rounds:
        teacher = recorded_rounds(rounds)
    else:
        teacher = simulated_rounds(
            load_expert(arguments.expert), config.imitation, config.env_config, config.seed
        )
    with claimed(arguments, run_files(["."])) as work:
        checkpoint, out = imitate(config, teacher), arguments.out
        checkpoint.origin = Origin(
            folder=str(out),
            table=str(arguments.table or ""),
            bags=list(map(str, arguments.bag)),
            expert="" if rounds else arguments.expert,
        )
        write_metrics(checkpoint.metrics, work / METRICS)
        result, labels = publish(checkpoint, work), checkpoint.metrics[-1]["labels"]
    print(
        f"{out / POLICY} saves {result.rate:.2%} of {result.shots:,} unseen shots, "
        f"from {labels:,} labels"
    )


def _recorded_rounds(
    bags: list[Path], table: Table | None, method: str
) -> list[list[Demonstration]]:
    if not bags:
        return []
    if table is None or method not in ("bc", "dagger"):
        raise GoalieError("--bag takes --method bc or dagger, and no --task")
    rounds = [_demonstrations(bag, table, with_approval=method == "dagger") for bag in bags]
    return rounds if method == "dagger" else [[shot for shots in rounds for shot in shots]]


def _demonstrations(bag: Path, table: Table, with_approval: bool) -> list[Demonstration]:
    """A person's actions. For DAgger, a save that they left alone counts too."""
    demonstrations, by_hand = [], 0
    for shot in read_recording(bag, table).shots:
        if not shot.in_play:
            continue
        seen = [observation for _, observation in observations(shot, Timing.for_table(table))]
        speed_fractions = np.array([shot.speed_fractions[index] for index in shot.in_play], float)
        theirs = np.array([shot.by_hand[index] for index in shot.in_play])
        approved = with_approval and shot.outcome == "save" and not theirs.any()
        labels = np.eye(ACTIONS)[nearest_actions(np.nan_to_num(speed_fractions))]
        labels *= ((theirs | approved) & np.isfinite(speed_fractions))[:, None]
        by_hand += theirs.sum()
        if labels.any():
            frames, recent = (np.concatenate(part) for part in zip(*seen, strict=True))
            demonstrations.append(Demonstration(frames, recent, labels))
    if not by_hand:
        raise GoalieError(f"{bag} has no demonstrations: nobody drove by hand during a shot in it")
    return demonstrations
