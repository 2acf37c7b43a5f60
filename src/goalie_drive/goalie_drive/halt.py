"""Runs the halt node."""

from goalie_core.process import run_node

if __name__ == "__main__":
    run_node("goalie_drive.halt_node:HaltNode")
