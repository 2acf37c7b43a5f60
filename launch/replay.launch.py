from launch import LaunchDescription

from goalie.graph import replay_graph
from goalie.options import ReplayOptions
from goalie.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(ReplayOptions, replay_graph)
