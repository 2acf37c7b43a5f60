"""The fraction of shots that a rover could reach, and what holds it back."""

from typing import Any

import numpy as np

from goalie_core.motors import Wheels
from goalie_core.reach import Reach
from goalie_core.situation import Dynamics, Situation, landing
from goalie_core.table import MotorModel, Table
from goalie_sim.shots import draw_shots

_WORTH_TELLING = 0.005  # of the shots
_MOST_TOLD = 3
_FASTER = 1.3


def reachable_fraction(table: Table, shots: int = 5000) -> float:
    """From rest in the middle."""
    bodies, _ = draw_shots(table, shots, np.random.default_rng(0))
    parts = ("ball_x", "ball_y", "ball_vx", "ball_vy", "x", "speed")
    x, seconds = landing(Situation(*(bodies[part] for part in parts)), Dynamics.of(table))
    return float(np.mean(Reach(table).margins(x - table.field.width / 2, seconds) >= 0))


def what_would_help(table: Table) -> list[str]:
    """The changes that would bring most shots into reach, best first."""
    model, now, gains = table.motor_model, reachable_fraction(table), []
    for advice, changes in _remedies(table, model).items():
        better = {"measured": model.model_copy(update=changes)}
        better |= {"max_speed": changes.get("top_speed", table.motors.max_speed)}
        gains.append((reachable_fraction(table.replace(motors=better)), advice))
    best = [each for each in sorted(gains, reverse=True) if each[0] > now + _WORTH_TELLING]
    return [f"{fraction:.0%} if you {advice}" for fraction, advice in best[:_MOST_TOLD]]


def describe_limits(table: Table) -> str:
    model = table.motor_model
    limits = [
        f"{name} {' and '.join(dict.fromkeys(f'{each:.1f}' for each in pair))} m/s^2"
        for name, pair in (("acceleration", model.acceleration), ("braking", model.braking))
        if pair
    ]
    limits += [f"grip {model.grip:.1f} m/s^2"] if model.grip else []
    limits += [f"turning {model.turn_acceleration:.0f} rad/s^2"] if model.turn_acceleration else []
    limits += [f"{model.command_rate:.0f} commands a second"] if model.command_rate else []
    return ", ".join(limits) or "none but its motors"


def _remedies(table: Table, model: MotorModel) -> dict[str, dict[str, Any]]:
    is_capped = model.top_speed > 0.97 * table.motors.max_speed
    faster = "raise motors.max_speed" if is_capped else "fit faster motors or a fuller battery"
    remedies: dict[str, dict[str, Any]] = {
        f"{faster}, by 30%": {"top_speed": min(_FASTER * model.top_speed, 5)},
        "halve the delay, with a faster camera or a wire to the base": {"delay": model.delay / 2},
        "halve the lag, with a lighter rover or stronger motors": {"lag": max(model.lag / 2, 0.01)},
    }
    if model.acceleration:
        wheels = Wheels(model)
        as_set = table.full_command * wheels.command_knots[-1] / wheels.demand_knots[-1]
        advice = (
            f"raise the base's acceleration limit from about {min(model.acceleration) * as_set:.1f}"
            " (in diff_drive_controller, linear.x.max_acceleration and max_acceleration_reverse;"
            " on Humble, min_acceleration)"
        )
        remedies[advice] = {"acceleration": None, "braking": None}
    if model.grip:
        remedies["fit softer tyres, or put more weight over them"] = {"grip": None}
    if model.command_rate:
        remedies["make the base's firmware read commands more often"] = {"command_rate": None}
    return remedies
