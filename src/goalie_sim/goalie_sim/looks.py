"""Ways to draw the paper task, from the plain look to what shrinking a camera picture yields."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from goalie_core.field import KEEPER_ROW, SIZE, Floats, Picture
from goalie_sim.batched_env import BALL_X, BALL_Y, KEEPER_X, draw
from goalie_sim.compiled import compiled

FRAME_KEY = 3
"""The part of a position that fixes its frame's noise, so a frame looks the same as it ages."""
KEYS = 1 << 18
_NOISE_FILTER = 2.0  # standard deviations of noise that preprocessing takes off
_LED_OFFSETS = (-4.5, 4.5)


class Look(NamedTuple):
    blur: float = 0
    """The spread of an LED, in cells. With 0, the keeper is a bar and the ball a square."""
    unevenness: float = 0
    """The fraction of an LED's light that is lost in the corners, and that flickers."""
    noise: float = 0
    """In grey levels, before the filter that leaves only specks of it."""
    cover_row: int = SIZE
    """The ball is hidden from this row on."""


LOOKS = {
    "plain": Look(),
    "soft": Look(blur=0.9),
    "uneven": Look(blur=0.9, unevenness=0.3),
    "rich": Look(blur=0.9, unevenness=0.3, noise=30),
    "covered": Look(cover_row=14),
}


def draw_look(positions: Floats, keeper_width: float, look: Look) -> Picture:
    if look.cover_row < SIZE:
        positions = positions.copy()
        positions[positions[..., BALL_Y] > look.cover_row, BALL_X] = np.nan
    if not look.blur:
        return draw(positions, keeper_width)
    frames = np.empty((*positions.shape[:2], SIZE, SIZE), np.uint8)
    _draw_leds(frames, positions, *_randomness(look.noise), look.blur, look.unevenness)
    return frames


@cache
def _randomness(noise: float) -> tuple[Picture, Floats]:
    rng = np.random.default_rng(0)
    grain = rng.normal(-_NOISE_FILTER * noise, noise, KEYS + SIZE * SIZE).clip(0).astype(np.uint8)
    return grain, rng.random((KEYS, 3))


@compiled
def _draw_leds(
    frames: Picture, positions: Floats, grain: Picture, flicker: Floats, blur: float, uneven: float
) -> None:
    for index in range(frames.shape[0]):
        for age in range(frames.shape[1]):
            frame, at = frames[index, age], positions[index, age]
            key = int(at[FRAME_KEY])
            pixels, own_grain = frame.reshape(-1), grain[key:]
            for pixel in range(SIZE * SIZE):
                pixels[pixel] = own_grain[pixel]
            for led in range(2):
                x = at[KEEPER_X] + _LED_OFFSETS[led]
                _shine(frame, x, KEEPER_ROW + 1.0, blur, uneven, flicker[key, led])
            if not np.isnan(at[BALL_X]):
                _shine(frame, at[BALL_X], at[BALL_Y], blur, uneven, flicker[key, 2])


@compiled
def _shine(frame: Picture, x: float, y: float, blur: float, uneven: float, flicker: float) -> None:
    off_centre = 2 * ((x / SIZE - 0.5) ** 2 + (y / SIZE - 0.5) ** 2)
    peak = 255 * (1 - uneven * off_centre) * (1 - uneven * flicker)
    for row in range(max(int(y) - 3, 0), min(int(y) + 4, SIZE)):
        for column in range(max(int(x) - 3, 0), min(int(x) + 4, SIZE)):
            squared = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
            frame[row, column] = min(
                frame[row, column] + peak * math.exp(-squared / (2 * blur**2)), 255
            )
