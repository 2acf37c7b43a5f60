"""The drive node: actions and the rover's pose in, motor commands out."""

import time

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from goalie_core import topics
from goalie_core.claims import claim_robot
from goalie_core.handover import Handovers
from goalie_core.health import Level, Status
from goalie_core.messages import stamp_at, write_twist
from goalie_core.motors import Pair
from goalie_core.node import GoalieNode
from goalie_core.stamps import StampRepairer
from goalie_core.wire import (
    HELD,
    read_action,
    read_joystick,
    read_pose,
    read_waiting_place,
    seconds,
)
from goalie_drive.backends import Motors, SimulatedMotors
from goalie_drive.driver import STOPPING_TIME, WATCHDOG_PERIOD, Driver
from goalie_drive.guarded_motors import GuardedMotors
from goalie_drive.ownership import Ownership

# Seconds. `goalie arm` can itself hold up the camera for a third of one, as it joins the domain.
_ARMING_PATIENCE = 0.6


class DriveNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("drive")
        table = self.table_parameter()
        real = self.parameter(
            "real_motors", False, "Use the table file's motors, not the simulator's."
        )
        self._table = table if real else table.replace(motors={"kind": "twist_stamped"})
        self._driver = Driver(table, calibrated=table.motors.measured is not None or not real)
        self._driver.arm_when_ready = self.parameter("arm", False, "Arm as soon as all is healthy.")
        self._now, self._stamps = self.pacing.now, StampRepairer()
        self._pose_time, self._pose_stamp, self._pose_arrival = 0.0, stamp_at(0), self._now()
        self._early_action: Joy | None = None
        self._is_answered = False
        self._upstream_faults: dict[str, str] = {}
        self._ownership: Ownership | None = None
        self._motors = self._open_motors(real)
        self._handovers = Handovers(self, table)

        inputs = self.pacing.unacknowledged
        self.create_subscription(PoseStamped, topics.ROVER_POSE, self._on_pose, inputs)
        self.create_subscription(Joy, topics.ACTION, self._on_action, inputs)
        self.create_subscription(Joy, topics.JOY, self._on_joystick, qos_profile_sensor_data)
        waiting = ReentrantCallbackGroup()  # the other callbacks must run while an answer waits
        self.create_service(Trigger, topics.ARM, self._on_arm, callback_group=waiting)
        self.create_service(Trigger, topics.STOP, self._on_stop, callback_group=waiting)
        self._command, self._applied, self._latency = TwistStamped(), Joy(), -1.0
        self._applied_actions = self.create_publisher(Joy, topics.APPLIED_ACTION, self.newest_only)
        self._commands = self.create_publisher(TwistStamped, topics.COMMAND, self.newest_only)
        self.pacing.between_frames(self, WATCHDOG_PERIOD, self._check_watchdog)
        self._check_watchdog()

    def _open_motors(self, real: bool) -> Motors:
        if not real:
            return SimulatedMotors(self, self._table, topics.SIMULATED_CMD_VEL)
        self._robot = claim_robot(self.get_namespace())
        motors = GuardedMotors(self, self._table, topics.CMD_VEL)
        self._ownership = motors.ownership
        self.create_subscription(
            DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, qos_profile_sensor_data
        )
        return motors

    def _on_pose(self, message: PoseStamped) -> None:
        self._pose_stamp, self._pose_time = message.header.stamp, seconds(message.header.stamp)
        self.pacing.note_frame(self._pose_time)
        now = self._pose_arrival = self._now()
        lateness = now - self._stamps.repair(self._pose_time, now)
        if pose := read_pose(message):
            self._driver.update_pose(pose, now, lateness)
        early, self._early_action, self._is_answered = self._early_action, None, False
        action = early if early and self._frames_ahead(early) >= 0 else None  # else it is stale
        if action or self._driver.by_hand:
            self._answer(action)

    def _on_action(self, action: Joy) -> None:
        """An action that overtakes its frame's pose waits for the next pose."""
        if self._frames_ahead(action) > 0:
            self._early_action = action
        elif not (self._driver.by_hand and self._is_answered):
            self._answer(action)

    def _frames_ahead(self, action: Joy) -> int:
        return round((seconds(action.header.stamp) - self._pose_time) * self._table.camera.fps)

    def _answer(self, action: Joy | None) -> None:
        """A frame's command: for the policy's action, or for a person's if one has taken over."""
        driver, was_moving = self._driver, self._driver.moving
        if action and not driver.by_hand:
            driver.wait_at(read_waiting_place(action))
            commands = driver.act(read_action(action), self._now())
            self._latency = self.pacing.ros_time(self._now()) - seconds(action.header.stamp)
        else:
            commands = driver.repeat_action(self._now())
        if (driver.armed or was_moving) and not driver.is_held:  # disarmed, it leaves the base be
            self._motors.send(commands)
        self._is_answered = True
        self._publish_applied()
        self._publish_command(commands)
        is_waiting = driver.applied[1] is None and not driver.moving
        if is_waiting and (handover := self._handovers.take()):
            driver.pilot.use_model(handover.table)

    def _on_joystick(self, joy: Joy) -> None:
        hand = self._driver.hand
        self._driver.take_over(read_joystick(joy), self._now(), joy.header.frame_id)
        if self._driver.hand != hand:
            self.report()

    def _check_watchdog(self) -> None:
        now = self._now()
        self._driver.outside_fault = self._motors.check(time.monotonic())
        applied = self._driver.applied
        if commands := self._driver.check_watchdog(now):
            self._send(commands)
        if self._driver.applied != applied:
            self._publish_applied()

    def _send(self, commands: Pair) -> None:
        if not (self._driver.is_held and any(commands)):
            self._motors.send(commands)
        self._publish_command(commands)

    def _publish_applied(self) -> None:
        """The action that was obeyed on this frame, and whose it was."""
        applied, (keeper, speed_fraction) = self._applied, self._driver.applied
        applied.header.stamp, applied.header.frame_id = self._pose_stamp, keeper
        applied.axes, applied.buttons = [speed_fraction or 0.0], [int(speed_fraction is not None)]
        self._applied_actions.publish(applied)

    def _publish_command(self, commands: Pair) -> None:
        """In one form for every kind of motor, and on the poses' clock."""
        self._command.header.stamp = stamp_at(self._pose_time + (self._now() - self._pose_arrival))
        self._command.header.frame_id = HELD if self._driver.is_held else ""
        write_twist(self._command.twist, commands, self._table)
        self._commands.publish(self._command)

    async def _on_arm(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        asked_at, deadline = self._now(), time.monotonic() + _ARMING_PATIENCE
        while (refusal := self._driver.arm(self._now(), asked_at)) and time.monotonic() < deadline:
            await self._sleep(WATCHDOG_PERIOD)
        response.success, response.message = refusal is None, refusal or "armed"
        self.report()
        return response

    async def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """It answers once the motors are off, and every arm that was on its way is refused."""
        self._send(self._driver.request_stop(self._now()))
        self.report()
        await self._sleep(STOPPING_TIME)
        rival = self._ownership and self._ownership.check(time.monotonic())
        response.success, response.message = not rival, rival or "stopped and disarmed"
        return response

    async def _sleep(self, duration: float) -> None:
        over = Future(executor=self.executor)
        timer = self.create_timer(duration, lambda: over.done() or over.set_result(None))
        await over
        self.destroy_timer(timer)

    def _on_diagnostics(self, diagnostics: DiagnosticArray) -> None:
        """Keep the other nodes' errors, each of which is a reason not to arm."""
        for status in diagnostics.status:
            if name := self.neighbour(status):
                failing = status.level[0] == Level.ERROR
                self._upstream_faults[name] = status.message if failing else ""
        self._driver.reason_not_to_arm = "; ".join(filter(None, self._upstream_faults.values()))

    def status(self) -> Status:
        status = self._driver.status(self._now())
        latency, self._latency = self._latency, -1.0
        if 0 < latency < 1:  # otherwise perception is on a machine with another clock
            return status._replace(
                values=(*status.values, ("latency (ms)", f"{1000 * latency:.1f}"))
            )
        return status

    def close(self) -> None:
        try:
            deadline = time.monotonic() + STOPPING_TIME
            while (
                any(commands := self._driver.request_stop(self._now()))
                and time.monotonic() < deadline
            ):
                self._send(commands)
                time.sleep(WATCHDOG_PERIOD)
        finally:
            self._motors.close()
