"""The learner node. It listens to play on one thread, and learns on another."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, Joy
from std_msgs.msg import String

from goalie.bags.recording import PlayLog, Recording
from goalie.online.learner import REMEMBERED_SHOTS, Learner
from goalie.online.progress import progress, write_report
from goalie_core import topics
from goalie_core.claims import claim
from goalie_core.errors import GoalieError
from goalie_core.handover import write_handover
from goalie_core.health import Level, Status
from goalie_core.node import LATCHED, GoalieNode
from goalie_policy.policy_file import SHIPPED_POLICY

_KINDS = (Image, PoseStamped, PointStamped, Joy, TwistStamped, String)
# By best effort, a learner that is starved of time can hold up no publisher.
_PATIENT = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_TELL_EVERY = 3.0  # seconds


class LearnerNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("learner")
        torch.set_num_threads(1)
        table = self.table_parameter()
        self._folder = Path(self.parameter("learn", "", "The folder that keeps what is learned."))
        policy = self.parameter("policy", "", "The policy to start from, if the folder has none.")
        self._claim = claim(os.path.realpath(self._folder), f"{self._folder} has another learner")
        self._learner = Learner(self._folder, table, Path(policy or SHIPPED_POLICY))
        self._log = PlayLog(table, REMEMBERED_SHOTS)
        self._round = threading.Thread()
        self._faults: dict[str, str] = {}
        self._told: object = None
        self._handed: object = None
        self._newest_event = self._learner.journal.events[-1:]
        self._handovers = self.create_publisher(String, topics.HANDOVER, LATCHED)
        self._progress = self.create_publisher(String, topics.PROGRESS, LATCHED)
        for topic, kind in zip(PlayLog.TOPICS, _KINDS, strict=True):
            self.create_subscription(kind, topic, partial(self._on_message, topic), _PATIENT)
        self.create_timer(_TELL_EVERY, self._tell)
        self._tell()

    def _on_message(self, topic: str, message: object) -> None:
        learner = self._learner
        self._log.add(topic, message)
        if topic != topics.OUTCOME:
            return
        learner.note_shot(self._log.shots[-1])
        with self._surviving("review"):
            learner.review()
        if learner.is_due and not self._round.is_alive():
            recording = self._log.recording
            self._round = threading.Thread(target=self._learn, args=[recording], daemon=True)
            self._round.start()

    def _learn(self, recording: Recording) -> None:
        with self._surviving("round"):
            self._learner.refit(recording)
            self._learner.consider(self._learner.train(recording))

    def _tell(self) -> None:
        """The policy and the drive first, then the page and the disk."""
        learner, journal = self._learner, self._learner.journal
        if (handed := (journal.generation, journal.changes)) != self._handed:
            if journal.changes or self._handed:
                self._handovers.publish(write_handover(str(learner.policy), journal.changes))
            self._handed = handed
        if (told := (journal.total, journal.events)) == self._told:
            return
        self._told, shown = told, progress(journal.model_copy())
        self._progress.publish(String(data=json.dumps(shown)))
        if journal.events[-1:] != self._newest_event:
            self._newest_event = journal.events[-1:]
            print(*self._newest_event, file=sys.stderr)
        with self._surviving("journal"):
            self._folder.mkdir(parents=True, exist_ok=True)
            journal.save(self._folder)
            write_report(shown, self._folder)

    @contextmanager
    def _surviving(self, work: str) -> Iterator[None]:
        """A full disk costs the step that met it, and no more."""
        try:
            yield
            self._faults.pop(work, None)
        except (GoalieError, OSError) as error:
            self._faults[work] = f"it cannot keep what it learns, but play goes on: {error}"

    def status(self) -> Status:
        if faults := list(self._faults.values()):
            return Status(Level.WARN, faults[0])
        return Status(Level.OK, "training" if self._round.is_alive() else "watching the play")

    def close(self) -> None:
        self._tell()
