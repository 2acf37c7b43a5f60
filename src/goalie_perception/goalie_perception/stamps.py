"""Repairing camera stamps, which may be zero, old, in the future, or step back."""

_SHORTEST_GAP = 1e-3
_DRIFT = 0.002
"""Seconds a second by which the camera's clock may fall behind ours."""


class StampRepairer:
    """Gives each frame the time at which it would have arrived, had nothing held it up.

    The camera's stamps supply the spacing, and the quickest recent arrival supplies the offset.
    """

    def __init__(self, longest_hold_up: float = 0.1) -> None:
        """A frame that comes later than that is taken to show a fault in the stamps."""
        self._longest_hold_up = longest_hold_up
        self._stamp = self._repaired = self._offset = 0.0

    def repair(self, stamp: float, arrival: float) -> float:
        offset = arrival - stamp
        creeping = self._offset + _DRIFT * (stamp - self._stamp)
        hold_up = offset - self._offset
        trusted = stamp - self._stamp > _SHORTEST_GAP and hold_up < self._longest_hold_up
        self._stamp, self._offset = stamp, min(offset, creeping) if trusted else offset
        self._repaired = max(stamp + self._offset, self._repaired + _SHORTEST_GAP)
        return self._repaired
