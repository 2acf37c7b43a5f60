"""Running goalie's commands as a user would."""

import io
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import psutil

from goalie.cli import main


def _command(words: Sequence[object]) -> list[str]:
    return [sys.executable, "-m", "goalie", *map(str, words)]


def goalie(*words: object) -> tuple[float, str]:
    """The seconds that it took, and what it printed."""
    began = time.perf_counter()
    result = subprocess.run(_command(words), capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(result.args)} failed:\n{result.stderr}")
    return time.perf_counter() - began, result.stdout


def in_this_process(words: Sequence[object]) -> subprocess.CompletedProcess:
    """The same entry point, without the seconds that a new process spends loading torch."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main(list(map(str, words)))
        except SystemExit as ending:
            is_message = isinstance(ending.code, str)
            status = 1 if is_message else ending.code
            err.write(f"{ending.code}\n" * is_message)
    return subprocess.CompletedProcess(words, status, out.getvalue(), err.getvalue())


class Running:
    """A goalie command in a process group of its own, as a terminal would start it."""

    def __init__(self, words: Sequence[object], log: Path, prefix: Sequence[str] = ()) -> None:
        self._log = log
        with open(log, "w") as output:
            self.process = subprocess.Popen(
                [*prefix, *_command(words)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self._log.read_text()

    @property
    def nodes(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def node(self, module: str) -> psutil.Process:
        return next(each for each in self.nodes if module in each.cmdline())

    def megabytes(self) -> dict[psutil.Process, float]:
        """Each process's own memory. Libraries' pages come and go, and would hide a leak."""
        with suppress(psutil.Error):  # a process may end at any moment
            processes = [psutil.Process(self.process.pid), *self.nodes]
            used = {process: process.memory_info() for process in processes}
            return {process: (each.rss - each.shared) / 1e6 for process, each in used.items()}
        return {}

    def signal_group(self, number: int = signal.SIGINT) -> None:
        os.killpg(self.process.pid, number)

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self.output, explain=lambda: self.output)

    def close(self) -> None:
        if self.process.poll() is None:
            self.signal_group(signal.SIGTERM)
            self.process.wait()


def wait_until(
    condition: Callable[[], object],
    timeout: float = 40,
    explain: Callable[[], str] = lambda: "timed out",
) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.005)
