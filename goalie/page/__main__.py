import os

from goalie_core.process import run_node

if __name__ == "__main__":
    os.nice(15)  # before DDS starts its threads, so that they too give way to play
    run_node("goalie.page.node:PageNode")
