"""The commands that train several runs: sweeps, and the paper's experiment."""

import csv
import json
import os

import pytest
from PIL import Image

from goalie_learning.checkpoint import load_checkpoint
from tests.conftest import goalie

pytestmark = pytest.mark.slow

SWEEP = [
    "sweep",
    "--task",
    "paper",
    "--seeds",
    2,
    "--set",
    "steps=2000,80000",
    "--set",
    "reports=1",
]


@pytest.fixture(scope="module")
def local_sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    return out, goalie(*SWEEP, "--out", out).stdout


def test_a_sweep_tabulates_each_setting_with_intervals(local_sweep):
    out, printed = local_sweep
    with open(out / "sweep.csv") as file:
        short, long = csv.DictReader(file)
    assert float(short["test_save_rate"]) < 0.7 < 0.95 < float(long["test_save_rate"])
    first, second = (
        load_checkpoint(run).test_save_rate for run in (out / short["setting"]).iterdir()
    )
    assert first != second
    assert float(short["test_save_rate_margin"]) == pytest.approx(
        12.706 * abs(first - second) / 2, rel=1e-3
    )
    assert printed.count("% ± ") == 2


def test_a_ray_cluster_gives_the_same_policies(local_sweep, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # which keeps Ray on loopback
    ray = pytest.importorskip("ray")
    cluster = ray.init(
        address="local",
        num_cpus=2,
        include_dashboard=False,
        object_store_memory=10**8,
        _node_ip_address="127.0.0.1",
    )
    try:
        address = cluster.address_info["gcs_address"]
        assert address.startswith("127.0.0.1:")
        goalie(*SWEEP, "--seeds", 1, "--ray", address, "--out", tmp_path, env=os.environ)
    finally:
        ray.shutdown()
    policies = [
        [path.read_bytes() for path in sorted(out.rglob("seed-0/*.onnx"))]
        for out in (local_sweep[0], tmp_path)
    ]
    assert len(policies[0]) == 2
    assert policies[0] == policies[1]


def test_the_experiments_short_form_runs_every_stage_learns_and_draws_the_figures(tmp_path):
    printed = goalie("experiment", "--scale", 0.001, "--out", tmp_path).stdout
    results = json.loads((tmp_path / "results.json").read_text())
    assert [results[name]["steps"] for name in ("plain", "control", "switch", "switch-frozen")] == [
        900,
        40,
        40,
        40,
    ]
    assert min(results[name]["after"] for name in ("fast-plain", "fast-switch")) > 0.95
    assert results["control"]["before"] == results["plain"]["after"]
    assert load_checkpoint(tmp_path / "switch-frozen").config.freeze_convolutions
    assert "98%" in printed
    assert Image.open(tmp_path / "figures.png").height == 1000
