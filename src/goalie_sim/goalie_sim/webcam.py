"""An overhead webcam: what moves on a table in room light, and what the camera does to it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from goalie_core.colours import Bgr, bgr_of
from goalie_core.field import Floats, Picture
from goalie_core.scene import rover_outline
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_sim.arm import Arm, Limb, draw_limbs
from goalie_sim.camera import Snapshot, marker_points, simulated_view
from goalie_sim.room import Room, empty_table

_SHADOW_OFFSET = np.array([0.012, 0.009])  # metres, for something as tall as the ball
_ARM_SHADOW_LENGTH = 5  # times that
_PAPER_WHITE = 0.92  # the fraction of a pure colour that paint or paper gives back
_VEIL = 14  # levels of white that any real surface adds
_EXPOSURE_PERIOD, _BALANCE_PERIOD = 7.0, 11.0  # seconds
_BANDS_IN_PICTURE = 3
_BAND_STEPS = 60  # strips of rows, each with one gain
_NOISE_ROWS = 61  # spare ones, so that each frame can start its noise somewhere else
_NOISE_MIDDLE = 32
_SUBPIXEL_BITS = 4


class Webcam:
    def __init__(self, table: Table, room: Room, rng: np.random.Generator) -> None:
        self.view = simulated_view(table)
        self._table, self._room, self._rng = table, room, rng
        self._scale = self.view.scale_at((table.field.width / 2, table.field.length / 2))
        self._exposure = min(
            room.blur * table.ball.diameter / table.ball.speed[1], 1 / table.camera.fps
        )
        self._ball_colour = _as_painted(table.ball.colour or "orange")
        self._marker_colour = _as_painted(table.rover.marker_colour or "limegreen")
        self._empty = empty_table(table, room, self.view, rng).clip(0, 255).astype(np.uint8)
        width, height = self.view.size
        noise = room.noise * rng.standard_normal((height + _NOISE_ROWS, width, 3), np.float32)
        self._noise = (noise + _NOISE_MIDDLE).clip(0, 255).round().astype(np.uint8)
        self._noise_row = 0
        self._arm = Arm(table, room.stick_fraction, rng)

    def capture(self, snapshot: Snapshot) -> Picture | None:
        """In BGR, or None if the frame is dropped."""
        picture = self._empty.copy()
        self._draw_rover(picture, snapshot)
        if limbs := self._arm.limbs(snapshot):
            self._draw_arm(picture, limbs)
        if snapshot.ball is not None:
            self._draw_ball(picture, snapshot.ball, snapshot.ball_velocity)
        return self._room.deliver(self._developed(picture, snapshot.time), self._rng)

    def _draw_rover(self, picture: Picture, snapshot: Snapshot) -> None:
        rover, table, room = snapshot.rover, self._table, self._room
        outline, height = np.array(rover_outline(rover, table)), table.rover.marker_height
        self._darken(picture, [self.view.to_pixels(outline + _SHADOW_OFFSET)])
        body = _fixed_point(self.view.to_pixels(outline, height))
        cv2.fillConvexPoly(picture, body, room.rover_colour, cv2.LINE_AA, _SUBPIXEL_BITS)
        speed = snapshot.rover_speed
        velocity = (speed * math.cos(rover.heading), speed * math.sin(rover.heading))
        for marker in marker_points(rover, table):
            ends = self._swept(marker, velocity, height)
            radius = room.marker_diameter / 2 * self.view.scale_at(marker, height)
            _blend_streak(picture, ends, radius, self._marker_colour, shading=0)

    def _draw_ball(self, picture: Picture, ball: Point, velocity: Point) -> None:
        height = self._table.ball.marker_height
        radius = self._table.ball.diameter / 2 * self.view.scale_at(ball, height)
        shadow = self._swept(ball + _SHADOW_OFFSET, velocity, 0)
        _blend_streak(picture, shadow, radius, (0, 0, 0), shading=0, opacity=self._room.shadow)
        ends = self._swept(ball, velocity, height)
        _blend_streak(picture, ends, radius, self._ball_colour, shading=0.3)

    def _draw_arm(self, picture: Picture, limbs: list[Limb]) -> None:
        shadows = []
        for start, end, width, _ in limbs:
            along = np.subtract(end, start)
            aside = along[::-1] * (1, -1) * width / 2 / np.linalg.norm(along)
            outline = np.array([start + aside, end + aside, end - aside, start - aside])
            shadows.append(self.view.to_pixels(outline + _ARM_SHADOW_LENGTH * _SHADOW_OFFSET))
        self._darken(picture, shadows)
        for limb in limbs:
            colour = self._room.stick_colour if limb.is_stick else self._room.skin
            draw_limbs(picture, [limb], self.view, self._scale, colour)

    def _darken(self, picture: Picture, outlines: list[Floats]) -> None:
        pixels = np.clip(outlines, -1e4, 1e4)
        left, top = pixels.min(axis=(0, 1)).clip(0).astype(int)
        right, bottom = pixels.max(axis=(0, 1)).clip(0).astype(int) + 1
        patch = picture[top:bottom, left:right]
        if patch.size:
            mask = np.zeros(patch.shape[:2], np.uint8)
            for outline in pixels:
                cv2.fillConvexPoly(mask, (outline - (left, top)).astype(np.int32), [255])
            cv2.copyTo(cv2.convertScaleAbs(patch, alpha=1 - self._room.shadow), mask, patch)

    def _swept(self, point: Sequence[float], velocity: Point, height: float) -> Floats:
        """The pixels at which something began and ended the exposure."""
        half = np.multiply(velocity, self._exposure / 2)
        return self.view.to_pixels([point - half, point + half], height)

    def _developed(self, picture: Picture, now: float) -> Picture:
        """Automatic exposure and white balance, flicker, noise and JPEG, in that order."""
        room, height = self._room, len(picture)
        exposure = 1 + room.exposure_swing * math.sin(math.tau * now / _EXPOSURE_PERIOD)
        warmth = room.white_balance_swing * math.sin(math.tau * now / _BALANCE_PERIOD)
        gains = exposure * np.diag([1 - warmth, 1, 1 + warmth])
        for step in range(_BAND_STEPS):
            strip = picture[height * step // _BAND_STEPS : height * (step + 1) // _BAND_STEPS]
            phase = 100.3 * now + _BANDS_IN_PICTURE * step / _BAND_STEPS  # twice the mains
            if len(strip):
                cv2.transform(strip, gains * (1 + room.bands * math.sin(math.tau * phase)), strip)
        # Never the same twice running, which would be taken for a frozen camera.
        self._noise_row = (self._noise_row + int(self._rng.integers(1, _NOISE_ROWS))) % _NOISE_ROWS
        noise = self._noise[self._noise_row :][:height]
        cv2.addWeighted(picture, 1, noise, 1, -_NOISE_MIDDLE, picture)
        if room.jpeg_quality is None:
            return picture
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, room.jpeg_quality])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _as_painted(name: str) -> Bgr:
    blue, green, red = (_VEIL + _PAPER_WHITE * channel for channel in bgr_of(name))
    return blue, green, red


def _fixed_point(pixels: Floats) -> Floats:
    return np.asarray((pixels * 2**_SUBPIXEL_BITS).round(), np.int32)


def _blend_streak(
    picture: Picture, ends: Floats, radius: float, colour: Bgr, shading: float, opacity: float = 1
) -> None:
    """A disc that moves between two pixels. Each pixel shows it for as long as it was there."""
    left, top = (ends.min(axis=0) - radius - 2).clip(0).astype(int)
    right, bottom = (ends.max(axis=0) + radius + 3).clip(0).astype(int)
    patch = picture[top:bottom, left:right]
    if not patch.size:
        return
    (x, y), (dx, dy) = ends.mean(axis=0).tolist(), (ends[1] - ends[0]).tolist()
    travel, angle = max(math.hypot(dx, dy), 1), math.atan2(dy, dx)
    columns = np.arange(patch.shape[1], dtype=np.float32) + np.float32(left - x)
    rows = np.arange(patch.shape[0], dtype=np.float32)[:, None] + np.float32(top - y)
    along = columns * math.cos(angle) + rows * math.sin(angle)
    across = np.abs(rows * math.cos(angle) - columns * math.sin(angle))
    half_chord = np.sqrt(np.maximum(radius**2 - np.maximum(across - 0.25, 0) ** 2, 0))
    covered = np.minimum(along + half_chord, travel / 2) - np.maximum(
        along - half_chord, -travel / 2
    )
    alpha = covered.clip(0) * (radius + 0.5 - across).clip(0, 1) * (opacity / travel)
    alpha = cv2.GaussianBlur(alpha, (3, 3), 0.6)[..., None]
    off_centre = np.hypot(across, np.maximum(np.abs(along) - travel / 2, 0)) / radius
    lit = (1 - shading * off_centre.clip(0, 1) ** 2)[..., None] * np.array(colour, np.float32)
    # Light adds up before the camera's gamma, which is about a square root.
    patch[:] = np.sqrt(alpha * lit**2 + (1 - alpha).clip(0) * patch.astype(np.float32) ** 2)
