from launch import LaunchDescription

from goalie.graph.nodes import sim_graph
from goalie.graph.options import SimOptions
from goalie.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(SimOptions, sim_graph)
