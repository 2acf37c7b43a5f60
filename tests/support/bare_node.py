"""The floor for latency: nodes that pass an observation, a pose and an action along."""

import sys
from array import array

import rclpy
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import Image, Joy


def main(role: str) -> None:
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node = rclpy.create_node(f"bare_{role}")

    def relay(source: tuple[type, str], replies: dict[str, object]) -> None:
        outputs = [
            (node.create_publisher(type(each), topic, 1), each) for topic, each in replies.items()
        ]

        def answer(message: Image) -> None:
            for publisher, reply in outputs:
                reply.header = message.header
                publisher.publish(reply)

        node.create_subscription(*source, answer, 1)

    if role == "camera":
        relayed = node.create_publisher(Image, "/relayed/image_raw", 1)
        node.create_subscription(Image, "/image_raw", relayed.publish, 1, raw=True)
    elif role == "perception":
        small = Image(height=50, width=50, step=50, encoding="mono8", data=array("B", bytes(2500)))
        relay((Image, "/image_raw"), {"rover_pose": PoseStamped(), "observation": small})
    elif role == "policy":
        relay((Image, "observation"), {"action": Joy(axes=[0.0] * 8, buttons=[0] * 7)})
    else:
        relay((PoseStamped, "rover_pose"), {})
        relay((Joy, "action"), {"/cmd_vel": TwistStamped()})
    rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1])
