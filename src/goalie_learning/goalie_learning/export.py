"""Writing policy.onnx, once it is known to act as the checkpoint does."""

import io
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from goalie_core.errors import GoalieError
from goalie_core.files import write_atomically
from goalie_learning.networks import QNetwork
from goalie_policy.policy_file import (
    METADATA_KEY,
    STATE,
    UNSEALED,
    Metadata,
    Policy,
    blank_inputs,
    sealed,
)
from goalie_sim.batched_env import BatchedEnv

_CHECKED_STEPS = 12
_TIE = 1e-3
_ON_A_THRESHOLD = 2
"""Observations that may differ because rounding tipped one of the network's comparisons."""


def export(network: QNetwork, metadata: Metadata, env: BatchedEnv, path: Path) -> None:
    names = ["frames", "recent_speeds"] if network.takes_recent_speeds else ["frames"]
    inputs = tuple(torch.from_numpy(each) for each in blank_inputs())[: len(names)]
    outputs = ["scores"]
    if network.state_size:
        names, outputs = [*names, STATE], [*outputs, "next_state"]
        inputs += (torch.zeros(1, network.state_size),)
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        # The newer exporter would take longer to start than training takes.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            inputs,
            buffer,  # type: ignore[arg-type]
            input_names=names,
            output_names=outputs,
            dynamic_axes={name: {0: "N"} for name in names + outputs},
            opset_version=17,
            dynamo=False,
        )
    metadata = metadata.model_copy(update={"sha256": UNSEALED})
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, {METADATA_KEY: metadata.model_dump_json()})
    content = sealed(model.SerializeToString())
    with tempfile.NamedTemporaryFile(suffix=".onnx") as draft:
        Path(draft.name).write_bytes(content)
        check_agreement(Policy(draft.name), network, env)
    write_atomically(path, content)


@torch.no_grad()
def check_agreement(policy: Policy, network: QNetwork, env: BatchedEnv) -> None:
    """In play, the policy must choose the network's best action, or one that ties with it."""
    ours, theirs = torch.zeros(env.num_envs, network.state_size), policy.blank_state(env.num_envs)
    regrets = []
    for _ in range(_CHECKED_STEPS):
        observation = env.observe()
        expected, ours = network.step(network.encode(observation), ours)
        scores, theirs = policy.step(*observation, theirs)
        values, actions = expected.numpy(), scores.argmax(axis=1)
        regrets.append(values.max(axis=1) - values[np.arange(env.num_envs), actions])
        env.reset(env.step(policy.action_speeds[actions]) != 0)
    if np.count_nonzero(~(np.array(regrets) < _TIE)) > _ON_A_THRESHOLD:
        raise GoalieError("the exported policy does not act as the checkpoint does")
