"""`goalie eval`: a policy and the scripted baselines, on the same shots."""

import json
from typing import NamedTuple

from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_learning.evaluation import Score, learned_keeper, score, scripted_keeper
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import BASELINES
from goalie_sim.env_config import EnvConfig


class Comparison(NamedTuple):
    policy: Score
    baselines: dict[str, Score]
    misfit: str | None
    """How the table differs from the one that the policy was trained for."""

    def as_json(self) -> str:
        baselines = {name: each.as_json() for name, each in self.baselines.items()}
        return json.dumps(self.policy.as_json() | {"baselines": baselines, "misfit": self.misfit})

    def as_text(self) -> str:
        lines = [
            f"{'keeper':<18}{'saves':>8}{'rate':>9}   95% interval, {self.policy.shots:,} shots"
        ]
        for name, each in ({"policy": self.policy} | self.baselines).items():
            low, high = each.interval
            lines.append(f"{name:<18}{each.saves:>8,}{each.rate:>9.2%}   {low:.2%} to {high:.2%}")
        return "\n".join(lines)


def compare(policy: Policy, table: Table | None, look: str, shots: int, seed: int) -> Comparison:
    """Without a table, on the paper task."""
    if table is None and policy.metadata.table is not None:
        raise GoalieError("this policy was trained for a table: score it with --table, not --task")
    env_config = EnvConfig(table, policy.timing(table) if table else None, look)
    baselines = {
        name: score(scripted_keeper(script), env_config, shots, seed)
        for name, script in BASELINES.items()
    }
    learned = score(learned_keeper(policy), env_config, shots, seed)
    return Comparison(learned, baselines, policy.misfit(table) if table else None)
