"""What perception costs a colour frame, beside one plain OpenCV pass over the same frame."""

import time

import cv2
import numpy as np

from benchmarks.latency import enlarged
from goalie_core.field import Picture
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_perception.pipeline import Perception
from goalie_sim.room import Room
from goalie_sim.world import World
from tests.support.random_tables import in_room_light, random_table

SIZES = [(640, 480), (1920, 1080)]
TABLES_A_SIZE, SHOTS = 5, 2


def plain_pass(picture: Picture) -> None:
    mask = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), (5, 100, 100), (25, 255, 255))
    cv2.connectedComponentsWithStats(mask)


def milliseconds(table: Table, room: Room | None) -> np.ndarray:
    """Rows of (goalie, plain), a frame each."""
    world = World(table, room=room)
    perception, times = Perception(table, world.camera.view.size, table.camera.lens), []
    world.shoot(SHOTS)
    while not world.finished:
        world.run_until(world.now + world.frame_period)
        if (picture := world.capture()) is not None:
            began = time.perf_counter()
            perception.see(picture, world.now)
            between = time.perf_counter()
            plain_pass(picture)
            times.append((between - began, time.perf_counter() - between))
    return 1000 * np.array(times)


def main() -> None:
    cv2.setNumThreads(1)
    for size in SIZES:
        seeds = [
            seed for seed in range(300, 400) if random_table(seed).truth.camera.lens.size == size
        ]
        drawn = {f"table {n}": in_room_light(random_table(n), n)[:2] for n in seeds[:TABLES_A_SIZE]}
        default = (enlarged(load_table(DEFAULT_TABLE), size, 30), None)
        for name, (table, room) in ({"the default table": default} | drawn).items():
            times = milliseconds(table, room)
            ours, plain = times.mean(axis=0)
            print(
                f"{size[0]}x{size[1]}, {name}: {ours:.2f} ms against {plain:.2f} ms "
                f"({ours / plain:.2f}x); 99th percentile {np.percentile(times[:, 0], 99):.2f} ms",
                flush=True,
            )


if __name__ == "__main__":
    main()
