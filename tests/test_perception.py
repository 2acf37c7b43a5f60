import math
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.errors import GoalieError
from goalie_core.scene import ObservationRenderer
from goalie_core.stamps import StampRepairer
from goalie_perception.pipeline import Perception
from goalie_perception.referee import Referee
from goalie_sim.infrared_camera import Darkroom, InfraredCamera

LEDS = [(0.42, 1.2), (0.58, 1.2)]


class Scene:
    """Lights placed by hand under the simulated camera, and what perception makes of them."""

    def __init__(self, table, leds=LEDS, **room):
        self.camera = InfraredCamera(table, Darkroom(**room), np.random.default_rng(0))
        self.perception, self.referee = (
            Perception(table, self.camera.view.size, None),
            Referee(table),
        )
        self.now, self.calls = 0, []
        self.opening = [self.show(None, leds) for _ in range(12)]

    def show(self, ball, leds=LEDS):
        self.now += 1 / 30
        sighting = self.perception.see(self.camera.show_lights(leds, ball), self.now)
        if call := self.referee.update(
            sighting.ball, sighting.rover and sighting.rover.x, self.now
        ):
            self.calls.append(call)
        return sighting

    def hold(self, ball, seconds):
        return [self.show(ball) for _ in range(round(seconds * 30))]

    def move(self, *route, speed=1.0):
        points = []
        for a, b in pairwise(route):
            points += np.linspace(
                a, b, round(30 * math.dist(a, b) / speed), endpoint=False
            ).tolist()
        return [(point, self.show(point)) for point in [*points, route[-1]]]


def centre(band):
    moments = cv2.moments(band)
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


@pytest.mark.parametrize("threshold", [80, None])
def test_the_rovers_position_and_heading_are_found(table, threshold):
    dx, dy = 0.08 * math.cos(0.2), 0.08 * math.sin(0.2)
    leds = [(0.55 - dx, 1.21 - dy), (0.55 + dx, 1.21 + dy)]
    rover = Scene(table.replace(camera={"threshold": threshold}), leds).opening[-1].rover
    assert rover[:2] == pytest.approx((0.55, 1.21), abs=0.001)
    assert rover.heading == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(("way", "cells"), [("markers", 0.06), ("picture", 0.5)])
def test_both_ways_draw_what_the_simulator_would_at_full_brightness(table, way, cells):
    scene = Scene(table.replace(camera={"perception": way}), led=150)
    for ball, sighting in scene.move((0.05, 0.05), (0.9, 1.05)):
        seen, ideal = sighting.observation, ObservationRenderer(table).draw(0.5, ball)
        assert centre(seen[:48]) == pytest.approx(centre(ideal[:48]), abs=cells)
        assert centre(seen[48:])[0] == pytest.approx(centre(ideal[48:])[0], abs=cells)
        assert seen[:48].max() == seen[48:].max() == 255


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_bright_reflection_is_never_the_ball_which_is_followed_across_it(table, calibrated):
    spots = ((0.5, 0.6, 0.02), (0.2, 1.2, 0.01), (-0.05, 0.5, 0.02))
    if calibrated:
        pixels = InfraredCamera(table, Darkroom(), np.random.default_rng(0)).view.to_pixels(
            [s[:2] for s in spots]
        )
        table = table.replace(camera={"reflections": [(*pixel, 10) for pixel in pixels]})
    scene = Scene(table, reflections=spots, flicker=0.15)
    assert all(each.ball is None and each.rover for each in scene.hold(None, 2))
    for ball, sighting in scene.move((0.5, 0.05), (0.5, 1.1)):
        assert sighting.ball[:2] == pytest.approx(ball, abs=0.02)


def test_a_light_that_comes_and_stays_does_not_hide_a_shot(table):
    scene = Scene(table)
    spare = [*LEDS, (0.8, 0.5)]
    for _ in range(20):
        scene.perception.see(picture_with(scene, spare), now := scene.now + 1 / 30)
        scene.now = now
    for frame in range(1, 10):
        ball = scene.perception.see(
            picture_with(scene, [*spare, (0.2, frame / 30)]), now + frame / 30
        ).ball
    assert (ball.x, ball.vy) == pytest.approx((0.2, 1), abs=0.05)


def picture_with(scene, lights):
    return np.max([scene.camera.show_lights([light], None) for light in lights], axis=0)


def test_one_hidden_led_is_borne_for_a_while_but_not_for_ever(table):
    scene = Scene(table)
    poses = [scene.show(None, [(0.58 + 0.005 * frame, 1.2)]).rover for frame in range(40)]
    assert poses[10].x == pytest.approx(0.55, abs=0.002)
    assert poses[-1] is None
    assert scene.hold(None, 0.1)[-1].rover.x == pytest.approx(0.5, abs=0.002)


def test_a_passing_ball_does_not_stand_in_for_a_hidden_led(table):
    scene = Scene(table)
    for ball in [(0.6, 1.05), (0.56, 1.11), (0.54, 1.09), (0.52, 1.07)]:
        assert scene.show(ball, LEDS[:1]).rover == pytest.approx((0.5, 1.2, 0), abs=0.01)


def test_a_rover_on_a_rail_needs_one_led(table):
    scene = Scene(table.replace(rover={"marker_spacing": 0}), [(0.7, 1.2)])
    assert scene.show((0.2, 0.3), [(0.7, 1.2)]).rover == pytest.approx((0.7, 1.2, 0), abs=0.002)


def test_an_overexposed_picture_names_the_control(table):
    scene = Scene(table)
    picture = scene.camera.show_lights(LEDS, None)
    picture[:240, :320] = 255
    with pytest.raises(
        GoalieError, match=r"2\d% of the picture is white.*auto_exposure.*exposure_auto"
    ):
        scene.perception.see(picture, 9)


@pytest.mark.parametrize(
    ("legs", "calls"),
    [
        ([([(0.5, 0.1), (0.5, 1.12), (0.6, 0.7)], 1)], ["save"]),
        ([([(0.2, 0.1), (0.2, 1.3)], 1)], ["goal"]),
        ([([(0.2, 0.1), (0.2, 1.19)], 2)], ["goal"]),
        (
            [([(0.6, 0.1), (0.64, 1.12)], 1), ([(0.64, 1.12), (0.7, 1.11), (0.75, 1.25)], 0.25)],
            ["goal"],
        ),
        ([([(0.5, 0.1), (0.5, 1.12)], 1), ([(0.5, 1.12), (0.5, 1.115)], 0.003)], ["save"]),
        ([([(0.2, 1.3), (0.25, 0.8), (0.22, 0.83), (0.5, 0.1)], 0.6)], []),
        (
            [
                ([(0.5, 0.1), (0.5, 0.8)], 0.6),
                ([(0.5, 0.8), (0.5, 1.0)], 0.1),
                ([(0.5, 1.0), (0.5, 1.001)], 0.001),
            ],
            [],
        ),
        ([([(0.5, 0.1), (0.5, 0.6)], 1)], []),
        ([([(0.5, 0.5), (0.5, 0.501)], 0.0005)], []),
    ],
    ids=[
        "rebound",
        "goal",
        "lost at the line",
        "touch then goal",
        "stopped dead",
        "carried back",
        "stops short",
        "picked up",
        "lies still",
    ],
)
def test_the_referee_calls_what_happened(table, legs, calls):
    scene = Scene(table)
    for route, speed in legs:
        scene.move(*route, speed=speed)
    scene.hold(None, 1)
    assert scene.calls == calls


@given(st.lists(st.tuples(st.floats(0, 2e9), st.floats(0, 0.2)), max_size=30))
def test_repaired_stamps_rise_and_stay_near_arrival_whatever_the_camera_says(frames):
    repairer, arrival, before = StampRepairer(0.1), 1.8e9, 0
    for stamp, gap in frames:
        arrival += gap
        repaired = repairer.repair(stamp, arrival)
        assert repaired > before
        assert repaired == pytest.approx(arrival, abs=0.11, rel=0)
        before = repaired


@pytest.mark.parametrize("error", [-0.9, 0.15])
def test_offset_stamps_still_take_the_jitter_out_of_arrivals(error):
    repairer, rng = StampRepairer(), np.random.default_rng(0)
    times = 1000 + np.arange(200) / 30
    repaired = [repairer.repair(time + error, time + rng.uniform(0, 0.02)) for time in times]
    assert np.diff(repaired[50:]) == pytest.approx(1 / 30, abs=0.003)


def test_stamps_that_barely_move_are_not_believed():
    repairer, arrivals = StampRepairer(), 1000 + np.arange(30) / 30
    repaired = [repairer.repair(1e-6 * frame, arrival) for frame, arrival in enumerate(arrivals)]
    assert repaired == pytest.approx(arrivals, abs=1e-6, rel=0)
