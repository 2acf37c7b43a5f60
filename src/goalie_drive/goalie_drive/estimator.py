"""Where the rover is now, given a camera that shows where it was.

An observer runs the model in the camera's time, and each pose corrects it. The commands that the
camera has yet to show then carry it on to the present, as in a Smith predictor.
"""

import math
from collections import deque

from goalie_core.motion import Command, Motion, driven
from goalie_core.response import Response, within
from goalie_core.scene import Pose
from goalie_core.table import Table
from goalie_drive.condition import Condition

_HEADING_SMOOTHING = 0.1  # seconds; markers ten pixels apart give a noisy heading
_SPEED_SMOOTHING, _TURN_RATE_SMOOTHING = 0.15, 0.25
_LARGEST_SPEED_ERROR = 0.6  # m/s; more is a misread frame
_KNOCKED = 0.25  # radians of surprise that are no noise
_MADE_UP = 0.5  # of an unforeseen turn, that a base's speed loops will undo by themselves
_LONGEST_GAP = 0.5  # seconds without a pose, after which the next one says nothing of the speed
_SAME_POSE = 1e-6  # far below any camera's noise
_VISIBLE_TRAVEL = 0.005  # metres


class Estimator:
    def __init__(self, table: Table) -> None:
        self.condition, self._delay = Condition(table), table.motor_model.delay
        self._commands = deque([Command(-math.inf, 0.0, 0.0)])
        self._observed = self._open_loop = self._ahead = Motion(-math.inf)
        self._seen: tuple[Pose, Motion] | None = None
        self._seen_speed = 0.0

    @property
    def rover(self) -> Response:
        """The model, with the battery and the grip as they now seem."""
        return self.condition.rover

    @property
    def seen_heading(self) -> float:
        """As the camera last showed it, less its noise."""
        return self._observed.heading

    def use_model(self, table: Table) -> None:
        self.condition, self._delay = Condition(table), table.motor_model.delay

    def is_frozen(self, pose: Pose, now: float) -> bool:
        """Whether this is the very pose last seen, though the rover should have moved since."""
        if self._seen is None or math.dist(pose, self._seen[0]) > _SAME_POSE:
            return False
        travel = self._driven(self._open_loop, now - self._delay).travel - self._seen[1].travel
        return abs(travel) > _VISIBLE_TRAVEL

    def command(self, far: float, near: float, now: float) -> None:
        """The demands that have just been sent."""
        self._ahead = self._driven(self._ahead, now)
        self._commands.append(Command(now, far, near))
        if self._commands[1].time < now - self._delay - _LONGEST_GAP:
            self._catch_up(self._commands[1].time)

    def update_pose(self, pose: Pose, now: float) -> None:
        self._catch_up(now - self._delay)
        model, wheels = self._observed, self._observed.wheels
        elapsed = model.time - self._seen[1].time if self._seen else math.inf
        heading = surprise = pose.heading - model.heading
        change = None
        if elapsed < _LONGEST_GAP:
            change = wheels.speed - self._seen_speed
            error = within((pose.x - model.x) / max(elapsed, 1e-3), _LARGEST_SPEED_ERROR)
            speed = wheels.speed + error * (1 - math.exp(-elapsed / _SPEED_SMOOTHING))
            heading -= within(surprise, _KNOCKED) * math.exp(-elapsed / _HEADING_SMOOTHING)
            swing = within(heading, _KNOCKED) / _TURN_RATE_SMOOTHING * self.rover.track / 2
            owed = wheels.shortfall - _MADE_UP * heading * self.rover.track / 2
            wheels = wheels._replace(
                speed=speed, speed_spread=wheels.speed_spread + swing, shortfall=owed
            )
        self._observed = model._replace(
            x=pose.x, y=pose.y, heading=model.heading + heading, wheels=wheels
        )
        self._seen, self._seen_speed = (pose, self._open_loop), wheels.speed
        self._ahead = self._driven(self._observed, self._commands[-1].time)
        self.condition.compare(pose, wheels.speed, change, self._open_loop)

    def state(self, now: float) -> Motion | None:
        return self._driven(self._ahead, now) if self._seen else None

    def _catch_up(self, time: float) -> None:
        self._observed = self._driven(self._observed, time)
        self._open_loop = self._driven(self._open_loop, time)
        while len(self._commands) > 1 and self._commands[1].time <= time:
            self._commands.popleft()

    def _driven(self, motion: Motion, until: float) -> Motion:
        return driven(motion, self._commands, self.rover, until, self.condition.veer)
