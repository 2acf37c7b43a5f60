"""Frames and markers, for RViz and Foxglove. With nobody listening, it listens to nothing."""

import math
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import (
    Point,
    PointStamped,
    PoseStamped,
    Quaternion,
    TransformStamped,
    Vector3,
)
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from goalie_core import topics
from goalie_core.lens import lens_of
from goalie_core.messages import TABLE_FRAME
from goalie_core.node import LATCHED
from goalie_core.table import Table
from goalie_core.view import field_corners, view_of
from goalie_core.wire import read_ball, read_pose

_ROVER_HEIGHT, _LINE_WIDTH = 0.05, 0.01
_GREEN, _BLUE, _ORANGE = (0.25, 0.73, 0.31), (0.35, 0.65, 1.0), (0.94, 0.53, 0.24)
_SHOWN_FOR = Duration(seconds=0.3).to_msg()


class RosViews:
    def __init__(self, node: Node, table: Table) -> None:
        self._node, self._table, self._listeners = node, table, list[Any]()
        self._markers = node.create_publisher(MarkerArray, topics.MARKERS, 10)
        self._frames: Any = None
        if find_spec("tf2_msgs"):  # every ROS install has it, but it has no wheel
            self._frames_type = import_module("tf2_msgs.msg").TFMessage
            self._frames = node.create_publisher(self._frames_type, "/tf", 10)
            fixed = node.create_publisher(self._frames_type, "/tf_static", LATCHED)
            fixed.publish(self._frames_type(transforms=fixed_frames(table)))
        node.create_timer(0.5, self._listen_while_wanted)

    def _listen_while_wanted(self) -> None:
        wanted = any(
            each and each.get_subscription_count() for each in (self._markers, self._frames)
        )
        if wanted and not self._listeners:
            sources = (
                (PoseStamped, topics.ROVER_POSE, self._on_pose),
                (PointStamped, topics.BALL, self._on_ball),
            )
            self._listeners = [
                self._node.create_subscription(*source, qos_profile_sensor_data)
                for source in sources
            ]
        while self._listeners and not wanted:
            self._node.destroy_subscription(self._listeners.pop())

    def _on_pose(self, message: PoseStamped) -> None:
        table, walls = self._table, _marker(message.header, "field", Marker.LINE_STRIP, _GREEN)
        corners = field_corners(table)
        walls.points = [Point(x=float(x), y=float(y)) for x, y in (*corners, corners[0])]
        walls.scale.x, markers = _LINE_WIDTH, [walls]
        if pose := read_pose(message):
            rover = _marker(message.header, "rover", Marker.CUBE, _BLUE)
            rover.pose.position = Point(x=pose.x, y=pose.y, z=-_ROVER_HEIGHT / 2)
            rover.pose.orientation = message.pose.orientation
            rover.scale = Vector3(x=table.rover.length, y=table.rover.width, z=_ROVER_HEIGHT)
            markers.append(rover)
            if self._frames:
                self._frames.publish(self._frames_type(transforms=[rover_frame(message)]))
        self._markers.publish(MarkerArray(markers=markers))

    def _on_ball(self, message: PointStamped) -> None:
        if place := read_ball(message):
            ball, size = (
                _marker(message.header, "ball", Marker.SPHERE, _ORANGE),
                self._table.ball.diameter,
            )
            ball.pose.position = Point(x=place[0], y=place[1], z=-size / 2)
            ball.scale = Vector3(x=size, y=size, z=size)
            self._markers.publish(MarkerArray(markers=[ball]))


def fixed_frames(table: Table) -> list[TransformStamped]:
    """The table's z is down, so `world` turns it over for viewers."""
    upright = (0.0, table.field.length, 0.0), (math.pi, 0.0, 0.0)
    frames = [_transform(Time(), "world", TABLE_FRAME, *upright)]
    if table.camera.corners and table.camera.size:
        place, axes = view_of(table, table.camera.size, lens_of(table.camera)).camera_pose
        frames.append(
            _transform(Time(), TABLE_FRAME, "camera", place, cv2.Rodrigues(axes)[0].ravel())
        )
    return frames


def rover_frame(message: PoseStamped) -> TransformStamped:
    """Its x is along the rover, and its z is up."""
    x, y, heading = read_pose(message) or (0.0, 0.0, 0.0)
    turn = (math.pi * math.cos(heading / 2), math.pi * math.sin(heading / 2), 0.0)
    return _transform(message.header.stamp, TABLE_FRAME, "rover", (x, y, 0.0), turn)


def _transform(stamp: Time, parent: str, child: str, place: Any, turn: Any) -> TransformStamped:
    """`turn` is a rotation vector."""
    angle = float(np.linalg.norm(turn))
    parts = [*(np.sinc(angle / math.tau) / 2 * np.asarray(turn)).tolist(), math.cos(angle / 2)]
    frame = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    frame.transform.translation = Vector3(**dict(zip("xyz", map(float, place), strict=True)))
    frame.transform.rotation = Quaternion(**dict(zip("xyzw", parts, strict=True)))
    return frame


def _marker(header: Header, name: str, kind: int, colour: tuple[float, float, float]) -> Marker:
    red, green, blue = colour
    paint = ColorRGBA(r=red, g=green, b=blue, a=1.0)
    return Marker(header=header, ns=name, type=kind, color=paint, lifetime=_SHOWN_FOR)
