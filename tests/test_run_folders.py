"""What a run leaves in its folder, and what it must never cost the user."""

import json
import resource
import shlex
import shutil
import signal

import pytest

from goalie_learning.checkpoint import load_checkpoint
from tests.conftest import error_of, goalie
from tests.support.commands import wait_until
from tests.test_stored_formats import MCAP, TABLE

BRIEF = ["--task", "paper", "--set", "steps=30000", "--set", "reports=2"]


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "parent"
    goalie("train", *BRIEF, "--out", folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("name", "flag"),
    [("metrics.csv", "--resume"), ("report.html", "--resume"), ("policy.onnx", "--overwrite")],
)
def test_a_users_own_file_is_never_replaced(tmp_path, name, flag):
    (tmp_path / name).write_text("mine")
    message = error_of("train", *BRIEF, "--out", ".", flag, cwd=tmp_path)
    assert f"goalie did not make {name}" in message
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_a_run_that_overwrites_its_parent_does_so_only_once_it_is_whole(parent, start, tmp_path):
    run = shutil.copytree(parent, tmp_path / "run")
    (run / "notes.txt").write_text("mine")
    before, names = contents(run), {path.name for path in run.iterdir()}
    child = ["train", "--task", "paper", "--set", "steps=200000", "--from", run, "--out", run]
    training = start(*child, "--overwrite")
    wait_until(lambda: len(list(run.rglob("checkpoint.pt"))) == 2)
    training.signal_group(signal.SIGKILL)
    training.process.wait()
    assert contents(run) == before
    goalie(*child, "--resume")
    assert load_checkpoint(run).steps == 200_000
    assert {path.name for path in run.iterdir()} == names
    assert (run / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "words",
    [
        ["replay", MCAP, "--table", TABLE, "--video", "out.mp4"],
        ["replay", MCAP, "--table", TABLE, "--video", "out.avi"],
        ["replay", MCAP, "--table", TABLE, "--tracks", "out.csv"],
        ["animate", "--shots", 1, "--out", "out.gif"],
    ],
    ids=lambda words: words[-1],
)
def test_a_full_disk_is_an_error_that_leaves_nothing_in_the_way(tmp_path, words):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    goalie(*words, cwd=tmp_path)  # which also leaves Numba nothing to store
    (tmp_path / words[-1]).unlink()
    assert words[-1] in error_of(*words, cwd=tmp_path, preexec_fn=fill_the_disk)
    assert not list(tmp_path.iterdir())


def test_a_report_stands_alone_and_its_command_gives_its_figure(parent, browser, tmp_path):
    out = tmp_path / "<b>bold"
    goalie("train", "--task", "paper", "--from", parent, "--seed", 3, "--out", out)
    browser.get((out / "report.html").as_uri())
    assert browser.find_element("tag name", "h1").text == "<b>bold"
    images = browser.find_elements("tag name", "img")
    assert len(images) == 5
    assert all(
        each.get_property("naturalWidth") and each.get_attribute("src").startswith("data:")
        for each in images
    )
    text = browser.find_element("tag name", "body").text
    assert f"It started from the run {parent}" in text
    assert "memory" not in text
    result = json.loads(goalie(*shlex.split(browser["command"].text)[1:], "--json").stdout)
    assert result["save_rate"] < 1
    assert f"Saved {result['saves']:,} of {result['shots']:,}" in text
