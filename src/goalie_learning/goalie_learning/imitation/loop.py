"""The loop that every method shares: gather labelled shots, fit a network, validate it.

The methods differ in who plays while gathering, and in what is kept.

    method   who plays                                learns from     the result
    bc       the expert                               its one round   that network
    dagger   the expert or the newest network         all rounds      the best on validation
    smile    the expert or any network, oldest most   this round      the mixture, less the expert
    searn    the expert or any network, newest most   this round      the mixture, less the expert
"""

import copy
import time
from collections.abc import Callable, Sequence

import numpy as np
from tqdm import tqdm

from goalie_core.errors import GoalieError
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.config import RunConfig
from goalie_learning.evaluation import score
from goalie_learning.imitation.augmentation import Augmenter
from goalie_learning.imitation.demonstrations import Demonstration
from goalie_learning.imitation.experts import Expert
from goalie_learning.imitation.models import Vote
from goalie_learning.imitation.rollouts import RolloutCollector
from goalie_learning.imitation.settings import Imitation
from goalie_learning.imitation.supervised import Examples, fit
from goalie_learning.networks import QNetwork, network_keeper
from goalie_sim.env_config import TRAINING, VALIDATION, EnvConfig

_HELD_OUT_EVERY = 7
_ENVS_AT_ONCE = 1000  # gathering holds a second copy of each environment's frames

RoundSource = Callable[[Sequence[QNetwork]], tuple[list[Demonstration], int]]
"""Given the networks so far, a round's shots and the count of labels used in all rounds."""


def mixture_weights(settings: Imitation, networks: int) -> list[float]:
    """Each network's part in play, oldest first. The rest is the expert's."""
    kept = settings.expert_decay
    if not settings.mixes:
        return [1 - kept**networks] if networks else []
    weights = [(1 - kept) * kept**age for age in range(networks)]
    return weights if settings.method == "smile" else weights[::-1]


def simulated_rounds(
    expert: Expert, settings: Imitation, env_config: EnvConfig, seed: int
) -> RoundSource:
    rng = np.random.default_rng([seed, TRAINING])
    collector = RolloutCollector(expert, settings, rng)

    def next_round(networks: Sequence[QNetwork]) -> tuple[list[Demonstration], int]:
        players = networks if settings.mixes else networks[-1:]
        weights = mixture_weights(settings, len(networks))
        shots = []
        for start in range(0, settings.shots, _ENVS_AT_ONCE):
            env = env_config.make(min(_ENVS_AT_ONCE, settings.shots - start), rng)
            shots += collector.gather(env, players, weights)
        return shots, collector.questions

    return next_round


def recorded_rounds(rounds: list[list[Demonstration]]) -> RoundSource:
    """Each recording is a round that was played and labelled on the table."""
    counts = np.cumsum([sum(shot.labelled.sum() for shot in shots) for shots in rounds])
    return lambda networks: (rounds[len(networks)], int(counts[len(networks)]))


def imitate(
    config: RunConfig,
    round_source: RoundSource,
    env_config: EnvConfig | None = None,
    quiet: bool = False,
) -> Checkpoint:
    settings, env_config = config.imitation, env_config or config.env_config
    assert settings is not None
    rng, network, networks = (
        np.random.default_rng(config.seed),
        config.new_member(),
        list[QNetwork](),
    )
    examples, held_out = Examples(network, config.stride), Examples(network, config.stride)
    metrics, weights, best, seconds = [], {}, 0.0, 0.0
    for _ in tqdm(range(settings.rounds), unit="round", disable=quiet):
        began = time.perf_counter()
        shots, labels = round_source(networks)
        if settings.method == "bc":
            held_out.add(shots[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY])
            shots = [shot for index, shot in enumerate(shots, 1) if index % _HELD_OUT_EVERY]
        examples = (Examples(network, config.stride) if settings.mixes else examples).add(shots)
        if settings.augment:
            augmenter = Augmenter(shots)
            examples.add(augmenter.perturbed(shot, rng) for shot in shots * settings.augment)
        if not examples:
            raise GoalieError("the expert gave no labels to learn from: play more shots a round")
        network = copy.deepcopy(network)
        loss = fit(network, examples, held_out, settings, rng)
        networks.append(network)
        seconds += time.perf_counter() - began

        mixture = mixture_weights(settings, len(networks))
        result = Vote(list(networks), mixture) if settings.mixes else network
        keeper = network_keeper(result)
        rate = score(keeper, env_config, settings.validation_shots, config.seed, VALIDATION).rate
        metrics.append({"labels": labels, "seconds": seconds, "save_rate": rate, "loss": loss})
        if settings.mixes or rate >= best:
            weights, best = result.state_dict(), rate
    return Checkpoint(config=config, weights=weights, metrics=metrics, finished=True)
