"""When the rover may move: arming, the watchdog, and faults. Times are on any steady clock."""

import math

from goalie_core.health import Level, Status
from goalie_core.motors import Pair
from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_drive.pilot import Pilot

STALE_AFTER = 0.15
"""Seconds. With a check every 20 ms, that leaves a margin on the promised 200 ms."""
WATCH_EVERY = 0.02
DISARM_AFTER = 2.0
UNCALIBRATED_SPEED = 0.25
_REPEAT_STOP_FOR = 0.5
_FURTHEST_OFF_LINE = 0.1
_SAG_WORTH_REPORTING = 0.9


class Driver:
    def __init__(self, table: Table, calibrated: bool = True) -> None:
        self.pilot = Pilot(table, math.inf if calibrated else UNCALIBRATED_SPEED)
        self.armed = False
        self.arm_when_ready = False
        self.by_hand = False
        self.moving = False
        """Whether the last command was anything but zero."""
        self.outside_fault: str | None = None
        """What is wrong with the motors' connection, if anything."""
        self.reason_not_to_arm: str | None = None
        self._calibrated, self._line = calibrated, table.field.length
        self._pose_at = self._action_at = self._steered_at = self._moved_at = -math.inf
        self.share: float | None = None
        self._overdue = 1.15 / table.camera.fps + 0.003
        self._off_line = 0.0
        self._disarmed_because = "not armed yet"

    @property
    def keeper(self) -> str:
        return "person" if self.by_hand else "policy"

    def see(self, pose: Pose, now: float) -> None:
        self._disarm_on_fault(now)  # first, or a drive that was frozen would not see the gap
        self._pose_at, self._off_line = now, abs(pose.y - self._line)
        self.pilot.estimator.see(pose, now)

    def act(self, share: float | None, now: float) -> Pair:
        """The motor commands for an action. None is 'no ball in play'."""
        if share is not None and not math.isfinite(share):
            self.share = 0.0
            return self.stop(now)
        self.share, self._action_at = share and min(max(share, -1.0), 1.0), now
        return self.carry_on(now)

    def take_over(self, share: float | None, now: float) -> None:
        """A person's action, or None as they let go. Until then the policy is ignored."""
        self.by_hand = share is not None
        if share is not None:
            self.share = min(max(share, -1.0), 1.0) if math.isfinite(share) else 0.0
            self._action_at = now

    def carry_on(self, now: float) -> Pair:
        """The motor commands for the last action."""
        if self.arm_when_ready:
            self.arm(now)
        return self._steer(now) if self._may_move(now) else self.stop(now)

    def watch(self, now: float) -> Pair | None:
        """The watchdog. Call it often, and send any commands that it gives."""
        if not self._may_move(now):
            # More than once, since a best-effort base may miss a message.
            stopping = self.moving or now < self._moved_at + _REPEAT_STOP_FOR
            return self.stop(now) if stopping else None
        # A dropped frame must not put off braking for a wall.
        return self._steer(now) if self.moving and now - self._steered_at > self._overdue else None

    def _steer(self, now: float) -> Pair:
        commands = self.pilot.steer(self.share, now)
        self.moving, self._steered_at = any(commands), now
        self._moved_at = now if self.moving else self._moved_at
        return commands

    def _disarm_on_fault(self, now: float) -> None:
        if self.armed and (fault := self._fault(now, DISARM_AFTER) or self.pilot.estimator.fault):
            self.disarm(fault)

    def _may_move(self, now: float) -> bool:
        self.by_hand &= self.armed or now - self._action_at <= DISARM_AFTER
        self._disarm_on_fault(now)
        return self.armed and now - min(self._pose_at, self._action_at) <= STALE_AFTER

    def stop(self, now: float) -> Pair:
        self.moving = False
        return self.pilot.stop(now)

    def arm(self, now: float) -> str | None:
        """Arm, or say why not."""
        refusal = self.outside_fault or self.reason_not_to_arm or self._fault(now, STALE_AFTER)
        if refusal is None:
            self.armed, self.arm_when_ready = True, False
            self.pilot.estimator.forget_faults()
        return refusal

    def disarm(self, reason: str) -> None:
        self.armed = self.arm_when_ready = self.by_hand = False
        self._disarmed_because = reason

    def status(self, now: float) -> Status:
        charge, fault = self.pilot.estimator.charge, self._fault(now, 2 * STALE_AFTER)
        values = (
            ("armed", str(self.armed).lower()),
            ("keeper", self.keeper),
            ("speed share", f"{charge:.2f}"),
        )
        if fault:
            state = "stopped" if self.armed else "disarmed"
            return Status(Level.ERROR, f"{state}: {fault}", values)
        if not self.armed:
            advice = "`goalie arm` arms it"
            return Status(Level.WARN, f"disarmed ({self._disarmed_because}); {advice}", values)
        if not self._calibrated:
            advice = f"held to {UNCALIBRATED_SPEED} m/s until you run `goalie calibrate`"
            return Status(Level.WARN, f"armed, but {advice}", values)
        if charge < _SAG_WORTH_REPORTING:
            advice = "the motors are slower than when calibrated: charge the battery"
            return Status(Level.WARN, f"armed, but {advice}", values)
        return Status(Level.OK, "armed", values)

    def _fault(self, now: float, patience: float) -> str | None:
        if self.outside_fault:
            return self.outside_fault
        if now - self._pose_at > patience:
            return "the camera does not show the rover"
        if now - self._action_at > patience:
            return f"no actions come from the {self.keeper}"
        if self._off_line > _FURTHEST_OFF_LINE:
            return f"the rover is over {_FURTHEST_OFF_LINE} m from its line: put it back"
        return None
