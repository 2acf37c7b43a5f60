"""The simulator's speed, learning on the paper task, the simulated graph, and replay."""

import json
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

from goalie_core.table_file import DEFAULT_TABLE
from tests.support.commands import goalie
from tests.support.stand_in import isolate


def simulator(name: str, num_envs: int) -> None:
    envs = gymnasium.make_vec(f"goalie_sim.envs:goalie/{name}-v0", num_envs)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(7, size=(2000, num_envs))
    envs.step(actions[0])
    began = time.perf_counter()
    for row in actions:
        envs.step(row)
    rate = actions.size / (time.perf_counter() - began)
    print(f"{name}, {num_envs} environments: {rate / 1e6:.2f} million steps a second")


def saves(run: Path, look: str = "plain", seed: int = 0) -> int:
    flags = ["--task", "paper", "--look", look, "--seed", seed, "--json"]
    return json.loads(goalie("eval", run / "policy.onnx", *flags)[1])["saves"]


def paper_task(seed: int, folder: Path) -> None:
    plain, rich = folder / f"plain-{seed}", folder / f"rich-{seed}"
    seconds, _ = goalie("train", "--task", "paper", "--seed", seed, "--out", plain)
    goalie(
        "train", "--task", "paper", "--seed", seed, "--from", plain, "--look", "rich", "--out", rich
    )
    plain_saves = saves(plain, "plain", seed)
    before, after = saves(plain, "rich", seed), saves(rich, "rich", seed)
    print(
        f"seed {seed}: {seconds:.1f} s in all; of 10,000 shots it saves {plain_saves}, "
        f"then on the rich look {before} at once and {after} after 10,000 steps"
    )


def imitation(folder: Path) -> None:
    for method in ("dagger", "dagger --active", "bc", "smile", "searn"):
        seconds, said = goalie(
            "imitate", "--task", "paper", "--method", *method.split(), "--out", folder / method
        )
        print(
            f"{method}: {seconds:.1f} s, {said.split()[-2]} labels, "
            f"{saves(folder / method)} of 10,000 saved"
        )


def graph_and_replay(folder: Path) -> None:
    seconds, result = goalie("sim", "--shots", 200, "--fast", "--json")
    print(f"goalie sim --shots 200 --fast: {seconds:.0f} s, {result.strip()}")
    goalie("sim", "--shots", 30, "--fast", "--record", folder / "bag")
    seconds, result = goalie("replay", folder / "bag", "--table", DEFAULT_TABLE, "--json")
    played = json.loads(result)["frames"] / 30
    print(f"goalie replay: {played / seconds:.0f} times real time, with start-up")


def main() -> None:
    isolate(93)
    for name, num_envs in (("Paper", 256), ("Paper", 2048), ("Table", 256)):
        simulator(name, num_envs)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(5):
            paper_task(seed, Path(folder))
        imitation(Path(folder))
        graph_and_replay(Path(folder))


if __name__ == "__main__":
    main()
