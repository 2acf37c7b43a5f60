"""The grip that the tyres have left, from the acceleration that the camera sees them give.

A burst is a spell of hard acceleration one way. Only its peak is compared with the model's, since
that does not depend on how late a command was.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

_SPAN = 0.09  # seconds between the three poses that show an acceleration; less would be noise
_HARD, _LEAST_GRIP = 1.5, 2.2  # m/s^2: a burst's least, and what any tyre has
_SLIPPED = 0.87  # of the model's peak
_AT_THE_LIMIT, _RECOVERY = 0.97, 1.03  # of the grip, and the factor for a burst that gave that much
_WITHOUT_NOISE = 0.88  # of the best of several peaks, which noise has raised
_BURSTS_JUDGED, _SLIPS_BELIEVED = 4, 2  # one that falls short may only have met the ball


class _Sample(NamedTuple):
    time: float
    seen: float
    expected: float


@dataclass
class _Burst:
    """Peaks of acceleration. Only `asked` is not smoothed."""

    way: float
    seen: float = 0.0
    expected: float = 0.0
    asked: float = 0.0

    @property
    def slipped(self) -> bool:
        return self.seen < _SLIPPED * self.expected

    @property
    def given(self) -> float:
        """What the tyres gave, allowing for the smoothing."""
        return self.seen * min(max(self.asked / self.expected, 1), 1 / _SLIPPED)


class Traction:
    def __init__(self, calibrated: float) -> None:
        self.grip = self._calibrated = calibrated
        self._samples: deque[_Sample] = deque()
        self._speed = 0.0  # what the model's accelerations add up to
        self._burst: _Burst | None = None
        self._recent: deque[_Burst] = deque(maxlen=_BURSTS_JUDGED)

    def interrupt(self) -> None:
        """A wall or a gap in the frames says nothing of the tyres."""
        self._end_burst()
        self._samples.clear()

    def update(self, time: float, x: float, change: float) -> None:
        """`change` is the speed that the model expected the rover to gain since the last pose."""
        samples = self._samples
        if not samples:
            samples.append(_Sample(time, x, 0.0))
            self._speed = 0.0
        if (elapsed := time - samples[-1].time) <= 0:
            return
        samples.append(
            _Sample(time, x, samples[-1].expected + (self._speed + change / 2) * elapsed)
        )
        self._speed += change
        while len(samples) > 3 and time - samples[1].time >= 2 * _SPAN:
            samples.popleft()
        if len(samples) < 3 or time - samples[0].time < 2 * _SPAN:
            return
        seen, expected = _accelerations(samples[0], samples[len(samples) // 2], samples[-1])
        if self._burst and self._burst.way * expected < _HARD:
            self._end_burst()
        if abs(expected) >= _HARD:
            burst = self._burst = self._burst or _Burst(math.copysign(1, expected))
            burst.seen = max(burst.seen, burst.way * seen)
            burst.expected = max(burst.expected, burst.way * expected)
            burst.asked = max(burst.asked, burst.way * change / elapsed)

    def _end_burst(self) -> None:
        burst, self._burst = self._burst, None
        if burst is None or burst.expected < _LEAST_GRIP / _SLIPPED:
            return
        self._recent.append(burst)
        if burst.slipped and sum(each.slipped for each in self._recent) >= _SLIPS_BELIEVED:
            given = _WITHOUT_NOISE * max(each.given for each in self._recent)
            self.grip = min(self.grip, max(_LEAST_GRIP, given))
        elif burst.seen > _AT_THE_LIMIT * self.grip:
            self.grip = min(max(self.grip * _RECOVERY, burst.seen), self._calibrated)


def _accelerations(first: _Sample, middle: _Sample, last: _Sample) -> tuple[float, float]:
    before, after = middle.time - first.time, last.time - middle.time
    seen, expected = (
        2 * ((c - b) / after - (b - a) / before) / (before + after)
        for a, b, c in zip(first[1:], middle[1:], last[1:], strict=True)
    )
    return seen, expected
