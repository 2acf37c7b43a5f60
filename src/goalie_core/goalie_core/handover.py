"""What the learner hands to the policy and the drive, to take up between shots."""

import json
from typing import Any, NamedTuple

from std_msgs.msg import String

from goalie_core import topics
from goalie_core.node import LATCHED, GoalieNode
from goalie_core.table import Table

_REFITTED = {"field", "ball", "simulation"}
# Whatever the learner says, these stay as they were calibrated.
_WIRING = {"signs", "left_wheel", "full_command", "command_rate"}


class Handover(NamedTuple):
    policy: str
    table: Table


def write_handover(policy: str, changes: dict[str, Any]) -> String:
    return String(data=json.dumps({"policy": policy, "table": changes}))


class Handovers:
    def __init__(self, node: GoalieNode, table: Table) -> None:
        self._node, self._table, self._newest = node, table, ""
        self.are_expected = node.parameter("learning", False, "Take what the learner hands over.")
        if self.are_expected:
            node.create_subscription(String, topics.HANDOVER, self._keep, LATCHED)

    def take(self) -> Handover | None:
        """The newest, once."""
        if not (text := self._newest):
            return None
        self._newest, table = "", self._table
        try:
            keys = json.loads(text)
            changes = {name: keys["table"][name] for name in _REFITTED & keys["table"].keys()}
            if measured := keys["table"].get("motors", {}).get("measured"):
                wiring = table.motor_model.model_dump(include=_WIRING)
                changes["motors"] = {"measured": measured | wiring}
            return Handover(str(keys["policy"]), table.replace(**changes))
        except (ValueError, KeyError, TypeError, AttributeError):
            self._node.get_logger().warning("a message on `handover` is not the learner's")
            return None

    def _keep(self, message: String) -> None:
        self._newest = message.data
