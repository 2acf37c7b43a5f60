"""A small picture from calibration, by which a camera that has moved since can be told."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.files import read_limited, write_atomically
from goalie_core.table import Camera

_LARGEST_FILE = 1_000_000


def write_reference(path: Path, picture: Picture, camera: Camera) -> None:
    notes, content = PngImagePlugin.PngInfo(), io.BytesIO()
    notes.add_text("goalie", _taken_with(camera))
    Image.fromarray(picture).save(content, "png", pnginfo=notes)
    write_atomically(path, content.getvalue())


def read_reference(camera: Camera) -> Picture | None:
    """None also if the corners have been changed since, as they are when the camera is moved."""
    if camera.reference is None:
        return None
    try:
        image = Image.open(io.BytesIO(read_limited(camera.reference, _LARGEST_FILE)))
        return np.asarray(image) if image.info.get("goalie") == _taken_with(camera) else None
    except (GoalieError, OSError, SyntaxError):
        raise GoalieError(
            f"camera.reference {camera.reference} is missing or damaged: copy it along with the "
            "table file, or delete that key"
        ) from None


def _taken_with(camera: Camera) -> str:
    return json.dumps(camera.model_dump(include={"size", "corners"}))
