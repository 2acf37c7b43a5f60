"""Whole matches in which the light changes, the camera is knocked, or frames are damaged."""

import cv2
import numpy as np
import pytest

from goalie.studies.match import play
from goalie_core.errors import GoalieError
from goalie_core.reference import read_reference, write_reference
from goalie_drive.driver import Driver
from goalie_perception.landmarks import thumbnail
from goalie_perception.pipeline import Perception
from goalie_perception.referee import Referee
from goalie_policy.keeper import Goalkeeper
from goalie_policy.policy_file import SHIPPED_POLICY
from goalie_sim.camera import damaged
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.room import Room
from goalie_sim.world import World

pytestmark = pytest.mark.slow


@pytest.fixture(params=["table", "colour_table"])
def either_table(request):
    return request.getfixturevalue(request.param)


class Match:
    """`spoil` gets each picture and its time."""

    def __init__(self, table, shots, spoil=lambda picture, _: picture, room=None, seed=0):
        self.world, self.driver = World(table, seed, room), Driver(table)
        world, capture, referee = self.world, self.world.capture, Referee(table)
        world.capture = lambda: spoil(capture(), world.now)
        self.off_line = self.error = 0
        self.calls = []
        keeper = Goalkeeper(SHIPPED_POLICY, table)
        for moment in play(world, table, keeper, shots, self.driver):
            rover, ball = moment.sighting.rover, moment.sighting.ball
            self.calls += filter(None, [referee.update(ball, rover and rover.x, world.now)])
            self.off_line = max(self.off_line, abs(world.rover.y - table.field.length))
        self.error = rover and np.subtract(rover[:2], world.rover[:2])
        self.saves, self.wall_speed = world.outcomes.count("save"), world.body["wall_speed"]


def knocked(picture, shift, degrees=0):
    warp = cv2.getRotationMatrix2D((320, 240), degrees, 1) + np.column_stack(
        [np.zeros((2, 2)), shift]
    )
    return cv2.warpAffine(picture, warp, (640, 480), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("where", [np.s_[:], np.s_[250:], np.s_[:, 300:]], ids=str)
def test_play_goes_on_when_the_room_brightens_by_40_levels(table, where):
    def brightened(picture, now):
        picture[where] = cv2.add(picture[where], 40 * (now > 2))
        return picture

    match = Match(table, 10, brightened)
    assert (match.driver.armed, match.calls) == (True, ["save"] * 10)


@pytest.mark.parametrize("level", [60, 68, 76])
def test_play_goes_on_with_an_arm_at_the_threshold(table, level):
    match = Match(table, 10, room=Darkroom(arm=level, noise=5))
    assert (match.driver.armed, match.calls) == (True, ["save"] * 10)


@pytest.mark.parametrize(
    ("shift", "degrees", "at"), [((19, 0), 0, 1.5), ((-20, 6), 0, 4), ((8, -18), 2, 3.3)]
)
def test_a_knocked_camera_is_corrected(either_table, shift, degrees, at):
    match = Match(either_table, 12, lambda p, now: knocked(p, shift, degrees) if now > at else p)
    assert match.driver.armed
    assert match.error == pytest.approx([0, 0], abs=0.005)
    assert match.saves >= 11, "the knock may fall in a shot"
    assert (match.wall_speed, match.off_line < 0.02) == (0, True)


@pytest.mark.parametrize("shift", [(19, 0), (-19, 0), (0, 19)])
def test_with_nothing_in_the_picture_to_go_by_a_knock_stops_the_rover(table, shift):
    bare = Darkroom(wall_glow=0)
    match = Match(table, 6, lambda p, now: knocked(p, shift) if now > 3.2 else p, bare)
    assert not match.driver.armed
    assert (match.wall_speed, match.off_line < 0.02) == (0, True)


def test_a_camera_that_was_knocked_before_play_is_corrected_by_the_reference(
    either_table, tmp_path
):
    path, picture = tmp_path / "reference.png", World(either_table, 9).capture()
    table = either_table.replace(camera={"reference": str(path)})
    with pytest.raises(GoalieError, match=r"reference\.png is missing"):
        Perception(table, (640, 480), None)
    write_reference(path, thumbnail(picture), table.camera)
    match = Match(table, 8, lambda picture, _: knocked(picture, (19, -5)))
    assert match.error == pytest.approx([0, 0], abs=0.005)
    assert (match.saves, match.wall_speed) == (8, 0)
    remarked = {name: (x + 19, y) for name, (x, y) in table.camera.corners}
    assert read_reference(table.replace(camera={"corners": remarked}).camera) is None


@pytest.mark.parametrize("any_scene", [False, True])
def test_a_grained_floor_does_not_hide_a_move_too_large_to_correct(
    colour_table, tmp_path, any_scene
):
    world, path = World(colour_table, room=Room(grain=0.2)), tmp_path / "reference.png"
    write_reference(path, thumbnail(world.capture()), colour_table.camera)
    table = colour_table.replace(camera={"reference": str(path)})
    perception = Perception(table, (640, 480), None, any_scene)
    rovers = [perception.see(knocked(world.capture(), (130, 0)), n / 30).rover for n in range(20)]
    assert (perception.scene_changed, any(rovers)) == (not any_scene, any_scene)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["at random", "torn"])
def test_seconds_of_damaged_frames_never_steer_the_rover_off_its_line(either_table, kind, seed):
    rng = np.random.default_rng(seed)

    def spoilt(picture, now):
        if not 1.2 + seed < now < 5.2 + seed:
            return picture
        if kind == "at random":
            return damaged(picture, rng)
        picture[300:] = np.roll(picture[300:], (16, 16 * (seed - 1)), axis=(0, 1))
        return picture

    match = Match(either_table, 5, spoilt, seed=seed)
    assert match.off_line < 0.02
    assert match.wall_speed < 0.3
