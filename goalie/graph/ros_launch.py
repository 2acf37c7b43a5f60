"""A graph as a launch description."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import pydantic
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from goalie.graph.nodes import NodeSpec, environment
from goalie_core.errors import GoalieError


def describe(options_class: Any, graph: Callable[[Any], list[NodeSpec]]) -> LaunchDescription:
    def nodes(context: LaunchContext) -> list[Node]:
        given = {
            each.name: context.launch_configurations[each.name] for each in fields(options_class)
        }
        if pushed := context.launch_configurations.get("ros_namespace", "").strip("/"):
            given["namespace"] = _within(pushed, given["namespace"], "arm" in given)
        try:
            options = pydantic.TypeAdapter(options_class).validate_python(given)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            raise GoalieError(f"{fault['loc'][0]}:={fault['input']}: {fault['msg']}") from None
        return [_action(node) for node in graph(options)]

    arguments = [
        DeclareLaunchArgument(
            each.name, default_value=str(each.default), description=each.metadata["help"]
        )
        for each in fields(options_class)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def _within(pushed: str, own: str, is_robot: bool) -> str:
    """A robot goes where PushRosNamespace puts its camera and base. The others stay in /goalie."""
    name = "/".join(filter(None, (pushed, own.strip("/"))))
    return f"/{name}" if is_robot else name.replace("/", "_")


def _action(node: NodeSpec) -> Node:
    values = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in node.parameters.items()
    }
    return Node(
        executable=sys.executable,  # works for a pip install too, which has no ament index
        arguments=["-m", node.module],
        name=node.name,
        exec_name=node.name,
        namespace=node.namespace,
        parameters=[values],
        remappings=list(node.remaps.items()),
        additional_env=environment(node),
        output="screen",
        on_exit=None if node.dispensable else Shutdown(reason=f"the {node.name} node ended"),
    )
