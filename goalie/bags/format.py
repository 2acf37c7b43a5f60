"""What reading and writing bags share."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_typestore

FORMAT_VERSION = 2
RECODED = ("mono8; jpeg compressed mono8; by goalie", "bgr8; jpeg compressed bgr8; by goalie")
"""The `format` of a grey or a colour frame that came raw, and that the recorder made a JPEG of."""
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


@cache
def typestore() -> Any:
    """The messages that goalie uses are the same in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)
