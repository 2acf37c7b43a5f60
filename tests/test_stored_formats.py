"""What users stored must open for ever. So these samples are added to, and never changed."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from goalie.bags.reader import Bag
from goalie.bags.recorded_table import table_for
from goalie.bags.recording import read_recording
from goalie_core.errors import GoalieError
from goalie_core.section import validated
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_learning.checkpoint import load_checkpoint
from goalie_learning.export import check_agreement
from goalie_learning.run import train
from goalie_policy.policy_file import Policy
from tests.conftest import error_of, goalie

V1, V2 = (Path(__file__).with_name("samples") / name for name in ("v1", "v2"))
TABLE, POLICY, MCAP = V1 / "table.yaml", V1 / "policy.onnx", V1 / "recording/recording_0.mcap"
PLACES, FLIPS = st.floats(0, 1, exclude_max=True), st.integers(1, 255)


def test_a_version_1_table_keeps_every_value():
    written = YAML(typ="safe").load(TABLE)
    assert validated(Table, written, TABLE).model_dump(mode="json", exclude_unset=True) == written
    assert load_table(TABLE) == validated(Table, written, TABLE)


def test_a_version_1_policy_still_saves():
    assert Policy(POLICY).misfit(load_table(TABLE)) is None
    result = goalie("eval", POLICY, "--table", TABLE, "--shots", 500, "--json")
    assert json.loads(result.stdout)["save_rate"] > 0.99


@pytest.mark.parametrize("folder", [V1, V2], ids=lambda folder: folder.name)
def test_a_checkpoint_of_each_version_goes_on_learning_with_its_optimiser(folder, tmp_path):
    run = load_checkpoint(folder)
    assert run.config.table == load_table(TABLE)
    assert len(run.optimiser_state) == len(run.weights)
    longer = run.config.recipe.model_copy(update={"steps": run.steps + 10_000})
    unfinished = run.replace(
        config=run.config.model_copy(update={"recipe": longer}), finished=False
    )
    trained = train(unfinished, tmp_path, quiet=True)
    assert trained.steps >= longer.steps
    assert trained.optimiser_state[0]["step"] > run.optimiser_state[0]["step"] > 1000
    assert trained.metrics[-1]["save_rate"] > 0.98


def test_a_version_1_checkpoint_is_the_network_of_its_policy():
    run = load_checkpoint(V1)
    assert (len(run.metrics), run.test_save_rate) == (5, 1)
    env = run.config.env_config.make(64, np.random.default_rng(0))
    check_agreement(Policy(POLICY), run.network(), env)


def test_a_version_2_recording_has_its_table_and_its_ball():
    table = table_for([V2 / "recording"], None)
    assert table == load_table(TABLE)
    shots = read_recording(V2 / "recording", table).shots
    assert [shot.outcome for shot in shots] == ["save"] * 2
    assert all(shot.balls[index] for shot in shots for index in shot.in_play)


def test_a_version_1_recording_replays_and_can_be_learned_from():
    assert sum(1 for _ in Bag(MCAP).messages()) == 1117
    result = json.loads(goalie("replay", MCAP.parent, "--table", TABLE, "--json").stdout)
    assert (result["frames"], result["shots"], result["saves"]) == (208, 2, 2)
    recording = read_recording(MCAP.parent, load_table(TABLE))
    assert (len(recording.trace.poses), len(recording.trace.commands)) == (217, 131)
    assert [(shot.outcome, len(shot.in_play) > 10) for shot in recording.shots] == [("save", 1)] * 2


def damaged(source, folder, place, flip):
    content = bytearray(source.read_bytes())
    content[int(place * len(content))] ^= flip
    (folder / source.name).write_bytes(content)
    return folder / source.name


@given(PLACES, FLIPS)
def test_a_policy_with_any_byte_changed_is_refused_or_plays_the_same(tmp_path_factory, place, flip):
    sound, frames = Policy(POLICY), np.random.default_rng(0).integers(256, size=(9, 4, 50, 50))
    inputs = (frames.astype(np.uint8), np.ones((9, 8), np.float32), sound.blank_state(9))
    with suppress(GoalieError):
        policy = Policy(damaged(POLICY, tmp_path_factory.getbasetemp(), place, flip))
        assert dict(policy.metadata, sha256=None) == dict(sound.metadata, sha256=None)
        assert np.array_equal(policy.step(*inputs)[0], sound.step(*inputs)[0])


@given(PLACES, FLIPS)
def test_a_checkpoint_with_any_byte_changed_is_refused_or_the_same(tmp_path_factory, place, flip):
    sound = load_checkpoint(V1)
    with suppress(GoalieError):
        run = load_checkpoint(
            damaged(V1 / "checkpoint.pt", tmp_path_factory.getbasetemp(), place, flip)
        )
        assert run.config == sound.config
        assert all(torch.equal(run.weights[name], each) for name, each in sound.weights.items())


@given(PLACES, FLIPS)
def test_a_bag_with_any_byte_changed_gives_only_what_was_recorded(tmp_path_factory, place, flip):
    with suppress(GoalieError):
        read = list(Bag(damaged(MCAP, tmp_path_factory.getbasetemp(), place, flip)).messages())
        assert read == list(Bag(MCAP).messages())[: len(read)]


@pytest.mark.parametrize("content", [b"", b"not a bag", MCAP.read_bytes()[:300]], ids=len)
@pytest.mark.parametrize("name", ["bag.mcap", "bag.db3", "bag.db3.zstd"])
def test_a_bag_with_nothing_sound_in_it_is_called_damaged(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GoalieError, match=f"{name}.* damaged"):
        read_recording(tmp_path, load_table(TABLE))


def test_a_file_from_a_later_goalie_is_named(tmp_path):
    later = MCAP.read_bytes().replace(b"format_version\1\0\0\0001", b"format_version\1\0\0\0003")
    (tmp_path / "later.mcap").write_bytes(later)
    assert "format 3: update goalie" in error_of("replay", tmp_path, "--table", TABLE)
    keys = torch.load(shutil.copy(V2 / "checkpoint.pt", tmp_path))
    torch.save(keys | {"format_version": 3}, tmp_path / "checkpoint.pt")
    with pytest.raises(GoalieError, match="format_version: this goalie reads version 2, not 3"):
        load_checkpoint(tmp_path)
