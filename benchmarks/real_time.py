"""The user's afternoon on unseen MuJoCo tables, by the commands, in real time over ROS."""

import argparse
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.real_rovers import contact_table
from goalie_core.network import LARGE_IMAGES, use_profile
from goalie_core.table_file import load_table, update_table
from tests.support.commands import Running, goalie
from tests.support.judge import Judge, true_top_speed
from tests.support.stand_in import StandIn, isolate


def afternoon(seed: int, shots: int, folder: Path) -> None:
    drawn, table = contact_table(seed), folder / "table.yaml"
    update_table(table, drawn.told.model_dump(exclude_defaults=True))
    with StandIn(drawn.truth, seed + 1, drawn.room, drawn.camera_info, engine="mujoco") as hardware:
        calibrating, said = goalie("calibrate", "--table", table, "--yes")
    error = load_table(table).top_speed / true_top_speed(drawn.truth) - 1
    training, _ = goalie("train", "--table", table, "--out", folder / "run")

    hardware = StandIn(drawn.truth, seed, drawn.room, drawn.camera_info, engine="mujoco")
    world, judge = hardware.world, Judge(hardware.world)
    hardware.on_frame = judge.watch
    words = ["robot", "--table", table, "--policy", folder / "run/policy.onnx", "--arm"]
    with hardware, closing(Running(words, folder / "log")) as robot:
        while not hardware.commands and robot.process.poll() is None:
            time.sleep(0.1)
        world.shoot(shots)
        while not world.finished and robot.process.poll() is None:
            time.sleep(0.1)
        faults = set(re.findall(r"(?:stopped|disarmed)\b.*", robot.output.partition("shot 1:")[2]))
    size = "x".join(map(str, world.camera.view.size))
    print(
        f"table {seed} ({size}, {drawn.truth.camera.fps:g} fps, {drawn.truth.camera.perception}): "
        f"calibrated in {calibrating:.0f} s, top speed {error:+.1%}, trained in {training:.0f} s, "
        f"{judge.result()}, faults: {faults or 'none'}\n{said}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="*", default=[230, 231], help="their seeds")
    parser.add_argument("--shots", type=int, default=30)
    parser.add_argument("--domain", type=int, default=91, help="a free ROS_DOMAIN_ID")
    arguments = parser.parse_args()
    isolate(arguments.domain)
    use_profile(LARGE_IMAGES)  # for the stand-in camera, as the docs advise for a real one
    for seed in arguments.tables:
        with tempfile.TemporaryDirectory() as folder:
            afternoon(seed, arguments.shots, Path(folder))


if __name__ == "__main__":
    main()
