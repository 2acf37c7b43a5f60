"""The policy node: observations in, actions out. It is the same in simulation and on the robot."""

from geometry_msgs.msg import PointStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, Joy

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import SIZE
from goalie_core.health import Level, Status
from goalie_core.images import picture_of
from goalie_core.messages import write_action
from goalie_core.node import GoalieNode
from goalie_core.wire import POLICY, read_action, read_ball, seconds
from goalie_policy.player import Player
from goalie_policy.policy_file import SHIPPED_POLICY, Policy

_MOST_UNPAIRED = 10  # observations in a row; a busy machine may lose a few


class PolicyNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("policy")
        self._table = self.table_parameter()
        description = "A policy.onnx. Empty is the shipped one. A new one takes over between shots."
        self._player, self._misfit = self._load(
            self.parameter("policy", "", description, fixed=False)
        )
        self._substitute: tuple[Player, str | None] | None = None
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

    def _load(self, path: str) -> tuple[Player, str | None]:
        policy = Policy(path or SHIPPED_POLICY)
        return Player(policy, self._table), policy.misfit(self._table)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "policy":
                try:
                    self._substitute = self._load(str(parameter.value))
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
            self._player.was_overruled(read_action(self._applied))
        speed_fraction, action, scores = self._player.decide(frame, read_ball(ball), seconds(stamp))
        self._actions.publish(
            write_action(self._action, speed_fraction or 0.0, action, scores, stamp)
        )
        if self._substitute and speed_fraction is None:
            (self._player, self._misfit), self._substitute = self._substitute, None
            self.get_logger().info(f"now playing {self.get_parameter('policy').value}")

    def status(self) -> Status:
        if self._fault:
            return Status(Level.ERROR, self._fault)
        if self._unpaired > _MOST_UNPAIRED:
            return Status(
                Level.ERROR, "observations come, but no `ball` messages with their stamps"
            )
        if self._misfit:
            advice = "`goalie train --table` makes one that will save more"
            return Status(Level.WARN, f"playing a policy, but {self._misfit}: {advice}")
        return Status(Level.OK, "playing")
