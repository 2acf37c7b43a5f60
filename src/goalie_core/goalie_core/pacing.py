"""How time passes for a node: by the machine's clock, by /clock, or a frame at a time."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_LONGEST_TICK = 0.15  # seconds from one /clock message to the next


class RealTime:
    """It goes by arrival, since the camera may be on a machine with another clock."""

    newest_only = QoSProfile(depth=1)
    unacknowledged = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    """For a subscriber that a frozen publisher must not be able to hold up."""

    def now(self) -> float:
        return time.monotonic()

    def ros_time(self, now: float) -> float:
        """What a stamp would say of that moment."""
        return now + time.time() - time.monotonic()

    def note_frame(self, stamp: float) -> None:
        pass

    def between_frames(self, node: Node, period: float, callback: Callable[[], None]) -> None:
        node.create_timer(period, callback)


class SimulatedTime(RealTime):
    """By /clock. If that stops or goes back, time runs on, so that the watchdogs still bite."""

    def __init__(self, node: Node) -> None:
        self._clock, self._reading, self._read_at = node.get_clock(), 0.0, time.monotonic()
        self._offset = self._now = 0.0

    def now(self) -> float:
        reading, steady = self._clock.now().nanoseconds * 1e-9, time.monotonic()
        if reading != self._reading:
            self._offset = max(self._offset, self._now - reading)
            self._reading, self._read_at = reading, steady
        stalled = steady - self._read_at
        self._now = reading + self._offset + stalled * (stalled > _LONGEST_TICK)
        return self._now

    def ros_time(self, now: float) -> float:
        return max(now - self._offset, 0.0)


def pacing_of(node: Node) -> RealTime:
    return SimulatedTime(node) if node.get_parameter("use_sim_time").value else RealTime()


class Lockstep:
    """No message is lost, and no time passes between one frame and the next."""

    # A node that starts late must still get the frame that everyone is waiting on.
    newest_only = unacknowledged = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def ros_time(self, now: float) -> float:
        return now

    def note_frame(self, stamp: float) -> None:
        self._now = stamp

    def between_frames(self, node: Node, period: float, callback: Callable[[], None]) -> None:
        pass
