"""The user's afternoon on unseen tables, by the commands themselves, in real time over ROS."""

import argparse
import re
import tempfile
import time
from pathlib import Path

from benchmarks.transfer import reference_saves
from goalie_core.network import LARGE_IMAGES, use_profile
from goalie_core.table_file import update_table
from tests.support.commands import Running, goalie
from tests.support.random_tables import random_table
from tests.support.stand_in import StandIn, isolate


def afternoon(seed: int, shots: int, folder: Path) -> None:
    drawn, table = random_table(seed), folder / "table.yaml"
    update_table(table, drawn.told.model_dump(exclude_defaults=True))
    with StandIn(drawn.truth, seed + 1, drawn.room, drawn.camera_info) as hardware:
        calibrating, _ = goalie("calibrate", "--table", table, "--yes")
    wall_speed = hardware.world.body["wall_speed"]
    training, _ = goalie("train", "--table", table, "--out", folder / "run")

    with StandIn(drawn.truth, seed, drawn.room, drawn.camera_info) as hardware:
        words = ["robot", "--table", table, "--policy", folder / "run/policy.onnx", "--arm"]
        robot = Running(words, folder / "log")
        world, off_line = hardware.world, 0.0
        while not hardware.commands and robot.process.poll() is None:
            time.sleep(0.1)
        world.shoot(shots)
        while not world.finished and robot.process.poll() is None:
            off_line = max(off_line, abs(world.rover.y - drawn.truth.field.length))
            time.sleep(0.05)
        robot.close()
        refereed = re.findall(r"score (\S+)", robot.output)[-1]
    size = "x".join(map(str, world.camera.view.size))
    print(
        f"table {seed} ({size}, {drawn.truth.camera.fps:g} fps): calibrated in {calibrating:.0f} s "
        f"(walls met at {wall_speed:.2f} m/s), trained in {training:.0f} s, "
        f"saved {world.outcomes.count('save')} of {shots} (the referee said {refereed}; the "
        f"reference saves {reference_saves(drawn.truth, seed, shots)}), "
        f"at most {100 * off_line:.1f} cm off the line",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="*", default=[24, 22], help="their seeds")
    parser.add_argument("--shots", type=int, default=60)
    parser.add_argument("--domain", type=int, default=91, help="a free ROS_DOMAIN_ID")
    arguments = parser.parse_args()
    isolate(arguments.domain)
    use_profile(LARGE_IMAGES)  # for the stand-in camera, as the docs advise for a real one
    for seed in arguments.tables:
        with tempfile.TemporaryDirectory() as folder:
            afternoon(seed, arguments.shots, Path(folder))


if __name__ == "__main__":
    main()
