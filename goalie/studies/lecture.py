"""The imitation lecture's questions, as measurements on the paper task for one seed.

Each question gives curves: for each name, a list of (x, y).
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from goalie_core.field import Floats, nearest_actions
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.config import imitation_config, make_config
from goalie_learning.evaluation import score, scripted_keeper
from goalie_learning.imitation.experts import from_keeper
from goalie_learning.imitation.loop import imitate, simulated_rounds
from goalie_learning.imitation.settings import ACTIVE
from goalie_learning.networks import network_keeper
from goalie_learning.q_learning import q_learning
from goalie_learning.run import begin
from goalie_policy.scripted import intercept
from goalie_sim.batched_env import BatchedEnv
from goalie_sim.env_config import TEST, EnvConfig
from goalie_sim.looks import LOOKS

Curves = dict[str, list[tuple[float, float]]]

_TEST_SHOTS = 2000
_PAPER_ENV = EnvConfig()
_WATCHED_SHOTS = 300
_INTERCEPTOR = scripted_keeper(intercept)
_SMALL = {"rounds": 5, "shots": 6, "updates": 150}
"""A budget at which the methods differ. With their defaults all are near 100%."""
_METHODS = {
    "cloning": ("bc", {"shots": 30, "updates": 750, "augment": 0}),
    "DAgger": ("dagger", _SMALL),
    "SMILe": ("smile", _SMALL),
    "SEARN": ("searn", _SMALL),
}


def watchful(env: BatchedEnv) -> Floats:
    """A scripted demonstrator that moves only once the ball is hidden, at either of two paces."""
    situation = env.situation()
    hurried = np.sin(1e4 * situation.ball_x) > 0  # as good as a coin, and repeatable
    return np.asarray(
        (situation.ball_y > LOOKS["covered"].cover_row)
        * _INTERCEPTOR(env).clip(-1, 1)
        * np.where(hurried, 1, 0.6)
    )


def flawed(env: BatchedEnv) -> Floats:
    """A scripted teacher that never moves faster than one cell a step."""
    return _INTERCEPTOR(env).clip(-0.25, 0.25)


class Lecture:
    def __init__(self, seed: int, scale: float) -> None:
        self._seed, self._scale = seed, scale

    def labels(self) -> Curves:
        curves: Curves = {}
        for name, augment in (("cloning", 0), ("cloning, augmented", 4)):
            runs = [
                self._run("bc", {"shots": shots, "updates": 600, "augment": augment})
                for shots in (3, 10, 30, 100)
            ]
            curves[name] = [(run.metrics[-1]["labels"], self._rate(run)) for run in runs]
        longer = {"rounds": 12, "shots": 6, "updates": 120}
        methods: dict[str, tuple[str, dict[str, Any]]] = {
            "DAgger": ("dagger", {}),
            "active DAgger": ("dagger", ACTIVE),
            "SMILe": ("smile", {}),
            "SEARN": ("searn", {"rounds": 8}),
        }
        for name, (method, changes) in methods.items():
            curves[name] = [
                (row["labels"], row["save_rate"])
                for row in self._run(method, longer | changes).metrics
            ]
        return curves

    def horizon(self) -> Curves:
        """Slower balls make longer shots. Every learner gets about the same number of labels."""
        curves: Curves = {"cloning": [], "DAgger": []}
        for pace in (2, 1, 0.5, 0.25):
            env_config = EnvConfig(pace=pace)
            for name, curve in curves.items():
                method, changes = _METHODS[name]
                run = self._run(
                    method, changes | {"shots": max(round(changes["shots"] * pace), 2)}, env_config
                )
                curve.append(self._errors_a_shot(run, env_config))
        return curves

    def first_policy(self) -> Curves:
        return {
            name: [
                (start, self._rate(self._run(method, changes | {"random_start": start})))
                for start in (False, True)
            ]
            for name, (method, changes) in _METHODS.items()
        }

    def noise(self) -> Curves:
        return {
            name: [
                (noise, self._rate(self._run(method, changes | {"expert_noise": noise})))
                for noise in (0, 0.3, 0.6)
            ]
            for name, (method, changes) in _METHODS.items()
        }

    def warm_start(self) -> Curves:
        parents = {
            "from scratch": None,
            "from a brief DAgger": self._run("dagger", _SMALL),
            "from a flawed teacher": self._run("dagger", _SMALL | {"shots": 30}, expert=flawed),
        }
        curves = {}
        for name, parent in parents.items():
            changes = {"steps": str(self._scaled(150_000)), "reports": "25"}
            config = make_config(changes, parent.config if parent else None, seed=self._seed)
            with tempfile.TemporaryDirectory() as scratch:
                *_, run = q_learning(begin(config, parent, Path(scratch)))
            curves[name] = [(row["steps"], row["save_rate"]) for row in run.metrics]
        return curves

    def memory(self) -> Curves:
        env_config = EnvConfig(look="covered")
        changes = {"shots": self._scaled(800) + 1, "updates": 800, "augment": 0}
        runs = {
            name: self._run("bc", changes, env_config, watchful, model)
            for name, model in (("CNN", "paper"), ("LSTM", "lstm"))
        }
        rates = {name: self._rate(run, env_config) for name, run in runs.items()}
        shots = self._scaled(_TEST_SHOTS)
        rates["the demonstrator"] = score(watchful, env_config, shots, self._seed).rate
        return {name: [(index, rate)] for index, (name, rate) in enumerate(rates.items())}

    def _scaled(self, count: int) -> int:
        return max(round(count * self._scale), 1)

    def _run(
        self,
        method: str,
        changes: dict[str, Any],
        env_config: EnvConfig = _PAPER_ENV,
        expert: Callable[[BatchedEnv], Floats] = _INTERCEPTOR,
        model: str = "centres",
    ) -> Checkpoint:
        changes = changes | {
            "updates": self._scaled(changes["updates"]),
            "validation_shots": self._scaled(500),
        }
        config = imitation_config(method, changes, architecture=model, seed=self._seed)
        assert config.imitation is not None
        round_source = simulated_rounds(
            from_keeper(expert), config.imitation, env_config, self._seed
        )
        return imitate(config, round_source, env_config, quiet=True)

    def _rate(self, run: Checkpoint, env_config: EnvConfig = _PAPER_ENV) -> float:
        keeper = network_keeper(run.network())
        return score(keeper, env_config, self._scaled(_TEST_SHOTS), self._seed).rate

    def _errors_a_shot(self, run: Checkpoint, env_config: EnvConfig) -> tuple[float, float]:
        """A shot's mean length, and its steps that are two or more actions from the expert's."""
        env = env_config.make(_WATCHED_SHOTS, np.random.default_rng([self._seed, TEST]))
        keeper, steps, errors = network_keeper(run.network()), 0, 0
        while env.num_envs:
            speed_fractions = keeper(env)
            wrong = (
                np.abs(nearest_actions(speed_fractions) - nearest_actions(_INTERCEPTOR(env))) > 1
            )
            steps, errors = steps + env.num_envs, errors + int(wrong.sum())
            env = env.select(np.flatnonzero(env.step(speed_fractions) == 0))
        return steps / _WATCHED_SHOTS, errors / _WATCHED_SHOTS
