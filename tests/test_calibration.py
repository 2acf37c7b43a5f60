import itertools
import signal
from dataclasses import replace

import numpy as np
import pytest

from goalie.calibration.reach import reachable_fraction
from goalie.calibration.rig import SimulatedRig
from goalie.calibration.steps import calibrate
from goalie.calibration.survey import frame_rate
from goalie.studies.match import play
from goalie_core.colours import bgr_of, difference
from goalie_core.errors import GoalieError
from goalie_core.lens import plain_lens
from goalie_core.reference import write_reference
from goalie_core.table_file import load_table, update_table
from goalie_core.view import view_of
from goalie_perception.landmarks import thumbnail
from goalie_policy.keeper import Goalkeeper
from goalie_policy.policy_file import SHIPPED_POLICY
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.world import World
from tests.conftest import error_of, goalie
from tests.support.bystander import Bystander
from tests.support.commands import wait_until
from tests.support.random_tables import in_room_light, random_table
from tests.support.stand_in import StandIn

pytestmark = pytest.mark.slow


def unmeasured(table):
    return table.replace(
        camera={"size": None, "threshold": None, "lens": None}, motors={"measured": None}
    )


def assert_measured(found, truth, lateness=0.02):
    assert (found.signs, found.left_wheel) == (truth.signs, truth.left_wheel)
    assert found.delay == pytest.approx(truth.delay, abs=lateness)
    assert found.lag == pytest.approx(truth.lag, abs=lateness)
    assert found.top_speed == pytest.approx(truth.top_speed, rel=0.04)
    assert found.dead_band == pytest.approx(truth.dead_band, abs=0.04)
    assert found.mismatch == pytest.approx(truth.mismatch, abs=0.025)


@pytest.mark.parametrize(
    ("seed", "wiring"), list(enumerate(itertools.product([1, -1], [1, -1], ["far", "near"]), 2000))
)
def test_every_wiring_is_measured_under_any_camera(seed, wiring):
    truth, room, told, lens = random_table(seed)
    motor_model = truth.motor_model.model_copy(
        update={"signs": wiring[:2], "left_wheel": wiring[2]}
    )
    world = World(truth.replace(motors={"measured": motor_model}), seed, room)
    world.body["x"] = world.body["half_length"] + 0.1 * (seed % 3)  # even against a wall
    found = calibrate(told, SimulatedRig(world, lens), Bystander())
    assert_measured(found.table.motor_model, motor_model)
    assert world.now < 90
    assert world.body["wall_speed"] < 0.3


@pytest.mark.parametrize("seed", range(10))
def test_late_and_dropped_frames_do_not_change_the_frame_rate(seed):
    rng = np.random.default_rng(seed)
    lateness = rng.uniform(0, 0.002, 32) + rng.uniform(0, 0.03, 32) * (rng.random(32) < 0.15)
    arrivals = (np.arange(32) / 30 + lateness)[rng.random(32) > 0.1]
    assert round(frame_rate(arrivals.tolist())) == 30


def test_corners_by_ball_reflections_and_an_unknown_lens_end_in_saves(table, write_table):
    truth = table.replace(
        camera={"lens": plain_lens((640, 480), k1=-0.3)}, ball={"marker_height": 0.04}
    )
    room = Darkroom(reflections=((0.3, 0.5, 0.015), (0.8, 1.2, 0.006), (1.1, 0.4, 0.02)))
    world = World(truth, room=room)
    places = [
        (np.nan, 0),
        (0.02, 0.02),
        (np.nan, 0),
        (0.98, 0.02),
        (0.98, 1.2),
        (0.02, 1.2),
        (np.nan, 0),
    ]

    class Builder(Bystander):
        def wait_for(self, request):
            world.body["ball_x"], world.body["ball_y"] = places.pop(0)
            world.body["ball_vx"] = world.body["ball_vy"] = 0

    world._tend_ball = lambda: None  # the builder has the ball, not the simulated shooter
    told = unmeasured(truth).replace(camera={"corners": None})
    path = write_table(told)
    update_table(path, calibrate(told, SimulatedRig(world), Builder()).changes)
    found = load_table(path)
    assert not places
    assert np.array(found.camera.corners.pixels) == pytest.approx(
        np.array(truth.camera.corners.pixels), abs=2.5
    )
    assert found.camera.lens.distortion[0] == pytest.approx(-0.3, abs=0.06)
    spots = view_of(found, (640, 480), found.camera.lens).to_table(
        [each[:2] for each in found.camera.reflections]
    )
    assert np.array(spots) == pytest.approx(np.array([(0.3, 0.5), (0.8, 1.2)]), abs=0.015)

    world = World(truth, 1, replace(room, dropped_fraction=0.05, hiding_fraction=0.02))
    for _ in play(world, found, Goalkeeper(SHIPPED_POLICY, found), 40):
        assert world.rover.y == pytest.approx(1.2, abs=0.03)
    assert world.outcomes.count("save") >= 39


def test_in_room_light_rough_guesses_are_enough_and_nothing_is_asked():
    seed = 2008
    truth, room, told, lens = in_room_light(random_table(seed), seed)
    world = World(truth, seed, room)
    found = calibrate(told, SimulatedRig(world, lens), Bystander())
    assert_measured(found.table.motor_model, truth.motor_model)
    assert (found.table.ball.colour, len(found.markers)) == (told.ball.colour, 2)
    assert world.body["wall_speed"] < 0.3


def test_corners_and_colours_are_taken_from_the_ball_and_the_rover(colour_table):
    ball, marker = "#f0f0f0", "#e840b0"
    truth = colour_table.replace(ball={"colour": ball}, rover={"marker_colour": marker})
    world, nowhere = World(truth), (np.nan, 0)
    places = [nowhere, nowhere, (0.02, 0.02), (0.98, 0.02), (0.98, 1.2), (0.02, 1.2), nowhere]

    class Builder(Bystander):
        def wait_for(self, request):
            if "ball" in request:
                world.body["ball_x"], world.body["ball_y"] = places.pop(0)

    world._tend_ball = lambda: None  # the builder has the ball, not the simulated shooter
    world.camera._arm.limbs = lambda _: []
    told = unmeasured(truth).replace(
        camera={"corners": None}, ball={"colour": None}, rover={"marker_colour": None}
    )
    found = calibrate(told, SimulatedRig(world), Builder()).table
    assert not places
    assert np.array(found.camera.corners.pixels) == pytest.approx(
        np.array(truth.camera.corners.pixels), abs=2.5
    )
    assert difference(bgr_of(found.ball.colour), bgr_of(ball)) < 0.35
    assert difference(bgr_of(found.rover.marker_colour), bgr_of(marker)) < 0.35
    world = World(truth, 1)
    list(play(world, found, Goalkeeper(SHIPPED_POLICY, found), 5))
    assert world.outcomes == ["save"] * 5


@pytest.mark.parametrize(
    ("marker", "message"), [("darkorange", "too alike: dodgerblue"), ("blue", "discs are not seen")]
)
def test_colours_that_will_not_do_are_refused_before_the_rover_moves(colour_table, marker, message):
    rig = SimulatedRig(World(colour_table))
    rig.send = pytest.fail
    told = colour_table.replace(ball={"colour": "orange"}, rover={"marker_colour": marker})
    with pytest.raises(GoalieError, match=message):
        calibrate(unmeasured(told), rig, Bystander())


def test_someone_at_the_table_is_asked_again_for_a_colour_that_will_not_do(colour_table):
    said = []

    class Builder(Bystander):
        object_to = wait_for = staticmethod(said.append)

    told = unmeasured(colour_table).replace(rover={"marker_colour": "orange"})
    found = calibrate(told, SimulatedRig(World(colour_table)), Builder()).table
    assert ["too alike" in said[0], "Put the rover" in said[1], len(said)] == [True, True, 2]
    assert difference(bgr_of(found.rover.marker_colour), bgr_of("limegreen")) < 0.3


def test_calibrating_again_moves_the_corners_with_a_camera_that_has_moved(colour_table, tmp_path):
    path, corners = tmp_path / "reference.png", colour_table.camera.corners
    write_reference(path, thumbnail(World(colour_table).capture()), colour_table.camera)
    moved = colour_table.replace(camera={"corners": {n: (x + 20, y - 8) for n, (x, y) in corners}})
    told = colour_table.replace(camera={"reference": str(path)}, motors={"measured": None})
    found = calibrate(told, SimulatedRig(World(moved)), Bystander()).table
    assert np.array(found.camera.corners.pixels) == pytest.approx(
        np.array(moved.camera.corners.pixels), abs=2
    )


@pytest.mark.parametrize("k1", [0, -0.25])
def test_another_cameras_lens_data_is_dropped_with_a_word(table, k1):
    truth, said = table.replace(camera={"lens": plain_lens((640, 480), k1)}), []
    foreign = plain_lens((640, 480), 0.3).model_copy(update={"focal": (440, 440)})

    class Listener(Bystander):
        tell = staticmethod(said.append)

    found = calibrate(unmeasured(truth), SimulatedRig(World(truth), foreign), Listener()).table
    assert any("fits this camera worse than none" in news for news in said)
    assert found.camera.lens.distortion[0] == pytest.approx(k1, abs=0.06)


def test_a_reflection_may_hide_an_led_at_either_end_of_the_line(table):
    world = World(table, room=Darkroom(reflections=((0.09, 1.2, 0.02), (0.91, 1.2, 0.02))))
    found = calibrate(unmeasured(table), SimulatedRig(world), Bystander())
    assert_measured(found.table.motor_model, table.motor_model)


def test_a_rover_on_a_rail(table):
    truth = table.replace(
        rover={"marker_spacing": 0},
        motors={"measured": {"top_speed": 0.9, "mismatch": 0, "signs": (-1, -1)}},
    )
    found = calibrate(unmeasured(truth), SimulatedRig(World(truth)), Bystander())
    assert_measured(found.table.motor_model, truth.motor_model)


def test_bare_motors_are_not_driven_past_max_speed(table):
    truth = table.replace(
        motors={"kind": "serial", "port": "x", "max_speed": 0.6, "measured": {"top_speed": 1.5}}
    )
    world, speeds = World(truth), []
    rig = SimulatedRig(world)
    send = rig.send
    rig.send = lambda commands: speeds.append(abs(world.body["speed"])) or send(commands)
    found = calibrate(unmeasured(truth), rig, Bystander())
    assert max(speeds) < 0.6 * 1.05
    assert found.table.motor_model.action_commands[2] == pytest.approx(
        0.1 + 0.9 * 0.6 / 1.5, abs=0.02
    )


def test_a_base_that_tops_out_below_max_speed_is_measured(table):
    motor_model = {"top_speed": 0.6, "dead_band": 0.1, "action_commands": (0.2, 0.3, 0.5)}
    truth = table.replace(motors={"max_speed": 1.2, "measured": motor_model})
    found = calibrate(unmeasured(truth), SimulatedRig(World(truth)), Bystander()).table.motor_model
    assert_measured(found, truth.motor_model)
    assert found.action_commands == pytest.approx((0.2, 0.3, 0.5), abs=0.04)


@pytest.mark.parametrize(
    ("working", "message"), [((0, 0), "commanded but not moving"), ((1, 0), "each wheel")]
)
def test_it_refuses_a_rover_with_a_dead_motor(table, working, message):
    rig = SimulatedRig(World(table))
    send = rig.send
    rig.send = lambda commands: send(np.multiply(commands, working).tolist())
    with pytest.raises(GoalieError, match=message):
        calibrate(unmeasured(table), rig, Bystander())


def test_a_slower_rover_reaches_fewer_shots(table):
    assert reachable_fraction(table) > 0.99
    assert 0.4 < reachable_fraction(table.replace(motors={"max_speed": 0.1})) < 0.6


@pytest.mark.realtime
def test_declined_or_interrupted_it_leaves_the_file_and_stops_the_rover(table, write_table, start):
    path = write_table(unmeasured(table))
    before = path.read_bytes()
    with StandIn(table) as hardware:
        assert "was not moved" in error_of("calibrate", "--table", path, input="\n")
        assert not hardware.commands
        calibrating = start("calibrate", "--table", path, "--yes")
        wait_until(lambda: hardware.commands and any(hardware.commands[-1][1]))
        calibrating.signal_group(signal.SIGHUP)
        assert calibrating.process.wait() != 0
        assert hardware.commands[-1][1] == (0, 0)
    assert path.read_bytes() == before
    assert "Traceback" not in calibrating.output


@pytest.mark.realtime
def test_a_new_file_starts_with_questions_and_no_answer_is_lost(table, tmp_path):
    in_centimetres = "dark\nInfra-Red\n1,0\n100\n1.3\n" + "\n" * 11
    answers = in_centimetres + "\n1.1\n" + "\n" * 12
    with StandIn(table):
        result = goalie("calibrate", "--table", tmp_path / "new.yaml", input=answers, check=False)
    assert "Answer colour or infrared" in result.stderr
    assert "Write decimals with a point" in result.stderr
    assert "no answer to: Take the ball off the table" in result.stderr
    assert "field.width: should be less than or equal to 5, not 100" in result.stderr
    field = load_table(tmp_path / "new.yaml").field
    assert (field.width, field.length) == (1.1, 1.3)
