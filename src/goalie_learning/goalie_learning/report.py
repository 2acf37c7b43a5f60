"""report.html: one run's curves, goals and play, in a single file."""

import base64
import io
import shlex
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from goalie_core.field import Floats
from goalie_core.files import write_atomically
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.evaluation import Keeper, Score, play_shots
from goalie_policy.policy_file import UNITS
from goalie_sim.env_config import TEST

TEST_SHOTS = 2000
_CURVES = {"save_rate": "Save rate (validation)", "average_q": "Average Q", "loss": "Loss"}
_UNUSED = {
    "fast": {"memory"},
    "paper": {"rollout", "q_lambda"},
    "bc": {"expert_decay"},
    "recorded": {"shots", "expert_decay", "expert_noise", "random_start"},
}
_UNUSED_AT_ZERO = {"distillation_steps", "patience", "unsure_above"}
_ANIMATION_STEPS = 160


def write_report(checkpoint: Checkpoint, keeper: Keeper, path: Path) -> Score:
    config = checkpoint.config
    saved, places = play_shots(keeper, config.env_config, TEST_SHOTS, config.seed, TEST)
    result = Score(TEST_SHOTS, int(saved.sum()))
    template = jinja2.Template(
        Path(__file__).with_name("report.html.jinja").read_text(), autoescape=True
    )
    page = template.render(
        name=Path(checkpoint.origin.folder or path.parent).resolve().name,
        origin=checkpoint.origin,
        command=_eval_command(checkpoint),
        config=config,
        last=checkpoint.metrics[-1],
        score=result,
        settings=_settings(checkpoint),
        parameters={
            name: (value, UNITS[name]) for name, value in (config.metadata.table or {}).items()
        },
        charts=[embedded(chart, "svg+xml") for chart in _charts(checkpoint, places[~saved])],
        animation=embedded(_animation(checkpoint, keeper), "gif"),
    )
    write_atomically(path, page.encode())
    return result


def _settings(checkpoint: Checkpoint) -> dict[str, float]:
    """Only those that the run used."""
    config = checkpoint.config
    if config.imitation:
        settings = config.imitation.model_dump(exclude={"method"}) | {"width": config.recipe.width}
        unused = (
            _UNUSED["recorded"] if checkpoint.origin.bags else _UNUSED.get(config.imitation.method)
        )
    else:
        settings, unused = config.recipe.model_dump(), _UNUSED[config.method]
    return {
        name: value
        for name, value in settings.items()
        if name not in (unused or ()) and (value or name not in _UNUSED_AT_ZERO)
    }


def _eval_command(checkpoint: Checkpoint) -> str:
    """The one that plays the report's own shots."""
    config, origin = checkpoint.config, checkpoint.origin
    table = ["--table", origin.table or "table.yaml"]
    env = table if config.table else ["--task", "paper", "--look", config.look]
    policy = str(Path(origin.folder) / "policy.onnx")
    shots = ["--shots", str(TEST_SHOTS), "--seed", str(config.seed)]
    return shlex.join(["goalie", "eval", policy, *env, *shots])


def _charts(checkpoint: Checkpoint, goal_places: Floats) -> list[bytes]:
    figure = Figure(figsize=(4.4, 2.9))
    figure.subplots_adjust(left=0.14, right=0.96, bottom=0.17, top=0.89)
    axes, charts = figure.subplots(), []

    def finish(title: str, across: str) -> None:
        axes.set(title=title, xlabel=across)
        axes.spines[["top", "right"]].set_visible(False)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        charts.append(svg.getvalue())
        axes.clear()

    unit = "labels" if checkpoint.config.imitation else "steps"
    steps = [row[unit] / 1000 for row in checkpoint.metrics]
    for name, title in _CURVES.items():
        if name in checkpoint.metrics[0]:
            axes.plot(steps, [row[name] for row in checkpoint.metrics], ".-", markersize=3)
            finish(title, f"thousand {unit}")
    counts, _, _ = axes.hist(goal_places, bins=25, range=(0, 1), color="tab:red")
    axes.set_ylim(0, max(5, 1.1 * np.max(counts)))
    finish(f"Where the goals go in ({len(goal_places)})", "left wall to right wall")
    return charts


def _animation(checkpoint: Checkpoint, keeper: Keeper) -> bytes:
    env, frames = checkpoint.config.env_config.make(1, np.random.default_rng(1)), []
    for _ in range(_ANIMATION_STEPS):
        frames.append(Image.fromarray(env.observe().frames[0, -1]))
        env.reset(env.step(keeper(env)) != 0)
    gif = io.BytesIO()
    frames[0].save(gif, "gif", save_all=True, append_images=frames[1:], duration=50, loop=0)
    return gif.getvalue()


def embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
