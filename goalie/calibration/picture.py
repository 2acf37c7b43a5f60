"""A picture of what calibration found, for a person to check."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from goalie.calibration.reach import describe_limits
from goalie.calibration.steps import Calibration
from goalie.calibration.trace import WINDOW
from goalie_core.colours import bgr_of, hex_of
from goalie_core.files import draft_of
from goalie_core.images import size_of
from goalie_core.view import field_outline, view_of

_SMOOTHING = 0.06  # seconds either side, over which a rate is taken


def draw_calibration(found: Calibration, path: Path) -> None:
    figure = Figure(figsize=(13, 7), layout="constrained")
    axes = figure.subplot_mosaic("CS;CR", width_ratios=[3, 2])
    _camera(axes["C"], found)
    _check(axes["S"], axes["R"], found)
    axes["C"].legend(loc="upper center", bbox_to_anchor=(0.5, -0.04), ncol=3)  # hides no corner
    axes["R"].legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncol=2)
    with draft_of(path) as draft:
        figure.savefig(draft, dpi=90)


def _camera(axes: Any, found: Calibration) -> None:
    table, picture = found.table, found.picture
    view = view_of(table, size_of(picture), table.camera.lens)
    axes.imshow(picture[..., ::-1] if picture.ndim == 3 else picture, "gray", vmin=0, vmax=255)
    outline = view.to_pixels(field_outline(table))
    axes.plot(*outline.T, color="tab:green", linewidth=1, label="walls and the rover's line")
    path = view.to_pixels(found.check.trace.poses[:, 1:3], table.rover.marker_height)
    axes.plot(*path.T, color="tab:cyan", linewidth=1, label="the rover's path")
    for name, pixel in table.camera.corners or ():
        axes.annotate(
            name, pixel, (0, 6), textcoords="offset points", color="lightgreen", ha="center"
        )
    for index, (x, y, radius) in enumerate(table.camera.reflections):
        label = None if index else "reflections, ignored"
        axes.add_patch(Circle((x, y), radius, fill=False, color="tab:red", label=label))
    for marker in found.markers:
        axes.add_patch(Circle(marker.pixel, 2 * marker.radius, fill=False, color="white"))
    if not table.camera.in_colour:
        axes.set_title(f"The camera: lights are brighter than {table.camera.threshold}")
        return
    axes.set_title("The camera: the rover's discs are ringed")
    for name, colour in (("the ball", table.ball.colour), ("the discs", table.rover.marker_colour)):
        swatch = hex_of(bgr_of(str(colour)))
        axes.plot([], [], "o", color=swatch, mec="grey", ms=10, label=f"{name}: {colour}")


def _check(speed_axes: Any, turn_axes: Any, found: Calibration) -> None:
    """The model goes by the commands alone, on motion that it was not fitted to."""
    table, (trace, error) = found.table, found.check
    times, _, _, heading = trace.poses.T
    modelled = trace.modelled(table, table.motor_model, times)
    for axes, column, seen in ((speed_axes, 0, trace.travel), (turn_axes, 1, heading)):
        for values, style, label in ((seen, ".", "seen"), (modelled[:, column], "-", "the model")):
            before, after = (np.interp(times + way * _SMOOTHING, times, values) for way in (-1, 1))
            rate = (after - before) / (2 * _SMOOTHING)
            axes.plot(times - times[0], rate, style, markersize=3, label=label)
    title = f"New motion: {WINDOW} s ahead, the model is within {1000 * error:.0f} mm"
    speed_axes.set(title=title, ylabel="speed (m/s)")
    limits = textwrap.fill(f"Limits: {describe_limits(table)}", 55)
    turn_axes.set(title=limits, xlabel="seconds", ylabel="turn rate (rad/s)")
