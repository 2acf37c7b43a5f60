"""Ways to reach the motors. Each takes (left, right) commands from -1 to 1."""

import time
from typing import Protocol

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from goalie_core.messages import write_twist
from goalie_core.motors import Pair
from goalie_core.network import elsewhere_hint
from goalie_core.table import Table
from goalie_drive.gpio_motors import GpioMotors
from goalie_drive.serial_motors import SerialMotors

CONNECTING_TIME = 8.0
"""Seconds to allow. An Arduino takes two to reboot."""


class Motors(Protocol):
    def send(self, commands: Pair) -> None: ...

    def check(self, now: float) -> str | None:
        """Look after the connection, and say what is wrong with it. Call it often."""

    def close(self) -> None:
        """Stop the motors, and let go of them."""


def open_motors(node: Node, table: Table, topic: str) -> Motors:
    if table.motors.kind == "serial":
        return SerialMotors(table.motors)
    if table.motors.kind == "gpio":
        return GpioMotors(table.motors)
    return TwistMotors(node, table, topic)


class TwistMotors:
    def __init__(self, node: Node, table: Table, topic: str) -> None:
        self._node, self._table = node, table
        self._stamped = table.motors.kind == "twist_stamped"
        self._message = TwistStamped()
        self._message.header.frame_id = "base_link"
        self._type = TwistStamped if self._stamped else Twist
        self._publisher = node.create_publisher(self._type, topic, 1)  # reliable suits every base
        self._fault: str | None = None
        self._next_check = 0.0
        self._used = False

    def send(self, commands: Pair) -> None:
        self._used = True
        twist = write_twist(self._message.twist, commands, self._table)
        self._message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(self._message if self._stamped else twist)

    def check(self, now: float) -> str | None:
        if self._publisher.get_subscription_count():
            return None
        if now >= self._next_check or self._fault is None:
            self._next_check, self._fault = now + 0.5, self._why_unheard()
        return self._fault

    def close(self) -> None:
        for _ in range(3 * self._used):  # a best-effort base may miss one, and DDS needs a moment
            self.send((0.0, 0.0))
            time.sleep(0.02)

    def _why_unheard(self) -> str:
        topic = self._publisher.topic_name
        other, kind = ("Twist", "twist") if self._stamped else ("TwistStamped", "twist_stamped")
        for base in self._node.get_subscriptions_info_by_topic(topic):
            if base.topic_type == f"geometry_msgs/msg/{other}":
                return f"the base takes {other} on {topic}: set motors.kind to {kind}"
        advice = "start the rover's base, or correct motors.topic"
        return f"no subscriber on {topic}: {advice}{elsewhere_hint()}"


class SimulatedMotors(TwistMotors):
    def check(self, now: float) -> str | None:
        """A simulator that has gone sends no frames, which the watchdog notices."""
        return None
