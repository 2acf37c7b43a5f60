"""Tables that have drifted from their files: record 100 shots, learn from them, and score.

The recording is made by the real nodes, with the simulator alone knowing the drifted parameters.
All policies are scored on the same unseen shots of the drifted table.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from goalie_core.table import Table
from goalie_core.table_file import update_table
from goalie_learning.checkpoint import load_checkpoint
from goalie_learning.evaluation import learned_keeper, score
from goalie_policy.policy_file import Policy
from goalie_sim.env_config import EnvConfig
from tests.support.commands import Running, goalie
from tests.support.random_tables import random_table
from tests.support.stand_in import isolate

SHOTS = 10_000

DRIFTS = [
    {"lag": 2},
    {"top_speed": 0.75, "restitution": 0.75},
    {"lag": 2, "top_speed": 0.75, "restitution": 0.75},
    {"delay": 1.8, "speed": 1.3},
    {"lag": 1.5, "delay": 1.4, "top_speed": 0.85, "speed": 1.2, "restitution": 0.8},
]
"""Factors on the file's parameters."""


def drifted(table: Table, factors: dict[str, float]) -> Table:
    motor_model = table.motor_model.model_dump()
    motor_model |= {
        name: motor_model[name] * factor for name, factor in factors.items() if name in motor_model
    }
    return table.replace(
        motors={"measured": motor_model},
        field={"restitution": table.field.restitution * factors.get("restitution", 1)},
        ball={"speed": [each * factors.get("speed", 1) for each in table.ball.speed]},
    )


def run_table(seed: int, factors: dict[str, float], folder: Path) -> None:
    filed = random_table(seed).truth
    truth, true_file = drifted(filed, factors), folder / "true.yaml"
    for name, table in {"filed.yaml": filed, "true.yaml": truth}.items():
        update_table(folder / name, table.model_dump(exclude_none=True))
    goalie("train", "--table", folder / "filed.yaml", "--out", folder / "old")
    goalie("train", "--table", true_file, "--set", "reports=50", "--out", folder / "true")

    sim = ["sim", "--fast", "--shots", 100, "--namespace", f"drift{seed}"]
    keeper = [*sim, "--table", folder / "filed.yaml", "--policy", folder / "old/policy.onnx"]
    with closing(Running([*keeper, "--nodes", "perception,policy,drive"], folder / "log")):
        goalie(*sim, "--table", true_file, "--nodes", "simulator", "--record", folder / "bag")
    fine_tuning = ["--from", folder / "old", "--bag", folder / "bag"]
    goalie("train", "--table", folder / "filed.yaml", *fine_tuning, "--out", folder / "new")

    rates = {}
    for name in ("old", "new", "true"):
        policy = Policy(folder / name / "policy.onnx")
        rates[name] = score(
            learned_keeper(policy), EnvConfig(truth, policy.timing(truth)), SHOTS, 1
        ).rate
    metrics = load_checkpoint(folder / "true").metrics
    needed = next(
        row["shots"] for row in metrics if row["save_rate"] >= metrics[-1]["save_rate"] - 0.01
    )
    print(
        f"table {seed}, {factors}: old policy {rates['old']:.2%}, "
        f"after 100 shots {rates['new']:.2%}, "
        f"trained on the true parameters {rates['true']:.2%}, "
        f"which took {needed:,.0f} shots to come within a point",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=100, help="the first table's seed")
    first = parser.parse_args().first
    isolate(92)
    for seed, factors in enumerate(DRIFTS, first):
        with tempfile.TemporaryDirectory() as folder:
            run_table(seed, factors, Path(folder))


if __name__ == "__main__":
    main()
