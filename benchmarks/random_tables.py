"""Tables drawn from the whole range that goalie must work on."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.lens import Optics
from goalie_core.table import Corners, Lens, Table
from goalie_core.view import view_of
from goalie_sim.camera import Flaws

SIZES = [(320, 240), (640, 480), (800, 600), (1280, 720), (1920, 1080)]
FEWEST_LED_PIXELS = 10


class RandomTable(NamedTuple):
    truth: Table
    flaws: Flaws
    told: Table
    """What its builder would write down: sizes, corners to the pixel, and the speed limit."""
    camera_info: Lens | None


def random_table(seed: int) -> RandomTable:
    rng = np.random.default_rng([7, seed])
    between = rng.uniform
    width = between(0.6, 2)
    length, rover_length = width * between(1, 2), width * between(0.15, 0.35)
    fastest = length / between(0.6, 1.3)
    slowest, top_speed = fastest * between(0.3, 0.6), between(0.4, 1.5)
    told = Table.model_validate(
        {
            "version": 1,
            "field": {"width": width, "length": length},
            "ball": {"diameter": between(0.03, 0.06), "speed": (slowest, fastest)},
            "rover": {
                "length": rover_length,
                "width": min(between(0.1, 0.16), rover_length),
                "marker_spacing": rover_length * between(0.5, 0.8),
            },
            "camera": {},
            "motors": {"kind": "twist_stamped", "max_speed": top_speed},
        }
    )
    lens, corners = _hang_camera(told, rng)
    told = told.replace(camera={"corners": _named(np.round(corners))})
    dead_band = between(0, 0.4)
    truth = told.replace(
        field={"restitution": between(0.7, 1), "friction": between(0, 0.2) * slowest**2 / length},
        camera={"corners": _named(corners), "lens": lens, "fps": rng.choice([15, 20, 30, 45, 60])},
        motors={
            "measured": {
                "delay": between(0.03, 0.2),
                "lag": between(0.05, 0.25),
                "top_speed": top_speed,
                "dead_band": dead_band,
                "start_speed": dead_band * top_speed if rng.random() < 0.25 else 0,
                "mismatch": between(-0.1, 0.1),
                "effective_track": told.rover.width * between(0.85, 1.2),
                "signs": rng.choice([-1, 1], 2).tolist(),
                "left_wheel": str(rng.choice(["far", "near"])),
            }
        },
    )
    spots = between(
        (-0.1 * width, 0, 0.004), (1.1 * width, 1.05 * length, 0.015), (rng.integers(2, 7), 3)
    )
    flaws = Flaws(
        ambient=between(5, 25),
        noise=between(2, 6),
        flicker=between(0, 0.12),
        wall_glow=between(20, 70),
        led=between(170, 240),
        reflections=tuple(map(tuple, spots.tolist())),
        dropped_share=between(0, 0.05),
        hiding_share=between(0, 0.02),
    )
    return RandomTable(truth, flaws, told, lens if rng.random() < 0.7 else None)


def _hang_camera(table: Table, rng: np.random.Generator) -> tuple[Lens, np.ndarray]:
    """Any roll, tilted, perhaps mirrored, and just far enough off to see the whole table."""
    width, length = table.field.width, table.field.length
    ends = [
        (0, 0),
        (width, 0),
        (width, length),
        (0, length),
        (0, length + 0.15),
        (width, length + 0.15),
    ]
    points = np.array([(x - width / 2, y - length / 2, 0) for x, y in ends])
    while True:
        size = SIZES[rng.integers(len(SIZES))]
        focal, k1 = size[0] * rng.uniform(0.7, 1.1), rng.uniform(-0.3, 0)
        centre = np.multiply(size, rng.uniform(0.48, 0.52, 2)).tolist()
        lens = Lens(
            model="plumb_bob",
            size=size,
            focal=(focal, focal),
            centre=centre,
            distortion=(k1, 0, 0, 0, 0),
        )
        roll, towards = rng.uniform(0, math.tau, 2)
        tilt = math.radians(rng.uniform(0, 25)) * np.array(
            [math.cos(towards), math.sin(towards), 0]
        )
        turned = (
            points
            * (rng.choice([-1, 1]), 1, 1)
            @ (cv2.Rodrigues(tilt)[0] @ cv2.Rodrigues(np.array([0, 0, roll]))[0]).T
        )
        for distance in np.geomspace(length, 8 * length, 60):
            rays = turned[:, None, :2] / (turned[:, None, 2:] + distance)
            pixels = Optics(lens).pixels(rays)[:, 0]
            if np.abs(rays).max() < 0.8 and np.abs(pixels / size - 0.5).max() < 0.47:
                break
        view = view_of(table.replace(camera={"corners": _named(pixels[:4])}), size, lens)
        spacing = table.rover.marker_spacing
        leds = view.to_pixels([(x, length) for x in (0, spacing, width - spacing, width)])
        if min(math.dist(*leds[:2]), math.dist(*leds[2:])) >= FEWEST_LED_PIXELS:
            return lens, pixels[:4]


def _named(pixels: np.ndarray) -> dict[str, list[float]]:
    return dict(zip(Corners.model_fields, pixels.tolist(), strict=True))
