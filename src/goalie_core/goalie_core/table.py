"""What a table file may say, in metres and seconds.

Table coordinates: x runs from the left wall to the right one, and y from the shooter's end to
the rover's line. Headings turn from x towards y.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, Field, model_validator

from goalie_core.colours import checked_colour
from goalie_core.field import FIRST_BALL_Y, LAST_BALL_Y, SIZE, Floats
from goalie_core.section import AnyCase, Section, validated

MAX_IMAGE_SIDE = 8192
LOWEST_RATE = 10
"""Frames a second below which there is no playing."""
_FASTEST_ROVER = 1.5
_TYPICAL_RESTITUTION = 0.6  # a ball keeps its roll through a wall, and loses speed to that
_SHORTEST_SIDE = 16  # pixels
_RATE_USED = 0.92  # of a base's rate, so that its queue drains even if that was measured high

Pixel = tuple[float, float]
ImageSide = Annotated[int, Field(ge=32, le=MAX_IMAGE_SIDE)]
LensModel = Annotated[Literal["plumb_bob", "rational_polynomial", "equidistant"], AnyCase]
Version = Annotated[Literal[1], BeforeValidator(lambda given: 1 if given == "1" else given)]
Colour = Annotated[str, BeforeValidator(checked_colour)]
BallSpeed = Annotated[float, Field(ge=0.05, le=20)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Degrees = Annotated[float, Field(ge=-3, le=3)]
Acceleration = Annotated[float, Field(ge=0.1, le=100)]
Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$", max_length=200)]


class PlayingField(Section):
    width: float = Field(ge=0.2, le=5)
    length: float = Field(ge=0.2, le=10)
    restitution: float | None = Field(None, ge=0.3, le=1)
    friction: float | None = Field(None, ge=0, le=5)
    slope: tuple[Degrees, Degrees] | None = None
    """Downhill towards the right wall, and towards the rover."""

    @property
    def likely_restitution(self) -> float:
        return self.restitution or _TYPICAL_RESTITUTION


class Ball(Section):
    diameter: float = Field(ge=0.005, le=0.3)
    speed: tuple[BallSpeed, BallSpeed]
    marker_height: float = Field(0, ge=0, le=0.3)
    colour: Colour | None = None
    spin: float | None = Field(None, ge=0, le=200)
    """The most side spin, in radians a second."""
    flicked: Fraction | None = None
    """Of the shots. These slide before they roll."""

    @model_validator(mode="after")
    def _slowest_first(self) -> Ball:
        if self.speed[0] > self.speed[1]:
            raise ValueError("speed must be [slowest, fastest]")
        return self


class Rover(Section):
    length: float = Field(ge=0.03, le=2)
    width: float = Field(ge=0.01, le=1)
    marker_spacing: float = Field(ge=0, le=2)
    marker_height: float = Field(0, ge=0, le=0.5)
    marker_colour: Colour | None = None
    track: float | None = Field(None, ge=0.02, le=1)

    @property
    def on_rail(self) -> bool:
        return self.marker_spacing == 0

    @property
    def wheel_track(self) -> float:
        return self.track or self.width


class Corners(Section):
    far_left: Pixel
    far_right: Pixel
    near_right: Pixel
    near_left: Pixel

    @classmethod
    def of(cls, pixels: Sequence[Pixel]) -> Corners:
        return validated(cls, dict(zip(cls.model_fields, pixels, strict=False)), "The corners")

    @property
    def pixels(self) -> list[Pixel]:
        return [self.far_left, self.far_right, self.near_right, self.near_left]

    @model_validator(mode="after")
    def _go_round_the_field(self) -> Corners:
        ring = self.pixels + self.pixels[:2]
        sides = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(ring)]
        turns = [a[0] * b[1] - a[1] * b[0] for a, b in pairwise(sides)]
        if not (min(turns) > 0 or max(turns) < 0):
            raise ValueError("they cross or coincide; two of the names are probably swapped")
        if min(math.hypot(*side) for side in sides) < _SHORTEST_SIDE:
            raise ValueError("they are too close together; give them in the camera's pixels")
        if max(abs(value) for pixel in self.pixels for value in pixel) > MAX_IMAGE_SIDE:
            raise ValueError(f"they lie beyond {MAX_IMAGE_SIDE} pixels")
        return self


class Lens(Section):
    model: LensModel
    size: tuple[ImageSide, ImageSide]
    focal: tuple[pydantic.PositiveFloat, pydantic.PositiveFloat]
    centre: Pixel
    distortion: tuple[float, ...]

    @model_validator(mode="after")
    def _could_be_a_lens(self) -> Lens:
        counts = (8, 12, 14) if self.model == "rational_polynomial" else (4, 5)
        if len(self.distortion) not in counts:
            raise ValueError(f"{self.model} takes {counts[0]} or {counts[1]} distortion terms")
        if self.model == "equidistant" and any(self.distortion[4:]):
            raise ValueError("equidistant has four distortion terms, so a fifth must be 0")
        if not all(0.05 < focal / max(self.size) < 50 for focal in self.focal):
            raise ValueError("the camera matrix's focal lengths must be in pixels")
        # A region of interest need not hold the centre.
        if not all(-side < at < 2 * side for at, side in zip(self.centre, self.size, strict=True)):
            raise ValueError("the camera matrix's centre lies far outside the picture")
        return self


class Camera(Section):
    topic: Topic = "/image_raw"
    device: int | str | None = None
    info: str | None = None
    corners: Corners | None = None
    perception: Annotated[Literal["colour", "markers", "picture"], AnyCase] = "markers"
    size: tuple[ImageSide, ImageSide] | None = None
    fps: float = Field(30, ge=5, le=240)
    lens: Lens | None = None
    threshold: int | None = Field(None, ge=1, le=254)
    reflections: tuple[tuple[float, float, pydantic.PositiveFloat], ...] = Field((), max_length=200)
    reference: str | None = None

    @property
    def in_colour(self) -> bool:
        """The table is in room light. Otherwise it is dark, with infra-red LEDs."""
        return self.perception == "colour"


class MotorModel(Section):
    """How the rover answers commands, which run from -1 to 1. The defaults are a typical rover."""

    delay: float = Field(0.07, ge=0, le=0.6)
    lag: float = Field(0.1, ge=0.005, le=1)
    top_speed: float = Field(ge=0.05, le=5)
    dead_band: float = Field(0.1, ge=0, le=0.9)
    start_speed: float = Field(0, ge=0, le=5)
    action_commands: tuple[float, float, float] | None = None
    full_command: float | None = Field(None, ge=0.05, le=5)
    mismatch: float = Field(0.03, ge=-0.5, le=0.5)
    effective_track: float | None = Field(None, ge=0.01, le=3)
    signs: tuple[Literal[-1, 1], Literal[-1, 1]] = (1, 1)
    left_wheel: Annotated[Literal["far", "near"], AnyCase] = "far"
    drag: Fraction = 0
    """The part of the dead band that is friction, and so also slows a rover that is moving."""
    acceleration: tuple[Acceleration, Acceleration] | None = None
    """The base's own limits, going towards +x and towards -x."""
    braking: tuple[Acceleration, Acceleration] | None = None
    grip: Acceleration | None = None
    """The most that the tyres or the motors can give."""
    turn_lag: float | None = Field(None, ge=0.005, le=3)
    turn_integral: float | None = Field(None, ge=1, le=100)
    """The gain, per second, with which a base's speed loops make up a turn. They overshoot."""
    turn_acceleration: float | None = Field(None, ge=0.5, le=2000)
    command_rate: float | None = Field(None, ge=5, le=1000)
    """Commands a second that the base can take. Any more would queue."""
    jitter: float = Field(0, ge=0, le=0.3)
    """How much sooner or later than the model says the rover may answer."""

    @property
    def has_ramps(self) -> bool:
        return bool(self.acceleration or self.braking or self.turn_acceleration)

    @property
    def shortest_period(self) -> float:
        return 1 / (_RATE_USED * self.command_rate) if self.command_rate else 0.0

    @model_validator(mode="after")
    def _faster_takes_more(self) -> MotorModel:
        commands = [self.dead_band, *(self.action_commands or ()), 1]
        if commands != sorted(commands):
            raise ValueError("action_commands must rise from dead_band to at most 1")
        if self.start_speed and self.has_ramps:
            raise ValueError("start_speed cannot go with a base's limits on acceleration")
        if self.start_speed >= self.top_speed:
            raise ValueError("start_speed must be below top_speed")
        return self


class Motors(Section):
    kind: Annotated[Literal["twist_stamped", "twist", "serial", "gpio"], AnyCase]
    max_speed: float = Field(ge=0.05, le=5)
    topic: Topic = "/cmd_vel"
    port: str | None = None
    baud: int = Field(57600, ge=1200, le=4_000_000)
    left_pins: tuple[int, ...] = Field((), max_length=3)
    right_pins: tuple[int, ...] = Field((), max_length=3)
    measured: MotorModel | None = None

    @property
    def is_open_loop(self) -> bool:
        """They take power and not a speed, so nothing but goalie holds them to `max_speed`."""
        return self.kind in ("serial", "gpio")

    @model_validator(mode="after")
    def _kind_has_its_keys(self) -> Motors:
        if self.kind == "serial" and not self.port:
            raise ValueError("kind serial needs a port, such as /dev/ttyACM0")
        if self.kind == "gpio" and min(len(self.left_pins), len(self.right_pins)) < 2:
            raise ValueError("kind gpio needs left_pins and right_pins, each [forward, backward]")
        return self


class Habit(Section):
    """Places are ranges of the field's width, from 0 at the left wall to 1 at the right."""

    aim: tuple[Fraction, Fraction]
    start: tuple[Fraction, Fraction] = (0, 1)
    fraction: Fraction = 1
    """Of the shots."""


class Simulation(Section):
    """What only a simulator needs to be told. The masses are in kilograms."""

    rover_mass: float = Field(0.7, ge=0.1, le=10)
    ball_mass: float = Field(0.01, ge=0.001, le=0.2)
    ball_friction: float = Field(0.25, ge=0.01, le=1)
    tyre_friction: float | None = Field(None, ge=0.1, le=2)
    base: Annotated[Literal["pwm", "pid"], AnyCase] = "pwm"
    queue: int = Field(10, ge=0, le=100)
    habits: tuple[Habit, ...] = Field((), max_length=20)
    ball_lies_for: float | None = Field(None, ge=0, le=10)

    @model_validator(mode="after")
    def _habits_share_the_shots(self) -> Simulation:
        if round(sum(habit.fraction for habit in self.habits), 6) > 1:
            raise ValueError("the habits' fractions add up to more than 1")
        return self


class Table(Section):
    version: Version
    field: PlayingField
    ball: Ball
    rover: Rover
    camera: Camera
    motors: Motors
    simulation: Simulation = Simulation()

    @model_validator(mode="after")
    def _parts_fit(self) -> Table:
        if self.rover.length > 0.8 * self.field.width:
            raise ValueError("rover.length leaves no room to move within field.width")
        if self.rover.width + self.ball.diameter > 0.7 * self.field.length:
            raise ValueError("rover.width and ball.diameter fill field.length")
        if self.ball.diameter > 0.3 * self.field.width:
            raise ValueError("ball.diameter is too large for field.width")
        if self.rover.marker_spacing > 1.5 * self.rover.length:
            raise ValueError("rover.marker_spacing is much longer than rover.length")
        coloured = self.ball.colour or self.rover.marker_colour
        if coloured and "perception" not in self.camera.model_fields_set:
            raise ValueError("colours are given, so add `perception: colour` under camera")
        return self

    def replace(self, **sections: dict[str, Any]) -> Table:
        """A checked copy with some keys changed, as in `replace(camera={"fps": 60})`."""
        keys = self.model_dump()
        return Table(**keys | {name: keys[name] | changes for name, changes in sections.items()})

    @property
    def motor_model(self) -> MotorModel:
        if self.motors.measured:
            return self.motors.measured
        # Until measured, bare motors are taken to be fast, and so get little power.
        return MotorModel(
            top_speed=max(self.motors.max_speed, _FASTEST_ROVER * self.motors.is_open_loop)
        )

    @property
    def full_command(self) -> float:
        """The wheel speed in a Twist that stands for a command of 1."""
        measured = self.motors.measured
        return (measured.full_command if measured else None) or self.motors.max_speed

    @property
    def top_speed(self) -> float:
        """The speed of the fastest action."""
        return min(self.motor_model.top_speed, self.motors.max_speed)

    @property
    def command_period(self) -> float:
        """Seconds from one command to the next, on average."""
        return max(1 / self.camera.fps, self.motor_model.shortest_period)

    @property
    def contact_y(self) -> float:
        """Where the ball's centre is when it touches the rover's side."""
        return self.field.length - (self.rover.width + self.ball.diameter) / 2

    @property
    def reach(self) -> float:
        """How far the rover can go either way from the middle."""
        return (self.field.width - self.rover.length) / 2

    @property
    def columns_per_metre(self) -> float:
        return SIZE / self.field.width

    def in_cells(self, positions: Floats) -> Floats:
        """(keeper x, ball x, ball y) along the last axis, from metres to the picture's cells."""
        scale = (self.columns_per_metre, self.columns_per_metre, self.rows_per_metre)
        return positions * scale + (0, 0, FIRST_BALL_Y)

    @property
    def rows_per_metre(self) -> float:
        """Row 47 is where the ball meets the keeper, on every table."""
        return (LAST_BALL_Y - FIRST_BALL_Y) / self.contact_y
