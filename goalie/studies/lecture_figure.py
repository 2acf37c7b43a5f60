"""`goalie lecture`: the imitation lecture's questions, answered over several seeds."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from tqdm import tqdm

from goalie.studies.lecture import Curves, Lecture
from goalie_core.files import draft_of, write_atomically
from goalie_learning.run_folder import OutFolder

_RESULTS, _FIGURE = "results.json", "lecture.png"
_QUESTIONS: dict[str, dict[str, Any]] = {
    "labels": {
        "title": "How far do labels go?",
        "xlabel": "expert labels",
        "xscale": "log",
        "ylim": (0, 1.03),
    },
    "horizon": {
        "title": "How do errors grow with the horizon?",
        "xlabel": "steps a shot",
        "ylabel": "errors a shot",
        "xscale": "log",
        "yscale": "log",
        **{f"{axis}{key}": [5, 10, 20, 40, 80] for axis in "xy" for key in ("ticks", "ticklabels")},
    },
    "first_policy": {
        "title": "Does the first policy matter?",
        "xticks": [0, 1],
        "xticklabels": ["expert", "random"],
    },
    "noise": {
        "title": "What if the expert is noisy?",
        "xlabel": "fraction of its actions that are random",
    },
    "warm_start": {
        "title": "Does imitation help Q-learning?",
        "xlabel": "Q-learning steps",
        "xticks": range(0, 150_001, 50_000),
    },
    "memory": {"title": "A demonstrator who remembers", "xticks": [], "xlim": (-0.5, 2.5)},
}


def run_lecture(out: OutFolder, seeds: int, scale: float) -> None:
    torch.set_num_threads(1)
    answers: dict[str, list[Curves]] = {question: [] for question in _QUESTIONS}
    with out.claimed([Path(_RESULTS), Path(_FIGURE)]) as work:
        for seed, question in tqdm(list(product(range(seeds), _QUESTIONS)), unit="question"):
            answers[question].append(getattr(Lecture(seed, scale), question)())
        write_atomically(work / _RESULTS, json.dumps(answers, default=float).encode())
        summarise(answers, work / _FIGURE)


def summarise(answers: dict[str, list[Curves]], path: Path) -> None:
    figure = Figure(figsize=(14, 8), layout="constrained")
    figure.suptitle(
        f"Means over {len(answers['labels'])} seeds, with bars from the worst to the best"
    )
    for axes, (question, seeds) in zip(figure.subplots(2, 3).flat, answers.items(), strict=True):
        print(_QUESTIONS[question]["title"])
        for name in seeds[0]:
            x, y = np.array([curves[name] for curves in seeds], float).transpose(2, 0, 1)
            x, mean = x.mean(axis=0), y.mean(axis=0)
            bars = np.abs([y.min(axis=0), y.max(axis=0)] - mean)
            axes.errorbar(x, mean, bars, marker="o", markersize=4, elinewidth=0.6, label=name)
            shown = np.unique(np.linspace(0, len(x) - 1, 5).round().astype(int))
            print(
                f"  {name:<24}" + "".join(f"{x[each]:>9.5g}: {mean[each]:<7.4g}" for each in shown)
            )
        axes.set(**{"ylabel": "save rate"} | _QUESTIONS[question])
        axes.minorticks_off()
        axes.legend(fontsize="small")
    with draft_of(path) as draft:
        figure.savefig(draft, dpi=80)
