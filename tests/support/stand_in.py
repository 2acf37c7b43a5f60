"""A simulated table that goes where the hardware would: it sends images and takes /cmd_vel."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image

from goalie_core.field import Picture
from goalie_core.messages import camera_info, stamp_at, write_image
from goalie_core.motors import Pair
from goalie_core.table import Lens, Table
from goalie_core.wire import read_twist
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.room import Room
from goalie_sim.world import World


def isolate(domain: int) -> None:
    """Keep this process and its children on loopback, away from any real robot."""
    os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    os.environ.pop("ROS_STATIC_PEERS", None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


class Peer:
    """A node with a context and a thread of its own, which runs inside a `with`."""

    def __init__(self, name: str, namespace: str = "/") -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(name, namespace=namespace, context=self._context)
        self._running = True
        self._thread = threading.Thread(target=self._spin)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._running = False
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor(context=self._context)
        executor.add_node(self.node)
        while self._running:
            executor.spin_once(timeout_sec=0.05)


def raw_image(picture: Picture) -> Image:
    return write_image(Image(), picture, stamp_at(time.time()))


class StandIn(Peer):
    def __init__(
        self,
        table: Table,
        seed: int = 0,
        room: Room | Darkroom | None = None,
        lens: Lens | None = None,
        image_type: Any = Image,
        qos: Any = 1,
        namespace: str = "/",
        engine: str = "planar",
    ) -> None:
        super().__init__("stand_in", namespace)
        self.world, self._table, self._lens = World(table, seed, room, engine), table, lens
        self.encode: Callable[[Picture], Any] = raw_image
        """Makes each frame's message. None sends nothing."""
        self.on_frame: Callable[[], None] = lambda: None
        self.commands: list[tuple[float, Pair]] = []
        self.last_message: Any = None
        self.frames, self.sent_at = 0, 0.0
        self.latencies: list[float] = []
        """From publishing a frame with the ball on its way, to the command that answers it."""
        self._awaiting = False
        self._images = self.node.create_publisher(image_type, "image_raw", qos)
        self._infos = self.node.create_publisher(CameraInfo, "camera_info", qos)
        kind = Twist if table.motors.kind == "twist" else TwistStamped
        self.node.create_subscription(kind, "cmd_vel", self._on_command, 10)
        self.world.run_until(0.01)
        self.world.capture()  # which builds the camera before the clock starts
        self._started = time.monotonic()
        self.node.create_timer(self.world.frame_period, self._on_tick)

    def command(self, commands: Pair) -> None:
        self.commands.append((time.monotonic(), commands))
        self.world.run_until(time.monotonic() - self._started)
        self.world.command(*commands)

    def _on_command(self, message: Any) -> None:
        if self._awaiting:
            self.latencies.append(time.monotonic() - self.sent_at)
        self._awaiting, self.last_message = False, message
        self.command(read_twist(getattr(message, "twist", message), self._table))

    def _on_tick(self) -> None:
        self.world.run_until(time.monotonic() - self._started)
        picture = self.world.capture()
        self.on_frame()
        if picture is None or (message := self.encode(picture)) is None:
            return
        if self._lens:
            self._infos.publish(camera_info(self._lens))
        self._awaiting = bool(self.world.ball and self.world.body["ball_vy"] > 0)
        self.frames, self.sent_at = self.frames + 1, time.monotonic()
        self._images.publish(message)
