"""`goalie imitate`: one imitated run, in its folder."""

import torch

from goalie_learning.checkpoint import Origin
from goalie_learning.config import RunConfig
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.experts import load_expert
from goalie_learning.imitation.loop import imitate, recorded_rounds, simulated_rounds
from goalie_learning.run import METRICS, publish, summary, write_metrics
from goalie_learning.run_folder import OutFolder, run_files


def imitate_into(
    out: OutFolder, config: RunConfig, origin: Origin, recorded: list[list[Demonstration]]
) -> None:
    """From the `recorded` rounds, or else from the origin's expert."""
    assert config.imitation is not None
    torch.set_num_threads(1)
    if recorded:
        rounds = recorded_rounds(recorded)
    else:
        expert = load_expert(origin.expert)
        rounds = simulated_rounds(expert, config.imitation, config.env_config, config.seed)
    with out.claimed(run_files(["."])) as work:
        checkpoint = imitate(config, rounds).replace(origin=origin)
        write_metrics(checkpoint.metrics, work / METRICS)
        checkpoint = publish(checkpoint, work)
    print(f"{summary(checkpoint, out.path)}, from {checkpoint.metrics[-1]['labels']:,} labels")
