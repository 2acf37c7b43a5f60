from launch import LaunchDescription

from goalie.graph.nodes import replay_graph
from goalie.graph.options import ReplayOptions
from goalie.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(ReplayOptions, replay_graph)
