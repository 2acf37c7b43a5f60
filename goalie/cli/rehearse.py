"""Simulate a camera and a base, to try check, calibrate and robot on."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags
from goalie.graph.options import RehearsalOptions

EXAMPLE = "--out rehearsal.yaml"
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_graph_options(parser, RehearsalOptions)


def run(arguments: Namespace) -> None:
    from goalie.graph.launcher import run_graph
    from goalie.graph.rehearsal import next_steps, rehearsal_graph

    options = flags.graph_options(arguments, RehearsalOptions)
    graph = rehearsal_graph(options)
    print(next_steps(options), flush=True)
    run_graph(graph)
