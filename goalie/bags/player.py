#!/usr/bin/env python3
"""Runs the player node."""

from goalie_core.process import run_node

if __name__ == "__main__":
    run_node("goalie.bags.player_node:BagPlayerNode", sends_images=True)
