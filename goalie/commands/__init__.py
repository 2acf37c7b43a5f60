"""One module for each command. Each has a `run` that takes the parsed arguments."""
