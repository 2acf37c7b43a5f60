"""The training loop, on the same vector environment that Gymnasium users get.

Both recipes play epsilon-greedily and take Adam steps on a squared loss, with no target network.
The fast one learns from Q(lambda) returns over many environments, as PQN does (Gallici et al.,
2024). The paper's plays one environment, and learns from a replay memory after every step.
"""

import copy
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from goalie_core.field import Floats
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.evaluation import validate
from goalie_learning.networks import ACTIONS, QNetwork, adam, network_keeper
from goalie_learning.replay_memory import ReplayMemory, Transitions
from goalie_sim.batched_env import Mask
from goalie_sim.env_config import TRAINING
from goalie_sim.envs import as_observation

_DISTILLATION_WEIGHT = 0.3
_CORRECTIONS_A_BATCH = 32
_LEARNING_STARTS = 500  # frames in the replay memory; a handful would be learnt by heart
_CORRECTION_WEIGHT = 0.005  # so that a person tips close decisions, and cannot undo sure ones

Batch = tuple[Tensor, Tensor, Tensor]
"""Features, actions and the targets for those actions' Q-values."""


class Step(NamedTuple):
    """One step of every environment."""

    features: Tensor
    actions: NDArray[np.int64]
    greedy: Mask
    max_q: Floats
    rewards: Floats
    terminated: Mask
    autoreset: Mask
    """These ignored their actions and began new shots, so there is nothing to learn from them."""


def q_learning(checkpoint: Checkpoint, device: str = "cpu") -> Iterator[Checkpoint]:
    """Carry a run on to its end, giving a new checkpoint after each epoch.

    An epoch has its own seed and takes the shots in flight from the checkpoint before it, and the
    schedules depend on the step alone. So resuming from any checkpoint changes nothing.
    """
    config, recipe, steps = checkpoint.config, checkpoint.config.recipe, checkpoint.steps
    envs, network = config.make_envs(), checkpoint.network().to(device)
    teacher = checkpoint.teacher().to(device) if checkpoint.teacher_weights else None
    optimiser = adam(network, recipe.learning_rate, checkpoint.optimiser_state)
    memory = ReplayMemory(recipe.memory) if config.method == "paper" else None

    for epoch in range(recipe.reports + 1):  # epoch 0 only measures the starting point
        last_step = math.ceil(recipe.steps * epoch / recipe.reports)
        if checkpoint.finished or (checkpoint.metrics and last_step <= steps):
            continue
        cooldown = recipe.cooldown(checkpoint.metrics)
        began, losses, max_qs, outcomes = time.perf_counter(), [], list[float](), list[float]()
        envs.np_random = rng = np.random.default_rng([config.seed, TRAINING, epoch])
        state = [each.numpy() for each in checkpoint.env_state]
        observation = as_observation(envs.reset(options={"state": state})[0])
        features, autoreset = network.encode(observation), np.zeros(recipe.num_envs, bool)
        if memory is not None:
            memory.begin(observation)

        while steps < last_step:
            # Play a rollout.
            rollout = []
            for _ in range(recipe.rollout if memory is None else 1):
                q_values = _q_values(network, features)
                greedy = rng.random(recipe.num_envs) >= recipe.epsilon(steps)
                random_actions = rng.integers(ACTIONS, size=recipe.num_envs)
                actions = np.where(greedy, q_values.argmax(1), random_actions)
                observations, rewards, terminated, _, info = envs.step(actions)
                max_q = q_values.max(1)
                step = Step(features, actions, greedy, max_q, rewards, terminated, autoreset)
                observation, autoreset = as_observation(observations), terminated
                features = network.encode(observation)
                rollout.append(step)
                max_qs += step.max_q[~step.autoreset].tolist()
                outcomes += info["outcome"][terminated].tolist()

            # Make batches of targets.
            batches = []
            if memory is None:
                bootstrap = _q_values(network, features).max(1)
                returns = lambda_returns(rollout, bootstrap, recipe.discount, recipe.q_lambda)
                batches += _minibatches(rollout, returns, recipe.batch, rng)
            else:
                if step.autoreset[0]:
                    memory.begin(observation)
                else:
                    memory.add(actions[0], rewards[0], terminated[0], observation)
                if len(memory) >= min(_LEARNING_STARTS, recipe.memory // 2):
                    transitions = memory.sample(recipe.batch, network.encode, rng)
                    batches.append(_one_step_batch(network, transitions, recipe.discount))

            # Learn from them.
            optimiser.param_groups[0]["lr"] = recipe.learning_rate_at(steps, cooldown)
            for batch in batches:
                inputs, taken, targets = (part.to(device) for part in batch)
                predicted = network.values(inputs)
                loss = mse_loss(predicted.gather(1, taken[:, None])[:, 0], targets)
                if teacher and (anneal := 1 - steps / recipe.distillation_steps) > 0:
                    # Until its Q-values mean something, an imitated policy is held to what it did.
                    with torch.no_grad():
                        teacher_probs = (teacher.sharpness * teacher.values(inputs)).softmax(dim=1)
                    distillation_loss = cross_entropy(network.sharpness * predicted, teacher_probs)
                    loss = loss + _DISTILLATION_WEIGHT * anneal**2 * distillation_loss
                if corrections := checkpoint.corrections:
                    chosen = rng.integers(len(corrections.actions), size=_CORRECTIONS_A_BATCH)
                    shown, wanted = (part[chosen].to(device) for part in corrections)
                    logits = network.sharpness * network.values(shown)
                    loss = loss + _CORRECTION_WEIGHT * cross_entropy(logits, wanted)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
            steps += len(rollout) * recipe.num_envs

        # Validate, and hand over a checkpoint.
        earlier_seconds = checkpoint.metrics[-1]["seconds"] if checkpoint.metrics else 0.0
        seconds = earlier_seconds + (time.perf_counter() - began) * (epoch > 0)
        rate, reached = validate(
            network_keeper(network), config.env_config, config.seed, config.until
        )
        is_cool = cooldown is not None and steps + recipe.num_envs * recipe.rollout >= cooldown[1]
        finished = reached or is_cool or steps >= recipe.steps
        metrics = {
            "steps": steps,
            "seconds": seconds,
            "shots": len(checkpoint.outcomes) + len(outcomes),
            "save_rate": rate,
            "average_q": float(np.mean(max_qs or math.nan)),
            "loss": float(np.mean(losses or math.nan)),
            "exploration": recipe.epsilon(steps),
            "learning_rate": recipe.learning_rate_at(steps, cooldown),
        }
        checkpoint = checkpoint.replace(
            weights=copy.deepcopy(network.state_dict()),
            optimiser_state=copy.deepcopy(optimiser.state_dict()["state"]),
            steps=steps,
            metrics=[*checkpoint.metrics, metrics],
            outcomes=torch.cat([checkpoint.outcomes, torch.tensor(outcomes).to(torch.int8)]),
            env_state=[] if finished else list(map(torch.from_numpy, envs.state)),
            finished=finished,
        )
        yield checkpoint


def lambda_returns(
    rollout: list[Step], bootstrap: Floats, discount: float, q_lambda: float
) -> Floats:
    """Watkins's Q(lambda). `bootstrap` is each environment's best Q-value after the last step."""
    returns = np.empty((len(rollout), len(bootstrap)), np.float32)
    for row, step in zip(returns[::-1], reversed(rollout), strict=True):
        row[:] = step.rewards + discount * ~step.terminated * bootstrap
        # What followed a random action says nothing of the greedy policy, so the trace is cut.
        bootstrap = step.max_q + q_lambda * step.greedy * (row - step.max_q)
    return returns


def _minibatches(
    rollout: list[Step], returns: Floats, size: int, rng: np.random.Generator
) -> list[Batch]:
    features = torch.cat([step.features for step in rollout])
    actions = torch.from_numpy(np.concatenate([step.actions for step in rollout]))
    targets = torch.from_numpy(returns.ravel())
    played = np.flatnonzero(~np.concatenate([step.autoreset for step in rollout]))
    parts = torch.from_numpy(rng.permutation(played)).tensor_split(math.ceil(returns.size / size))
    return [
        (features.index_select(0, part.to(features.device)), actions[part], targets[part])
        for part in parts
        if len(part)
    ]


def _one_step_batch(network: QNetwork, transitions: Transitions, discount: float) -> Batch:
    features, actions, rewards, terminated, next_features = transitions
    bootstrap = torch.from_numpy(_q_values(network, next_features.to(network.device)).max(1))
    return features, actions, rewards + discount * ~terminated * bootstrap


@torch.no_grad()
def _q_values(network: QNetwork, features: Tensor) -> Floats:
    return network.values(features).cpu().numpy()
