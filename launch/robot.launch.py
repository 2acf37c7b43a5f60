from launch import LaunchDescription

from goalie.graph.nodes import robot_graph
from goalie.graph.options import RobotOptions
from goalie.graph.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(RobotOptions, robot_graph)
