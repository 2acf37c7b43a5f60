"""Reading table files, and adding to them without losing what people wrote."""

import io
import json
import os
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.tokens import CommentToken

from goalie_core.errors import GoalieError
from goalie_core.files import read_limited, write_atomically
from goalie_core.section import DECIMAL_COMMA, as_spelt_here, validated
from goalie_core.table import LOWEST_RATE, Table

DEFAULT_TABLE = Path(__file__).with_name("default_table.yaml")
INFRARED_TABLE = Path(__file__).with_name("infrared_table.yaml")
FILE_KEYS = {"info", "device", "reference"}
"""The keys under `camera` that name files."""
MAX_YAML_BYTES = 100_000
_OPENCV_HEADER = "%YAML:1.0"  # which is not YAML
_NO_BREAK_SPACE = "\u00a0"  # which text copied from a web page may have
_HARMLESS_BLANKS = re.compile(r"(?m)(?<=\S)[ \t]+|^[ \t]+(?=#|\r?$)")  # all but indentation
_UNQUOTED_COLOUR = re.compile(r"(?im)^[^#\n]*?\b(\w*colou?r) *: *(#(?:[0-9a-f]{3}){1,2})\b")


def load_table(path: Path | str, to_play: bool = True) -> Table:
    table = validated(Table, read_yaml(path), path)
    if to_play and table.camera.fps < LOWEST_RATE:
        raise GoalieError(
            f"{path}: camera.fps: {table.camera.fps:g} is below {LOWEST_RATE}, too low to play"
        )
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
    text = _read_text(path).removeprefix(_OPENCV_HEADER).replace(_NO_BREAK_SPACE, " ")
    text = _HARMLESS_BLANKS.sub(lambda blanks: blanks[0].replace("\t", " "), text)
    if unquoted := _UNQUOTED_COLOUR.search(text):
        (key, colour), line_number = unquoted.groups(), text.count("\n", 0, unquoted.end()) + 1
        raise GoalieError(
            f"{path}: line {line_number}: YAML takes {colour} for a comment. "
            f'Put it in quotes: {key}: "{colour}"'
        )
    try:
        document = YAML().load(text)
    except Exception as error:  # a tag such as !!bool gets whatever error its constructor meets
        mark = getattr(error, "problem_mark", None)
        line = f" line {mark.line + 1}:" if mark else ""
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if re.match(r'found duplicate key "\d+"', problem):  # as in {width: 1,2, length: 1,2}
            problem = DECIMAL_COMMA
        if not isinstance(error, YAMLError):
            problem = f"a value does not suit its !!tag, or its form: {problem:.60}"
        raise GoalieError(f"{path}:{line} not valid YAML: {problem}") from None
    if not isinstance(document, CommentedMap):
        raise GoalieError(f"{path}: expected YAML keys and values")
    return document


def _read_text(path: Path | str) -> str:
    content = read_limited(path, MAX_YAML_BYTES)
    try:
        return content.decode(json.detect_encoding(content))  # YAML's encodings are JSON's
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise GoalieError(
            f"{path}: line {line_number}: a character is not in UTF-8: save the file as UTF-8"
        ) from None


def update_table(path: Path, sections: dict[str, Any], source: Path | None = None) -> None:
    """Create a file or set keys in it. Other keys and comments stay, or come from `source`."""
    source = source or path
    document = read_yaml(source) if source.exists() else CommentedMap()
    _merge(document, sections)
    validated(Table, document, path)
    yaml, text = YAML(), io.BytesIO()
    yaml.width = MAX_YAML_BYTES  # or it would fold long lines
    yaml.dump(document, text)
    write_atomically(path, text.getvalue())


def _merge(section: CommentedMap, changes: dict[str, Any]) -> None:
    spelling = {as_spelt_here(key): key for key in section}
    for name, value in changes.items():
        key = spelling.get(name, name)
        # ruamel keeps a comment with the value above it, but people write it for the key below.
        below = _take_comment_below(section) if key not in section or key == [*section][-1] else ""
        if isinstance(value, dict):
            if not isinstance(section.get(key), CommentedMap):
                section[key] = CommentedMap()
                section.fa.set_block_style()  # on one line, it would be too long to read
            _merge(section[key], value)
        elif isinstance(value, list | tuple):
            section[key] = CommentedSeq(value)
            section[key].fa.set_flow_style()
        elif value is None:
            section.pop(key, None)
        else:
            section[key] = value
        _put_comment_below(section, below)


def _last_comment_slot(section: CommentedMap | CommentedSeq) -> tuple[list[Any], int]:
    """Where ruamel keeps the comment that follows a section's last line."""
    is_map = isinstance(section, CommentedMap)
    key = [*section][-1] if is_map else len(section) - 1
    last = section[key]
    if isinstance(last, CommentedMap | CommentedSeq) and last and not last.fa.flow_style():
        return _last_comment_slot(last)
    return section.ca.items.setdefault(key, [None] * 4), 2 if is_map else 0


def _take_comment_below(section: CommentedMap) -> str:
    if not section:
        return ""
    slots, place = _last_comment_slot(section)
    if slots[place] is None:
        return ""
    beside, _, below = slots[place].value.partition("\n")
    slots[place].value = f"{beside}\n"
    slots[place] = slots[place] if beside else None
    return str(below)


def _put_comment_below(section: CommentedMap, below: str) -> None:
    if below and section:
        slots, place = _last_comment_slot(section)
        slots[place] = slots[place] or CommentToken("\n", CommentMark(0))
        slots[place].value += below
