"""Noticing a camera that has stopped, but whose driver sends an old frame again."""

from collections import deque

import numpy as np

from goalie_core.field import Picture

REPEATING = "the camera sends the same frame again and again: restart its driver"
_REMEMBERED_FRAMES = 240
_SAMPLE_EVERY = 7  # pixels, each way
_NOISY_FRACTION = 0.2  # of the pixels; noise changes more than this, and a ball and a rover less


class RepeatFilter:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, int]] = deque(maxlen=_REMEMBERED_FRAMES)
        self._sample: Picture = np.zeros(0, np.uint8)
        self._is_noisy = False

    def is_repeat(self, picture: Picture, stamp: float) -> bool:
        """A camera with no noise may show a still table twice, but under a new stamp."""
        sample, before = picture[::_SAMPLE_EVERY, ::_SAMPLE_EVERY].copy(), self._sample
        changed = int(np.count_nonzero(sample != before)) if sample.shape == before.shape else None
        frame = (stamp, hash(sample.tobytes()))
        if (changed == 0 and self._is_noisy) or (stamp and frame in self._recent):
            return True
        self._recent.append(frame)
        self._sample, self._is_noisy = sample, (changed or 0) > _NOISY_FRACTION * sample.size
        return False
