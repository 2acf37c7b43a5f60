"""Fitting the motor model to a trace, in calibration and from play.

A limit that never binds leaves no mark on the errors, so least squares cannot find one by itself.
Each is therefore tried from a guess at which it does bind, and kept if it explains enough.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from goalie.calibration.trace import Windows
from goalie_core.field import Floats
from goalie_core.motors import ACTION_FRACTIONS
from goalie_core.table import MotorModel

Values = dict[str, float]


class Unknown(NamedTuple):
    low: float
    high: float
    scale: float
    """A change that matters."""
    prior: float | None = None
    """If given, the value that holds unless the trace says otherwise. NaN is the guess's own."""


_LIMIT = Unknown(0.01, 3, 0.05)  # a limit is fitted as its reciprocal, in s^2/m
_RAMPS = ("forward_acceleration", "backward_acceleration", "forward_braking", "backward_braking")
_UNKNOWNS = {
    "delay": Unknown(0, 0.6, 0.02),
    "lag": Unknown(0.02, 1, 0.02),
    "top_speed": Unknown(0.05, 5, 0.1),
    "dead_band": Unknown(0, 0.8, 0.03),
    "drag": Unknown(0, 1, 0.5, 0),
    # By how much the commands for a quarter and a half of the top speed miss a straight line.
    "first_bend": Unknown(-0.2, 0.2, 0.02, 0),
    "second_bend": Unknown(-0.2, 0.2, 0.02, 0),
    "full": Unknown(0.1, 1, 0.05),
    "start_fraction": Unknown(0, 0.6, 0.05),
    "turn_integral": Unknown(2, 30, 1),
    "grip": Unknown(0.01, 0.5, 0.05),
    **dict.fromkeys(_RAMPS, _LIMIT),
    "effective_track": Unknown(0.02, 2, 0.007, np.nan),
    "mismatch": Unknown(-0.4, 0.4, 0.02),
    "turn_lag": Unknown(0.02, 3, 0.03),
    "turn_acceleration": Unknown(0.001, 0.25, 0.02),
}
_STRAIGHT = ("delay", "lag", "top_speed", "dead_band", "drag")
_ABSORBING = ("lag", "top_speed")  # which a fit inflates, in place of a limit that it lacks
_BENDS = ("first_bend", "second_bend")
_JUMPS = (0.1, 0.18, 0.3)  # a step has no gradient, so several are tried
_TURNING = ("effective_track", "mismatch", "turn_lag")
_TRAVEL, _TURN = 0, 1
_NOISE = (0.004, 0.03)  # metres and radians; larger errors count in proportion, and not squared
_WORTH_KEEPING = 0.88  # of the cost without it
_NOISE_COST = 0.03  # for each window; no gain is sought below this
_MOST_STEPS = 12
_TIGHTER = 1.7  # times, than a ramp that an earlier fit found
_BRISK = 0.35  # of the largest change of speed in any window
_LONGEST_JITTER = 0.12


class Fit(NamedTuple):
    cost: float
    values: Values


def fit_straight(
    windows: Windows, guess: MotorModel, is_a_base: bool, may_bend: bool
) -> MotorModel:
    """All that shows in the rover's travel. Only a base may top out."""
    start = _values(guess)
    bursts = np.percentile(np.abs(windows.seen[:, _TRAVEL]), 98) / 0.3**2
    ramp = dict.fromkeys(_RAMPS, 1 / max(bursts, 1))
    extras: list[Values] = [ramp, {"grip": 0.4}, *({"start_fraction": each} for each in _JUMPS)]
    extras += [dict.fromkeys(_BENDS, 0.0)] * may_bend
    extras += [{"full": 0.8 * start["full"]}] * (is_a_base and windows.show_a_steady_top_speed)
    return _model(_select(windows, guess, _TRAVEL, _STRAIGHT, extras), guess)


def fit_turning(
    windows: Windows, guess: MotorModel, is_a_base: bool, either_side: bool
) -> MotorModel:
    """All that shows in its heading. With `either_side`, also which wheel is which."""
    sides = ("far", "near") if either_side else (guess.left_wheel,)
    guesses = [guess.model_copy(update={"left_wheel": side}) for side in sides]
    guess = min(guesses, key=lambda each: _fit(windows, each, _TURN, _values(each), _TURNING).cost)
    extras = [{"turn_integral": 6.0}, {"turn_acceleration": 0.1}] * is_a_base
    return _model(_select(windows, guess, _TURN, _TURNING, extras), guess)


def refit_straight(windows: Windows, known: MotorModel) -> MotorModel:
    """From play, which stays within the known limits and so can only show a tighter grip."""
    start, names = _values(known), _STRAIGHT
    best = _fit(windows, known, _TRAVEL, start, names)
    slipping = best.values | {"grip": 0.4, "lag": known.lag, "top_speed": known.top_speed}
    slipped = _fit(windows, known, _TRAVEL, slipping, [*names, "grip"])
    is_tighter = (
        slipped.values["grip"] > start["grip"] and slipped.cost < _WORTH_KEEPING * best.cost
    )
    return _model((slipped if is_tighter else best).values, known).model_copy(
        update=known.model_dump(include={"effective_track", "turn_lag"})
    )


def jitter_of(windows: Windows, model: MotorModel) -> float:
    """An answer that is some time late errs by that time's worth of the change in speed."""
    travel, _, change = windows.modelled(model).T
    brisk = np.abs(change) >= _BRISK * np.abs(change).max()
    lateness = np.abs((travel - windows.seen[:, _TRAVEL])[brisk] / (change[brisk] + 1e-9))
    return round(min(float(np.percentile(lateness, 90)), _LONGEST_JITTER), 3)


def held_to(model: MotorModel, max_speed: float) -> MotorModel:
    """The same rover, whose fastest action is no more than `max_speed`."""
    if not model.start_speed < max_speed < model.top_speed:
        return model
    fractions = np.array(ACTION_FRACTIONS)
    speeds = np.maximum([0, *(model.top_speed * fractions)], model.start_speed)
    commands = [model.dead_band, *_action_commands(_values(model))]
    actions = np.interp(max_speed * fractions, speeds, commands)
    return model.model_copy(update={"top_speed": max_speed, "action_commands": tuple(actions)})


def unsaturated(model: MotorModel) -> MotorModel:
    """The same rover, as it would be if its speed went on rising up to a full command."""
    values = _values(model)
    stretch = (1 - model.dead_band) / (values["full"] - model.dead_band)
    straight = {"full": 1.0, "first_bend": 0.0, "second_bend": 0.0}
    return _model(values | straight | {"top_speed": min(model.top_speed * stretch, 5)}, model)


def rounded(model: MotorModel) -> dict[str, Any]:
    """As it goes in the table file."""

    def short(value: Any) -> Any:
        if isinstance(value, tuple):
            return [short(each) for each in value]
        return round(float(value), 3) if isinstance(value, float) else value

    return {key: short(value) for key, value in model}


def _select(
    windows: Windows, guess: MotorModel, axis: int, names: Sequence[str], extras: list[Values]
) -> Values:
    """Fit `names`, then add whichever extra helps most for as long as one helps enough."""
    known, fixed = _values(guess), {name for extra in extras for name in extra} - {"full"}
    # What the guess already has is a better start than a rule of thumb.
    extras = [
        {name: (name in fixed and known[name]) or each[name] for name in each} for each in extras
    ]
    if _RAMPS[0] in fixed and known[_RAMPS[0]]:  # the drive has kept to it, so it no longer binds
        extras.append({name: _TIGHTER * known[name] for name in _RAMPS})
    as_before = _fit(windows, guess, axis, known, [*names, *sorted(filter(known.get, fixed))])
    best = _fit(windows, guess, axis, known | dict.fromkeys(fixed, 0.0), names)
    while extras:
        starts = [_with(extra, best.values) for extra in extras]
        starts = [
            each | {name: min(each[name], known[name]) for name in _ABSORBING} for each in starts
        ]
        fits = [
            _fit(windows, guess, axis, start, [*names, *extra])
            for start, extra in zip(starts, extras, strict=True)
        ]
        costs = [fit.cost / _worth(extra) for fit, extra in zip(fits, extras, strict=True)]
        if costs[chosen := int(np.argmin(costs))] > best.cost:
            break
        best, names = fits[chosen], [*names, *extras.pop(chosen)]
        if {"start_fraction", _RAMPS[0]} & set(names):  # a rover has one of these at most
            extras = [each for each in extras if not {"start_fraction", _RAMPS[0]} & set(each)]
    return (as_before if as_before.cost < _WORTH_KEEPING**3 * best.cost else best).values


def _with(extra: Values, values: Values) -> Values:
    """A jump leaves the faster speeds as they were, so the dead band ends where it begins."""
    jump = extra.get("start_fraction", 0) * (values["full"] - values["dead_band"])
    return values | extra | {"dead_band": values["dead_band"] + jump}


def _worth(extra: Values) -> float:
    """A jump, a bend or a ceiling that is wrongly believed does more harm than a limit."""
    return _WORTH_KEEPING ** (3 if extra.keys() & {"full", "start_fraction", *_BENDS} else 1)


def _fit(
    windows: Windows, guess: MotorModel, axis: int, start: Values, names: Sequence[str]
) -> Fit:
    unknowns = [_UNKNOWNS[name] for name in names]
    low, high, scale = np.array([each[:3] for each in unknowns]).T
    guessed = _values(guess)
    has_prior = np.array([each.prior is not None for each in unknowns])
    prior = np.array([each.prior for each in unknowns], float)
    prior = np.where(np.isnan(prior), [guessed[name] for name in names], prior)

    def values(numbers: Floats) -> Values:
        return start | dict(zip(names, numbers.tolist(), strict=True))

    def residuals(numbers: Floats) -> Floats:
        errors = windows.errors(_model(values(numbers), guess))[:, axis] / _NOISE[axis]
        return np.concatenate([errors, has_prior * (numbers - prior) / scale])

    first = np.clip([start[name] for name in names], low + scale / 10, high - scale / 10)
    result = least_squares(
        residuals,
        first,
        bounds=(low, high),
        x_scale=scale,
        loss="soft_l1",
        ftol=3e-3,
        max_nfev=_MOST_STEPS,
    )
    return Fit(result.cost + _NOISE_COST * len(windows.seen), values(result.x))


def _values(model: MotorModel) -> Values:
    limits = [*(model.acceleration or (0, 0)), *(model.braking or (0, 0))]
    named = dict(zip(_RAMPS, limits, strict=True))
    named |= {"grip": model.grip or 0, "turn_acceleration": model.turn_acceleration or 0}
    values = {name: limit and 1 / limit for name, limit in named.items()}
    values |= model.model_dump(
        include={"delay", "lag", "top_speed", "dead_band", "drag", "mismatch"}
    )
    values |= {
        "start_fraction": model.start_speed / model.top_speed,
        "full": (model.action_commands or (1,))[-1],
        "effective_track": model.effective_track or 0.1,
        "turn_lag": model.turn_lag or model.lag,
        "turn_integral": model.turn_integral or 0,
        "first_bend": 0,
        "second_bend": 0,
    }
    if model.action_commands:
        bends = np.subtract(model.action_commands, _action_commands(values))
        values["first_bend"], values["second_bend"], _ = bends.tolist()
    return values


def _action_commands(values: Values) -> list[float]:
    dead_band, start = values["dead_band"], values["start_fraction"]
    full, commands = max(values["full"], dead_band + 0.02), [dead_band]
    for fraction, bend in zip(ACTION_FRACTIONS[:2], ("first_bend", "second_bend"), strict=True):
        straight = dead_band + (full - dead_band) * max(fraction - start, 0) / (1 - start)
        commands.append(min(max(straight + values[bend] * (fraction > start), commands[-1]), full))
    return [*commands[1:], full]


def _model(values: Values, guess: MotorModel) -> MotorModel:
    limits = {
        name: 1 / values[name] for name in (*_RAMPS, "grip", "turn_acceleration") if values[name]
    }
    ramps = tuple(limits[name] for name in _RAMPS if name in limits)
    keys = {
        **{name: values[name] for name in (*_STRAIGHT, *_TURNING)},
        "start_speed": values["start_fraction"] * values["top_speed"],
        "action_commands": tuple(_action_commands(values)),
        "acceleration": ramps[:2] or None,
        "braking": ramps[2:] or None,
        "turn_integral": values["turn_integral"] or None,
        "grip": limits.get("grip"),
        "turn_acceleration": None if values["start_fraction"] else limits.get("turn_acceleration"),
    }
    return guess.model_copy(update=keys)
