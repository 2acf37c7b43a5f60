"""The counterparts of the paper's ten figures."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from goalie_core.field import Picture
from goalie_core.files import draft_of
from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_learning.checkpoint import Checkpoint
from goalie_perception.pipeline import Perception
from goalie_sim.paper_env import PaperEnv
from goalie_sim.world import World

_AFTER_THE_SWITCH = {
    "control": "plain look",
    "switch": "rich look",
    "switch-frozen": "rich, convolutions frozen",
}
_WINDOW = 100


def draw_figures(runs: dict[str, Checkpoint], path: Path) -> None:
    figure = Figure(figsize=(12, 12.5), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=[1, 3.2])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    pictures = {"1. The plain look": _look("plain"), "2. The rich look": _look("rich")}
    pictures["3. The simulated camera"], pictures["4. After the paper's preprocessing"] = _camera()
    for axes, (title, picture) in zip(top.subplots(1, 4), pictures.items(), strict=True):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
        axes.set(title=title, xticks=[], yticks=[])

    first, after, shots = bottom.subplots(3, 2)
    for column, (metric, name) in enumerate({"average_q": "Average Q", "loss": "Loss"}.items()):
        _curve(first[column], runs["plain"], metric, "")
        first[column].set_title(f"{5 + column}. {name} on the plain look")
        for run, label in _AFTER_THE_SWITCH.items():
            _curve(after[column], runs[run], metric, label)
        after[column].set_title(f"{7 + column}. {name} after the switch")
        after[column].legend()
    _shots(shots[0], runs["control"], "9. Each shot, staying on the plain look", 0.98)
    _shots(shots[1], runs["switch"], "10. Each shot, after the switch", 0.97)
    with draft_of(path) as draft:
        figure.savefig(draft, dpi=80)


def _look(name: str) -> Picture:
    env = PaperEnv(1, np.random.default_rng(3), name)
    for _ in range(8):
        env.step(np.zeros(1))
    return np.asarray(env.observe().frames[0, -1])


def _camera() -> tuple[Picture, Picture]:
    table = load_table(INFRARED_TABLE).replace(camera={"perception": "picture"})
    world = World(table)
    world.shoot(1)
    while world.ball is None or world.ball[1] < table.field.length / 2:
        world.run_until(world.now + world.frame_period)
    picture = np.asarray(world.capture())
    return picture, Perception(table, world.camera.view.size, None).see(picture, 0).observation


def _curve(axes: Any, run: Checkpoint, metric: str, label: str) -> None:
    axes.plot(
        [row["steps"] / 1000 for row in run.metrics],
        [row[metric] for row in run.metrics],
        label=label,
    )
    axes.set_xlabel("thousand iterations")


def _shots(axes: Any, run: Checkpoint, title: str, papers_rate: float) -> None:
    saved = run.outcomes.numpy() > 0
    recent = [saved[max(shot - _WINDOW, 0) : shot + 1].mean() for shot in range(len(saved))]
    axes.plot(recent, label=f"saves in the last {_WINDOW}")
    axes.plot(np.flatnonzero(~saved), np.zeros((~saved).sum()), "|", color="tab:red", label="goal")
    axes.axhline(papers_rate, color="grey", linestyle=":", label=f"the paper's {papers_rate:.0%}")
    axes.set(title=f"{title}: {saved.sum()} of {len(saved)}", xlabel="shot, while still exploring")
    axes.legend(loc="center right")
