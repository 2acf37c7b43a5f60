"""The simulator node: it stands in for the camera and the rover, shoots, and keeps the score."""

import json
import math
import time

import numpy as np
from geometry_msgs.msg import PointStamped, Polygon, PoseStamped, TwistStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Empty, String

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.field import Picture
from goalie_core.health import Level, Status
from goalie_core.messages import stamp_at, write_ball, write_image, write_pose
from goalie_core.node import GoalieNode
from goalie_core.scene import ObservationRenderer
from goalie_core.wire import HELD, read_twist
from goalie_sim.shots import draw_shots
from goalie_sim.world import World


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
        self._world = World(
            self._table, self.parameter("seed", 0, "Fixes the shots and the noise.")
        )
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
            self._outcomes = self.create_publisher(String, topics.OUTCOME, 10)
        else:
            self.create_subscription(String, topics.OUTCOME, self._on_verdict, 10)
        self.create_subscription(Polygon, topics.SHOT, self._on_shot, 1)
        # The drive publishes a `command` for every frame, but no `cmd_vel` while it is disarmed.
        commands = topics.COMMAND if self.lockstep else topics.CMD_VEL
        self.create_subscription(TwistStamped, commands, self._on_command, self.newest_only)

        # Compiles the physics before the clock starts.
        draw_shots(self._table, 1, np.random.default_rng(0))
        self._world.run_until(self._world.frame_period)
        self._started = time.monotonic() - self._world.now
        if self.lockstep:
            self.create_subscription(
                Empty, topics.RECEIPT, lambda _: self._note_reply(topics.RECEIPT), self.newest_only
            )
            self._publish_frame()
        else:
            self.create_timer(self._world.frame_period, self._on_tick)

    def _on_tick(self) -> None:
        self._world.run_until(time.monotonic() - self._started)
        self._publish_frame()

    def _on_command(self, command: TwistStamped) -> None:
        world = self._world
        if not self._answered:  # the first shot waits for the keeper
            self._answered = True
            world.shoot(self._shots or math.inf)
        if not self.lockstep:
            world.run_until(time.monotonic() - self._started)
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
        self._tell_outcomes()
        self.finished = self._answered and world.finished
        stamp = stamp_at(world.now) if self.lockstep else self.get_clock().now().to_msg()
        if self._renderer:
            self._poses.publish(write_pose(self._pose, world.rover, stamp))
            self._balls.publish(write_ball(self._ball, world.ball, stamp))
            picture: Picture | None = self._renderer.draw(world.rover.x, world.ball)
        else:
            picture = world.capture()
        if picture is not None:
            self._pictures.publish(write_image(self._image, picture, stamp))

    def _tell_outcomes(self) -> None:
        for outcome in self._world.outcomes[self._told :]:
            self._told += 1
            self._saves += outcome == "save"
            if self._renderer:
                self._outcomes.publish(String(data=outcome))
            if not self._json:
                print(f"shot {self._told}: {outcome}   score {self._saves}/{self._told}")

    def status(self) -> Status:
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
