"""Learning while it plays."""

import json
import resource
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from goalie.bags.corrections import corrections
from goalie.bags.recording import PlayLog
from goalie.online.journal import Journal, Played
from goalie.online.learner import Learner
from goalie.online.progress import progress, write_report
from goalie_core.errors import GoalieError
from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_drive.driver import Driver
from goalie_learning.config import make_config
from goalie_learning.evaluation import Difference
from goalie_learning.run import first_checkpoint, train, write_policy
from goalie_policy.keeper import Goalkeeper
from goalie_policy.policy_file import Policy
from goalie_sim.world import World
from tests.conftest import goalie
from tests.support.browser import address
from tests.support.commands import wait_until
from tests.support.exact_play import play_exactly

TOLD = load_table(INFRARED_TABLE).replace(field={"restitution": None})
TRUTH = TOLD.replace(
    field={"restitution": 0.4, "slope": (0.8, 0)},
    motors={"measured": {"top_speed": 0.7, "lag": 0.16}},
    simulation={"habits": [{"aim": (0, 0.25), "fraction": 0.4}]},
)
BRIEF = {"steps": "100000", "reports": "1"}
SAMPLE = Path(__file__).with_name("samples") / "learning-v1"


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    torch.set_num_threads(1)
    path = tmp_path_factory.mktemp("untrained") / "policy.onnx"
    write_policy(first_checkpoint(make_config({}, None, table=TOLD), None), path)
    return path


@pytest.fixture(scope="module")
def recording():
    log, keeper = PlayLog(TOLD), Goalkeeper("interceptor", TOLD)
    for _ in play_exactly(World(TRUTH), TOLD, keeper, Driver(TOLD), 50, log):
        pass
    return log.recording


@pytest.fixture(scope="module")
def promoted(untrained, recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    learner = Learner(folder, TOLD, untrained, BRIEF)
    for shot in recording.shots:
        learner.note_shot(shot)
    learner.refit(recording)
    learner.consider(learner.train(recording))
    learner.journal.save(folder)
    return folder


@pytest.fixture
def learner(promoted, untrained, tmp_path):
    """Started again, on a copy of what that one left."""
    return Learner(shutil.copytree(promoted, tmp_path / "again"), TOLD, untrained, BRIEF)


def test_it_refits_promotes_and_carries_on_at_the_next_start(learner, untrained):
    table, folder = learner.table, learner.policy.parent
    assert (table.top_speed, table.motor_model.lag) == pytest.approx((0.7, 0.16), abs=0.03)
    assert table.field.restitution == pytest.approx(0.4, abs=0.05)
    assert table.field.slope == pytest.approx((0.8, 0), abs=0.25)
    aims = [habit.fraction for habit in table.simulation.habits if habit.aim[0] == 0]
    assert sum(aims) > 0.2
    assert [event.kind for event in learner.journal.events] == ["refitted", "promoted"]
    assert (learner.journal.total, learner.policy.name) == (50, "policy.onnx")
    assert (folder / "first.onnx").read_bytes() == untrained.read_bytes()
    assert Journal.load(folder, TOLD.replace(motors={"max_speed": 0.5})).changes == {}


def test_a_candidate_that_is_no_better_is_not_promoted(learner):
    before = learner.policy.read_bytes()
    learner.consider(learner._trainer)
    assert (learner.policy.read_bytes(), learner.journal.events[-1].kind) == (before, "kept")


@pytest.mark.parametrize(
    ("shot", "rolled_back"),
    [
        ({"saved": False}, True),
        ({"saved": True, "by_hand": True}, True),
        ({"saved": False, "in_reach": False}, False),
        ({"saved": True}, False),
    ],
    ids=str,
)
def test_one_that_does_worse_on_shots_in_reach_is_rolled_back(
    learner, untrained, shot, rolled_back
):
    for _ in range(12):
        learner.journal.add_shot(Played(**shot, generation=learner.journal.generation))
        learner.review()
    assert (learner.policy.read_bytes() == untrained.read_bytes()) == rolled_back
    assert (learner.journal.events[-1].kind == "rolled back") == rolled_back


def test_a_full_disk_costs_no_promoted_policy(learner, untrained):
    candidate = learner._trainer
    shutil.copy(untrained, learner.policy)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises((GoalieError, OSError), match="too large"):
            learner.consider(candidate)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert learner.policy.read_bytes() == untrained.read_bytes()
    assert Policy(learner.policy.with_name("previous.onnx"))
    assert not list(learner.policy.parent.glob(".*"))


def test_disk_use_is_bounded(tmp_path):
    journal = Journal()
    for _ in range(2500):
        journal.add_shot(Played(saved=True, place=0.123))
        journal.note("promoted", "x" * 200)
    journal.save(tmp_path)
    assert (journal.total, (tmp_path / "learning.json").stat().st_size < 300_000) == (2500, True)


def test_a_stored_journal_opens_and_a_damaged_one_is_named(tmp_path):
    journal = Journal.load(SAMPLE, TOLD)
    assert (journal.total, journal.generation, journal.events[-1].kind) == (50, 1, "promoted")
    (tmp_path / "learning.json").write_text("{")
    with pytest.raises(GoalieError, match="damaged"):
        Journal.load(tmp_path, TOLD)


def test_a_persons_takeovers_count_as_corrections(learner, recording):
    config = make_config({"steps": "20000", "reports": "1"}, learner._trainer.config, table=TOLD)
    shots = [
        replace(shot, by_hand=[True] * len(shot.times), speed_fractions=[0.25] * len(shot.times))
        for shot in recording.shots[:5]
    ]
    assert corrections(recording.shots, config) is None
    given, start = corrections(shots, config), first_checkpoint(config, learner._trainer)
    agreements = [
        (train(each, None, quiet=True).network().values(given.features).argmax(1) == 4)
        .float()
        .mean()
        for each in (start, start.replace(corrections=given))
    ]
    assert agreements[1] > agreements[0] + 0.1


def test_the_report_gives_the_rate_the_reasons_and_the_places(learner, tmp_path):
    learner.journal.note("kept", "<b>text</b>")
    write_report(progress(learner.journal), tmp_path)
    page = (tmp_path / "learning.html").read_text()
    assert all(each in page for each in ("95% interval", "promoted: on 3,000", "&lt;b&gt;text"))
    assert page.count("data:image/svg+xml") == 2


def test_eval_compares_on_the_same_shots(promoted, untrained):
    words = ["eval", untrained, promoted, "--table", INFRARED_TABLE, "--shots", 300]
    assert f"{promoted} is better than {untrained}: +" in goalie(*words).stdout
    first = json.loads(goalie(*words, "--each-shot").stdout)
    [second] = first["others"]
    assert second["difference"] == pytest.approx(second["save_rate"] - first["save_rate"])
    assert [shot["outcome"] for shot in second["each_shot"]].count("save") == second["saves"]


def test_the_interval_of_a_difference_covers_the_truth_19_times_in_20():
    chances = np.random.default_rng(0).random((2000, 300))
    gains = [Difference.between(each > 0.1, (each < 0.06) | (each > 0.13)) for each in chances]
    covered = [gain.interval[0] < 0.03 < gain.interval[1] for gain in gains]
    assert np.mean(covered) == pytest.approx(0.955, abs=0.02)


def test_without_torch_it_says_which_extra_it_needs(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from goalie.cli import main; main()"
    command = [sys.executable, "-c", program, "sim", "--learn", tmp_path / "run"]
    assert "[train]" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.slow
def test_the_nodes_take_up_what_it_learns_and_play_on_without_it(
    untrained, start, browser, write_table, tmp_path
):
    words = ["sim", "--view", "ideal", "--fast", "--namespace", "coached"]
    folder, told = tmp_path / "run", write_table(TOLD, "told.yaml")
    nodes = ["--nodes", "policy,drive,page", "--learn", folder, "--policy", untrained]
    keeper = start(*words, "--table", told, *nodes)
    wait_until((folder / "learning.json").exists, 100, lambda: keeper.output)
    table = start(*words, "--table", write_table(TRUTH), "--nodes", "simulator")
    table.wait_for("shot 14")
    table.node("goalie_sim").suspend()  # in lockstep, play would leave the learner no time
    wait_until(lambda: "promoted" in keeper.output, 200, lambda: keeper.output)
    browser.get(address(keeper))
    browser.wait_for("events", "promoted: on 3,000 simulated shots")
    assert len(browser["charts"].find_elements("tag name", "img")) == 2
    table.node("goalie_sim").resume()
    keeper.wait_for(f"now playing {folder / 'policy.onnx'}")
    keeper.node("goalie.online").kill()
    keeper.wait_for("the learner has ended, but play goes on")
    shots = table.output.count("score")
    table.wait_for(f"shot {shots + 8}")
    assert table.output.split(f"shot {shots + 2}:")[1].count("save") >= 5
