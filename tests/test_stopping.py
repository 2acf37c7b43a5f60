"""No motion that nobody asked for: over real DDS, with a simulated table as the hardware."""

import json
import sys
import time
from collections import deque

import onnx
import psutil
import pytest
from sensor_msgs.msg import Image, Joy
from std_srvs.srv import Trigger

from goalie_core.messages import stamp_at
from goalie_core.table_file import INFRARED_TABLE
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from tests.conftest import at_speed, error_of, goalie, gone
from tests.support.commands import wait_until
from tests.support.stand_in import Peer, StandIn, raw_image

pytestmark = pytest.mark.realtime


def seconds_to_zero(hardware, since):
    """Until the zero that nothing but zeros follow."""
    time.sleep(0.7)
    moving = [at for at, commands in hardware.commands if any(commands)]
    return next(at for at, _ in hardware.commands if at > moving[-1]) - since


def test_a_second_robot_or_a_calibration_is_refused_and_stop_stops_the_first(
    wide, write_table, start
):
    path = write_table(wide)
    with StandIn(wide) as hardware:
        start("robot", "--table", path, "--arm")
        joystick = hardware.node.create_publisher(Joy, "/goalie/robot/joy", 1)
        at_speed(hardware)
        assert "already has a drive node" in error_of("robot", "--table", path, "--arm")
        assert "already has a policy node" in error_of(
            "robot", "--table", path, "--nodes", "policy"
        )
        assert "already has a drive node" in error_of("calibrate", "--table", path, "--yes")
        hardware.node.create_timer(0.05, lambda: joystick.publish(Joy(axes=[1.0])))
        wait_until(lambda: hardware.world.body["speed"] < -0.3)
        assert goalie("stop").stdout == "stopped and disarmed\n"
        stopped_at = time.monotonic()
        assert seconds_to_zero(hardware, stopped_at) < 0


def test_a_robot_is_refused_during_calibration(table, start):
    with StandIn(table):
        start("calibrate", "--table", INFRARED_TABLE).wait_for("May it move")
        assert "`goalie calibrate`" in error_of("robot", "--table", INFRARED_TABLE, "--arm")


@pytest.mark.parametrize("stamps", ["old", "fresh"])
def test_a_camera_that_repeats_its_last_frame_is_a_lost_one(wide, write_table, start, stamps):
    frozen = []

    def repeat(picture):
        frozen.append(frozen[0] if frozen else raw_image(picture))
        if stamps == "fresh":
            frozen[0].header.stamp = stamp_at(time.time())
        return frozen[0]

    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        hardware.encode = repeat
        wait_until(lambda: frozen)
        assert seconds_to_zero(hardware, time.monotonic()) < 0.2
        robot.wait_for("the same frame again and again")
        assert "the same frame again and again" in error_of("arm")


def test_frames_that_begin_to_come_late_stop_the_rover_until_they_are_prompt(
    wide, write_table, start
):
    held = deque()

    def delay(picture):
        held.append(raw_image(picture))
        return held.popleft() if len(held) > 18 else None

    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        hardware.encode, began = delay, time.monotonic()
        robot.wait_for("frames have begun to arrive 0.6 s late")
        assert "0.6 s late" in error_of("arm")
        assert seconds_to_zero(hardware, began) < 0.2
        hardware.encode = raw_image
        assert goalie("arm").stdout == "armed\n"


def test_a_second_camera_on_the_topic_is_named_but_a_restarted_one_plays_on(
    wide, write_table, start
):
    relayed = wide.replace(camera={"topic": "/relayed/image_raw"})
    relay = [sys.executable, "-m", "tests.support.bare_node", "camera"]
    with StandIn(wide) as hardware, Peer("second_camera") as second:
        camera = psutil.Popen(relay)
        try:
            robot = start("robot", "--table", write_table(relayed), "--arm")
            at_speed(hardware)
            camera.kill()
            camera.wait()
            robot.wait_for("no images")
            camera = psutil.Popen(relay)
            robot.wait_for("tracking")
            goalie("arm")
            at_speed(hardware)
            second.node.create_publisher(Image, relayed.camera.topic, 1)
            robot.wait_for("2 cameras publish on /relayed/image_raw")
            assert "2 cameras" in error_of("arm")
            assert hardware.commands[-1][1] == (0, 0)
        finally:
            camera.terminate()
            camera.wait()


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_the_guard_stops_the_rover_of_a_dead_or_frozen_drive(wide, write_table, start, fault):
    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        drive = robot.node("goalie_drive")
        [guard] = drive.children()
        getattr(drive, fault)()
        assert seconds_to_zero(hardware, time.monotonic()) < 0.2
        if fault == "suspend":
            assert "its drive is frozen" in goalie("stop", check=False).stderr
        robot.close()
        wait_until(lambda: gone([guard]))


def test_the_drive_ends_if_its_guard_does(wide, write_table, start):
    with StandIn(wide) as hardware:
        robot = start("robot", "--table", write_table(wide), "--arm")
        at_speed(hardware)
        robot.node("goalie_drive").children()[0].kill()
        assert seconds_to_zero(hardware, time.monotonic()) < 0.2
        assert robot.process.wait() == 1
        assert "guard has ended" in robot.output


LOGGED_PINS = """
import json, os, time
from gpiozero.pins.mock import MockPWMPin
set_state = MockPWMPin._set_state
def logged(pin, state):
    with open(os.environ["PIN_LOG"], "a") as log:
        print(json.dumps([time.monotonic(), pin.info.name, state]), file=log)
    set_state(pin, state)
MockPWMPin._set_state = logged
"""


def test_the_guard_takes_the_pins_from_a_frozen_drive(
    wide, write_table, start, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(LOGGED_PINS)
    log = tmp_path / "pins"
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PIN_LOG", str(log))
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    monkeypatch.setenv("GPIOZERO_MOCK_PIN_CLASS", "mockpwmpin")

    def states(until=float("inf")):
        rows = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return {pin: state for at, pin, state in rows if at < until}

    path = write_table(
        wide.replace(motors={"kind": "gpio", "left_pins": (5, 6), "right_pins": (20, 21)})
    )
    with StandIn(wide) as hardware:
        hardware.world.body["x"] = 0.4
        robot = start("robot", "--table", path, "--arm")
        wait_until(lambda: any(states().values()), explain=lambda: robot.output)
        robot.node("goalie_drive").suspend()
        frozen_at = time.monotonic()
        assert robot.process.wait() == 1
        assert any(states(frozen_at).values())
        assert not any(states(frozen_at + 0.2).values())
        assert "the drive froze" in robot.output


@pytest.mark.parametrize("frozen_for", [0.1, 1.0])
def test_a_stop_outranks_arms_that_wait_with_it_for_a_frozen_drive(table, start, frozen_for):
    hardware = StandIn(table)
    arm, stop = (
        hardware.node.create_client(Trigger, f"/goalie/robot/{name}") for name in ("arm", "stop")
    )
    with hardware:
        robot = start("robot", "--table", INFRARED_TABLE)
        robot.wait_for("not armed yet")
        robot.node("goalie_drive").suspend()
        *_, stopped = [client.call_async(Trigger.Request()) for client in [arm] * 4 + [stop]]
        time.sleep(frozen_for)
        robot.node("goalie_drive").resume()
        wait_until(stopped.done)
        hardware.world.body["x"], answered_at = 0.3, time.monotonic()
        time.sleep(1)
        assert stopped.result().success
        assert not any(any(commands) for at, commands in hardware.commands if at > answered_at)


def test_the_policy_is_told_what_was_applied_in_place_of_its_own_actions(table, start, echo_policy):
    hardware, scores = StandIn(table), []
    joystick = hardware.node.create_publisher(Joy, "/goalie/robot/joy", 1)
    hardware.node.create_timer(0.05, lambda: joystick.publish(Joy(axes=[-0.25], buttons=[1])))
    hardware.node.create_subscription(
        Joy, "/goalie/robot/action", lambda joy: any(joy.buttons) and scores.append(joy.axes[1]), 10
    )

    def recent_speed_in_a_shot():
        scores.clear()
        hardware.world.strike((0.1, 0.05), (0.1, 0.3))
        wait_until(lambda: len(scores) > 12)
        wait_until(lambda: not hardware.world.ball)
        return scores[12]

    with hardware:
        start("robot", "--table", INFRARED_TABLE, "--policy", echo_policy).wait_for("not armed yet")
        assert recent_speed_in_a_shot() == 0
        goalie("arm")
        assert recent_speed_in_a_shot() == pytest.approx(0.25)


@pytest.fixture
def echo_policy(tmp_path):
    """It always asks for full speed, and its first score is the last speed that it was told of."""

    path = tmp_path / "echo.onnx"
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        echo (uint8[N, 4, 50, 50] frames, float[N, 8] recent_speeds) => (float[N, 7] scores)
        <int64[7] first = {0, 1, 2, 3, 4, 5, 6}, float[7] bias = {0, 0, 0, 0, 0, 0, 9}> {
            told = Gather<axis = 1>(recent_speeds, first)
            scores = Add(told, bias)
        }""")
    metadata = Policy(SHIPPED_POLICY).metadata.model_copy(update={"sha256": None})
    onnx.helper.set_model_props(model, {"goalie": metadata.model_dump_json()})
    onnx.save(model, path)
    return path
