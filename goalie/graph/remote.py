"""Arming and stopping running robots from another process."""

import time
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
from std_srvs.srv import Trigger

from goalie.graph.namespaces import robot_namespace
from goalie_core import topics
from goalie_core.claims import claimed_robots
from goalie_core.errors import GoalieError
from goalie_core.network import elsewhere_hint, is_open
from goalie_core.node import SteadyNode
from goalie_core.process import ros_context

_PATIENCE = 5.0
_LISTENING_TIME = 1.5  # seconds in which every robot on another machine is heard
_ASK_AGAIN_AFTER = 0.5  # seconds; a request that is sent while DDS is still discovering can be lost


class Call:
    """A refused arm is final, since asking again could outlast a stop. A refused stop is not."""

    def __init__(self, node: Node, namespace: str, service: str) -> None:
        self._client, self._service = node.create_client(Trigger, f"{namespace}/{service}"), service
        self._requests, self._asked_at = list[Any](), 0.0

    @property
    def answer(self) -> Any:
        answers = [each.result() for each in self._requests if each.done()]
        return max(answers, key=lambda each: each.success, default=None)

    def is_done(self) -> bool:
        """Asks, if it is time to."""
        if (answer := self.answer) and (answer.success or self._service == topics.ARM):
            return True
        if self._client.service_is_ready() and time.monotonic() - self._asked_at > _ASK_AGAIN_AFTER:
            self._requests.append(self._client.call_async(Trigger.Request()))
            self._asked_at = time.monotonic()
        return False


def call_robots(service: str, wanted: str = "") -> str:
    """With no name, a stop goes to every robot, and an arm to the only one."""
    with ros_context():
        node = SteadyNode("goalie_remote")
        try:
            calls = _call(node, service, wanted)
        finally:
            node.destroy_node()
    if not calls:
        raise GoalieError(
            f"cannot {service}, since no robot answers: none is found{elsewhere_hint()}"
        )
    lines = {
        f"{namespace}: " * (len(calls) > 1) + _outcome(call, service): call.answer
        for namespace, call in sorted(calls.items())
    }
    if not all(answer and answer.success for answer in lines.values()):
        raise GoalieError("; ".join(lines))
    return "\n".join(lines)


def _call(node: Node, service: str, wanted: str) -> dict[str, Call]:
    heard, calls, began = set[str](), dict[str, Call](), time.monotonic()
    node.create_subscription(
        String,
        topics.MOTOR_OWNER,
        lambda owner: heard.update(owner.data.split()[1:2]),
        qos_profile_sensor_data,
    )
    names = {robot_namespace(wanted), robot_namespace(f"/{wanted.lstrip('/')}")} if wanted else None
    while (waited := time.monotonic() - began) < _PATIENCE:
        robots = {each for each in heard | claimed_robots() if names is None or each in names}
        knows_all = not is_open() or waited > _LISTENING_TIME
        if service == topics.ARM and len(robots) > 1:
            choices = " or ".join(sorted(each.removeprefix("/goalie/") for each in robots))
            raise GoalieError(f"there are {len(robots)} robots. Which? Give --namespace {choices}")
        if knows_all or service == topics.STOP:
            calls |= {each: Call(node, each, service) for each in robots - calls.keys()}
        waiting = [call for call in calls.values() if not call.is_done()]
        if calls and knows_all and not waiting:
            break
        rclpy.spin_once(node, timeout_sec=0.005)
    return calls


def _outcome(call: Call, service: str) -> str:
    if (answer := call.answer) is None:
        return f"cannot {service}, since no robot answers: its drive is frozen or has died"
    return str(answer.message) if answer.success else f"cannot {service}: {answer.message}"
