"""One process owns a set of motors. A second is refused, on this machine or on another."""

import math
import os
import time
import uuid

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String

from goalie_core import topics
from goalie_core.claims import claim, in_domain
from goalie_core.errors import GoalieError
from goalie_core.network import is_open
from goalie_core.table import Motors

_ANNOUNCE_EVERY = 0.2  # seconds
_LISTENING_TIME = 1.5  # seconds in which DDS meets an owner on another machine, and hears it
_ADVICE = "end that `goalie robot` or `goalie calibrate` first"


class Ownership:
    def __init__(self, node: Node, motors: Motors, topic: str) -> None:
        self._claims = [
            claim(name, f"another drive already owns {name}: {_ADVICE}")
            for name in _hardware(motors, topic)
        ]
        self._owner_from = self._rival_at = self._announced_at = -math.inf
        base = topic if not motors.is_open_loop else uuid.uuid4().hex
        self._name = String(data=f"{uuid.uuid4().hex} {node.get_namespace()} {base}")
        self._announcements = None
        if is_open():
            self._owner_from, qos = time.monotonic() + _LISTENING_TIME, qos_profile_sensor_data
            self._announcements = node.create_publisher(String, topics.MOTOR_OWNER, qos)
            node.create_subscription(String, topics.MOTOR_OWNER, self._hear, qos)

    def check(self, now: float) -> str | None:
        """Why the motors are not yet, or no longer, this process's alone. Call it often."""
        if now < self._owner_from:
            return "listening for a drive on another machine"
        if self._announcements and now - self._announced_at > _ANNOUNCE_EVERY:
            self._announced_at = now
            self._announcements.publish(self._name)
        if now - self._rival_at < _LISTENING_TIME:  # as when a broken network is mended
            return f"a drive on another machine has these motors too: {_ADVICE}"
        return None

    def _hear(self, owner: String) -> None:
        """A rival has this robot's namespace, or its base."""
        if owner.data != self._name.data and set(owner.data.split()) & set(self._name.data.split()):
            self._rival_at = time.monotonic()
            if self._rival_at < self._owner_from:
                raise GoalieError(f"a drive on another machine already owns the motors: {_ADVICE}")


def _hardware(motors: Motors, topic: str) -> list[str]:
    if motors.kind == "serial":
        return [os.path.realpath(motors.port or "")]
    if motors.kind == "gpio":
        return [f"GPIO{pin}" for pin in {*motors.left_pins, *motors.right_pins}]
    return [in_domain(topic)]
