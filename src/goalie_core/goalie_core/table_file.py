"""Reading table files, and adding to them without losing what people wrote."""

import io
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.table import Table

DEFAULT_TABLE = Path(__file__).with_name("default_table.yaml")
MAX_YAML_BYTES = 100_000

Model = TypeVar("Model", bound=pydantic.BaseModel)


def load_table(path: Path | str) -> Table:
    table = validated(Table, read_yaml(path), path)
    # File names in a table file are relative to it, wherever the command runs.
    names = {"info": table.camera.info, "device": table.camera.device}
    folder = Path(path).absolute().parent
    return table.replace(
        camera={
            key: str(folder / Path(name).expanduser())
            for key, name in names.items()
            if isinstance(name, str)
        }
    )


def read_yaml(path: Path | str) -> CommentedMap:
    try:
        document = YAML().load(read_limited(path, MAX_YAML_BYTES))
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" line {mark.line + 1}:" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise GoalieError(f"{path}:{line} not valid YAML: {problem}") from None
    if not isinstance(document, CommentedMap):
        raise GoalieError(f"{path}: expected YAML keys and values")
    return document


def validated(model: type[Model], keys: Any, source: Path | str) -> Model:
    try:
        return model.model_validate(keys)
    except pydantic.ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors()[:4])
        raise GoalieError(f"{source}: {faults}") from None


def _describe(fault: Any) -> str:
    cause = {"extra_forbidden": "unknown key", "missing": "missing"}.get(fault["type"])
    if cause is None:
        cause = fault["msg"].removeprefix("Value error, ")
        if isinstance(fault["input"], str | int | float):
            cause += f", not {fault['input']!r:.40}"
        if fault["type"] == "less_than_equal":
            cause += " (units are metres and seconds)"
    key = ".".join(str(part) for part in fault["loc"])
    return f"{key}: {cause}" if key else cause


def update_table(path: Path, sections: dict[str, Any], source: Path | None = None) -> None:
    """Create a file or set keys in it. Other keys and comments stay, or come from `source`."""
    source = source or path
    document = read_yaml(source) if source.exists() else CommentedMap()
    _merge(document, sections)
    validated(Table, document, path)
    yaml, text = YAML(), io.BytesIO()
    yaml.width = 100
    yaml.dump(document, text)
    write_atomically(path, text.getvalue())


def _merge(section: CommentedMap, changes: dict[str, Any]) -> None:
    spelling = {key.lower(): key for key in section}
    for name, value in changes.items():
        key = spelling.get(name, name)
        if isinstance(value, dict):
            if not isinstance(section.get(key), CommentedMap):
                section[key] = CommentedMap()
            _merge(section[key], value)
        elif isinstance(value, list | tuple):
            section[key] = CommentedSeq(value)
            section[key].fa.set_flow_style()
        elif value is None:
            section.pop(key, None)
        else:
            section[key] = value
