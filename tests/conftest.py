import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from goalie_core.table_file import DEFAULT_TABLE, INFRARED_TABLE, load_table, update_table
from tests.support.browser import Browser
from tests.support.commands import Running, in_this_process, wait_until
from tests.support.stand_in import isolate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does

NEED_NO_ROS = ("train", "eval", "imitate", "experiment", "lecture", "replay")
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="../shared/data is absent")

_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_domains = itertools.cycle(range(1 + 20 * _worker, 21 + 20 * _worker))


isolate(next(_domains))  # for fixtures that outlive one test


@pytest.fixture(autouse=True)
def _own_ros_domain():
    isolate(next(_domains))


@pytest.fixture
def table():
    return load_table(INFRARED_TABLE)


@pytest.fixture
def colour_table():
    return load_table(DEFAULT_TABLE)


@pytest.fixture
def wide(table):
    """So wide that recentring keeps the rover at speed for a few seconds."""
    return table.replace(
        field={"width": 4.0, "length": 4.8},
        rover={"length": 0.6, "marker_spacing": 0.5},
        motors={"max_speed": 0.5, "measured": {"top_speed": 0.5}},
    )


def at_speed(hardware):
    hardware.world.body["x"] = 0.4
    wait_until(lambda: hardware.world.body["speed"] > 0.3)


@pytest.fixture
def write_table(tmp_path):
    def write(table, name="table.yaml"):
        update_table(tmp_path / name, table.model_dump(exclude_defaults=True))
        return tmp_path / name

    return write


def goalie(*words, check=True, **options):
    command = [sys.executable, "-m", "goalie", *map(str, words)]
    if words[0] in NEED_NO_ROS and not options:
        result = in_this_process(words)
    else:
        result = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode == 0) == check, result.stderr
    return result


def error_of(*words, **options):
    """The one line with which a command fails."""
    lines = goalie(*words, check=False, **options).stderr.splitlines()
    [line] = [each for each in lines if not each.startswith("The live page")]
    return line


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*words):
        started.append(Running(words, tmp_path / f"output-{len(started)}.txt"))
        return started[-1]

    yield start
    for running in started:
        running.close()


@pytest.fixture
def browser(monkeypatch):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    with Browser() as browser:
        yield browser


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))
