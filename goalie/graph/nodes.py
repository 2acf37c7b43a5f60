"""Which nodes run, with what parameters and remaps. The launch files and the commands share this.

camera or simulator --image--> perception --observation, ball--> policy --action--> drive -->
                                    \\------------------- rover_pose -----------------^
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from goalie.graph.options import GraphOptions, PlayOptions, ReplayOptions, RobotOptions, SimOptions
from goalie_core import topics
from goalie_core.claims import claim_node
from goalie_core.errors import GoalieError
from goalie_core.lens import lens_of
from goalie_core.network import OPEN_NETWORK
from goalie_core.process import LAUNCHER_PID
from goalie_core.reference import read_reference
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.view import view_of
from goalie_perception.colour import require_colours
from goalie_policy.policy_file import SHIPPED_POLICY, Policy

Parameters = dict[str, str | int | bool]

MODULES = {
    "simulator": "goalie_sim",
    "camera": "goalie_perception.camera",
    "perception": "goalie_perception",
    "policy": "goalie_policy",
    "drive": "goalie_drive",
    "recorder": "goalie.bags.recorder",
    "page": "goalie.page",
    "player": "goalie.bags.player",
}


@dataclass(frozen=True)
class NodeSpec:
    name: str
    namespace: str
    parameters: Parameters
    remaps: dict[str, str] = field(default_factory=dict)
    may_finish: bool = False
    """Whether it comes to an end by itself, as a video does."""
    open_network: bool = False

    @property
    def module(self) -> str:
        return MODULES[self.name]


def environment(node: NodeSpec) -> dict[str, str]:
    """What a launcher adds to its own for this node."""
    return {LAUNCHER_PID: str(os.getpid())} | ({OPEN_NETWORK: "1"} if node.open_network else {})


def sim_graph(options: SimOptions) -> list[NodeSpec]:
    if options.view not in ("camera", "ideal"):
        raise GoalieError(f"view must be camera or ideal, not {options.view!r}")
    if not (0 <= options.shots < 2**63 and 0 <= options.seed < 2**63):
        raise GoalieError("shots and seed must be whole numbers from 0 up")
    path = _absolute(options.table or DEFAULT_TABLE)
    table = _checked_table(path)
    require_shots_to_arrive(table)
    if options.view == "camera":
        if table.camera.corners is None:
            raise GoalieError(
                f"{path} has no camera.corners: run `goalie calibrate`, or use the ideal view"
            )
        require_colours(table)
    space = private_namespace(options.namespace, "sim")
    shared: Parameters = {"table": path, "lockstep": options.fast}
    shooting: Parameters = {key: getattr(options, key) for key in ("view", "shots", "seed", "json")}
    ideal = {topics.OBSERVATION: topics.IDEAL_OBSERVATION} if options.view == "ideal" else {}
    shooting["recorded"] = bool(options.record)
    graph = [
        NodeSpec("simulator", space, shared | shooting, may_finish=options.shots > 0),
        *([] if ideal else [NodeSpec("perception", space, shared | {"any_scene": True})]),
        NodeSpec("policy", space, shared | _policy(options), ideal),
        NodeSpec("drive", space, shared | {"arm": True}),
        *_recorder(options, space, shared | {"camera": not ideal}, ideal),
        _page(options, space, shared | {"simulated": True, "camera": not ideal}, ideal),
    ]
    return _chosen(graph, options)


def robot_graph(options: RobotOptions) -> list[NodeSpec]:
    if not options.table:
        raise GoalieError("the robot needs a table file: give --table, or table:=")
    path = _absolute(options.table)
    table = _checked_table(path)
    if table.camera.corners is None and options.nodes != "camera":  # which calibration may need
        raise GoalieError(
            f"{path} has no camera.corners: run `goalie calibrate --table {options.table}`"
        )
    if options.nodes not in ("camera", "drive"):
        require_colours(table)
        read_reference(table.camera)
    space, shared = topics.ROBOT_NAMESPACE, Parameters(table=path)
    diagnostics = {topics.DIAGNOSTICS: "/diagnostics"}
    seeing = diagnostics | {topics.IMAGE: topics.rooted(table.camera.topic)}
    driving = diagnostics | {topics.CMD_VEL: topics.rooted(table.motors.topic)}
    real: Parameters = {"real_motors": True, "arm": options.arm}
    graph = [
        *camera_graph(path, table),
        NodeSpec("perception", space, shared | {"announce": True}, seeing),
        NodeSpec("policy", space, shared | _policy(options), diagnostics),
        NodeSpec("drive", space, shared | real, driving),
        *_recorder(options, space, shared, seeing),
        _page(options, space, shared, seeing),
    ]
    return _chosen(graph, options)


def replay_graph(options: ReplayOptions) -> list[NodeSpec]:
    """It has no drive, so nothing in it can reach a motor."""
    path = _absolute(options.table or DEFAULT_TABLE)
    if options.bag:
        # Here, since bag libraries are slow to load and a robot needs none.
        from goalie.bags.recorded_table import table_file_for

        path = str(table_file_for(Path(_absolute(options.bag)), Path(path), bool(options.table)))
    require_colours(_checked_table(path), with_rover=False)
    space, shared = private_namespace(options.namespace, "replay"), Parameters(table=path)
    played_topic = topics.rooted(options.topic or topics.RECORDED_PREFIX + topics.IMAGE)
    listening = {} if options.bag else {topics.IMAGE: played_topic}
    graph = [
        NodeSpec("perception", space, shared | {"announce": True, "any_scene": True}, listening),
        NodeSpec("policy", space, shared | _policy(options)),
        _page(options, space, shared, listening),
    ]
    if options.bag:
        playing: Parameters = {"bag": _absolute(options.bag), "topic": options.topic}
        graph.append(NodeSpec("player", space, shared | playing, may_finish=True))
    return _chosen(graph, options)


def camera_graph(path: Path | str, table: Table) -> list[NodeSpec]:
    """goalie's own camera driver, if the table file asks for it."""
    remaps = {topics.IMAGE: topics.rooted(table.camera.topic), topics.DIAGNOSTICS: "/diagnostics"}
    parameters = Parameters(table=_absolute(path))
    camera = NodeSpec("camera", topics.ROBOT_NAMESPACE, parameters, remaps, may_finish=True)
    return [] if table.camera.device is None else [camera]


def private_namespace(wanted: str, kind: str) -> str:
    """Always under /goalie and never the robot's, so that no `cmd_vel` in it can be a base's."""
    name = wanted.strip("/").removeprefix("goalie/") if wanted else f"{kind}_{os.urandom(3).hex()}"
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII):
        raise GoalieError(f"the namespace must be one word, such as {kind}_a, not {wanted!r}")
    if f"/goalie/{name}" == topics.ROBOT_NAMESPACE:
        raise GoalieError(f"{topics.ROBOT_NAMESPACE} is the robot's namespace: choose another")
    return f"/goalie/{name}"


def _absolute(path: Path | str) -> str:
    return str(Path(os.path.expanduser(path)).absolute())


def _checked_table(path: str) -> Table:
    """Files are read before any node starts, so that a bad one gets one line, not four."""
    table = load_table(path)
    lens = lens_of(table.camera)
    if table.camera.corners and table.camera.size:
        try:
            view_of(table, table.camera.size, lens)
        except GoalieError as error:
            raise GoalieError(f"{path}: {error}") from None
    return table


def _policy(options: GraphOptions) -> Parameters:
    path = _absolute(options.policy or SHIPPED_POLICY)
    Policy(path)
    return {"policy": path}


def _recorder(
    options: PlayOptions, space: str, parameters: Parameters, remaps: dict[str, str]
) -> list[NodeSpec]:
    if not options.record:
        return []
    folder = _absolute(options.record)
    if os.path.lexists(folder):
        raise GoalieError(f"{options.record} already exists, and a bag is never overwritten")
    return [NodeSpec("recorder", space, parameters | {"record": folder}, remaps)]


def _page(
    options: GraphOptions, space: str, parameters: Parameters, remaps: dict[str, str]
) -> NodeSpec:
    if not 0 <= options.port <= 65535:
        raise GoalieError("the port must be from 0 to 65535")
    return NodeSpec("page", space, parameters | {"port": options.port}, remaps)


def _chosen(graph: list[NodeSpec], options: GraphOptions) -> list[NodeSpec]:
    names, wanted = [node.name for node in graph], options.nodes.replace(",", " ").split()
    if unknown := set(wanted) - set(names):
        raise GoalieError(f"there is no node {min(unknown)!r}; this graph has {', '.join(names)}")
    graph = [node for node in graph if node.name in [*wanted, "recorder"] or not wanted]
    for node in reversed(graph):  # the node will claim it again, but the others would have begun
        if node.name in topics.SOLE_NODES:
            claim_node(node.namespace, node.name).close()
    return [replace(node, open_network=options.open_network) for node in graph]
