"""Making sense of another clock's stamps, which may be zero, old, in the future, or step back."""

import math

LATE = 0.1
"""Seconds of extra delay beyond which the drive's prediction of the rover is no longer true."""
_SHORTEST_GAP = 1e-3
_DRIFT = 0.002  # seconds a second by which the sender's clock may fall behind ours


class StampRepairer:
    """Gives each message the time at which it would have arrived, had nothing held it up.

    The stamps supply the spacing, and the quickest recent arrival supplies the offset.
    """

    def __init__(self, longest_hold_up: float = math.inf) -> None:
        """A message that comes later than that is taken to show a fault in the stamps."""
        self._longest_hold_up = longest_hold_up
        self._stamp, self._offset, self._repaired = math.inf, 0.0, -math.inf

    def repair(self, stamp: float, arrival: float) -> float:
        offset = arrival - stamp
        creeping = self._offset + _DRIFT * (stamp - self._stamp)
        hold_up = offset - self._offset
        trusted = stamp - self._stamp > _SHORTEST_GAP / 2 and hold_up < self._longest_hold_up
        self._stamp, self._offset = stamp, min(offset, creeping) if trusted else offset
        self._repaired = max(stamp + self._offset, self._repaired + _SHORTEST_GAP)
        return self._repaired


def late_frames(lateness: float) -> str:
    return (
        f"the camera's frames have begun to arrive {lateness:.1f} s late: "
        "lighten the load on the computer or the network"
    )
