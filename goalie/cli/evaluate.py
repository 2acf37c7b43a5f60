"""`goalie eval`."""

import json
import sys
from argparse import Namespace

from goalie_core.table_file import load_table
from goalie_sim.env_config import EnvConfig
from goalie_learning.evaluation import compare
from goalie_policy.policy_file import Policy


def run(arguments: Namespace) -> None:
    policy, table = Policy(arguments.policy), arguments.table and load_table(arguments.table)
    env_config = EnvConfig(table, policy.timing(table) if table else None, arguments.look)
    scores = compare(policy, env_config, arguments.shots, arguments.seed)
    if misfit := table and policy.misfit(table):
        print(f"goalie: {arguments.policy} may not suit this table: {misfit}", file=sys.stderr)
    if arguments.json:
        results = {name: score.as_json() for name, score in scores.items()}
        print(json.dumps(results.pop("policy") | {"baselines": results, "misfit": misfit}))
        return
    print(f"{'keeper':<18}{'saves':>8}{'rate':>9}   95% interval, {arguments.shots:,} shots")
    for name, score in scores.items():
        low, high = score.interval
        print(f"{name:<18}{score.saves:>8,}{score.rate:>9.2%}   {low:.2%} to {high:.2%}")
