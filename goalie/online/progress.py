"""How learning is going, for the live page and for learning.html."""

import io
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from goalie.online.journal import Journal
from goalie_core.files import write_atomically
from goalie_learning.evaluation import Score
from goalie_learning.report import embedded

REPORT = "learning.html"
_WINDOW = 30  # shots
_GREY, _BLUE, _GREEN, _RED = "#808a96", "#3b8eea", "#2ea043", "#e5534b"
_STYLE: Any = {  # which reads on the page's dark ground and on the report's white one
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), _GREY),
    **dict.fromkeys(("xtick.color", "ytick.color"), _GREY),
    **{"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False},
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans"],
}


def progress(journal: Journal) -> dict[str, Any]:
    recent = journal.shots[-100:]
    score = Score(len(recent), sum(shot.saved for shot in recent))
    headline = "No shot has been played yet."
    if recent:
        unreachable, (low, high) = sum(not shot.in_reach for shot in recent), score.interval
        headline = (
            f"It saved {score.saves} of the last {score.shots} shots ({score.rate:.0%}; "
            f"95% interval {low:.0%} to {high:.0%}). Goals out of the rover's reach: "
            f"{unreachable} of {score.shots - score.saves}."
        )
    charts = {"The save rate over time": _save_rate, "Where the shots went": _places}
    with mpl.rc_context(_STYLE):
        drawn = {name: _drawn(chart, journal) for name, chart in charts.items() if recent}
    return {"headline": headline, "charts": drawn, "events": list(map(str, journal.events[::-1]))}


def write_report(shown: dict[str, Any], folder: Path) -> None:
    text = Path(__file__).with_name("learning.html.jinja").read_text()
    page = jinja2.Template(text, autoescape=True).render(name=folder.name, **shown)
    write_atomically(folder / REPORT, page.encode())


def _drawn(chart: Any, journal: Journal) -> str:
    figure, svg = Figure(figsize=(5.6, 3)), io.BytesIO()
    figure.subplots_adjust(left=0.11, right=0.98, bottom=0.16, top=0.86)
    chart(axes := figure.subplots(), journal)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return embedded(svg.getvalue(), "svg+xml")


def _save_rate(axes: Any, journal: Journal) -> None:
    saved, first = [shot.saved for shot in journal.shots], journal.total - len(journal.shots)
    ends = np.unique(np.linspace(1, len(saved), 200).round().astype(int))
    scores = [Score(min(end, _WINDOW), sum(saved[max(end - _WINDOW, 0) : end])) for end in ends]
    low, high = 100 * np.transpose([each.interval for each in scores])
    axes.fill_between(first + ends, low, high, color=_BLUE, alpha=0.2, linewidth=0)
    rates = [100 * each.rate for each in scores]
    axes.plot(first + ends, rates, color=_BLUE, label=f"last {_WINDOW} shots")
    for kind, colour in (("promoted", _GREEN), ("rolled back", _RED)):
        if shots := [
            each.shot for each in journal.events if each.kind == kind and each.shot > first
        ]:
            axes.vlines(shots, 0, 100, colour, "dashed", label=kind)
    axes.set(xlabel="shot", ylabel="saved (%), with its 95% interval", ylim=(0, 102))
    axes.locator_params("x", integer=True)


def _places(axes: Any, journal: Journal) -> None:
    shots = [shot for shot in journal.shots[-300:] if shot.place is not None]
    kinds = {
        "saved": [s.place for s in shots if s.saved],
        "goal": [s.place for s in shots if not s.saved and s.in_reach],
        "out of reach": [s.place for s in shots if not s.in_reach],
    }
    colours = (_GREEN, _RED, _GREY)
    bins = np.linspace(0, 1, 13)
    axes.hist(
        list(kinds.values()), bins, stacked=True, color=colours, label=list(kinds), rwidth=0.9
    )
    axes.set(xlabel="where shots arrive", ylabel="shots")
    axes.set_xticks([0, 0.5, 1], ["left", "middle", "right"])
    axes.locator_params("y", integer=True)
