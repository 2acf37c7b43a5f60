"""The robot's nodes over real DDS, with a simulated table in place of the hardware."""

import re
import signal
import time

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage

from goalie_core.messages import stamp_at
from goalie_core.reference import write_reference
from goalie_core.wire import seconds
from goalie_perception.landmarks import thumbnail
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.world import World
from tests.conftest import at_speed, error_of, goalie, gone
from tests.support.commands import wait_until
from tests.support.stand_in import Peer, StandIn, raw_image

pytestmark = pytest.mark.realtime
PROMPTNESS_SLACK = 0.02
"""Seconds, for the stand-in to hear a command."""


def saves(hardware, shots):
    wait_until(lambda: hardware.commands)
    before = len(hardware.world.outcomes)
    hardware.world.shoot(shots)
    wait_until(lambda: len(hardware.world.outcomes) == before + shots)
    return hardware.world.outcomes[before:].count("save")


def test_it_starts_disarmed_then_arms_saves_and_stops_on_two_launchers(table, write_table, start):
    path, statuses = write_table(table), {}
    hardware = StandIn(table)
    hardware.node.create_subscription(
        DiagnosticArray,
        "/diagnostics",
        lambda array: statuses.update({each.name: each for each in array.status}),
        10,
    )
    with hardware:
        hardware.world.body["x"] = 0.2
        overhead = start("robot", "--table", path, "--nodes", "perception,policy")
        rover = start("robot", "--table", path, "--nodes", "drive")
        rover.wait_for("not armed yet")
        assert not hardware.commands
        assert goalie("arm").stdout == "armed\n"
        assert saves(hardware, 3) == 3
        overhead.wait_for("score 3/3")
        assert seconds(hardware.last_message.header.stamp) == pytest.approx(
            time.time(), abs=1, rel=0
        )
        assert {name: each.level for name, each in statuses.items()} == {
            f"/goalie/robot/{node}": b"\0" for node in ("perception", "policy", "drive")
        }
        goalie("stop")
        hardware.world.body["x"] = 0.2
        time.sleep(0.8)
        assert hardware.commands[-1][1] == (0, 0)
        assert hardware.world.rover.x == pytest.approx(0.2, abs=0.05)


@pytest.mark.slow
def test_a_twist_base_and_a_best_effort_jpeg_camera_with_bad_stamps_and_frames(
    table, write_table, start
):
    table, counts = table.replace(motors={"kind": "twist"}), {}

    def jpeg(picture):
        data = cv2.imencode(".jpg", picture)[1].tobytes()
        message = CompressedImage(
            format="rgb8; png", data=data if hardware.frames % 20 else data[:30]
        )
        error = [-time.time(), -0.9, 0.15][hardware.frames // 25 % 3]
        message.header.stamp = stamp_at(max(time.time() + error, 0))
        return message

    hardware = StandIn(table, image_type=CompressedImage, qos=qos_profile_sensor_data)
    hardware.encode = jpeg
    hardware.node.create_subscription(
        DiagnosticArray,
        "/diagnostics",
        lambda array: counts.update({v.key: v.value for v in array.status[0].values}),
        10,
    )
    with hardware:
        start("robot", "--table", write_table(table), "--arm")
        assert saves(hardware, 5) == 5
        assert int(counts["undecodable frames"]) > 3


@pytest.mark.parametrize("fault", ["camera", "leds", "encoding", "policy"])
def test_lost_input_stops_the_motors_and_it_stays_disarmed(wide, write_table, start, fault):
    def unknown(picture):
        image = raw_image(picture)
        image.encoding = "h264"
        return image

    encoders = {
        "camera": lambda _: None,
        "leds": lambda picture: raw_image(picture // 8),
        "encoding": unknown,
    }
    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        if fault == "policy":
            robot.node("goalie_policy").suspend()
        else:
            hardware.encode = encoders[fault]
        began, at_start_up = time.monotonic(), robot.output
        wait_until(lambda: hardware.commands[-1][1] == (0, 0))
        stopped_at = next(
            at for at, commands in hardware.commands if at > began and not any(commands)
        )
        assert stopped_at - began < 0.2 + PROMPTNESS_SLACK
        named = {
            "camera": "no images",
            "leds": "LEDs are not seen",
            "encoding": "'h264'",
            "policy": "no actions",
        }
        robot.wait_for(named[fault])
        wait_until(lambda: "disarmed: " in robot.output.removeprefix(at_start_up))
        hardware.encode = raw_image
        robot.node("goalie_policy").resume()
        time.sleep(0.7)
        assert not any(any(commands) for at, commands in hardware.commands if at >= stopped_at)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP", "killed launcher"])
def test_however_it_ends_the_last_command_is_zero(wide, write_table, start, ending):
    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        nodes = robot.nodes
        if ending == "killed launcher":
            robot.process.kill()
        else:
            robot.signal_group(signal.Signals[ending])
        wait_until(lambda: gone(nodes))
        wait_until(lambda: hardware.commands[-1][1] == (0, 0), timeout=0.2)
        assert hardware.world.rover.x < 1.8, "it was still on its way"
    assert "Traceback" not in robot.output


def test_after_a_drive_is_killed_its_guard_stops_the_rover_and_a_new_one_is_disarmed(
    wide, write_table, start
):
    path = write_table(wide)
    with StandIn(wide) as hardware:
        start("robot", "--table", path, "--nodes", "perception,policy")
        rover = start("robot", "--table", path, "--nodes", "drive", "--arm")
        at_speed(hardware)
        rover.node("goalie_drive").kill()
        rover.signal_group()  # Ctrl-C must not cancel the stop
        wait_until(lambda: hardware.commands[-1][1] == (0, 0), timeout=0.2)
        rover.process.wait()
        time.sleep(0.5)  # in which the guard repeats its zero
        assert hardware.commands[-1][1] == (0, 0)
        hardware.world.body["x"], sent = 0.4, len(hardware.commands)
        start("robot", "--table", path, "--nodes", "drive").wait_for("not armed yet")
        assert len(hardware.commands) == sent


def test_an_exception_in_the_drive_still_sends_zero(
    wide, write_table, start, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal\nsignal.signal(signal.SIGUSR1, lambda *_: 1 / 0)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        robot.node("goalie_drive").send_signal(signal.SIGUSR1)
        assert robot.process.wait() == 1
        assert "ZeroDivisionError" in robot.output
        assert hardware.commands[-1][1] == (0, 0)


def test_it_refuses_to_arm_on_a_white_picture_and_names_a_slow_camera(table, write_table, start):
    with StandIn(table.replace(camera={"fps": 7})) as hardware:
        hardware.encode = lambda picture: raw_image(
            np.where(np.arange(640) < 160, 255, picture).astype(np.uint8)
        )
        robot = start("robot", "--table", write_table(table))
        robot.wait_for("auto_exposure")
        assert "auto_exposure" in error_of("arm")
        hardware.encode = raw_image
        robot.wait_for("too low to play")
        assert "too low to play" in error_of("arm")
        assert not hardware.commands


def test_wrong_topics_and_types_are_named_and_training_suggested(table, write_table, start):
    mistaken = table.replace(camera={"topic": "/imge_raw"}, motors={"max_speed": 0.5})
    robot = start("robot", "--table", write_table(mistaken), "--arm")
    robot.wait_for("no subscriber on /cmd_vel")
    with StandIn(table.replace(motors={"kind": "twist"})) as hardware:
        robot.wait_for("no images on /imge_raw; image topics that exist: /image_raw")
        robot.wait_for("the base takes Twist on /cmd_vel: set motors.kind to twist")
        robot.wait_for("top speed 0.9, here 0.5): `--learn` or `goalie train --table`")
        assert not hardware.commands


def test_a_knocked_camera_is_named_and_play_goes_on(colour_table, write_table, start):
    with StandIn(colour_table) as hardware:
        robot = start("robot", "--table", write_table(colour_table), "--arm")
        wait_until(lambda: hardware.commands)
        hardware.encode = lambda picture: raw_image(np.roll(picture, 20, axis=1))
        robot.wait_for("the camera has moved by about 20 pixels")
        assert saves(hardware, 3) == 3
        assert hardware.world.body["wall_speed"] == 0


def test_it_refuses_to_arm_under_a_camera_that_has_moved_too_far_to_correct(
    colour_table, write_table, start, tmp_path
):
    turned = np.rot90(World(colour_table).capture(), 2).copy()
    write_reference(tmp_path / "before.png", thumbnail(turned), colour_table.camera)
    path = write_table(colour_table.replace(camera={"reference": "before.png"}))
    with StandIn(colour_table) as hardware:
        start("robot", "--table", path, "--arm").wait_for("no longer the one that was calibrated")
        assert "no longer the one" in error_of("arm")
        assert not hardware.commands


def test_a_knock_that_cannot_be_measured_disarms_and_is_named(table, write_table, start):
    with StandIn(table, room=Darkroom(wall_glow=0)) as hardware:
        robot = start("robot", "--table", write_table(table), "--arm")
        wait_until(lambda: len(hardware.commands) > 100)
        hardware.encode = lambda picture: raw_image(np.roll(picture, 20, axis=1))
        at_start_up = robot.output
        robot.wait_for("the camera was knocked")
        wait_until(lambda: "disarmed" in robot.output.removeprefix(at_start_up))
        assert not any(any(commands) for _, commands in hardware.commands)


@pytest.mark.slow
def test_a_video_file_stands_in_for_a_camera(colour_table, write_table, tmp_path):
    table = colour_table
    world = World(table, seed=3)
    video = cv2.VideoWriter(
        str(tmp_path / "play.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (640, 480)
    )
    world.shoot(3)
    while not world.finished:
        world.run_until(world.now + 1 / 30)
        video.write(world.capture())
    video.release()
    calls = goalie(
        "robot", "--table", write_table(table.replace(camera={"device": "play.avi"}))
    ).stdout
    assert re.findall("save|goal", calls) == world.outcomes
    missing = write_table(table.replace(camera={"device": "none.avi"}))
    assert "none.avi cannot be opened" in goalie("robot", "--table", missing, check=False).stderr


def test_arming_no_robot_is_named():
    with Peer("bystander"):
        assert "no robot answers" in error_of("arm")
