"""Writing policy.onnx, once it is known to act as the checkpoint does."""

import copy
import logging
import tempfile
from itertools import chain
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

_OPSET = 18
_CHECKED_STEPS = 12
_TIE = 1e-3
_ON_A_THRESHOLD = 2
"""Observations that may differ because rounding tipped one of the network's comparisons."""
_TRACES: dict[str, onnx.ModelProto] = {}


def export(network: QNetwork, metadata: Metadata, env: BatchedEnv, path: Path) -> None:
    model, metadata = _as_onnx(network), metadata.model_copy(update={"sha256": UNSEALED})
    onnx.helper.set_model_props(model, {METADATA_KEY: metadata.model_dump_json()})
    content = sealed(model.SerializeToString())
    with tempfile.NamedTemporaryFile(suffix=".onnx") as draft:
        Path(draft.name).write_bytes(content)
        check_agreement(Policy(draft.name), network, env)
    write_atomically(path, content)


def _as_onnx(network: QNetwork) -> onnx.ModelProto:
    """Tracing takes seconds, so networks that differ only in their numbers share one trace."""
    if (key := network.structure) is None:
        return _traced(network)
    if key not in _TRACES:
        _TRACES[key] = _traced(network)
    model, tensors = (
        copy.deepcopy(_TRACES[key]),
        dict(chain(network.named_parameters(), network.named_buffers())),
    )
    for stored in model.graph.initializer:
        if stored.name in tensors:
            values = tensors[stored.name].detach().cpu().numpy()
            stored.CopyFrom(onnx.numpy_helper.from_array(values, stored.name))
    return model


def _traced(network: QNetwork) -> onnx.ModelProto:
    frames, recent = (torch.from_numpy(each.repeat(2, axis=0)) for each in blank_inputs())
    inputs, outputs = {"frames": frames}, ["scores"]  # two of each, or the batch's size is fixed
    if network.takes_recent_speeds:
        inputs["recent_speeds"] = recent
    if network.state_size:
        inputs[STATE], outputs = torch.zeros(2, network.state_size), [*outputs, "next_state"]
    shapes = torch.export.ShapesCollection()
    for each in inputs.values():
        shapes[each] = {0: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # or it lists torchvision's operators
    program = torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=shapes.dynamic_shapes(network, tuple(inputs.values())),
        opset_version=_OPSET,
        dynamo=True,
        optimize=False,  # onnxruntime does that, and each weight must keep its name
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    graph.ClearField("value_info")
    for value in (*graph.input, *graph.output):
        value.type.tensor_type.shape.dim[0].dim_param = "N"
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, which hold the user's paths
    return model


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
