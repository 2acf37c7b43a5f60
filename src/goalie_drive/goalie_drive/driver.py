"""When the rover may move: arming, the watchdog, and faults. Times are on any steady clock."""

import math

from goalie_core.health import Level, Status
from goalie_core.motors import Pair
from goalie_core.response import within
from goalie_core.scene import Pose
from goalie_core.stamps import LATE, late_frames
from goalie_core.table import Table
from goalie_core.wire import NOBODY, PERSON, POLICY
from goalie_drive.pilot import Pilot

STALE_AFTER = 0.15
"""Seconds. With a check every 20 ms, that leaves a margin on the promised 200 ms."""
WATCHDOG_PERIOD = 0.02
DISARM_AFTER = 2.0
STOPPING_TIME = 0.2
"""Seconds after a stop by which the motors are off. An arm until then was asked for before it."""
UNCALIBRATED_SPEED = 0.25
SLOWEST_BASE = 10.0
"""Commands a second that any base can take."""
_REPEAT_STOP_FOR = 0.5
_FROZEN_AFTER = 0.5  # seconds without a call; as long again clears the requests that waited
_HAND_HOLDS_FOR = 0.5  # seconds after its last message
_OVERDUE_FRAMES, _JITTER = 1.15, 0.003  # periods and seconds, after which a frame has been dropped
_FURTHEST_OFF_LINE = 0.1  # metres
_SAG_WORTH_REPORTING = 0.9
_SLIP_WORTH_REPORTING = 0.7  # of the calibrated grip
_WALL_MARGIN = 0.03  # metres; a rover that waited closer could not square up
_UNSEEN = "the camera does not show the rover"
_UNCHANGING = "the picture has frozen, or the rover is commanded but not moving"


class Driver:
    def __init__(self, table: Table, calibrated: bool = True) -> None:
        if not calibrated:
            slowest = table.motor_model.model_copy(update={"command_rate": SLOWEST_BASE})
            table = table.replace(motors={"measured": slowest})
        self.pilot = Pilot(table, math.inf if calibrated else UNCALIBRATED_SPEED)
        self.armed = False
        self.arm_when_ready = False
        self.hand: str | None = None
        """Which page or joystick has taken over from the policy."""
        self.moving = False
        """Whether the last command was anything but zero."""
        self.applied: tuple[str, float | None] = (NOBODY, None)
        """Whose action the last command obeyed, and that action."""
        self.outside_fault: str | None = None
        """What is wrong with the motors' connection, if anything."""
        self.reason_not_to_arm: str | None = None
        self._calibrated, self._line = calibrated, table.field.length
        self._middle, self._reach = table.field.width / 2, table.reach
        self._pose_at = self._action_at = self._steered_at = self._moved_at = -math.inf
        self._brake_until = self._no_arming_until = -math.inf
        self._awake_at = math.inf
        self._speed_fraction: float | None = None
        self._overdue = _OVERDUE_FRAMES / table.camera.fps + _JITTER
        self._off_line = 0.0
        self._blind_because = _UNSEEN
        self._disarmed_because = "not armed yet"

    @property
    def by_hand(self) -> bool:
        return self.hand is not None

    @property
    def is_held(self) -> bool:
        """The last commands given already stand. To send them again would fill the base's queue."""
        return self.pilot.is_held

    @property
    def keeper(self) -> str:
        return PERSON if self.by_hand else POLICY

    def update_pose(self, pose: Pose, now: float, lateness: float = 0.0) -> None:
        """`lateness` is how much longer than usual the pose took to come."""
        self._disarm_on_fault(now)  # first, or a drive that was frozen would not see the gap
        if lateness > LATE:
            self._blind_because = late_frames(lateness)
        elif self.pilot.estimator.is_frozen(pose, now):
            self._blind_because = _UNCHANGING
        else:
            self._pose_at, self._off_line = now, abs(pose.y - self._line)
            self._blind_because = _UNSEEN
            self.pilot.estimator.update_pose(pose, now)

    def act(self, speed_fraction: float | None, now: float) -> Pair:
        """The motor commands for an action. None is 'no ball in play'."""
        if speed_fraction is not None and not math.isfinite(speed_fraction):
            self._speed_fraction = 0.0
            return self._stop(now)
        self._speed_fraction, self._action_at = (
            speed_fraction and min(max(speed_fraction, -1.0), 1.0),
            now,
        )
        return self.repeat_action(now)

    def wait_at(self, place: float) -> None:
        """Where the rover goes between shots, from -1 at the left wall to 1 at the right."""
        room, place = max(self._reach - _WALL_MARGIN, 0), place if math.isfinite(place) else 0.0
        self.pilot.parking.home = self._middle + within(place * self._reach, room)

    def take_over(self, speed_fraction: float | None, now: float, hand: str = "") -> None:
        """A person's action, or None as they let go. Until then all others are ignored."""
        if self.hand not in (None, hand) and (
            speed_fraction is None or now - self._action_at < _HAND_HOLDS_FOR
        ):
            return
        self.hand = None if speed_fraction is None else hand
        if speed_fraction is not None:
            self._speed_fraction = (
                min(max(speed_fraction, -1.0), 1.0) if math.isfinite(speed_fraction) else 0.0
            )
            self._action_at = now

    def repeat_action(self, now: float) -> Pair:
        """The motor commands for the last action."""
        if self.arm_when_ready:
            self.arm(now)
        return self._steer(now) if self._may_move(now) else self._stop(now)

    def check_watchdog(self, now: float) -> Pair | None:
        """The watchdog. Call it often, and send any commands that it gives."""
        # A stop is sent more than once, since a best-effort base may miss a message.
        rolling = self.moving or now < self._moved_at + _REPEAT_STOP_FOR
        if not self._may_move(now):
            return self._unless_held(self._stop(now)) if rolling else None
        # A dropped frame must not put off braking for a wall.
        is_due = min(self._steered_at, self._heard_at) < now - self._overdue
        return self._unless_held(self._steer(now)) if rolling and is_due else None

    def arm(self, now: float, asked_at: float = math.inf) -> str | None:
        """Arm, or say why not. A stop since `asked_at` outranks the request."""
        self._disarm_on_fault(now)
        refusal = self.outside_fault or self.reason_not_to_arm or self._fault(now, STALE_AFTER)
        if min(now, asked_at) < self._no_arming_until:
            refusal = "the drive has just been stopped or frozen, so the request may be an old one"
        if refusal is None:
            self.armed, self.arm_when_ready = True, False
            self.pilot.estimator.condition.forget_faults()
        return refusal

    def request_stop(self, now: float) -> Pair:
        """Disarm. The rover brakes for a moment first, if it would otherwise coast into a wall."""
        if self._may_move(now):
            self._brake_until = self._heard_at + STALE_AFTER
        self._no_arming_until = max(self._no_arming_until, now + STOPPING_TIME)
        self._disarm("stopped on request")
        return self._stop(now)

    def status(self, now: float) -> Status:
        condition, fault = self.pilot.estimator.condition, self._fault(now, 2 * STALE_AFTER)
        charge, grip = condition.rover.charge, condition.rover.grip
        values = (
            ("armed", str(self.armed).lower()),
            ("keeper", self.keeper),
            ("hand", self.hand or ""),
            ("speed ratio", f"{charge:.2f}"),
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
        if grip < _SLIP_WORTH_REPORTING * condition.calibrated.grip:
            advice = "the tyres slip more than when calibrated, so it drives gently: wipe them"
            return Status(Level.WARN, f"armed, but {advice}", values)
        return Status(Level.OK, "armed", values)

    @property
    def _heard_at(self) -> float:
        return min(self._pose_at, self._action_at)

    def _unless_held(self, commands: Pair) -> Pair | None:
        return None if self.is_held else commands

    def _steer(self, now: float) -> Pair:
        """Once an input is overdue, the watchdog may soon leave the rover to coast."""
        is_overdue = now - self._heard_at > self._overdue
        stop_at = self._heard_at + STALE_AFTER if is_overdue else None
        self.applied = (self.keeper, self._speed_fraction)
        return self._noted(self.pilot.steer(self._speed_fraction, now, stop_at), now)

    def _stop(self, now: float) -> Pair:
        self.applied = (NOBODY, None)
        if now < self._brake_until and self.pilot.would_coast_into_wall(now):
            return self._noted(self.pilot.steer(0.0, now, stop_at=now), now)
        self._brake_until = -math.inf
        return self._noted(self.pilot.stop(now), now)

    def _noted(self, commands: Pair, now: float) -> Pair:
        self.moving, self._steered_at = any(commands), now
        self._moved_at = now if self.moving else self._moved_at
        return commands

    def _may_move(self, now: float) -> bool:
        if not self.armed and now - self._action_at > DISARM_AFTER:
            self.hand = None
        self._disarm_on_fault(now)
        return self.armed and now - self._heard_at <= STALE_AFTER

    def _disarm_on_fault(self, now: float) -> None:
        if now - self._awake_at > _FROZEN_AFTER:
            self._no_arming_until = now + _FROZEN_AFTER
        self._awake_at = now
        disobedience = self.pilot.estimator.condition.fault
        if self.armed and (fault := self._fault(now, DISARM_AFTER) or disobedience):
            self._disarm(fault)

    def _disarm(self, reason: str) -> None:
        self.armed, self.arm_when_ready, self.hand = False, False, None
        self._disarmed_because = reason

    def _fault(self, now: float, patience: float) -> str | None:
        if self.outside_fault:
            return self.outside_fault
        if now - self._pose_at > patience:
            return self._blind_because
        if now - self._action_at > patience:
            return f"no actions come from the {self.keeper}"
        if self._off_line > _FURTHEST_OFF_LINE:
            return f"the rover is over {_FURTHEST_OFF_LINE} m from its line: put it back"
        return None
