"""Reading goalie's values from messages, whether rclpy's or a bag's. This needs no ROS."""

import math
from typing import Any

from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Table

POLICY, PERSON, NOBODY = "policy", "person", "nobody"
"""Whose action the drive applied, as that message's `frame_id`."""
HELD = "held"
"""The `frame_id` of a `command` that already stood, and so was not sent to the base again."""
_STICK_DRIFT = 0.15


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def read_pose(message: Any) -> Pose | None:
    position, orientation = message.pose.position, message.pose.orientation
    pose = Pose(position.x, position.y, 2 * math.atan2(orientation.z, orientation.w))
    return pose if math.isfinite(sum(pose)) else None


def read_ball(message: Any) -> tuple[float, float] | None:
    point = message.point
    return (point.x, point.y) if math.isfinite(point.x + point.y) else None


def read_action(joy: Any) -> float | None:
    """The fraction of top speed, or None if nothing is pushed or pressed: no ball is in play."""
    speed_fraction = float(joy.axes[0]) if len(joy.axes) else math.nan
    return speed_fraction if speed_fraction or any(joy.buttons) else None


def read_waiting_place(joy: Any) -> float:
    """While no ball is in play: from -1 at the left wall to 1 at the right."""
    return float(joy.axes[1]) if len(joy.axes) > 1 and read_action(joy) is None else 0.0


def read_joystick(joy: Any) -> float | None:
    """What a person asks for, or None if they have let go. A stick's left is positive."""
    speed_fraction = -float(joy.axes[0]) if len(joy.axes) else 0.0
    if abs(speed_fraction) < _STICK_DRIFT:
        return 0.0 if len(joy.buttons) and joy.buttons[0] else None
    return speed_fraction


def read_twist(twist: Any, table: Table) -> Pair:
    spread, scale = twist.angular.z * table.rover.wheel_track / 2, table.full_command
    return (twist.linear.x - spread) / scale, (twist.linear.x + spread) / scale
