"""Tables drawn from the whole range that goalie must work on."""

import colorsys
import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from goalie_core.colours import bgr_of, difference, hex_of
from goalie_core.lens import Optics
from goalie_core.table import Corners, Lens, Table
from goalie_core.view import view_of
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.room import Room, Thing

SIZES = [(320, 240), (640, 480), (800, 600), (1280, 720), (1920, 1080)]
FEWEST_LED_PIXELS = 10
# In BGR: blue, green and black cloth, pine, oak, grey carpet and white board.
FLOORS = [
    (125, 80, 40),
    (70, 110, 45),
    (42, 40, 40),
    (135, 175, 205),
    (75, 110, 150),
    (110, 112, 115),
    (205, 208, 210),
]
BALLS = ["#ff8020", "#ff8020", "#f4f4f0", "#f4f4f0", "#e8e030", "#d82820", "#ff60a0", "#2868e0"]
MARKERS = ["#40c848", "#30b8e0", "#e840b0", "#f0e030", "#3060e0", "#e03028"]
SKINS = [(150, 180, 230), (120, 155, 210), (85, 120, 175), (55, 75, 110)]


class RandomTable(NamedTuple):
    truth: Table
    room: Darkroom | Room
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
    room = Darkroom(
        ambient=between(5, 25),
        noise=between(2, 6),
        flicker=between(0, 0.12),
        wall_glow=between(20, 70),
        led=between(170, 240),
        reflections=tuple(map(tuple, spots.tolist())),
        dropped_fraction=between(0, 0.05),
        hiding_fraction=between(0, 0.02),
    )
    camera_info = lens if rng.random() < 0.7 else None
    room = replace(
        room, daylight=between(0, 40), arm=between(0, 70), damaged_fraction=between(0, 0.005)
    )
    return RandomTable(truth, room, told, camera_info)


def in_room_light(drawn: RandomTable, seed: int) -> RandomTable:
    """The same table, rover and camera, with a coloured ball and paper discs in place of LEDs."""
    rng, table = np.random.default_rng([8, seed]), drawn.truth
    between, width, length = rng.uniform, table.field.width, table.field.length

    def one_of(choices: list):
        return choices[rng.integers(len(choices))]

    floor = one_of(FLOORS)
    ball = one_of([each for each in BALLS if stands_out(bgr_of(each), floor)])
    marker = one_of(sorted(MARKERS, key=lambda each: difference(bgr_of(each), bgr_of(ball)))[-3:])
    diameter = table.ball.diameter
    things = [
        # Tape and a box of the ball's colour, and like balls and discs beside the table.
        Thing(between((0.1, 0.15), (0.9, 0.7)) * (width, length), (0.15, 0.018), bgr_of(ball)),
        Thing((width + 0.1, between(0, length)), (0.12, 0.2), bgr_of(ball)),
        Thing((-0.07, between(0, length)), (diameter, diameter), bgr_of(ball), is_round=True),
        Thing((-0.08, length), (0.04, 0.04), bgr_of(marker), is_round=True),
    ]
    if rng.random() < 0.4:  # a spare ball
        place = between((0.1, 0.1), (0.9, 0.7)) * (width, length)
        things.append(Thing(place, (diameter, diameter), bgr_of(ball), is_round=True))
    spacing = table.rover.marker_spacing
    room = Room(
        dropped_fraction=drawn.room.dropped_fraction,
        damaged_fraction=drawn.room.damaged_fraction,
        floor=floor,
        grain=between(0, 0.1),
        line_colour=(40, 40, 40) if min(floor) > 130 else (225, 228, 230),
        line_width=one_of([0, 0.005, 0.01, 0.018]),
        things=tuple(things),
        glare=tuple(between((0, 0, 0.03, 30), (1, 1, 0.15, 170), (rng.integers(3), 4)).tolist()),
        unevenness=between(0, 0.45),
        shadow=between(0.15, 0.5),
        rover_colour=one_of([(35, 35, 35), (35, 35, 35), (95, 95, 98), (200, 200, 200)]),
        marker_diameter=between(0.03, np.clip(0.6 * spacing, 0.03, 0.06)),
        skin=one_of(SKINS),
        stick_colour=one_of([(120, 175, 215), (235, 235, 235), bgr_of(ball)]),
        blur=between(0.2, 3),
        exposure_swing=between(0, 0.25),
        white_balance_swing=between(0, 0.1),
        bands=between(0, 0.08),
        noise=between(1.5, 6),
        jpeg_quality=one_of([None, 60, 85]),
    )

    def coloured(table: Table, ball: str, marker: str) -> Table:
        lit = {"perception": "colour"}
        return table.replace(camera=lit, ball={"colour": ball}, rover={"marker_colour": marker})

    told = coloured(drawn.told, _guessed(ball, rng), _guessed(marker, rng))
    return RandomTable(coloured(table, ball, marker), room, told, drawn.camera_info)


def stands_out(ball: tuple, floor: tuple) -> bool:
    """In hue, in saturation or in lightness: not white on pine, nor blue on blue."""
    return difference(ball, floor) > 0.5 and math.dist(ball, floor) > 140


def _guessed(colour: str, rng: np.random.Generator) -> str:
    """As a person would guess it: up to 15 degrees out in hue, and more or less vivid."""
    hue, saturation, value = colorsys.rgb_to_hsv(*bgr_of(colour)[::-1])
    hue = (hue + rng.uniform(-15, 15) / 360) % 1
    saturation, value = saturation * rng.uniform(0.8, 1.3), value * rng.uniform(0.8, 1.2)
    return hex_of(colorsys.hsv_to_rgb(hue, min(saturation, 1), min(value, 255))[::-1])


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


def with_contacts(drawn: RandomTable, seed: int) -> RandomTable:
    """The same field and camera, with a real rover's tyres and base, and a real ball's play."""
    rng, table = np.random.default_rng([9, seed]), drawn.truth
    between, chance = rng.uniform, lambda fraction: rng.random() < fraction

    def limit(least: float) -> float:
        return least * 6 ** rng.random()

    jitter = between(0, 0.05) * chance(0.4)
    model = table.motor_model.model_dump() | {"drag": rng.random(), "start_speed": 0}
    model |= {"jitter": jitter, "delay": model["delay"] + jitter, "effective_track": None}
    is_pid = chance(0.5)
    if chance(0.5):
        forwards, back = limit(1), limit(1)
        model["acceleration"], model["braking"] = [
            ((forwards, forwards), (forwards, forwards)),
            ((forwards, forwards), (back, back)),
            ((forwards, back), (back, forwards)),
        ][rng.integers(3)]
        model["turn_acceleration"] = limit(5)
        model["signs"] = (model["signs"][0],) * 2  # its limits show that the base is wired to work
    if chance(0.4):
        model["command_rate"] = float(rng.choice([10, 10, 20, 50]))
    fastest = table.field.length / between(0.45, 1.2)
    ball = {"speed": (fastest * between(0.35, 0.7), fastest)}
    downhill, degrees = between(0, math.tau), between(0, 1)
    truth = table.replace(
        field={
            "restitution": between(0.6, 1),
            "slope": (degrees * math.cos(downhill), degrees * math.sin(downhill)),
        },
        ball=ball | {"spin": between(0, 60), "flicked": rng.random()},
        motors={"measured": model},
        simulation={
            "rover_mass": between(0.3, 1.5),
            "ball_mass": between(0.003, 0.05),
            "ball_friction": 0.04 * 10 ** rng.random(),
            "tyre_friction": between(0.3, 1),
            "base": "pid" if is_pid else "pwm",
            "ball_lies_for": rng.random(),
            "queue": 10 * chance(0.7),
        },
    )
    return drawn._replace(truth=truth, told=drawn.told.replace(ball=ball))
