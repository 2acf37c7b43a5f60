"""The command line, the node graph, and the work that spans goalie's packages."""
