"""`goalie sim` and `goalie robot`."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from goalie.graph.launcher import run_graph
from goalie.graph.nodes import robot_graph, sim_graph
from goalie.graph.options import RobotOptions, SimOptions


def sim(arguments: Namespace) -> None:
    run_graph(sim_graph(_options(SimOptions, arguments)))


def robot(arguments: Namespace) -> None:
    run_graph(robot_graph(_options(RobotOptions, arguments)))


def _options(options_class: Any, arguments: Namespace) -> Any:
    return options_class(
        **{each.name: getattr(arguments, each.name) for each in fields(options_class)}
    )
