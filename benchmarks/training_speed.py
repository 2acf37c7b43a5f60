"""Seconds to a 98% save rate on the paper task, beside Stable-Baselines3, on one thread.

Every learner has the same simulator and the same test for having got there, and the time spent
on that test is left out. Stable-Baselines3's settings are the quickest that a search found.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

from goalie_core.field import ACTION_SPEEDS
from goalie_learning import networks
from goalie_learning.checkpoint import load_checkpoint
from goalie_learning.config import make_config
from goalie_learning.evaluation import validate
from goalie_learning.q_learning import q_learning
from goalie_learning.run import begin
from goalie_sim.env_config import TRAINING, EnvConfig
from goalie_sim.envs import GoalieEnv
from tests.support.commands import goalie

TARGET = 0.98
GIVE_UP_AFTER = 150.0
CHECK_EVERY = 0.5

SETTINGS = {
    DQN: {
        "num_envs": 64,
        "learning_rate": 2e-3,
        "buffer_size": 20_000,
        "learning_starts": 1000,
        "batch_size": 128,
        "gamma": 0.95,
        "n_steps": 5,
        "train_freq": 1,
        "target_update_interval": 1000,
        "exploration_fraction": 0.001,
        "exploration_final_eps": 0.03,
    },
    PPO: {
        "num_envs": 64,
        "learning_rate": 1e-3,
        "n_steps": 8,
        "batch_size": 128,
        "n_epochs": 1,
        "gamma": 0.95,
        "gae_lambda": 0.8,
        "ent_coef": 0.01,
    },
}


class PaperFeatures(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 256)
        self.layers = nn.Sequential(
            nn.Conv2d(4, 16, 15, stride=4, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 4, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(512, 256),
            nn.ReLU(),
        )

    def forward(self, observations):
        return self.layers(observations)


class BatchedVecEnv(DummyVecEnv):
    """Gives Stable-Baselines3 the vectorised simulator, so that stepping costs it nothing."""

    def __init__(self, num_envs: int, seed: int):
        super().__init__([GoalieEnv] * num_envs)
        self._env = EnvConfig().make(num_envs, np.random.default_rng([seed, TRAINING]))

    def reset(self):
        return self._env.observe().frames

    def step_wait(self):
        rewards = self._env.step(ACTION_SPEEDS[self.actions])
        self._env.reset(rewards != 0)
        return self._env.observe().frames, rewards, rewards != 0, [{} for _ in rewards]


class Stopwatch(BaseCallback):
    def __init__(self, seed: int, limit: float):
        super().__init__()
        self._seed, self._limit = seed, limit
        self.seconds, self.rate, self._since = 0.0, 0.0, time.perf_counter()

    def _on_step(self) -> bool:
        if (spent := time.perf_counter() - self._since) < CHECK_EVERY:
            return True
        self.seconds += spent

        def keeper(env):
            return ACTION_SPEEDS[self.model.predict(env.observe().frames, deterministic=True)[0]]

        self.rate, reached = validate(keeper, EnvConfig(), self._seed, TARGET)
        self._since = time.perf_counter()
        return not reached and self.seconds < self._limit


def time_baseline(algorithm, seed: int, limit: float = GIVE_UP_AFTER, **changes) -> Stopwatch:
    settings = SETTINGS[algorithm] | changes
    network = {
        "features_extractor_class": PaperFeatures,
        "net_arch": [],
        "optimizer_kwargs": {"fused": True},
    }
    envs = BatchedVecEnv(settings.pop("num_envs"), seed)
    model = algorithm("CnnPolicy", envs, policy_kwargs=network, seed=seed, device="cpu", **settings)
    model.learn(10**7, callback=(stopwatch := Stopwatch(seed, limit)))
    return stopwatch


def time_goalie(seed: int, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        goalie("train", "--task", "paper", "--until", TARGET, "--seed", seed, "--out", out, *flags)
        last = load_checkpoint(Path(out)).metrics[-1]
    return last["seconds"] if last["save_rate"] >= TARGET else np.inf


def sparse_speed_up() -> float:
    """How much faster the paper's network trains with the sparse convolution than with torch's."""
    config, seconds = make_config({"steps": 10_000, "reports": 1}, None, architecture="paper"), []
    for limit in (networks.SPARSE_BELOW, 0):
        with tempfile.TemporaryDirectory() as out, patch.object(networks, "SPARSE_BELOW", limit):
            *_, last = q_learning(begin(config, None, Path(out)))
        seconds.append(last.metrics[-1]["seconds"])
    return seconds[1] / seconds[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # as goalie does for itself
    time_goalie(99, "--network", "paper", "--set", "steps=1000")  # Numba compiles on first use
    time_goalie(99, "--set", "steps=1000")
    times: dict[str, list[float]] = {}
    for seed in seeds:  # in turns, so that all meet the same machine
        row = {
            f"Stable-Baselines3 {each.__name__}": time_baseline(each, seed).seconds
            for each in SETTINGS
        }
        row["goalie, the paper's network"] = time_goalie(seed, "--network", "paper")
        row["goalie, engineered features"] = time_goalie(seed)
        for name, seconds in row.items():
            times.setdefault(name, []).append(seconds)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    faster = min(seconds for name, seconds in medians.items() if name.startswith("Stable"))
    for name, seconds in times.items():
        each = ", ".join(f"{value:.1f}" for value in seconds)
        print(f"{name:<30}{medians[name]:>6.2f} s {faster / medians[name]:>6.1f}x   ({each})")
    print(f"The sparse convolution trains {sparse_speed_up():.1f} times as fast as torch's own.")


if __name__ == "__main__":
    main()
