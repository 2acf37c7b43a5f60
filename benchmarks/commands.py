"""Running goalie's commands as a user would."""

import subprocess
import sys
import time


def start(*words: object) -> subprocess.Popen:
    command = [sys.executable, "-m", "goalie", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen) -> str:
    output, errors = process.communicate()
    if process.returncode:
        sys.exit(f"{' '.join(process.args)} failed:\n{errors}")
    return output


def goalie(*words: object) -> tuple[float, str]:
    """The seconds that it took, and what it printed."""
    began = time.perf_counter()
    output = finish(start(*words))
    return time.perf_counter() - began, output
