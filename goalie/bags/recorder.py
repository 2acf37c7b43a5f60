#!/usr/bin/env python3
"""Runs the recorder node."""

from goalie_core.process import run_node

if __name__ == "__main__":
    run_node("goalie.bags.recorder_node:RecorderNode", gives_way=True)
