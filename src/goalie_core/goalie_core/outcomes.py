"""Publishing each shot's outcome, as a word and again with its frame's stamp."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header, String

from goalie_core import topics
from goalie_core.scene import Outcome


class OutcomePublisher:
    def __init__(self, node: Node) -> None:
        self._plain = node.create_publisher(String, topics.OUTCOME, 10)
        self._stamped = node.create_publisher(Header, topics.OUTCOME_STAMPED, 10)

    def publish(self, outcome: Outcome, stamp: Time) -> None:
        self._plain.publish(String(data=outcome))
        self._stamped.publish(Header(stamp=stamp, frame_id=outcome))
