"""policy.onnx: a network, and the metadata needed to play it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from goalie_core.errors import GoalieError
from goalie_core.field import ACTION_SPEEDS, FRAMES, SIZE, Floats, Picture
from goalie_core.files import read_limited
from goalie_core.section import validated
from goalie_core.table import Table
from goalie_core.timing import RECENT_STEPS, Timing

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as onnxruntime loads
import onnxruntime

SHIPPED_POLICY = Path(__file__).with_name("default_policy.onnx")
METADATA_KEY = "goalie"
STATE = "state"
UNSEALED = "0" * 64
MAX_POLICY_BYTES = 200_000_000
_SAME_WITHIN = 0.15
_SAME_TIME_WITHIN = 0.02

SpeedFraction = Annotated[float, pydantic.Field(ge=-1, le=1)]
Age = Annotated[float, pydantic.Field(ge=0, le=10)]


class Metadata(pydantic.BaseModel):
    format_version: Literal[1] = 1
    action_speeds: tuple[SpeedFraction, ...] = tuple(ACTION_SPEEDS.tolist())
    step_period: float | None = pydantic.Field(None, ge=0.001, le=2)
    """None for the paper task, which has steps but no seconds."""
    frame_ages: tuple[Age, Age, Age, Age] | None = None
    table: dict[str, float] | None = None
    sha256: str | None = None
    """Of the whole file, with zeros here. ONNX has no checksum of its own."""


def sealed(content: bytes) -> bytes:
    """A policy file whose `sha256` is `UNSEALED`, with its checksum filled in."""
    # The metadata follows the weights, which could hold the same bytes.
    before, _, after = content.rpartition(UNSEALED.encode())
    return before + hashlib.sha256(content).hexdigest().encode() + after


UNITS = {
    **dict.fromkeys(("field width", "field length", "rover length"), "m"),
    **dict.fromkeys(("slowest shot", "fastest shot", "top speed"), "m/s"),
    **{"lag": "s", "delay": "s", "frame rate": "fps"},
}
"""Of `table_parameters`."""


def table_parameters(table: Table) -> dict[str, float]:
    """What a policy depends on."""
    return {
        "field width": table.field.width,
        "field length": table.field.length,
        "rover length": table.rover.length,
        "slowest shot": table.ball.speed[0],
        "fastest shot": table.ball.speed[1],
        "top speed": table.top_speed,
        "lag": table.motor_model.lag,
        "delay": table.motor_model.delay,
        "frame rate": table.camera.fps,
    }


def blank_inputs() -> tuple[Picture, Floats]:
    return np.zeros((1, FRAMES, SIZE, SIZE), np.uint8), np.zeros((1, RECENT_STEPS), np.float32)


def _what_it_lacks(session: onnxruntime.InferenceSession) -> str:
    first, scores = session.get_inputs()[0], session.get_outputs()[0]
    lacks = [f"the `{METADATA_KEY}` metadata, which gives its actions' speeds and its timing"]
    if first.type != "tensor(uint8)" or first.shape[1:] != [FRAMES, SIZE, SIZE]:
        lacks.append(f"a first input of uint8 [N, {FRAMES}, {SIZE}, {SIZE}], not {first.shape}")
    if scores.shape[1:] != [len(ACTION_SPEEDS)]:
        lacks.append(f"an output of [N, {len(ACTION_SPEEDS)}] scores, not {scores.shape}")
    return f"this ONNX file lacks {'; and '.join(lacks)}. Write it with goalie.api.export"


class Policy:
    def __init__(self, path: Path | str) -> None:
        content = read_limited(path, MAX_POLICY_BYTES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            shapes = {each.name: each.shape for each in self._session.get_inputs()}
            self.state_size: int = shapes.pop(STATE, (0, 0))[1]
            self._inputs = list(shapes)
            notes = self._session.get_modelmeta().custom_metadata_map
            if METADATA_KEY not in notes:
                raise GoalieError(f"{path}: {_what_it_lacks(self._session)}")
            keys = json.loads(notes[METADATA_KEY])
            scores, _ = self.step(*blank_inputs(), self.blank_state(1))
        except GoalieError:
            raise
        except Exception:  # onnxruntime's errors share no base class
            raise GoalieError(
                f"{path}: damaged, or not a policy.onnx from `goalie train`"
            ) from None
        self.metadata = validated(Metadata, keys, path)
        self.action_speeds = np.array(self.metadata.action_speeds)
        checksum = self.metadata.sha256
        if checksum and sealed(content.replace(checksum.encode(), UNSEALED.encode())) != content:
            raise GoalieError(f"{path}: damaged: it does not match its checksum")
        if scores.shape != (1, len(self.action_speeds)) or not np.isfinite(scores).all():
            raise GoalieError(f"{path}: its network does not give one score for each action")

    def blank_state(self, num_envs: int) -> Floats:
        """What a shot starts with. It is empty unless the policy is recurrent."""
        return np.zeros((num_envs, self.state_size), np.float32)

    def step(self, frames: Picture, recent: Floats, state: Floats) -> tuple[Floats, Floats]:
        """The scores, and the next state."""
        feed = dict(zip(self._inputs, (frames, recent), strict=False))
        outputs: Any = self._session.run(None, feed | {STATE: state} if self.state_size else feed)
        return outputs[0], outputs[1] if self.state_size else state

    def timing(self, table: Table) -> Timing:
        period, ages = self.metadata.step_period, self.metadata.frame_ages
        return Timing(period, ages) if period and ages else Timing.by_crossing_time(table)

    def misfit(self, table: Table) -> str | None:
        """How this table differs from the one that the policy was trained for."""
        trained = self.metadata.table
        if trained is None:
            return "it was trained on the paper task, which has no lag or delay"
        differences = [
            f"{name} {trained[name]:.3g}, here {value:.3g}"
            for name, value in table_parameters(table).items()
            if abs(trained.get(name, value) - value) > max(_SAME_WITHIN * value, _SAME_TIME_WITHIN)
        ]
        if not differences:
            return None
        return f"it was trained for another table ({'; '.join(differences)})"
