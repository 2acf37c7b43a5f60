"""The simulation's four nodes, over real DDS."""

import itertools
import json
import math
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import DescribeParameters, ListParameters
from sensor_msgs.msg import Image, Joy

from goalie.bags.migration import ball_in_observation
from goalie.graph.nodes import sim_graph
from goalie.graph.options import SimOptions
from goalie_core.errors import GoalieError
from goalie_core.images import picture_of
from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_core.wire import read_ball, seconds
from tests.conftest import error_of, goalie, gone
from tests.support.commands import wait_until
from tests.support.stand_in import Peer, StandIn, raw_image


@pytest.mark.slow
def test_the_shipped_policy_saves_shots_through_the_camera():
    result = json.loads(goalie("sim", "--shots", 12, "--fast", "--json", "--seed", 1).stdout)
    counts = {"shots": 12, "saves": 12}
    assert result == counts | {"save_rate": 1, "referee": counts}


def test_the_same_policy_plays_the_ideal_view():
    result = json.loads(goalie("sim", "--shots", 10, "--fast", "--json", "--view", "ideal").stdout)
    assert result["saves"] == 10


@pytest.mark.realtime
def test_real_time_play_prints_each_shot_and_the_score():
    assert goalie("sim", "--shots", 3).stdout.splitlines() == [
        *(f"shot {number}: save   score {number}/{number}" for number in (1, 2, 3)),
        "saved 3 of 3 shots (100%)",
    ]


@pytest.mark.slow
def test_lockstep_repeats_exactly_beside_another_simulation_and_in_any_start_order(
    start, table, write_table
):
    hard = write_table(table.replace(motors={"max_speed": 0.2}), "it's: #1 é.yaml")
    words = ["sim", "--shots", 4, "--fast", "--table", hard]
    other = start("sim", "--seed", 5)
    other.wait_for("The live page")
    together = goalie(*words).stdout
    other.wait_for("shot 1")
    other.node("goalie_perception").terminate()
    assert other.process.wait() == 1
    assert "the perception node ended" in other.output
    assert "goal" in together
    assert "save" in together
    simulator = start(*words, "--namespace", "apart", "--nodes", "simulator")
    for node in ("drive", "perception", "policy"):
        time.sleep(1)
        start(*words, "--namespace", "apart", "--nodes", node)
    assert simulator.process.wait() == 0
    printed = [line for line in simulator.output.splitlines() if not line.startswith("[")]
    assert printed == together.splitlines()
    start(*words, "--namespace", "late", "--nodes", "perception,policy,drive").wait_for("no images")
    assert goalie(*words, "--namespace", "late", "--nodes", "simulator").stdout == together


@pytest.mark.parametrize("after", ["starting", "playing"])
def test_ctrl_c_leaves_no_traceback_and_no_process(start, after):
    sim = start("sim", "--fast")
    wait_until(lambda: len(sim.nodes) == 5)
    if after == "playing":
        sim.wait_for("shot 1")
    nodes = sim.nodes
    sim.signal_group(signal.SIGINT)
    assert sim.process.wait() == 0
    assert gone(nodes)
    assert "Traceback" not in sim.output


def test_the_launcher_names_a_node_that_dies_and_playing_loads_no_torch(start):
    sim = start("sim", "--fast")
    sim.wait_for("shot 1")
    nodes = sim.nodes
    assert not any("libtorch" in each.path for node in nodes for each in node.memory_maps())
    sim.node("goalie_policy").kill()
    assert sim.process.wait() == 1
    assert "the policy node was killed by SIGKILL" in sim.output
    assert gone(nodes)


def test_every_parameter_is_described(start):
    start("sim", "--namespace", "described")
    with Peer("asker") as peer:

        def ask(kind, service, **keys):
            client = peer.node.create_client(kind, service)
            assert client.wait_for_service(30)
            for _ in range(10):
                future = client.call_async(kind.Request(**keys))
                time.sleep(0.3)
                if future.done():
                    return future.result()
            raise AssertionError(f"{service} does not answer")

        for node in ("simulator", "perception", "policy", "drive"):
            names = set(
                ask(ListParameters, f"/goalie/described/{node}/list_parameters").result.names
            )
            ours = sorted(names - {"use_sim_time", "start_type_description_service"})
            answer = ask(
                DescribeParameters, f"/goalie/described/{node}/describe_parameters", names=ours
            )
            assert "table" in ours
            assert all(each.description for each in answer.descriptors)


def test_the_ball_is_published_with_each_observation_and_is_nan_when_unseen(start):
    balls, observations = [], []
    with Peer("listener") as peer:
        peer.node.create_subscription(PointStamped, "/goalie/balls/ball", balls.append, 1000)
        peer.node.create_subscription(Image, "/goalie/balls/observation", observations.append, 1000)
        goalie("sim", "--shots", 2, "--fast", "--namespace", "balls")
    pictures = {seconds(each.header.stamp): picture_of(each) for each in observations}
    table, seen = load_table(DEFAULT_TABLE), 0
    for ball in balls:
        assert ball.header.frame_id == "table"
        if (
            0.1 < ball.point.y < 1
            and (frame := pictures.get(seconds(ball.header.stamp))) is not None
        ):
            seen += 1
            assert read_ball(ball) == pytest.approx(ball_in_observation(frame, table), abs=0.002)
    assert seen > 20
    assert math.isnan(balls[-1].point.x)


def test_a_policy_that_gets_no_ball_says_so(start):
    with Peer("own_perception") as peer:
        observations = peer.node.create_publisher(Image, "/goalie/own/observation", 1)
        peer.node.create_timer(
            0.03, lambda: observations.publish(raw_image(np.zeros((50, 50), np.uint8)))
        )
        start("sim", "--namespace", "own", "--nodes", "policy").wait_for("no `ball` messages")


def test_a_simulation_never_reaches_a_base(table, write_table):
    with StandIn(table) as hardware:
        goalie("sim", "--shots", 2, "--fast", "--table", write_table(table))
        assert hardware.frames
        assert not hardware.commands
    for namespace in ("/", "robot", "/goalie/robot", "a/../b"):
        with pytest.raises(GoalieError, match="namespace"):
            sim_graph(SimOptions(namespace=namespace))


def test_bad_files_get_one_line(tmp_path):
    (tmp_path / "bad").write_bytes(b"\x00\xff not a file of ours")
    assert "nowhere.onnx: No such file" in error_of("sim", "--policy", "nowhere.onnx")
    assert "nowhere.yaml: No such file" in error_of("robot", "--table", "nowhere.yaml")
    assert "bad: damaged" in error_of("sim", "--policy", tmp_path / "bad")
    assert "bad: line 1: a character is not in UTF-8" in error_of(
        "sim", "--table", tmp_path / "bad"
    )
    assert "no node 'brain'" in error_of("sim", "--nodes", "brain")


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [("rclpy", ["sim"], "[ros]"), ("torch", ["train", "--task", "paper", "--out", "x"], "[train]")],
)
def test_a_missing_extra_gets_one_line(module, words, extra):
    program = f"import sys; sys.modules['{module}'] = None; from goalie.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert (result.returncode, extra in line) == (1, True)


@pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros comes only with a ROS install")
def test_the_launch_file_plays_and_ends(tmp_path):
    file = Path(__file__).parents[1] / "launch" / "sim.launch.py"
    command = ["ros2", "launch", file, "shots:=3", "fast:=true"]
    assert "saved 3 of 3" in subprocess.check_output(command, text=True, cwd=tmp_path)


def test_lockstep_plays_on_however_often_a_person_takes_over(start):
    with Peer("hand") as hand:
        stick, held = (
            hand.node.create_publisher(Joy, "/goalie/hand/joy", 1),
            itertools.cycle([1, 0]),
        )
        hand.node.create_timer(0.01, lambda: stick.publish(Joy(axes=[0.0], buttons=[next(held)])))
        sim = start("sim", "--fast", "--view", "ideal", "--shots", 4, "--namespace", "hand")
        assert sim.process.wait(60) == 0
