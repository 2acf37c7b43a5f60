"""Drawing what perception found onto the camera's picture, and filming it."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from goalie.bags.replay import Frame
from goalie.bags.video import Video
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.files import new_file
from goalie_core.images import size_of
from goalie_core.scene import rover_outline
from goalie_core.table import Table
from goalie_core.view import field_outline

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GREEN, _BLUE, _ORANGE, _WHITE = (90, 200, 90), (255, 166, 88), (62, 136, 240), (255, 255, 255)
_PANEL = (34, 27, 22)


def filmed(
    frames: Iterator[Frame], table: Table, fps: float, path: Path
) -> Generator[Frame, None, None]:
    """Passes the frames on. The video is left only if they all were read."""
    with new_file(path, "--video") as draft, ExitStack() as closing:
        video, outcomes, count = None, list[str](), 0
        for count, frame in enumerate(frames, 1):  # noqa: B007
            outcomes += [frame.outcome] if frame.outcome else []
            shown = _annotated(frame, table, _caption(frame, outcomes))
            if video is None:
                codec = cv2.VideoWriter.fourcc(
                    *("MJPG" if path.suffix.lower() == ".avi" else "mp4v")
                )
                video = cv2.VideoWriter(str(draft), codec, fps, size_of(shown))
                closing.callback(video.release)
                if not video.isOpened():
                    raise GoalieError(f"{path} cannot be written: name an .mp4 or .avi")
            video.write(shown)
            yield frame
        closing.close()
        if not _is_whole(draft, count):  # OpenCV reports no failure to write
            raise GoalieError(f"{path} could not be written whole: is the disk full?")


def _is_whole(path: Path, count: int) -> bool:
    try:
        video = Video(path)
    except GoalieError:
        return False
    return video.frames_held() == video.frames_promised == count


def _caption(frame: Frame, outcomes: list[str]) -> list[str]:
    actions = {"policy": frame.speed_fraction, "recorded": frame.recorded}
    lines = [f"{frame.seconds:.1f} s", f"saved {outcomes.count('save')} of {len(outcomes)}"]
    return lines + [
        f"{name} {speed_fraction:+g}"
        for name, speed_fraction in actions.items()
        if speed_fraction is not None
    ]


def _annotated(frame: Frame, table: Table, lines: Sequence[str]) -> Picture:
    """In BGR, with a panel at its right for the observation and `lines` of text."""
    picture, sighting, view = frame.picture, frame.sighting, frame.sighting.view
    canvas: Picture = picture.copy() if picture.ndim == 3 else np.dstack([picture] * 3)
    scale = len(picture) / 480
    thickness = max(round(scale), 1)

    def trace(points: object, height: float, colour: tuple[int, int, int]) -> None:
        pixels = view.to_pixels(np.asarray(points), height).round().astype(np.int32)
        cv2.polylines(canvas, [pixels], True, colour, thickness, cv2.LINE_AA)

    trace(field_outline(table), 0, _GREEN)
    if rover := sighting.rover:
        trace(rover_outline(rover, table), table.rover.marker_height, _BLUE)
    if ball := sighting.ball:
        ring = table.ball.diameter * np.exp(2j * np.pi * np.arange(16) / 16)
        outline = np.column_stack([ball.x + ring.real, ball.y + ring.imag])
        trace(outline, table.ball.marker_height, _ORANGE)
    margin, side = round(8 * scale), 2 * round(72 * scale)
    panel = np.full((len(picture), side + 2 * margin, 3), _PANEL, np.uint8)
    inset = cv2.resize(sighting.observation, (side, side), interpolation=cv2.INTER_NEAREST)
    panel[margin : margin + side, margin : margin + side] = inset[..., None]
    for row, line in enumerate(lines, 1):
        place = (margin, margin + side + round(22 * scale * row))
        cv2.putText(panel, line, place, _FONT, 0.45 * scale, _WHITE, thickness, cv2.LINE_AA)
    return np.hstack([canvas, panel])
