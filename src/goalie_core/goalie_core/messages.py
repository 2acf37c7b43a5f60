"""Writing goalie's values into standard ROS messages.

The writers refill one message, since making a new one costs about as much as sending it.
"""

import math
from array import array
from collections.abc import Sequence

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped, PoseStamped, Twist
from sensor_msgs.msg import CameraInfo, Image, Joy

from goalie_core.field import Picture
from goalie_core.lens import Optics
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Lens, Table

TABLE_FRAME = "table"


def stamp_at(time: float) -> Time:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def write_image(image: Image, picture: Picture, stamp: Time) -> Image:
    image.header.stamp, image.encoding = stamp, "mono8" if picture.ndim == 2 else "bgr8"
    image.height, image.width = picture.shape[:2]
    image.step, image.data = picture[0].size, array("B", picture.tobytes())
    return image


def write_pose(message: PoseStamped, pose: Pose | None, stamp: Time) -> PoseStamped:
    """A rover that is not seen is at NaN, so that every frame still has its pose."""
    x, y, heading = pose or (math.nan, math.nan, 0.0)
    message.header.stamp, message.header.frame_id = stamp, TABLE_FRAME
    position, orientation = message.pose.position, message.pose.orientation
    position.x, position.y = x, y
    orientation.z, orientation.w = math.sin(heading / 2), math.cos(heading / 2)
    return message


def write_ball(
    message: PointStamped, ball: tuple[float, float] | None, stamp: Time
) -> PointStamped:
    message.header.stamp, message.header.frame_id = stamp, TABLE_FRAME
    message.point.x, message.point.y = ball or (math.nan, math.nan)
    return message


def write_action(
    joy: Joy, speed_fraction: float, chosen: int | None, scores: Sequence[float], stamp: Time
) -> Joy:
    joy.header.stamp = stamp
    joy.axes = array("f", [speed_fraction, *scores])
    joy.buttons = array("i", [action == chosen for action in range(len(scores))])
    return joy


def write_twist(twist: Twist, commands: Pair, table: Table) -> Twist:
    scale, limit = table.full_command, table.motors.max_speed
    left, right = (min(max(command * scale, -limit), limit) for command in commands)
    twist.linear.x, twist.angular.z = (left + right) / 2, (right - left) / table.rover.wheel_track
    return twist


def camera_info(lens: Lens) -> CameraInfo:
    info = CameraInfo(width=lens.size[0], height=lens.size[1], distortion_model=lens.model)
    info.k, info.d = Optics(lens).matrix.ravel(), array("d", lens.distortion)
    return info
