"""The policy node: observations in, actions out. It is the same in simulation and on the robot."""

from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, Joy

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import SIZE
from goalie_core.handover import Handovers
from goalie_core.health import Level, Status
from goalie_core.images import picture_of
from goalie_core.messages import write_action
from goalie_core.node import GoalieNode
from goalie_core.wire import POLICY, read_action, read_ball, read_pose, seconds
from goalie_policy.keeper import Goalkeeper, load_player
from goalie_policy.player import Player
from goalie_policy.script_player import ScriptPlayer

_MOST_UNPAIRED = 10  # observations in a row; a busy machine may lose a few


class PolicyNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("policy")
        self._table = self.table_parameter()
        description = (
            "A policy.onnx or a script. Empty is the shipped one. It changes between shots."
        )
        self._keeper = Goalkeeper(
            self.parameter("policy", "", description, fixed=False), self._table
        )
        self._substitute: tuple[str, tuple[Player | ScriptPlayer, str | None]] | None = None
        self._handovers = Handovers(self, self._table)
        self._poses: Any = None
        self._listen_as_needed()
        self.add_on_set_parameters_callback(self._on_parameters)
        self._fault: str | None = None
        self._action = Joy()
        self._actions = self.create_publisher(Joy, topics.ACTION, self.newest_only)
        self._applied: Joy | None = None
        self.create_subscription(Joy, topics.APPLIED_ACTION, self._on_applied, self.newest_only)
        self._ball: PointStamped | None = None
        self._observation: Image | None = None
        self._unpaired = 0
        self.create_subscription(PointStamped, topics.BALL, self._on_ball, self.newest_only)
        self.create_subscription(Image, topics.OBSERVATION, self._on_observation, self.newest_only)

    def _listen_as_needed(self) -> None:
        """Only a script is given the rover's pose. A policy sees it in the observation."""
        if isinstance(self._keeper.player, ScriptPlayer) and not self._poses:
            self._poses = self.create_subscription(
                PoseStamped, topics.ROVER_POSE, self._on_pose, self.newest_only
            )

    def _on_pose(self, message: PoseStamped) -> None:
        if pose := read_pose(message):
            self._keeper.see_rover(pose.x)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "policy":
                try:
                    name = str(parameter.value)
                    self._substitute = (name, load_player(name, self._table))
                except GoalieError as error:
                    return SetParametersResult(
                        successful=False, reason=f"{error}; the old policy stays"
                    )
        return SetParametersResult(successful=True)

    def _on_applied(self, applied: Joy) -> None:
        self._applied = applied

    def _on_ball(self, ball: PointStamped) -> None:
        self._ball = ball
        self._act_if_paired()

    def _on_observation(self, observation: Image) -> None:
        self._observation, self._unpaired = observation, self._unpaired + 1
        self._act_if_paired()

    def _act_if_paired(self) -> None:
        ball, observation = self._ball, self._observation
        if not (ball and observation and ball.header.stamp == observation.header.stamp):
            return
        self._observation, self._unpaired = None, 0
        try:
            frame = picture_of(observation)
            if frame.shape != (SIZE, SIZE):
                raise GoalieError(f"observations must be {SIZE}x{SIZE}")
        except GoalieError as error:
            self._fault = str(error)
            return
        stamp, self._fault = observation.header.stamp, None
        if self._applied and self._applied.header.frame_id != POLICY:
            self._keeper.player.was_overruled(read_action(self._applied))
        speed_fraction, action, scores = self._keeper.decide(frame, read_ball(ball), seconds(stamp))
        if speed_fraction is None:
            scores = [self._keeper.place, *scores[1:]]
        self._actions.publish(
            write_action(self._action, speed_fraction or 0.0, action, scores, stamp)
        )
        if speed_fraction is None:
            self._change_over(is_clear=read_ball(ball) is None)

    def _change_over(self, is_clear: bool) -> None:
        """Loading a policy takes a frame or two, so it waits until there is no ball to strike."""
        keeper = self._keeper
        if is_clear and (handover := self._handovers.take()):
            self._table = handover.table
            keeper.habits.use_table(self._table)
            try:
                self._substitute = (handover.policy, load_player(handover.policy, self._table))
            except GoalieError as error:
                self.get_logger().warning(f"{error}; the old policy stays")
        if self._substitute:
            (name, (keeper.player, keeper.misfit)), self._substitute = self._substitute, None
            self._listen_as_needed()
            self.get_logger().info(f"now playing {name}")

    def status(self) -> Status:
        if self._fault:
            return Status(Level.ERROR, self._fault)
        if self._unpaired > _MOST_UNPAIRED:
            return Status(
                Level.ERROR, "observations come, but no `ball` messages with their stamps"
            )
        if self._keeper.misfit and not self._handovers.are_expected:
            advice = "`--learn` or `goalie train --table` makes one that will save more"
            return Status(Level.WARN, f"playing a policy, but {self._keeper.misfit}: {advice}")
        return Status(Level.OK, "playing")
