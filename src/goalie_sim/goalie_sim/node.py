"""The simulator node: it stands in for the camera and the rover, shoots, and keeps the score."""

import json
import math
import time

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped, Polygon, PoseStamped, TwistStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Empty, String

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.health import Level, Status
from goalie_core.messages import stamp_at, write_ball, write_image, write_pose
from goalie_core.node import GoalieNode
from goalie_core.outcomes import OutcomePublisher
from goalie_core.scene import ObservationRenderer
from goalie_core.wire import HELD, read_twist
from goalie_sim.shots import draw_shots
from goalie_sim.world import World

_COMMAND_QUEUE = 10
_CLOCK_PERIOD = 0.01  # seconds


class SimulatorNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._table = self.table_parameter()
        view = self.parameter(
            "view", "camera", "camera: a rendered image. ideal: the 50x50 picture."
        )
        if view not in ("camera", "ideal"):
            raise GoalieError(f"view must be camera or ideal, not {view!r}")
        self._shots = self.parameter("shots", 0, "End after this many shots. 0 plays on for ever.")
        self._json = self.parameter("json", False, "Print one JSON object at the end, and no more.")
        seed = self.parameter("seed", 0, "Fixes the shots and the noise.")
        engine = self.parameter("physics", "planar", "planar, or mujoco for contact physics.")
        self._world = World(self._table, seed, engine=engine)
        self._rehearsing = self.parameter("rehearsing", False, "Shoot only for an armed drive.")
        self._speed = self.parameter(
            "speed", 0.0, "Run at this times real time, and publish /clock."
        )
        self._heard_at = -math.inf
        self._renderer = ObservationRenderer(self._table) if view == "ideal" else None
        recorded = self.parameter("recorded", False, "In lockstep, wait for the recorder too.")
        self._replies_in_a_frame = {topics.COMMAND, *[topics.RECEIPT] * recorded}
        self._replies: set[str] = set()
        self._answered = False
        self._told = self._saves = 0
        self._refereed: list[str] = []

        self._image, self._pose, self._ball = Image(), PoseStamped(), PointStamped()
        self._image.header.frame_id = "camera"
        picture_topic = topics.IDEAL_OBSERVATION if self._renderer else topics.IMAGE
        self._pictures = self.create_publisher(Image, picture_topic, self.newest_only)
        if self._renderer:
            self._poses = self.create_publisher(PoseStamped, topics.ROVER_POSE, self.newest_only)
            self._balls = self.create_publisher(PointStamped, topics.BALL, self.newest_only)
            self._outcomes = OutcomePublisher(self)
        else:
            self.create_subscription(String, topics.OUTCOME, self._on_verdict, 10)
        self._true_poses = self.create_publisher(PoseStamped, topics.TRUE_ROVER_POSE, 1)
        self._true_balls = self.create_publisher(PointStamped, topics.TRUE_BALL, 1)
        self.create_subscription(Polygon, topics.SHOT, self._on_shot, 1)
        # The drive publishes a `command` for every frame, but no `cmd_vel` while it is disarmed.
        commands = topics.COMMAND if self.lockstep else topics.SIMULATED_CMD_VEL
        queue = self.newest_only if self.lockstep else _COMMAND_QUEUE
        self._commands = self.create_subscription(TwistStamped, commands, self._on_command, queue)

        # Compiles the physics before the clock starts.
        draw_shots(self._table, 1, np.random.default_rng(0))
        self._world.run_until(self._world.frame_period)
        self._world.capture()
        self._started = time.monotonic()
        if self.lockstep:
            self.create_subscription(
                Empty, topics.RECEIPT, lambda _: self._note_reply(topics.RECEIPT), self.newest_only
            )
            self._publish_frame()
        else:
            self.create_timer(self._world.frame_period / (self._speed or 1), self._on_tick)
        if self._speed:
            clock = self.create_publisher(Clock, "/clock", 1)
            self.create_timer(
                _CLOCK_PERIOD, lambda: clock.publish(Clock(clock=stamp_at(self._now)))
            )
        if self._rehearsing:
            self.create_timer(0.25, self._shoot_while_armed)

    @property
    def _now(self) -> float:
        return self._world.frame_period + (time.monotonic() - self._started) * (self._speed or 1)

    def _shoot_while_armed(self) -> None:
        """Checks and calibration need a clear table."""
        senders = self.get_publishers_info_by_topic(self._commands.topic_name)
        is_heard = self._world.now - self._heard_at < 1
        is_armed = is_heard and any(sender.node_name == "drive" for sender in senders)
        if is_armed != self._answered:
            self._answered = is_armed
            self._world.shoot(math.inf if is_armed else 0)

    def _on_tick(self) -> None:
        self._world.run_until(self._now)
        self._publish_frame()

    def _on_command(self, command: TwistStamped) -> None:
        world = self._world
        self._heard_at = world.now
        if not (self._answered or self._rehearsing):  # the first shot waits for the keeper
            self._answered = True
            world.shoot(self._shots or math.inf)
        if not self.lockstep:
            world.run_until(self._now)
        elif command.header.stamp != self._image.header.stamp:
            return
        if command.header.frame_id != HELD:
            world.command(*read_twist(command.twist, self._table))
        if self.lockstep:
            self._note_reply(topics.COMMAND)

    def _note_reply(self, topic: str) -> None:
        """In lockstep, the next frame follows the command and any recorder's receipt."""
        self._replies.add(topic)
        if self._replies >= self._replies_in_a_frame:
            self._replies.clear()
            self._world.run_until(self._world.now + self._world.frame_period)
            self._publish_frame()

    def _on_shot(self, drag: Polygon) -> None:
        if len(drag.points) == 2:
            self._world.strike(*((point.x, point.y) for point in drag.points))

    def _on_verdict(self, outcome: String) -> None:
        self._refereed.append(outcome.data)

    def _publish_frame(self) -> None:
        world = self._world
        self.finished = self._answered and world.finished
        has_own_time = self.lockstep or self._speed
        stamp = stamp_at(world.now) if has_own_time else self.get_clock().now().to_msg()
        self._tell_outcomes(stamp)
        if self._renderer:
            self._poses.publish(write_pose(self._pose, world.rover, stamp))
            self._balls.publish(write_ball(self._ball, world.ball, stamp))
            picture: Picture | None = self._renderer.draw(world.rover.x, world.ball)
        else:
            picture = world.capture()
        if picture is not None:
            self._pictures.publish(write_image(self._image, picture, stamp))
        if self._true_poses.get_subscription_count():
            self._true_poses.publish(write_pose(self._pose, world.rover, stamp))
        if self._true_balls.get_subscription_count():
            self._true_balls.publish(write_ball(self._ball, world.ball, stamp))

    def _tell_outcomes(self, stamp: Time) -> None:
        for outcome in self._world.outcomes[self._told :]:
            self._told += 1
            self._saves += outcome == "save"
            if self._renderer:
                self._outcomes.publish(outcome, stamp)
            if not self._json:
                print(f"shot {self._told}: {outcome}   score {self._saves}/{self._told}")

    def status(self) -> Status:
        if self._rehearsing and not self._answered:
            return Status(Level.OK, "waiting for an armed robot")
        if not self._answered:
            return Status(Level.WARN, "waiting for the drive's first command")
        return Status(
            Level.OK, "shooting", (("shots", str(self._told)), ("saves", str(self._saves)))
        )

    def close(self) -> None:
        rate = self._saves / max(self._told, 1)
        result: dict[str, object] = {"shots": self._told, "saves": self._saves, "save_rate": rate}
        if not self._renderer:
            result["referee"] = {
                "shots": len(self._refereed),
                "saves": self._refereed.count("save"),
            }
        summary = f"saved {self._saves} of {self._told} shots ({rate:.0%})"
        print(json.dumps(result) if self._json else summary)
