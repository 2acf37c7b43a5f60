from launch import LaunchDescription

from goalie.graph import robot_graph
from goalie.options import RobotOptions
from goalie.ros_launch import describe


def generate_launch_description() -> LaunchDescription:
    return describe(RobotOptions, robot_graph)
