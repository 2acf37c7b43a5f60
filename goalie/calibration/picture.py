"""A picture of what calibration found, for a person to check."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from goalie.calibration.steps import Calibration
from goalie_core.colours import bgr_of, hex_of
from goalie_core.files import draft_of
from goalie_core.images import size_of
from goalie_core.motors import ACTION_FRACTIONS, Wheels
from goalie_core.view import field_outline, view_of
from goalie_drive.fitting import modelled_travel


def draw_calibration(found: Calibration, path: Path) -> None:
    figure = Figure(figsize=(13, 7), layout="constrained")
    axes = figure.subplot_mosaic("CS;CR", width_ratios=[2, 1])
    _camera(axes["C"], found)
    _speeds(axes["S"], found)
    _responses(axes["R"], found)
    axes["C"].legend(loc="upper center", bbox_to_anchor=(0.5, -0.04), ncol=4)  # hides no corner
    axes["S"].legend(loc="upper left")
    axes["R"].legend(loc="lower right")
    with draft_of(path) as draft:
        figure.savefig(draft, dpi=90)


def _camera(axes: Any, found: Calibration) -> None:
    table, picture = found.table, found.picture
    view = view_of(table, size_of(picture), table.camera.lens)
    axes.imshow(picture[..., ::-1] if picture.ndim == 3 else picture, "gray", vmin=0, vmax=255)
    outline = view.to_pixels(field_outline(table))
    axes.plot(*outline.T, color="tab:green", linewidth=1, label="walls and the rover's line")
    path = view.to_pixels([pose[:2] for pose in found.path], table.rover.marker_height)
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


def _speeds(axes: Any, found: Calibration) -> None:
    motor_model = found.table.motor_model
    wheels, commands = Wheels(motor_model), np.linspace(0, 1, 200).tolist()
    speeds = [np.mean(np.abs(wheels.speeds(command, command))) for command in commands]
    axes.plot(commands, speeds, label="fitted")
    axes.plot(
        *np.transpose([(pulse.level, pulse.speed) for pulse in found.pulses]), ".", label="pulses"
    )
    actions = np.maximum(
        motor_model.top_speed * np.array(ACTION_FRACTIONS), motor_model.start_speed
    )
    axes.plot(motor_model.action_commands, actions, "s", fillstyle="none", label="actions")
    axes.set(title=f"Dead band {motor_model.dead_band:.0%}", xlabel="command", ylabel="speed (m/s)")


def _responses(axes: Any, found: Calibration) -> None:
    motor_model, pulse = (
        found.table.motor_model,
        max(found.pulses, key=lambda pulse: abs(pulse.travel)),
    )
    times = np.linspace(0, pulse.trace[-1, 0], 200)
    axes.plot(
        times,
        np.abs(modelled_travel(times, pulse, motor_model.lag, motor_model.delay)),
        label="fitted",
    )
    axes.plot(pulse.trace[:, 0], np.abs(pulse.trace[:, 1]), ".", label="seen")
    axes.axvspan(0, pulse.duration, color="grey", alpha=0.15, label="commanded")
    title = (
        f"One pulse: delay {1000 * motor_model.delay:.0f} ms, lag {1000 * motor_model.lag:.0f} ms"
    )
    axes.set(title=title, xlabel="seconds", ylabel="travel (m)")
