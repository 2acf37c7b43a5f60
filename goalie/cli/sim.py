"""Play on a simulated table."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags
from goalie.graph.options import SimOptions

EXAMPLE = "--shots 20"
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_graph_options(parser, SimOptions)


def run(arguments: Namespace) -> None:
    from goalie.graph.launcher import run_graph
    from goalie.graph.nodes import sim_graph

    run_graph(sim_graph(flags.graph_options(arguments, SimOptions)))
