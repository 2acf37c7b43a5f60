#!/usr/bin/env python3
from goalie_core.process import run_node

if __name__ == "__main__":
    run_node("goalie.page.node:PageNode", gives_way=True)
