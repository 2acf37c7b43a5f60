"""The colour detector, on the simulated table in room light."""

import math
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.colours import bgr_of, difference, hex_of
from goalie_core.scene import Pose
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_perception.ball_tracker import BallTracker
from goalie_perception.colour_calibration import objection
from goalie_perception.detector import Blob
from goalie_perception.pipeline import Perception
from goalie_perception.referee import Referee
from goalie_sim.camera import Snapshot
from goalie_sim.room import Room, Thing
from goalie_sim.webcam import Webcam
from goalie_sim.world import World

PINE, SLATE, WHITE = (135, 175, 205), (45, 42, 42), (205, 208, 210)
ORANGE = bgr_of("#ff8020")
HARSH = Room(
    blur=3, exposure_swing=0.25, white_balance_swing=0.1, bands=0.08, noise=5, jpeg_quality=60
)
COLOURS = st.tuples(*[st.integers(0, 255)] * 3)


def watch(world, told, shots):
    """The fraction of a coming ball's frames that were tracked, and the referee's calls."""
    perception, referee = Perception(told, world.camera.view.size, None), Referee(told)
    tracked, calls = [], []
    world.shoot(shots)
    while not world.finished:
        world.run_until(world.now + world.frame_period)
        sighting = perception.see(world.capture(), world.now)
        assert sighting.rover[:2] == pytest.approx(world.rover[:2], abs=0.005)
        if world.ball and world.body["ball_vy"] > 0 and 0.15 < world.ball[1] < told.contact_y:
            tracked.append(sighting.ball and math.dist(sighting.ball[:2], world.ball) < 0.02)
        calls += filter(None, [referee.update(sighting.ball, sighting.rover.x, world.now)])
    return sum(map(bool, tracked)) / len(tracked), calls


def still_pictures(table, room, ball, count=30):
    camera = Webcam(table, room, np.random.default_rng(0))
    return [camera.capture(Snapshot(frame / 30, Pose(0.5, 1.2, 0), ball)) for frame in range(count)]


def sightings(table, pictures):
    perception = Perception(table, (640, 480), None)
    return [perception.see(picture, frame / 30) for frame, picture in enumerate(pictures)]


@pytest.mark.parametrize(
    ("colour", "guess", "floor"),
    [
        ("#ff7018", "orange", PINE),
        ("#f0f0e8", "white", SLATE),
        ("#b8d820", "green", SLATE),
        ("#2868e0", "blue", WHITE),
        ("#181818", "black", WHITE),
    ],
)
def test_any_ball_is_followed_from_a_rough_guess_in_a_harsh_room(
    colour_table, colour, guess, floor
):
    truth = colour_table.replace(ball={"colour": colour}, rover={"marker_colour": "#e840b0"})
    told = truth.replace(ball={"colour": guess}, rover={"marker_colour": "magenta"})
    world = World(truth, 2, replace(HARSH, floor=floor))
    fraction, calls = watch(world, told, 5)
    assert fraction >= 0.98
    assert calls == world.outcomes


def test_a_spare_ball_and_things_of_its_colour_do_not_hide_a_shot(colour_table):
    things = (
        Thing((0.7, 0.35), (0.04, 0.04), ORANGE, is_round=True),
        Thing((0.3, 0.4), (0.15, 0.018), ORANGE),
        Thing((-0.06, 0.5), (0.04, 0.04), ORANGE, is_round=True),
        Thing((-0.06, 1.2), (0.04, 0.04), bgr_of("limegreen"), is_round=True),
    )
    world = World(colour_table, 3, Room(things=things, stick_colour=ORANGE, stick_fraction=0.5))
    fraction, calls = watch(world, colour_table, 6)
    assert fraction >= 0.98
    assert calls == world.outcomes


@pytest.mark.parametrize("colour", ["orange", "white"])
def test_a_ball_that_lies_still_is_seen_from_the_first_frame_on(colour_table, colour):
    table = colour_table.replace(ball={"colour": colour})
    for sighting in sightings(table, still_pictures(table, Room(), (0.3, 0.3), 120)):
        assert sighting.ball[:2] == pytest.approx((0.3, 0.3), abs=0.004)


@pytest.mark.parametrize("colour", ["orange", "white"])
@pytest.mark.parametrize("stick_fraction", [0, 1])
def test_hands_sticks_shadows_glare_and_fixed_things_are_not_the_ball(
    colour_table, colour, stick_fraction
):
    table, paint = colour_table.replace(ball={"colour": colour}), bgr_of(colour)
    things = (Thing((0.3, 0.3), (0.15, 0.018), paint), Thing((0.8, 0.8), (0.14, 0.14), paint))
    room = Room(things=things, glare=((0.6, 0.2, 0.05, 200),), stick_fraction=stick_fraction)
    camera = Webcam(table, replace(room, stick_colour=paint), np.random.default_rng(0))
    # Whenever a ball leaves, the arm reaches over the table. This one is far out of the picture.
    balls = [(0.5, -3.0) if frame % 24 == 0 else None for frame in range(150)]
    pictures = [camera.capture(Snapshot(n / 30, Pose(0.5, 1.2, 0), b)) for n, b in enumerate(balls)]
    assert cv2.absdiff(pictures[0], pictures[10])[100:].max() > 60, "the arm is there"
    assert [each.ball for each in sightings(table, pictures)] == [None] * 150


def test_it_follows_the_light_from_noon_to_a_dim_warm_lamp(colour_table):
    world = World(colour_table, 4)
    capture = world.capture

    def at_dusk():
        dusk = min(world.now / 10, 1)
        return cv2.transform(capture(), np.diag(1 - dusk * np.array([0.75, 0.6, 0.45])))

    world.capture = at_dusk
    fraction, calls = watch(world, colour_table, 8)
    assert fraction >= 0.98
    assert calls == world.outcomes


def test_a_dark_ball_is_found_though_the_webcam_starts_dim(colour_table):
    table = colour_table.replace(ball={"colour": "#303030"})
    pictures = still_pictures(table, Room(floor=WHITE), (0.3, 0.3), 60)
    pictures[0] //= 4
    for sighting in sightings(table, pictures)[20:]:
        assert sighting.ball[:2] == pytest.approx((0.3, 0.3), abs=0.01)


@given(st.sampled_from([15, 30, 60, 240]), st.floats(0.02, 2))
def test_a_ball_in_plain_sight_is_never_lost_at_any_speed_or_frame_rate(fps, speed):
    tracker = BallTracker(load_table(DEFAULT_TABLE))
    for frame in range(40):
        ball = tracker.update([Blob((0.5, 0.1 + speed * frame / fps), (0, 0), 6)], frame / fps)
        assert (ball.seen, ball.is_another) == (True, False)


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 8, 255]), st.sampled_from(["white", "red"]))
def test_a_picture_of_noise_holds_no_rover(seed, spread, colour):
    table = load_table(DEFAULT_TABLE).replace(ball={"colour": colour})
    pictures = np.random.default_rng(seed).integers(spread + 1, size=(2, 480, 640, 3), dtype="u1")
    assert not any(each.rover for each in sightings(table, pictures))


@given(COLOURS, COLOURS)
def test_the_difference_of_colours_is_symmetric_and_zero_for_the_same(first, second):
    assert difference(first, second) == pytest.approx(difference(second, first))
    assert difference(first, bgr_of(hex_of(first))) == 0


@given(COLOURS, COLOURS, COLOURS)
def test_a_colour_that_is_suggested_would_do(ball, marker, floor):
    ball, marker = hex_of(ball), hex_of(marker)
    if fault := objection(ball, marker, floor):
        for better in fault.rpartition(": ")[2].partition(" would do")[0].split(" or "):
            changed = (ball, better) if fault.endswith("discs") else (better, None)
            assert objection(*changed, floor) is None


@pytest.mark.parametrize(
    ("ball", "marker", "floor", "fault"),
    [
        ("orange", "#ff8020", SLATE, "discs .* too alike: dodgerblue"),
        ("white", "ivory", SLATE, "discs .* too alike"),
        ("white", "red", (240, 240, 240), "floor .* too alike: orange"),
    ],
)
def test_colours_that_are_too_alike_are_named_with_better_ones(ball, marker, floor, fault):
    assert re.search(fault, objection(ball, marker, floor))
    assert objection("white", "deepskyblue", SLATE) is None
