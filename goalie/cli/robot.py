"""Play on the real table."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags
from goalie.graph.options import RobotOptions

EXAMPLE = "--table table.yaml --policy run/policy.onnx"
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_graph_options(parser, RobotOptions)


def run(arguments: Namespace) -> None:
    from goalie.graph.launcher import run_graph
    from goalie.graph.nodes import robot_graph

    run_graph(robot_graph(flags.graph_options(arguments, RobotOptions)))
