import csv
import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sensor_msgs.msg import Joy

from goalie.bags.recording import read_recording
from goalie.studies.lecture import Lecture, flawed
from goalie.studies.match import play
from goalie_core.errors import GoalieError
from goalie_core.field import ACTION_SPEEDS
from goalie_learning.config import imitation_config, make_config
from goalie_learning.evaluation import learned_keeper, score
from goalie_learning.imitation.augmentation import Augmenter
from goalie_learning.imitation.experts import from_function, from_keeper, load_expert
from goalie_learning.imitation.loop import imitate, mixture_weights, simulated_rounds
from goalie_learning.imitation.rollouts import RolloutCollector
from goalie_learning.imitation.settings import ACTIVE, Imitation
from goalie_learning.networks import network_keeper
from goalie_learning.run import begin, publish, train
from goalie_policy.keeper import Goalkeeper
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from goalie_sim.env_config import EnvConfig
from goalie_sim.world import World
from tests.conftest import error_of, goalie
from tests.support.stand_in import Peer

pytestmark = pytest.mark.slow

CHASER = """
def expert(frames, situation):
    assert frames.shape == (4, 50, 50)
    gap = situation.ball_x - situation.keeper_x
    return 3 + max(-3, min(3, round(gap)))
"""


@pytest.fixture(autouse=True)
def _one_thread():
    torch.set_num_threads(1)


def imitated(method, changes, expert=None, architecture="centres", table=None):
    config = imitation_config(method, changes, architecture=architecture, table=table)
    round_source = simulated_rounds(
        expert or load_expert("interceptor"), config.imitation, config.env_config, 0
    )
    return imitate(config, round_source, quiet=True)


def rate(checkpoint):
    return score(network_keeper(checkpoint.network()), checkpoint.config.env_config, 2000, 1).rate


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        ("bc", {"shots": 200, "updates": 1000}),
        ("smile", {"rounds": 6, "expert_decay": 0.6, "shots": 150}),
        ("searn", {"rounds": 4}),
    ],
)
def test_each_method_makes_a_policy_file_that_saves(method, changes, tmp_path):
    publish(imitated(method, changes | {"validation_shots": 100}), tmp_path)
    assert score(learned_keeper(Policy(tmp_path / "policy.onnx")), EnvConfig(), 2000, 1).rate >= 0.9
    assert f"Imitation by {method}" in (tmp_path / "report.html").read_text()


def test_active_dagger_matches_dagger_with_half_the_labels():
    plain, active = imitated("dagger", {}), imitated("dagger", ACTIVE)
    assert min(rate(plain), rate(active)) >= 0.999
    assert active.metrics[-1]["labels"] <= plain.metrics[-1]["labels"] / 2


def test_the_command_takes_a_plain_function_or_a_policy_as_its_expert(tmp_path):
    (tmp_path / "chaser.py").write_text(CHASER)
    quick = ["imitate", "--task", "paper", "--method", "dagger", "--set", "rounds=3"]
    goalie(*quick, "--expert", f"{tmp_path}/chaser.py:expert", "--out", tmp_path / "pupil")
    goalie(*quick, "--expert", tmp_path / "pupil/policy.onnx", "--out", tmp_path / "its-pupil")
    with open(tmp_path / "its-pupil/metrics.csv") as file:
        assert float(list(csv.DictReader(file))[-1]["save_rate"]) > 0.95
    assert "cannot be loaded" in error_of(
        *quick, "--expert", f"{tmp_path}/chaser.py:nobody", "--out", tmp_path / "x"
    )


def test_dagger_labels_the_states_that_the_learner_visits():
    asked = []

    def always_right(frames, situation):
        asked.append(situation.keeper_x)
        return 6

    goes_left = imitated(
        "bc", {"shots": 20, "updates": 50, "augment": 0}, from_function(lambda *_: 0)
    ).network()
    collector = RolloutCollector(
        from_function(always_right), Imitation(method="dagger"), np.random.default_rng(0)
    )
    [shot] = collector.gather(EnvConfig().make(1, np.random.default_rng(0)), [goes_left], [1.0])
    assert (shot.labels.argmax(axis=1) == 6).all()
    assert asked == pytest.approx(shot.positions[:, -1, 0], abs=1e-3)
    assert asked[-1] == 6.5 < asked[0]


@given(st.sampled_from(["dagger", "smile", "searn"]), st.floats(0.1, 0.9), st.integers(1, 12))
def test_the_experts_share_of_play_decays_as_each_method_defines(method, decay, rounds):
    weights = mixture_weights(Imitation(method=method, expert_decay=decay), rounds)
    assert 1 - sum(weights) == pytest.approx(decay**rounds)
    assert max(weights) == weights[0 if method == "smile" else -1]


def test_augmented_labels_steer_back_and_cut_trajectories_share_out_the_frames():
    rng = np.random.default_rng(0)
    shots = RolloutCollector(load_expert("interceptor"), Imitation(method="bc"), rng).gather(
        EnvConfig().make(100, rng), [], []
    )
    augmenter = Augmenter(shots)
    copies = [augmenter.perturbed(shot, rng) for shot in shots]
    shifts = [
        np.diff([each.positions[-1, -1, 0] for each in pair])[0]
        for pair in zip(shots, copies, strict=True)
    ]
    speeds = np.array([copy.labels[-1] @ ACTION_SPEEDS for copy in copies])
    assert np.std(shifts) > 3
    assert np.corrcoef(np.sign(shifts), speeds)[0, 1] < -0.85
    cuts = shots[0].cut(3)
    assert sum(len(each.frames) for each in cuts) == len(shots[0].frames)
    assert np.array_equal(cuts[1].frames[1], shots[0].frames[4])


def test_an_lstm_plays_a_table_through_the_player_that_carries_its_state(table, tmp_path):
    publish(
        imitated(
            "dagger", {"rounds": 6, "shots": 100, "updates": 250}, architecture="lstm", table=table
        ),
        tmp_path,
    )
    with pytest.raises(GoalieError, match="recurrent policy cannot be the expert"):
        load_expert(str(tmp_path / "policy.onnx"))
    keeper, world = Goalkeeper(tmp_path / "policy.onnx", table), World(table)
    policy = keeper.player._policy
    step, states = policy.step, []
    policy.step = lambda *inputs: states.append(inputs[2].any()) or step(*inputs)
    for _ in play(world, table, keeper, 30):
        pass
    assert world.outcomes.count("save") >= 25
    assert 30 <= states.count(False) < len(states) / 10, (
        "it is cleared for each shot, and only then"
    )


def test_q_learning_passes_a_flawed_teacher_without_first_collapsing(tmp_path):
    pupil = imitated("dagger", {"rounds": 4}, from_keeper(flawed))
    run = train(
        begin(make_config({"steps": 300_000, "reports": 30}, pupil.config), pupil, tmp_path),
        tmp_path,
        quiet=True,
    )
    rates = [row["save_rate"] for row in run.metrics]
    assert 0.7 < rates[0] < 0.95
    assert min(rates) > rates[0] - 0.05
    assert rate(run) > 0.99


@pytest.mark.realtime
def test_it_learns_from_a_recording_of_driving_by_hand(start, table, tmp_path):
    """The hand is scripted: it takes over at half speed whenever a shot is in play."""
    hand = Peer("hand")
    stick = hand.node.create_publisher(Joy, "/goalie/lesson/joy", 1)
    hand.node.create_subscription(
        Joy,
        "/goalie/lesson/action",
        lambda action: stick.publish(Joy(axes=[-0.5 * any(action.buttons)])),
        1,
    )
    with hand:
        sim = start(
            "sim",
            "--view",
            "ideal",
            "--shots",
            4,
            "--namespace",
            "lesson",
            "--record",
            tmp_path / "bag",
        )
        assert sim.process.wait() == 0
    assert all(
        np.mean(shot.by_hand[shot.in_play.start :]) > 0.5
        for shot in read_recording(tmp_path / "bag", table).shots
    )
    words = ["--set", "updates=100", "--set", "augment=1", "--set", "validation_shots=10"]
    goalie(
        "imitate",
        "--method",
        "dagger",
        "--bag",
        tmp_path / "bag",
        *words,
        "--out",
        tmp_path / "run",
    )
    keeper = learned_keeper(Policy(tmp_path / "run/policy.onnx"))
    speeds = np.abs(keeper(EnvConfig(table).make(100, np.random.default_rng(0))))
    assert (speeds == 0.5).mean() > 0.8


def test_a_recording_without_driving_by_hand_is_refused(tmp_path):
    words = ["imitate", "--method"]
    goalie(
        "sim",
        "--view",
        "ideal",
        "--fast",
        "--shots",
        2,
        "--policy",
        SHIPPED_POLICY,
        "--record",
        tmp_path / "idle",
    )
    assert "no demonstrations" in error_of(
        *words, "bc", "--bag", tmp_path / "idle", "--out", tmp_path / "none"
    )


def test_the_lecture_answers_every_question_with_a_plot(tmp_path):
    goalie("lecture", "--seeds", 1, "--scale", 0.02, "--out", tmp_path)
    answers = json.loads((tmp_path / "results.json").read_text())
    assert list(answers) == ["labels", "horizon", "first_policy", "noise", "warm_start", "memory"]
    [horizon] = answers["horizon"]
    assert [steps for steps, _ in horizon["DAgger"]] == pytest.approx(
        [10.6, 20.7, 41, 81], rel=0.06
    )
    assert Image.open(tmp_path / "lecture.png").width == 1120


def test_the_lectures_learners_learn():
    curves = Lecture(seed=0, scale=0.4).warm_start()
    (_, first), *_, (_, last) = curves["from scratch"]
    assert first < 0.5 < 0.9 < last
    assert curves["from a brief DAgger"][0][1] > 0.8
