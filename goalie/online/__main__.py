#!/usr/bin/env python3
import os

from goalie_core.process import run_node

if __name__ == "__main__":
    os.nice(19)  # before torch is loaded, which alone would hold up play
    run_node("goalie.online.node:LearnerNode")
    os._exit(0)  # Python's own exit would pull torch from under a round that is still training
