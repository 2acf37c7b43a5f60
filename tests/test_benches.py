"""Bringing up hardware, several benches at once, and what other ROS programs get."""

import math
import re
import time
from importlib.util import find_spec

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from goalie.graph.nodes import robot_graph, sim_graph
from goalie.graph.options import RobotOptions, SimOptions
from goalie.page.ros_views import fixed_frames
from goalie_core.claims import claim_robot
from goalie_core.errors import GoalieError
from goalie_core.table_file import INFRARED_TABLE, update_table
from goalie_core.view import view_of
from goalie_core.wire import seconds
from tests.conftest import error_of, goalie
from tests.support.commands import wait_until
from tests.support.random_tables import random_table
from tests.support.stand_in import Peer, StandIn


def verdicts(result):
    return dict(
        line[::-1] for line in re.findall(r"^(ok|skip|FAIL) +(table file|\S+)", result.stdout, re.M)
    )


@pytest.mark.realtime
@pytest.mark.slow
def test_a_rehearsal_is_checked_and_only_turns_its_wheels_when_allowed(start, tmp_path):
    path, commands = tmp_path / "rehearsal.yaml", []
    start("rehearse", "--out", path).wait_for("goalie check")
    with Peer("watcher") as peer:
        base = "/goalie/rehearsal/simulated_cmd_vel"
        peer.node.create_subscription(TwistStamped, base, commands.append, 100)
        assert verdicts(goalie("check", "--table", path, input=""))["wheels"] == "skip"
        assert not commands
        result = goalie("check", "--table", path, input="yes\nyes\nyes\n")
    parts = ["table file", "camera", "picture", "colours", "base", "network", "CPU"]
    assert verdicts(result) == dict.fromkeys(parts, "ok")
    assert "each turns both ways" in result.stdout
    assert max(abs(each.twist.linear.x) for each in commands) == pytest.approx(0.075)
    assert {np.sign(each.twist.angular.z) for each in commands} == {-1, 0, 1}
    assert "not this rehearsal's" in error_of(
        "rehearse", "--out", INFRARED_TABLE, "--namespace", "b"
    )


@pytest.mark.realtime
@pytest.mark.slow
def test_check_names_each_fault_and_turns_the_wheels_with_no_camera(table, write_table, tmp_path):
    (tmp_path / "bad.yaml").write_text("version: 1")
    assert verdicts(goalie("check", "--table", tmp_path / "bad.yaml", check=False)) == {
        "table file": "FAIL"
    }
    with StandIn(table) as hardware:
        path = write_table(table.replace(camera={"topic": "/misspelt"}))
        result = goalie("check", "--table", path, "--yes", check=False)
        assert any(any(commands) for _, commands in hardware.commands)
        assert hardware.commands[-1][1] == (0, 0)
    assert [verdicts(result)[part] for part in ("camera", "LEDs", "wheels")] == [
        "FAIL",
        "skip",
        "ok",
    ]
    assert "image topics that exist: /image_raw" in result.stdout


@pytest.mark.realtime
def test_two_benches_are_armed_apart_and_stopped_together(table, start, write_table):
    relative = table.replace(camera={"topic": "image_raw"}, motors={"topic": "cmd_vel"})
    path = write_table(relative)
    with (
        StandIn(table, namespace="/goalie/left") as left,
        StandIn(table, namespace="/right") as right,
    ):
        robots = [
            start("robot", "--table", path, "--namespace", name) for name in ("left", "/right")
        ]
        for robot in robots:
            robot.wait_for("not armed yet")
        assert "Which? Give --namespace /right or left" in error_of("arm")
        assert goalie("arm", "--namespace", "left").stdout == "armed\n"
        wait_until(lambda: left.commands)
        assert not right.commands
        assert "a robot's namespace" in error_of("sim", "--namespace", "left")
        goalie("arm", "--namespace", "right")
        wait_until(lambda: right.commands)
        assert goalie("stop").stdout.splitlines() == [
            f"{name}: stopped and disarmed" for name in ("/goalie/left", "/right")
        ]


def test_a_relative_topic_is_rooted_unless_the_robot_is_named(table, write_table):
    path = str(write_table(table.replace(motors={"topic": "base/cmd_vel"})))
    for name, base in (("", "/base/cmd_vel"), ("a", "/goalie/a/base/cmd_vel")):
        [drive] = robot_graph(RobotOptions(table=path, namespace=name, nodes="drive"))
        assert drive.remaps["cmd_vel"] == base
    with claim_robot("/goalie/a"), pytest.raises(GoalieError, match="a robot's namespace"):
        sim_graph(SimOptions(namespace="a"))


@pytest.mark.realtime
@pytest.mark.slow
def test_on_a_clock_at_half_speed_it_plays_as_usual(start, tmp_path):
    path, poses, statuses = tmp_path / "table.yaml", [], []
    rehearsal = start("rehearse", "--table", INFRARED_TABLE, "--out", path, "--speed", 0.5)
    rehearsal.wait_for("--use-sim-time")
    measured = {"top_speed": 0.9}
    update_table(path, {"camera": {"threshold": 80}, "motors": {"measured": measured}})
    with Peer("watcher") as peer:
        peer.node.create_subscription(PoseStamped, "/goalie/robot/rover_pose", poses.append, 10)
        peer.node.create_subscription(DiagnosticArray, "/diagnostics", statuses.append, 10)
        start("robot", "--table", path, "--use-sim-time", "--arm").wait_for("score 2/2")
    assert 1 < seconds(poses[-1].header.stamp) < 100
    [*_, seeing] = [
        each for array in statuses for each in array.status if "perception" in each.name
    ]
    assert seeing.message == "tracking"


def test_the_first_simulation_has_one_name_and_its_extras_wait_for_a_listener(start):
    first, heard = start("sim", "--view", "ideal"), {}
    first.wait_for("The live page")
    kinds = {"markers": MarkerArray, "true_ball": PointStamped, "outcome_stamped": Header}
    with Peer("viewer") as peer:
        wait_until(lambda: peer.node.count_subscribers("/goalie/sim/ball"))
        time.sleep(1)
        assert peer.node.count_subscribers("/goalie/sim/ball") == 1, "the policy alone"
        for name, kind in kinds.items():
            peer.node.create_subscription(
                kind, f"/goalie/sim/{name}", heard.setdefault(name, []).append, 100
            )
        wait_until(lambda: all(heard.values()))
        wait_until(
            lambda: len({each.ns for array in heard["markers"] for each in array.markers}) == 3
        )
    assert heard["outcome_stamped"][0].frame_id in ("save", "goal")
    assert seconds(heard["outcome_stamped"][0].stamp) == pytest.approx(time.time(), abs=30)
    assert {node.namespace for node in sim_graph(SimOptions())} == {"/goalie/sim_2"}


@pytest.mark.parametrize("seed", range(6))
def test_the_cameras_frame_is_above_the_table_and_looks_at_it(seed):
    table = random_table(seed).truth
    table = table.replace(camera={"size": table.camera.lens.size})
    _, camera = fixed_frames(table)
    view, middle = (
        view_of(table, table.camera.size, table.camera.lens),
        (table.field.width / 2, table.field.length / 2),
    )
    place, axes = view.camera_pose
    x, y, depth = axes.T @ ([*middle, 0] - place)
    ray = (view.to_pixels([middle])[0] - view.lens.centre) / view.lens.focal
    assert (abs(x / depth), y / depth) == pytest.approx((abs(ray[0]), ray[1]), abs=0.005)
    assert (depth > 0, np.linalg.det(axes)) == (True, pytest.approx(1))
    turn = camera.transform.rotation
    assert camera.transform.translation.z < -0.3
    assert 1 - 2 * (turn.x**2 + turn.y**2) == pytest.approx(axes[2, 2])
    assert axes[2, 2] > math.cos(math.radians(26))


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs comes only with a ROS install")
def test_the_rovers_frame_is_on_tf(start):
    from tf2_msgs.msg import TFMessage

    frames = []
    start("sim", "--view", "ideal")
    with Peer("rviz") as peer:
        peer.node.create_subscription(TFMessage, "/tf", frames.append, 10)
        wait_until(lambda: frames)
    assert frames[0].transforms[0].child_frame_id == "rover"
