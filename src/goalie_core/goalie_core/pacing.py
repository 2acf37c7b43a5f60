"""How time passes for a node: by the machine's clock, or a frame at a time with the simulator."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class RealTime:
    """It goes by arrival, since the camera may be on a machine with another clock."""

    newest_only = QoSProfile(depth=1)
    unacknowledged = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    """For a subscriber that a frozen publisher must not be able to hold up."""

    def now(self) -> float:
        return time.monotonic()

    def note_frame(self, stamp: float) -> None:
        pass

    def between_frames(self, node: Node, period: float, callback: Callable[[], None]) -> None:
        node.create_timer(period, callback)


class Lockstep:
    """No message is lost, and no time passes between one frame and the next."""

    # A node that starts late must still get the frame that everyone is waiting on.
    newest_only = unacknowledged = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def note_frame(self, stamp: float) -> None:
        self._now = stamp

    def between_frames(self, node: Node, period: float, callback: Callable[[], None]) -> None:
        pass
