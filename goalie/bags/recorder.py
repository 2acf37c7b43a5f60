"""Runs the recorder node."""

from goalie_core.network import LISTENER
from goalie_core.process import run_node

if __name__ == "__main__":
    run_node("goalie.bags.recorder_node:RecorderNode", LISTENER, gives_way=True)
