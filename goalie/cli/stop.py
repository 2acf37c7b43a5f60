"""Stop and disarm running robots."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags
from goalie_core import topics

EXAMPLE = ""
EXTRA = "ros"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_namespace(parser, "all of them")
    flags.add_network(parser)


def run(arguments: Namespace) -> None:
    from goalie.graph.remote import call_robots

    print(call_robots(topics.STOP, arguments.namespace))
