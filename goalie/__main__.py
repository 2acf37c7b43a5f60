#!/usr/bin/env python3
from goalie.cli import main

if __name__ == "__main__":
    main()
