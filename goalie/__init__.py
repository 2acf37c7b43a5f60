"""The command line, the node graph, and the work that spans goalie's packages."""

__version__ = "0.2.0"
