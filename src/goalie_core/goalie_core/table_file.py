"""Reading table files, and adding to them without losing what people wrote."""

import io
import os
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.section import DECIMAL_COMMA, as_spelt_here, validated
from goalie_core.table import Table

DEFAULT_TABLE = Path(__file__).with_name("default_table.yaml")
INFRARED_TABLE = Path(__file__).with_name("infrared_table.yaml")
FILE_KEYS = {"info", "device", "reference"}
"""The keys under `camera` that name files."""
MAX_YAML_BYTES = 100_000
_OPENCV_HEADER = b"%YAML:1.0"  # which is not YAML
_NO_BREAK_SPACE = "\u00a0".encode()  # which text copied from a web page may have
_UNQUOTED_COLOUR = re.compile(rb"(?im)^[^#\n]*?(\w*colou?r) *:[ \t]*(#(?:[0-9a-f]{3}){1,2})\b")


def load_table(path: Path | str) -> Table:
    table = validated(Table, read_yaml(path), path)
    # File names in a table file are relative to it, wherever the command runs.
    names = table.camera.model_dump(include=FILE_KEYS)
    folder = Path(path).absolute().parent
    return table.replace(
        camera={
            key: str(folder / os.path.expanduser(name))
            for key, name in names.items()
            if isinstance(name, str)
        }
    )


def read_yaml(path: Path | str) -> CommentedMap:
    content = read_limited(path, MAX_YAML_BYTES).removeprefix(_OPENCV_HEADER)
    content = content.replace(_NO_BREAK_SPACE, b" ")
    if unquoted := _UNQUOTED_COLOUR.search(content.replace(b"\0", b"")):  # UTF-16 has the zeros
        key, colour = (part.decode() for part in unquoted.groups())
        line_number = unquoted.string.count(b"\n", 0, unquoted.end()) + 1
        raise GoalieError(
            f"{path}: line {line_number}: YAML takes {colour} for a comment. "
            f'Put it in quotes: {key}: "{colour}"'
        )
    try:
        document = YAML().load(content)
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" line {mark.line + 1}:" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if re.match(r'found duplicate key "\d+"', problem):  # as in {width: 1,2, length: 1,2}
            problem = DECIMAL_COMMA
        raise GoalieError(f"{path}:{line} not valid YAML: {problem}") from None
    if not isinstance(document, CommentedMap):
        raise GoalieError(f"{path}: expected YAML keys and values")
    return document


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
    spelling = {as_spelt_here(key): key for key in section}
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
