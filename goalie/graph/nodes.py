"""Which nodes run, with what parameters and remaps. The launch files and the commands share this.

camera or simulator --image--> perception --observation, ball--> policy --action--> drive -->
                                    \\------------------- rover_pose -----------------^
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from goalie.graph.namespaces import private_namespace, robot_namespace
from goalie.graph.options import GraphOptions, PlayOptions, ReplayOptions, RobotOptions, SimOptions
from goalie_core import topics
from goalie_core.claims import claim_node, claim_robot
from goalie_core.errors import GoalieError, require_extra
from goalie_core.lens import lens_of
from goalie_core.network import OPEN_NETWORK, ROBOT
from goalie_core.process import LAUNCHER_PID
from goalie_core.reference import read_reference
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.view import view_of
from goalie_perception.colour import require_colours
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from goalie_policy.scripted import load_script

Parameters = dict[str, str | int | float | bool]

MODULES = {
    "simulator": "goalie_sim",
    "camera": "goalie_perception.camera",
    "perception": "goalie_perception",
    "policy": "goalie_policy",
    "drive": "goalie_drive",
    "recorder": "goalie.bags.recorder",
    "learner": "goalie.online",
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
    dispensable: bool = False
    """Whether play goes on without it."""
    open_network: bool = False

    @property
    def module(self) -> str:
        return MODULES[self.name]


def environment(node: NodeSpec) -> dict[str, str]:
    """What a launcher adds to its own for this node."""
    variables = {LAUNCHER_PID: str(os.getpid())} | (
        {OPEN_NETWORK: "1"} if node.open_network else {}
    )
    is_robots = node.remaps.get(topics.DIAGNOSTICS) == "/diagnostics"
    return variables | ({ROBOT: node.namespace} if is_robots else {})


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
    shooting |= {"recorded": bool(options.record), "physics": checked_physics(options.physics)}
    playing = shared | _learning(options)
    graph = [
        NodeSpec("simulator", space, shared | shooting, may_finish=options.shots > 0),
        *([] if ideal else [NodeSpec("perception", space, shared | {"any_scene": True})]),
        NodeSpec("policy", space, playing | _policy(options), ideal),
        NodeSpec("drive", space, playing | {"arm": True}),
        *_learner(options, space, shared, ideal),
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
    space = robot_namespace(options.namespace)
    shared = Parameters(table=path, use_sim_time=options.use_sim_time)
    diagnostics = {topics.DIAGNOSTICS: "/diagnostics"}
    seeing = diagnostics | {topics.IMAGE: topics.rooted(table.camera.topic, space)}
    driving = diagnostics | {topics.CMD_VEL: topics.rooted(table.motors.topic, space)}
    real: Parameters = {"real_motors": True, "arm": options.arm}
    graph = [
        *camera_graph(options, table),
        NodeSpec("perception", space, shared | {"announce": True}, seeing),
        NodeSpec("policy", space, shared | _learning(options) | _policy(options), diagnostics),
        NodeSpec("drive", space, shared | _learning(options) | real, driving),
        *_learner(options, space, shared, diagnostics),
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


def camera_graph(options: RobotOptions, table: Table) -> list[NodeSpec]:
    """goalie's own camera driver, if the table file asks for it."""
    space = robot_namespace(options.namespace)
    remaps = {
        topics.IMAGE: topics.rooted(table.camera.topic, space),
        topics.DIAGNOSTICS: "/diagnostics",
    }
    parameters = Parameters(table=_absolute(options.table), use_sim_time=options.use_sim_time)
    camera = NodeSpec("camera", space, parameters, remaps, may_finish=True)
    return [] if table.camera.device is None else [camera]


def checked_physics(name: str) -> str:
    if name not in ("planar", "mujoco"):
        raise GoalieError(f"physics must be planar or mujoco, not {name!r}")
    if name == "mujoco":
        require_extra("mujoco")
    return name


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
    name, learned = options.policy, Path(_absolute(getattr(options, "learn", "")), "policy.onnx")
    if getattr(options, "learn", "") and learned.exists():
        name = str(learned)
    if not load_script(name):
        Policy(name := _absolute(name or SHIPPED_POLICY))
    return {"policy": name}


def _learning(options: PlayOptions) -> Parameters:
    return {"learning": bool(options.learn)}


def _learner(
    options: PlayOptions, space: str, parameters: Parameters, remaps: dict[str, str]
) -> list[NodeSpec]:
    if not options.learn:
        return []
    if _is_wanted("learner", options):
        require_extra("train")
    if load_script(str(_policy(options)["policy"])):
        raise GoalieError("--learn improves a policy, so it cannot start from a script")
    folder = _absolute(options.learn)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise GoalieError(f"--learn takes a folder, and {options.learn} is not one")
    learning = parameters | _policy(options) | {"learn": folder}
    return [NodeSpec("learner", space, learning, remaps, dispensable=True)]


def _is_wanted(name: str, options: GraphOptions) -> bool:
    """The recorder goes wherever it is asked for, and the learner beside the policy."""
    wanted = options.nodes.replace(",", " ").split()
    return not wanted or name in [*wanted, "recorder", *["learner"] * ("policy" in wanted)]


def _recorder(
    options: PlayOptions, space: str, parameters: Parameters, remaps: dict[str, str]
) -> list[NodeSpec]:
    if not options.record:
        return []
    folder = _absolute(options.record)
    if os.path.lexists(folder):
        raise GoalieError(f"{options.record} already exists, and a bag is never overwritten")
    parameters = parameters | {"record": folder, "record_raw": options.record_raw}
    return [NodeSpec("recorder", space, parameters, remaps)]


def _page(
    options: GraphOptions, space: str, parameters: Parameters, remaps: dict[str, str]
) -> NodeSpec:
    if not 0 <= options.port <= 65535:
        raise GoalieError("the port must be from 0 to 65535")
    if space not in (topics.ROBOT_NAMESPACE, "/goalie/sim", "/goalie/replay"):  # frames would clash
        remaps = remaps | {"/tf": "tf", "/tf_static": "tf_static"}
    return NodeSpec("page", space, parameters | {"port": options.port}, remaps)


def _chosen(graph: list[NodeSpec], options: GraphOptions) -> list[NodeSpec]:
    names, wanted = [node.name for node in graph], options.nodes.replace(",", " ").split()
    if unknown := set(wanted) - set(names):
        raise GoalieError(f"there is no node {min(unknown)!r}; this graph has {', '.join(names)}")
    graph = [node for node in graph if _is_wanted(node.name, options)]
    for node in reversed(graph):  # the node will claim it again, but the others would have begun
        if node.name in topics.SOLE_NODES:
            claim_node(node.namespace, node.name).close()
        if node.parameters.get("real_motors"):
            claim_robot(node.namespace).close()
    return [replace(node, open_network=options.open_network) for node in graph]
