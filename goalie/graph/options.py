"""The options of each graph. They are both command-line flags and launch arguments."""

from dataclasses import dataclass, field
from typing import Any

PAGE_PORT = 8650
OPEN_NETWORK_HELP = "reach other machines; anyone in the ROS domain there can then arm the rover"
SIM_TIME_HELP = "go by /clock, for a simulator such as Gazebo in the table's place"
_PHYSICS_HELP = "planar, or mujoco for contact physics"


def _option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass(frozen=True)
class GraphOptions:
    policy: str = _option(
        "", "a policy.onnx, interceptor, or file.py:function (default: the shipped policy)"
    )
    port: int = _option(PAGE_PORT, f"of the live page (default: {PAGE_PORT}, or any that is free)")
    nodes: str = _option("", "start only these nodes here, such as perception,policy")
    open_network: bool = _option(False, OPEN_NETWORK_HELP)


@dataclass(frozen=True)
class PlayOptions(GraphOptions):
    record: str = _option("", "record a bag into this new folder")
    record_raw: bool = _option(False, "record raw frames as they come, and not as JPEGs")
    learn: str = _option("", "learn while playing, and keep what is learned in this folder")


@dataclass(frozen=True)
class SimOptions(PlayOptions):
    table: str = _option("", "a table file to simulate (default: the built-in table)")
    shots: int = _option(0, "end after this many shots (default: play until Ctrl-C)")
    fast: bool = _option(False, "step in lockstep, as fast as the nodes can go")
    seed: int = _option(0, "fixes the shots and the camera's noise")
    view: str = _option("camera", "camera, or ideal for the simulator's own 50x50 picture")
    physics: str = _option("planar", _PHYSICS_HELP)
    namespace: str = _option("", "for this simulation's topics (default: sim, then sim_2...)")
    json: bool = _option(False, "print the result as one JSON object")


@dataclass(frozen=True)
class RobotOptions(PlayOptions):
    table: str = _option("", "the table file")
    arm: bool = _option(False, "arm as soon as camera, rover and policy are healthy")
    namespace: str = _option("", "a name for this robot, if there are several")
    use_sim_time: bool = _option(False, SIM_TIME_HELP)


@dataclass(frozen=True)
class RehearsalOptions:
    out: str = _option("rehearsal.yaml", "the table file to write, if it is not there")
    table: str = _option("", "the table to simulate (default: the built-in table)")
    physics: str = _option("planar", _PHYSICS_HELP)
    seed: int = _option(0, "fixes the shots and the camera's noise")
    speed: float = _option(0.0, "run at this times real time, and publish /clock")
    namespace: str = _option("", "for the camera and the base (default: rehearsal)")


@dataclass(frozen=True)
class ReplayOptions(GraphOptions):
    table: str = _option("", "the table file (default: the bag's, or the built-in table)")
    bag: str = _option("", "the bag to play (default: wait for `ros2 bag play`)")
    topic: str = _option("", "the bag's camera topic (default: a recording's, or the table's)")
    namespace: str = _option("", "for this replay's topics (default: replay, then replay_2...)")
