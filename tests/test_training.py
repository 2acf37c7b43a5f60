import csv
import json
import os
import pickle
import signal
import zipfile

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.errors import GoalieError
from goalie_core.field import ACTION_SPEEDS
from goalie_learning.checkpoint import load_checkpoint
from goalie_learning.config import make_config
from goalie_learning.evaluation import Score, learned_keeper, score
from goalie_learning.export import check_agreement
from goalie_learning.networks import PaperNetwork, network_keeper
from goalie_learning.q_learning import Step, lambda_returns, q_learning
from goalie_learning.replay_memory import ReplayMemory
from goalie_learning.run import begin, publish, train
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from goalie_sim.env_config import EnvConfig
from tests.conftest import error_of, goalie
from tests.support.commands import wait_until

SHORT = ["--task", "paper", "--set", "steps=80000", "--set", "reports=20"]


@pytest.fixture(autouse=True)
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "paper"
    assert "100%" in goalie("train", "--task", "paper", "--out", folder).stderr, "the progress bar"
    return folder


def metrics(folder):
    with open(folder / "metrics.csv") as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def trained(folder, changes, parent=None, **keys):
    return train(
        begin(make_config(changes, parent and parent.config, **keys), parent, folder),
        folder,
        quiet=True,
    )


def test_the_default_recipe_masters_the_paper_task(run):
    result = json.loads(goalie("eval", run / "policy.onnx", "--task", "paper", "--json").stdout)
    assert result["shots"] == 10_000
    assert result["interval"][0] < result["save_rate"] >= 0.999
    assert list(result["baselines"]) == ["standing still", "chasing the ball", "interceptor"]


@pytest.mark.parametrize(
    "changes",
    [{"steps": 100_000}, {"lanes": 2048, "steps": 400_000}, {"steps": 100_000, "reports": 100}],
    ids=str,
)
@pytest.mark.slow
def test_it_learns_however_short_the_stretches_between_reports(tmp_path, changes):
    network = trained(tmp_path, changes).network()
    assert score(network_keeper(network), EnvConfig(), 1000, 0).rate > 0.95


def test_eval_says_when_a_policy_was_made_for_another_table(table, write_table):
    wider = write_table(table.replace(field={"width": 1.4}))
    result = goalie("eval", SHIPPED_POLICY, "--table", wider, "--shots", 10, "--json")
    assert "may not suit this table" in result.stderr
    assert "1.4" in json.loads(result.stdout)["misfit"]


def test_the_policy_file_keeps_its_contract(run):
    session = onnxruntime.InferenceSession(run / "policy.onnx")
    assert [(each.type, each.shape) for each in session.get_inputs()] == [
        ("tensor(uint8)", ["N", 4, 50, 50])
    ]
    assert session.run(None, {"frames": np.zeros((3, 4, 50, 50), np.uint8)})[0].shape == (3, 7)
    assert b"goalie_learning" not in (run / "policy.onnx").read_bytes(), "no stack traces"
    metadata = json.loads(session.get_modelmeta().custom_metadata_map["goalie"])
    assert (metadata["format_version"], metadata["action_speeds"]) == (1, ACTION_SPEEDS.tolist())


def test_an_export_that_acts_differently_is_caught(run):
    checkpoint = load_checkpoint(run)
    env = EnvConfig().make(64, np.random.default_rng(1))
    check_agreement(Policy(run / "policy.onnx"), checkpoint.network(), env)
    with pytest.raises(GoalieError, match="does not act as the checkpoint"):
        check_agreement(Policy(run / "policy.onnx"), checkpoint.config.new_network(), env)


@pytest.mark.slow
def test_a_paper_run_must_be_trained_for_a_sluggish_table_and_then_saves(run, table, tmp_path):
    table = table.replace(motors={"measured": {"top_speed": 0.9, "lag": 0.2, "delay": 0.15}})
    parent, changes = load_checkpoint(run), {"steps": 600_000, "reports": 1}
    checkpoint = publish(trained(tmp_path, changes, parent, table=table), tmp_path)
    policy = Policy(tmp_path / "policy.onnx")
    assert policy.misfit(table) is None
    after = score(learned_keeper(policy), EnvConfig(table, policy.timing(table)), 1000, 0).rate
    assert checkpoint.metrics[0]["save_rate"] + 0.1 < after


@pytest.mark.slow
def test_the_papers_network_needs_training_for_the_rich_look_and_does_not_restart_exploration(
    tmp_path,
):
    plain = trained(tmp_path / "plain", {}, architecture="paper", until=0.9)
    rich = trained(tmp_path / "rich", {"steps": 12_000, "reports": 1}, plain, look="rich")
    before, after = (
        score(network_keeper(each.network()), EnvConfig(look="rich"), 1000, 0).rate
        for each in (plain, rich)
    )
    assert before + 0.15 < after > 0.85
    assert max(row["exploration"] for row in rich.metrics) < 0.1


def test_a_checkpoint_is_not_changed_by_the_training_that_follows_it(tmp_path):
    config = make_config({"steps": 6000, "reports": 3}, None)
    _, second, *_, last = q_learning(begin(config, None, tmp_path))
    *_, again = q_learning(second)
    assert all(torch.equal(again.weights[name], each) for name, each in last.weights.items())
    assert not torch.equal(second.weights["head.0.weight"], last.weights["head.0.weight"])


def test_stages_each_start_from_the_last_and_until_stops_them(tmp_path):
    goalie("train", "--task", "paper", "--look", "plain,rich", "--until", 0.9, "--out", tmp_path)
    first, last = (metrics(tmp_path / name) for name in ("1-plain", ""))
    assert first[0]["save_rate"] < 0.5 < 0.9 < first[-1]["save_rate"]
    assert first[-1]["steps"] < 300_000
    assert last[0]["save_rate"] > 0.7
    assert last[-1]["save_rate"] > 0.9
    assert load_checkpoint(tmp_path).config.look == "rich"


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    goalie("train", *SHORT, "--out", folder)
    return folder


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_very_policy_that_its_seed_gives(
    uninterrupted, start, tmp_path, blow
):
    out = tmp_path / "run"
    training = start("train", *SHORT, "--out", out)
    wait_until(lambda: (out / "metrics.csv").exists() and len(metrics(out)) > 1)
    training.signal_group(blow)
    training.process.wait()
    assert "Traceback" not in training.output
    assert 0 < load_checkpoint(out).steps < 80_000
    goalie("train", *(SHORT if blow == signal.SIGINT else []), "--out", out, "--resume")
    assert (out / "policy.onnx").read_bytes() == (uninterrupted / "policy.onnx").read_bytes()
    for schedule in ("steps", "exploration", "learning_rate"):
        assert [row[schedule] for row in metrics(out)] == [
            row[schedule] for row in metrics(uninterrupted)
        ]


def test_an_existing_out_is_not_touched_unasked(run):
    before = {path: path.read_bytes() for path in run.rglob("*.*")}
    assert "already exists" in error_of("train", "--task", "paper", "--out", run)
    assert "other settings" in error_of(
        "train", "--task", "paper", "--seed", 1, "--out", run, "--resume"
    )
    assert {path: path.read_bytes() for path in run.rglob("*.*")} == before


def test_mistakes_get_one_line(tmp_path):
    train_on_paper = ["train", "--task", "paper", "--out", tmp_path / "run"]
    assert "recipe.speed: unknown key" in error_of(*train_on_paper, "--set", "speed=2")
    assert "--device tpu cannot be used" in error_of(*train_on_paper, "--device", "tpu")
    assert "trained for a table" in error_of("eval", SHIPPED_POLICY, "--task", "paper")
    assert not list(tmp_path.iterdir())


def test_loading_a_checkpoint_runs_no_code_and_notices_damage(run, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    path, sound = tmp_path / "checkpoint.pt", (run / "checkpoint.pt").read_bytes()
    torch.save({"plan": Trap()}, path)
    assert zipfile.is_zipfile(path)
    flipped = bytearray(sound)
    flipped[len(sound) // 2] ^= 1
    for content in (path.read_bytes(), pickle.dumps(Trap()), sound[:-999], flipped):
        path.write_bytes(content)
        with pytest.raises(GoalieError, match="damaged"):
            load_checkpoint(tmp_path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.slow
def test_the_papers_recipe_learns_and_can_freeze_its_convolutions(tmp_path):
    changes = {"steps": 8000, "exploration_steps": 3000, "reports": 2, "learning_rate": 5e-4}
    plain = trained(tmp_path / "plain", changes, method="paper")
    assert score(network_keeper(plain.network()), EnvConfig(), 500, 0).rate > 0.6
    frozen = trained(
        tmp_path / "rich",
        {"steps": 600, "reports": 1},
        plain,
        look="rich",
        freeze_convolutions=True,
    )
    changed = {
        name.split(".")[0]
        for name in plain.weights
        if not torch.equal(plain.weights[name], frozen.weights[name])
    }
    assert changed == {"head"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_it_learns_on_cuda(tmp_path):
    goalie("train", "--task", "paper", "--device", "cuda", "--until", 0.98, "--out", tmp_path)
    assert metrics(tmp_path)[-1]["save_rate"] >= 0.98


def test_the_sparse_convolution_has_the_dense_ones_values_and_gradients():
    network = PaperNetwork()
    rng = np.random.default_rng(0)
    frames = torch.from_numpy(
        rng.integers(256, size=(5, 4, 50, 50), dtype=np.uint8) * (rng.random((5, 4, 50, 50)) < 0.04)
    )
    sparse, dense = network.values(frames), network(frames)
    assert "Sparse" in str(autograd_nodes(sparse.grad_fn))
    torch.testing.assert_close(sparse, dense)
    gradients = [
        torch.autograd.grad(each.square().sum(), network.first.weight) for each in (sparse, dense)
    ]
    torch.testing.assert_close(*gradients)


def autograd_nodes(node):
    return [node, *(autograd_nodes(parent) for parent, _ in node.next_functions if parent)]


@given(st.integers(0, 999), st.integers(30, 200))
def test_the_replay_memory_gives_back_only_steps_that_happened(seed, steps):
    rng = np.random.default_rng(seed)
    env, memory, happened = EnvConfig(look="rich").make(1, rng), ReplayMemory(100), {}
    seen = env.observe()
    memory.begin(seen)
    for _ in range(steps):
        before, action = seen, rng.integers(7, size=1)
        [reward] = env.step(ACTION_SPEEDS[action])
        seen = env.observe()
        memory.add(action[0], reward, reward != 0, seen)
        happened[before.frames.tobytes()] = (action[0], reward, reward != 0, seen.frames.tobytes())
        if reward:
            env.reset(np.ones(1, bool))
            memory.begin(seen := env.observe())
    sampled = memory.sample(200, lambda observation: torch.from_numpy(observation.frames), rng)
    for before, *step, after in zip(*(part.numpy() for part in sampled), strict=True):
        assert happened[before.tobytes()] == (*step, after.tobytes())


def test_a_trace_is_cut_at_a_random_action_and_at_a_shots_end():
    def step(greedy, best, reward):
        return Step(
            None,
            None,
            np.array([greedy]),
            np.array([best]),
            np.array([reward]),
            np.array([reward != 0]),
            None,
        )

    rollout = [step(True, 0.1, 0), step(False, 0.2, 0), step(True, 0.4, 1), step(True, 0.3, 0)]
    targets = lambda_returns(rollout, np.array([0.8]), discount=0.5, q_lambda=0.5)
    assert targets[:, 0] == pytest.approx([0.5 * 0.2, 0.5 * (0.4 + 1) / 2, 1, 0.5 * 0.8])


def test_the_interval_is_wilsons():
    assert Score(100, 90).interval == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert Score(10_000, 10_000).interval == pytest.approx((0.99962, 1), abs=1e-5)
