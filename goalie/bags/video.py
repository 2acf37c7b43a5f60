"""A video file's frames, for replay."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.images import check_size, from_bgr

_SLACK, _SLACK_FRACTION = 0.3, 0.03  # seconds, or of its length, by which a header may be out
_LONGEST_GAP = 0.5  # seconds
_TRIES = 1000  # to read on, past a frame that cannot be decoded


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.stat().st_size:
            raise GoalieError(f"{path} is empty")
        capture = self._open()
        if not capture.isOpened():
            raise GoalieError(f"{path} is damaged, or is neither a video nor a ROS 2 bag")
        width, height = (
            capture.get(cv2.CAP_PROP_FRAME_WIDTH),
            capture.get(cv2.CAP_PROP_FRAME_HEIGHT),
        )
        self.size = (round(width), round(height))
        self.fps = max(capture.get(cv2.CAP_PROP_FPS), 1)
        self.frames_promised = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        check_size(*self.size)

    def frames(self, in_colour: bool) -> Iterator[tuple[float, Picture]]:
        """Each with its time in seconds. Raises GoalieError on finding that some are missing."""
        capture, count, now, longest_gap = self._open(), 0, -1 / self.fps, 0.0
        while (frame := capture.read()[1]) is not None:
            gap = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - now
            now, count = now + (gap if gap > 0 else 1 / self.fps), count + 1
            longest_gap = max(longest_gap, gap)
            yield now, from_bgr(frame, in_colour)
        length = self.frames_promised / self.fps
        ends_early = length - now - 1 / self.fps > max(_SLACK, _SLACK_FRACTION * length)
        # A sound file may show fewer frames than it holds, if a phone has trimmed it.
        lacks_some = (
            ends_early or longest_gap > _LONGEST_GAP
        ) and self.frames_held() < self.frames_promised
        goes_on = any(
            capture.grab() for _ in range(min(round(self.frames_promised) - count, _TRIES))
        )
        if lacks_some or goes_on or not count:
            raise GoalieError(
                f"{self.path} is damaged or cut short: only {count:,} of its frames can be read"
            )

    def frames_held(self) -> int:
        """The frames in the file, counted without decoding them."""
        capture = self._open(cv2.CAP_PROP_FORMAT, -1)
        return sum(iter(capture.grab, False))

    def _open(self, *settings: int) -> cv2.VideoCapture:
        return cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG, settings)
