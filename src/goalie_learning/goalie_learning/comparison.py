"""`goalie eval`: keepers and the scripted baselines, on the same shots."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goalie_core.errors import GoalieError
from goalie_core.field import Floats
from goalie_core.table import Table
from goalie_learning.evaluation import (
    Difference,
    Score,
    learned_keeper,
    play_shots,
    scripted_keeper,
)
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import BASELINES, load_script
from goalie_sim.batched_env import Mask
from goalie_sim.env_config import TEST, EnvConfig


class Result(NamedTuple):
    name: str
    saved: Mask
    places: Floats
    """Where each shot ended, as a fraction of the field's width."""
    misfit: str | None = None
    """How the table differs from the one that a policy was trained for."""

    @property
    def score(self) -> Score:
        return Score(len(self.saved), int(self.saved.sum()))

    def as_json(self, each_shot: bool) -> dict[str, Any]:
        shots = zip(self.saved.tolist(), self.places.round(4).tolist(), strict=True)
        listed = [
            {"outcome": "save" if saved else "goal", "place": place} for saved, place in shots
        ]
        return (
            self.score.as_json()
            | {"misfit": self.misfit}
            | ({"each_shot": listed} if each_shot else {})
        )


class Comparison(NamedTuple):
    keepers: list[Result]
    baselines: list[Result]

    def as_json(self, each_shot: bool = False) -> dict[str, Any]:
        """The first keeper's figures are at the top, and each other has its gain over the first."""
        first, *others = self.keepers
        result = first.as_json(each_shot)
        result["baselines"] = {each.name: each.score.as_json() for each in self.baselines}
        for each in others:
            gain = Difference.between(first.saved, each.saved)
            keys = {
                "name": each.name,
                "difference": gain.rate,
                "difference_interval": gain.interval,
            }
            result.setdefault("others", []).append(keys | each.as_json(each_shot))
        return result

    def __str__(self) -> str:
        first, *others = self.keepers
        rows = [*(self.keepers if others else [first._replace(name="policy")]), *self.baselines]
        width = max(len(each.name) for each in rows) + 2
        lines = [
            f"{'keeper':<{width}}{'saves':>8}{'rate':>9}   95% interval, {len(first.saved):,} shots"
        ]
        for each in rows:
            (_, saves), (low, high) = each.score, each.score.interval
            lines.append(
                f"{each.name:<{width}}{saves:>8,}{each.score.rate:>9.2%}   {low:.2%} to {high:.2%}"
            )
        for each in others:
            gain = Difference.between(first.saved, each.saved)
            verdict = (
                "better than"
                if gain.interval[0] > 0
                else "worse than"
                if gain.interval[1] < 0
                else "not told apart from"
            )
            lines.append(f"{each.name} is {verdict} {first.name}: {gain}")
        return "\n".join(lines)


def compare(
    names: Sequence[Path | str], table: Table | None, look: str, shots: int, seed: int
) -> Comparison:
    """Each name is a policy, a run's folder or a script. Without a table, on the paper task."""

    def played(name: str) -> Result:
        script, timing, misfit = BASELINES.get(name) or load_script(name), None, None
        if script:
            keeper = scripted_keeper(script)
        else:
            policy = Policy(Path(name, "policy.onnx") if Path(name).is_dir() else name)
            if table is None and policy.metadata.table is not None:
                raise GoalieError(
                    f"{name} was trained for a table: score it with --table, not --task"
                )
            keeper = learned_keeper(policy)
            timing, misfit = (policy.timing(table), policy.misfit(table)) if table else (None, None)
        return Result(
            name, *play_shots(keeper, EnvConfig(table, timing, look), shots, seed, TEST), misfit
        )

    return Comparison([played(str(name)) for name in names], list(map(played, BASELINES)))
