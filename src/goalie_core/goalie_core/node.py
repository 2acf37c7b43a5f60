"""What all goalie nodes share: described parameters, diagnostics and the spin loop."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from goalie_core import topics
from goalie_core.claims import claim_node
from goalie_core.health import Level, Status
from goalie_core.network import require_closed
from goalie_core.pacing import Lockstep, pacing_of
from goalie_core.process import StopRequest
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table

Value = TypeVar("Value", str, int, float, bool)

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_QUIET_REPORTS = 2  # the other nodes are still starting


class SteadyNode(Node):
    """Its timers go by the steady clock. ROS's own would wait out a clock that is set back."""

    def __init__(self, name: str, **options: Any) -> None:
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        super().__init__(name, **options)
        require_closed()

    def create_timer(self, period: float, callback: Callable[[], object]) -> Any:
        return super().create_timer(period, callback, clock=self._steady_clock)


class GoalieNode(SteadyNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._place = claim_node(self.get_namespace(), name) if name in topics.SOLE_NODES else None
        self.finished = False
        self.lockstep = self.parameter(
            "lockstep", False, "Go by the simulator's stamps and lose no message, not by the clock."
        )
        self.pacing = Lockstep() if self.lockstep else pacing_of(self)
        self.newest_only = self.pacing.newest_only
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self._reports, self._logged = 0, ""
        self.create_timer(1.0, self.report)

    def parameter(self, name: str, default: Value, description: str, fixed: bool = True) -> Value:
        descriptor = ParameterDescriptor(description=description, read_only=fixed)
        return cast(Value, self.declare_parameter(name, default, descriptor).value)

    def table_parameter(self) -> Table:
        path = self.parameter("table", "", "The table file. Empty is the default simulated table.")
        return load_table(path or DEFAULT_TABLE)

    def neighbour(self, status: DiagnosticStatus) -> str | None:
        """Whose status this is, if it is from another node of the same graph."""
        space, _, name = status.name.rpartition("/")
        return name if space == self.get_namespace() and name != self.get_name() else None

    def status(self) -> Status:
        raise NotImplementedError

    def close(self) -> None:
        """Called however the node ends, while it can still publish."""

    def run(self, stop: StopRequest) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        gc.freeze()  # or a full collection would walk every imported module in mid-shot
        try:
            while not (stop or self.finished):
                executor.spin_once(timeout_sec=0.1)
        finally:
            self.close()
            self.destroy_node()

    def report(self) -> None:
        """Publish the status, and log it when it has changed."""
        level, message, values = self.status()
        status: Any = DiagnosticStatus(
            level=bytes([level]),
            name=self.get_fully_qualified_name(),
            message=message,
            hardware_id="goalie",
            values=[KeyValue(key=key, value=value) for key, value in values],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(array)
        self._reports += 1
        if self._reports > _QUIET_REPORTS:
            self.log_once(Status(level, message))

    def log_once(self, status: Status) -> None:
        """Log a fault when it begins, and the recovery when it ends."""
        level, message, _ = status
        if message == self._logged:
            return
        if level != Level.OK:
            self.get_logger().warning(message)
        elif self._logged:
            self.get_logger().info(message)
        self._logged = message if level != Level.OK else ""
