from launch import LaunchDescription

from goalie.graph import sim_graph
from goalie.options import SimOptions
from goalie.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(SimOptions, sim_graph)
