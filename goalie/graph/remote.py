"""Arming and stopping a running robot from another process."""

import time
from typing import Any

import rclpy
from std_srvs.srv import Trigger

from goalie_core import topics
from goalie_core.claims import is_node_claimed
from goalie_core.errors import GoalieError
from goalie_core.network import elsewhere_hint
from goalie_core.node import SteadyNode
from goalie_core.process import ros_context

_PATIENCE = 5.0
_ASK_AGAIN_AFTER = 0.5  # seconds; a request that is sent while DDS is still discovering can be lost


def call_robot(service: str) -> str:
    """A refused arm is final, since asking again could outlast a stop. A refused stop is not."""
    with ros_context():
        node = SteadyNode("goalie_remote")
        client = node.create_client(Trigger, f"{topics.ROBOT_NAMESPACE}/{service}")
        requests, answers = list[Any](), list[Any]()
        asked_at, deadline = 0.0, time.monotonic() + _PATIENCE
        while time.monotonic() < deadline and not any(
            each.success or service == topics.ARM for each in answers
        ):
            if client.service_is_ready() and time.monotonic() - asked_at > _ASK_AGAIN_AFTER:
                requests.append(client.call_async(Trigger.Request()))
                asked_at = time.monotonic()
            rclpy.spin_once(node, timeout_sec=0.005)
            answers = [each.result() for each in requests if each.done()]
        node.destroy_node()
    if not answers:
        # DDS cannot meet a frozen process, but on this machine its claim shows that it is there.
        is_there = requests or is_node_claimed(topics.ROBOT_NAMESPACE, "drive")
        frozen = "its drive is frozen or has died"
        cause = frozen if is_there else f"none is found{elsewhere_hint()}"
        raise GoalieError(f"cannot {service}, since no robot answers: {cause}")
    if not answers[-1].success:
        raise GoalieError(f"cannot {service}: {answers[-1].message}")
    return str(answers[-1].message)
