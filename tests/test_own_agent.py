"""The Python API and a lab's own code. The manual's examples are run as they stand."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from goalie import api
from goalie_core.errors import GoalieError
from goalie_learning.checkpoint import load_checkpoint
from goalie_learning.recipes import Recipe
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from tests.conftest import error_of, goalie

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[1] / "docs"


def example(holding, page="own-agent.md", language="python"):
    blocks = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    [block] = [each for each in blocks if holding in each]
    return block


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


def run(code):
    exec(code, names := {})
    return names


def test_the_api_trains_stops_by_itself_and_evaluates():
    result = run(example("api.train("))["result"]
    assert result["save_rate"] > 0.98
    assert len(result["each_shot"]) == 500
    checkpoint = load_checkpoint(Path("run"))
    assert checkpoint.steps < checkpoint.config.recipe.steps / 2
    assert checkpoint.metrics[-1]["learning_rate"] < 0.02 * checkpoint.config.recipe.learning_rate
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    logged = events.EventAccumulator("run/tensorboard").Reload().Scalars("save_rate")
    assert [each.step for each in logged] == [row["steps"] for row in checkpoint.metrics]


def test_ppo_is_trained_exported_and_played_through_the_nodes():
    pytest.importorskip("stable_baselines3")
    assert run(example("PPO("))["result"]["shots"] == 5
    scores = api.evaluate("ppo.onnx", shots=300)
    assert scores["save_rate"] > scores["baselines"]["standing still"]["save_rate"] + 0.25


def test_your_own_network_trains_and_its_checkpoint_runs_no_code_unasked():
    Path("mine.py").write_text(example("class Net"))
    words = ["train", "--task", "paper", "--set", "steps=2000", "--set", "reports=1"]
    goalie(*words, "--network", "mine.py:Net", "--out", "mine")
    assert Policy("mine/policy.onnx").metadata.table is None
    assert "If you trust it, name it with --network" in error_of(
        *words, "--from", "mine", "--out", "b"
    )
    Path("bad.py").write_text("import torch\nNet = torch.nn.Flatten")
    assert "must give [N, 7] scores" in error_of(*words, "--network", "bad.py:Net", "--out", "c")
    assert not [name for name in "bc" if Path(name).exists()]


def test_a_plain_function_keeps_goal():
    Path("mine.py").write_text(example("def keeper") + "\nbroken = lambda *_: 'left'")
    assert api.play("mine.py:keeper", shots=4, view="ideal")["saves"] == 4
    assert api.evaluate("mine.py:keeper", shots=100)["save_rate"] > 0.85
    with pytest.raises(GoalieError, match="must return a number from -1 to 1, not 'left'"):
        api.evaluate("mine.py:broken")


def test_an_onnx_file_is_told_what_it_lacks():
    model = onnx.load(SHIPPED_POLICY)
    model.ClearField("metadata_props")
    onnx.save(model, "bare.onnx")
    with pytest.raises(GoalieError, match=r"lacks the `goalie` metadata.*goalie\.api\.export"):
        Policy("bare.onnx")


def test_the_environment_takes_a_shooter_rewards_and_ranges_and_tells_the_truth():
    names = run(example("def corner_shots"))
    envs, info, rewards = names["envs"], names["info"], set()
    assert (info["ball"][:, 0] < 0.35).all()
    assert info["keeper"].shape == (envs.num_envs, 2)
    for _ in range(80):
        _, reward, ended, _, info = envs.step(np.full(envs.num_envs, 3))
        rewards |= set(reward[ended].tolist())
        assert np.array_equal(info["outcome"] != 0, ended)
    assert rewards == {1, 0}


def test_set_lists_its_keys():
    listed = [line.split()[0] for line in goalie("train", "--set").stdout.splitlines()]
    assert listed == list(Recipe.model_fields)
    assert "expert_decay" in goalie("imitate", "--set", "list").stdout


@pytest.mark.parametrize("kind", ["twist_stamped", "twist", "serial", "gpio"])
def test_the_guides_table_file_for_each_kind_of_motor_loads(kind):
    Path("table.yaml").write_text(example(f"kind: {kind},", "hardware.md", "yaml"))
    assert api.load_table("table.yaml").motors.kind == kind


def test_the_layouts_name_topics_that_the_manual_lists():
    layouts, reference = DOCS.parent / "layouts", (DOCS / "reference.md").read_text()
    json.loads(foxglove := (layouts / "foxglove.json").read_text())
    names = set(re.findall(r"/goalie/sim/(\w+)", foxglove + (layouts / "goalie.rviz").read_text()))
    assert len(names) > 2
    assert all(f"`{name}`" in reference for name in names)
