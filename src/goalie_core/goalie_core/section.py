"""Checking keys and values that people typed, and saying in one line what is wrong."""

from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from pydantic_core import ErrorDetails, PydanticCustomError

from goalie_core.errors import GoalieError

Model = TypeVar("Model", bound=pydantic.BaseModel)

DECIMAL_COMMA = "write decimals with a point, not a comma"
_FAULTS_SHOWN = 4


def as_spelt_here(word: Any) -> Any:
    """A key or a choice, whatever its letter case and however it spells colour."""
    return word.strip().lower().replace("color", "colour") if isinstance(word, str) else word


AnyCase = pydantic.BeforeValidator(as_spelt_here)


class Section(pydantic.BaseModel):
    """One mapping in a YAML file. Its keys may be in any letter case."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # Between braces, YAML reads `width: 1,2` as a width of 1 and a key called 2.
        for key, next_key in pairwise(given):
            if isinstance(next_key, int):
                raise _fault_at(key, DECIMAL_COMMA)
        keys: dict[Any, Any] = {}
        for key, value in zip(map(as_spelt_here, given), given.values(), strict=True):
            if key in keys:
                raise _fault_at(key, "given twice, in different spellings")
            if key in cls.model_fields and isinstance(value, bool):
                raise _fault_at(key, "cannot be true or false")
            keys[key] = value
        absent = [name for name in cls.model_fields if name not in keys]
        for key in keys:
            meant = key not in cls.model_fields and get_close_matches(str(key), absent, 1, 0.75)
            if meant:
                raise _fault_at(key, f"unknown key; did you mean {meant[0]}?")
        return keys


def _fault_at(key: Any, cause: str) -> PydanticCustomError:
    return PydanticCustomError("at_key", "{cause}", {"key": key, "cause": cause})


def validated(model: type[Model], keys: Any, source: Path | str) -> Model:
    try:
        return model.model_validate(keys)
    except pydantic.ValidationError as error:
        faults = (f"{_place(fault)}{_cause(fault)}" for fault in error.errors()[:_FAULTS_SHOWN])
        raise GoalieError(f"{source}: {'; '.join(faults)}") from None


def _place(fault: ErrorDetails) -> str:
    path = [*fault["loc"], *([fault["ctx"]["key"]] if fault["type"] == "at_key" else [])]
    return ".".join(" ".join(str(part).split())[:40] for part in path) + ": " if path else ""


def _cause(fault: ErrorDetails) -> str:
    kind, given = fault["type"], fault["input"]
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if kind in ("extra_forbidden", "missing"):
        return "missing" if kind == "missing" else "unknown key"
    if given is None:
        return "has no value"
    if kind == "model_type":
        return "should hold keys and values: check the indentation, and the space after each colon"
    if kind == "tuple_type":
        cause = "should be a list in square brackets"
    if kind == "too_long":
        return f"has {len(given)} numbers, and takes {fault['ctx']['max_length']} ({DECIMAL_COMMA})"
    if kind == "float_parsing":
        cause = DECIMAL_COMMA if "," in given else "should be a number, with no unit after it"
        return f"{cause}: {given!r:.40}"
    if kind == "literal_error" and str(fault["loc"][-1]).endswith("version"):
        return f"this goalie reads version {fault['ctx']['expected']}, not {given!r:.40}"
    if isinstance(given, str | int | float):
        cause += f", not {given!r:.40}"
    measure = kind == "less_than_equal" and isinstance(fault["ctx"]["le"], float)
    return cause + (" (units are metres and seconds)" if measure else "")
