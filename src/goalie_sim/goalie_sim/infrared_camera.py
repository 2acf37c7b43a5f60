"""An overhead infra-red camera: LEDs on a dark table, and what spoils the picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from goalie_core.field import Floats, Picture
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_sim.arm import Arm, draw_limbs
from goalie_sim.camera import Link, Snapshot, marker_points, simulated_view

_BACKGROUNDS = 12  # fresh noise for every frame would cost more than all the rest of the simulator
_LED_RADIUS = 0.006
_DAYLIGHT_PERIOD = 23.0  # seconds


@dataclass(frozen=True)
class Darkroom(Link):
    """Brightnesses run from 0 to 255, and fractions from 0 to 1."""

    ambient: float = 12
    noise: float = 3
    flicker: float = 0.05
    wall_glow: float = 35
    led: float = 220
    reflections: tuple[tuple[float, float, float], ...] = ()
    """White spots, as (x, y, radius) on the table."""
    hiding_fraction: float = 0.0
    """The chance, in each frame, that an LED is hidden for the next few."""
    daylight: float = 0
    """The most that it adds, as it comes and goes."""
    arm: float = 0
    """What the shooter's arm adds."""


class InfraredCamera:
    def __init__(self, table: Table, room: Darkroom, rng: np.random.Generator) -> None:
        self.view = simulated_view(table)
        self._table, self._room, self._rng = table, room, rng
        self._scale = self.view.scale_at((table.field.width / 2, table.field.length / 2))
        self._blur = max(_LED_RADIUS * self._scale, 1.0)
        self._gains = 1 + room.flicker * np.linspace(-1, 1, _BACKGROUNDS)
        scene = self._empty_table()
        self._backgrounds = [self._exposed(scene * gain) for gain in self._gains.tolist()]
        self._exposure, self._hidden_frames = 0, [0, 0, 0]
        self._arm = Arm(table, 0, rng)

    def capture(self, snapshot: Snapshot) -> Picture | None:
        """None if the frame is dropped."""
        room = self._room
        picture = self.show_lights(marker_points(snapshot.rover, self._table), snapshot.ball)
        if room.arm and (limbs := self._arm.limbs(snapshot)):
            arm = np.zeros_like(picture)
            draw_limbs(arm, limbs, self.view, self._scale, (room.arm,))
            cv2.add(picture, arm, picture)
        if room.daylight:
            sun = np.clip(-2 * math.sin(math.tau * snapshot.time / _DAYLIGHT_PERIOD), 0, 1)
            cv2.convertScaleAbs(picture, picture, 1, sun * room.daylight)
        return room.deliver(picture, self._rng)

    def show_lights(self, rover_leds: list[Point], ball: Point | None) -> Picture:
        # Never the same twice running, which would be taken for a frozen camera.
        skip = int(self._rng.integers(1, _BACKGROUNDS))
        exposure = self._exposure = (self._exposure + skip) % _BACKGROUNDS
        picture = self._backgrounds[exposure].copy()
        pixels = self.view.to_pixels(rover_leds, self._table.rover.marker_height).tolist()
        if ball is not None:
            pixels += self.view.to_pixels([ball], self._table.ball.marker_height).tolist()
        if not any(self._hidden_frames) and self._rng.random() < self._room.hiding_fraction:
            self._hidden_frames[self._rng.integers(len(pixels))] = int(self._rng.integers(1, 4))
        for (x, y), hidden in zip(pixels, self._hidden_frames, strict=False):
            if not hidden:
                self._shine(picture, x, y, self._room.led * self._gains[exposure])
        self._hidden_frames = [max(frames - 1, 0) for frames in self._hidden_frames]
        return picture

    def _shine(self, picture: Picture, x: float, y: float, peak: float) -> None:
        reach = math.ceil(3 * self._blur)
        left, top = max(round(x) - reach, 0), max(round(y) - reach, 0)
        patch = picture[top : max(round(y) + reach + 1, 0), left : max(round(x) + reach + 1, 0)]
        across = np.exp(-0.5 * ((left + np.arange(patch.shape[1]) - x) / self._blur) ** 2)
        down = np.exp(-0.5 * ((top + np.arange(patch.shape[0]) - y) / self._blur) ** 2)
        patch[:] = np.minimum(patch + peak * down[:, None] * across, 255)

    def _empty_table(self) -> Floats:
        width, end = self._table.field.width, self._table.field.length + self._table.rover.width
        turns = np.array([(0, end), (0, 0), (width, 0), (width, end)])
        walls = self.view.to_pixels(np.linspace(turns[:-1], turns[1:], 24, axis=1))
        scene = np.zeros(self.view.size[::-1], np.float32)
        thickness = max(round(0.012 * self._scale), 2)
        cv2.polylines(
            scene, [walls.round().astype(np.int32)], False, [self._room.wall_glow], thickness
        )
        spots = [
            (*self.view.to_pixels([(x, y)])[0], r * self._scale)
            for x, y, r in self._room.reflections
        ]
        # A calibrated table's reflections were measured with a margin round them.
        spots += [(x, y, radius / 3) for x, y, radius in self._table.camera.reflections]
        for x, y, radius in spots:
            cv2.circle(scene, (round(x), round(y)), max(round(radius), 1), [400], cv2.FILLED)
        return np.asarray(cv2.GaussianBlur(scene, (0, 0), self._blur / 2) + self._room.ambient)

    def _exposed(self, scene: Floats) -> Picture:
        noise = self._room.noise * self._rng.standard_normal(scene.shape, np.float32)
        return np.asarray((scene + noise).clip(0, 255).astype(np.uint8))
