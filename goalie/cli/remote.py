"""`goalie arm` and `goalie stop`."""

import time
from argparse import Namespace

import rclpy
from std_srvs.srv import Trigger

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.process import ros_context

_PATIENCE = 5.0


def arm(_: Namespace) -> None:
    _call(topics.ARM)


def stop(_: Namespace) -> None:
    _call(topics.STOP)


def _call(service: str) -> None:
    with ros_context():
        node = rclpy.create_node("goalie_remote")
        client = node.create_client(Trigger, f"{topics.ROBOT_NAMESPACE}/{service}")
        answer, deadline = None, time.monotonic() + _PATIENCE
        # A request that is sent while DDS is still discovering can be lost, so ask again.
        while answer is None and time.monotonic() < deadline:
            if client.service_is_ready():
                future = client.call_async(Trigger.Request())
                rclpy.spin_until_future_complete(node, future, timeout_sec=0.5)
                answer = future.result()
            time.sleep(0.005)
        node.destroy_node()
    if answer is None:
        raise GoalieError("no robot answers: is `goalie robot` running, with this ROS_DOMAIN_ID?")
    if not answer.success:
        raise GoalieError(f"cannot {service}: {answer.message}")
    print(answer.message)
