"""`goalie animate`: the simulated camera, what the policy sees, and what it makes of it."""

from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageFont

from goalie.studies.match import Moment, play
from goalie_core.table import Table
from goalie_policy.keeper import Goalkeeper
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.room import Room
from goalie_sim.world import World

_PANEL, _MARGIN, _HEADER = 300, 12, 30
_GIF_COLOURS = 160
_PAPER, _INK, _ACCENT, _BALL = "#161b22", "#c9d1d9", "#58a6ff", "#f0883e"
# A GIF stores what changes from frame to frame, so noise and flicker would make it huge.
_STEADY_ROOM = Room(noise=0, bands=0, exposure_swing=0, white_balance_swing=0)
_STEADY_DARK = Darkroom(noise=0, flicker=0)


def animate(table: Table, policy: Path, shots: int, seed: int, path: Path) -> None:
    world = World(table, seed, _STEADY_ROOM if table.camera.in_colour else _STEADY_DARK)
    moments = play(world, table, Goalkeeper(policy, table), shots)
    drawn = (
        _draw(moment, world, table) for moment in moments if world.ball or any(moment.commands)
    )
    # One palette for all frames, so that what has not changed is not stored again.
    first = next(drawn).quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    rest = (frame.quantize(palette=first, dither=Image.Dither.NONE) for frame in drawn)
    duration = max(round(100 / table.camera.fps) * 10, 20)
    first.save(path, "gif", save_all=True, append_images=rest, duration=duration, loop=0)


def _draw(moment: Moment, world: World, table: Table) -> Image.Image:
    height, width = moment.picture.shape[:2]
    camera = cv2.resize(
        moment.picture, (width * _PANEL // height, _PANEL), interpolation=cv2.INTER_AREA
    )
    if table.camera.in_colour:
        camera = camera[..., ::-1]
    seen = Image.fromarray(moment.sighting.observation)
    score = f"{world.outcomes.count('save')} of {len(world.outcomes)} saved"
    panels = {
        f"The table: {score}": _from_above(moment, world, table),
        "The camera": Image.fromarray(camera),
        "What the policy sees": seen.resize((_PANEL, _PANEL), Image.Resampling.NEAREST),
    }
    total = sum(panel.width + _MARGIN for panel in panels.values()) + _MARGIN
    frame = Image.new("RGB", (total, _HEADER + _PANEL + _MARGIN), _PAPER)
    left = _MARGIN
    for title, panel in panels.items():
        ImageDraw.Draw(frame).text((left, 7), title, _INK, ImageFont.load_default(15))
        frame.paste(panel, (left, _HEADER))
        left += panel.width + _MARGIN
    return frame


def _from_above(moment: Moment, world: World, table: Table) -> Image.Image:
    scale = _PANEL / (table.field.length + table.rover.width)
    image = Image.new("RGB", (round(table.field.width * scale), _PANEL), "#12351f")
    draw, line = ImageDraw.Draw(image), table.field.length * scale
    draw.line([(0, line), (image.width, line)], _INK)
    x, y = world.rover.x * scale, world.rover.y * scale
    half_length, half_width = table.rover.length * scale / 2, table.rover.width * scale / 2
    draw.rounded_rectangle(
        [x - half_length, y - half_width, x + half_length, y + half_width], 4, _ACCENT
    )
    if moment.speed_fraction:
        draw.line([(x, y), (x + 0.9 * half_length * moment.speed_fraction, y)], _PAPER, 4)
    if world.ball:
        draw.circle(
            (world.ball[0] * scale, world.ball[1] * scale), table.ball.diameter * scale / 2, _BALL
        )
    return image
