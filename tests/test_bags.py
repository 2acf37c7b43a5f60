import json
import math
import os
import re
import resource
import shutil
import signal
import time

import cv2
import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from rosbags import rosbag2
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CameraInfo, Image, Joy

from goalie.bags.footage import footage
from goalie.bags.format import typestore
from goalie.bags.reader import Bag
from goalie.bags.recording import read_recording
from goalie.graph.launcher import started
from goalie.graph.nodes import replay_graph
from goalie.graph.options import ReplayOptions
from goalie_core.images import picture_of
from goalie_core.messages import stamp_at
from goalie_core.table_file import DEFAULT_TABLE, INFRARED_TABLE, load_table
from goalie_core.wire import seconds
from goalie_policy.policy_file import SHIPPED_POLICY
from tests.conftest import SHARED_DATA, error_of, goalie, needs_shared_data
from tests.support.commands import wait_until
from tests.support.stand_in import Peer, StandIn
from tests.test_stored_formats import MCAP

RECORDED = "/goalie/recorded/"
IMAGE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags") / "monday"
    goalie("sim", "--shots", 3, "--fast", "--record", folder)
    return folder


@pytest.fixture(scope="module")
def weak_policy(tmp_path_factory):
    out = tmp_path_factory.mktemp("weak")
    goalie(
        "train", "--table", DEFAULT_TABLE, "--set", "steps=1", "--set", "reports=1", "--out", out
    )
    return out / "policy.onnx"


def replay(path, *flags):
    result = goalie("replay", path, "--table", DEFAULT_TABLE, "--json", *flags)
    return json.loads(result.stdout) | {"stderr": result.stderr}


def outcomes(result):
    return [shot["outcome"] for shot in result["each_shot"]]


def test_a_recording_is_a_standard_compressed_bag_with_every_frame(bag):
    with AnyReader([bag]) as reader:  # another library, going by the bag's own message definitions
        counts = {
            name.removeprefix(RECORDED): topic.msgcount for name, topic in reader.topics.items()
        }
        messages = [reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()]
    assert counts.pop("outcome") == 3
    assert set(counts) == {
        "image_raw/compressed",
        "observation",
        "rover_pose",
        "ball",
        "action",
        "applied_action",
        "command",
    }
    assert max(counts.values()) - min(counts.values()) <= 1
    assert len(messages) == sum(counts.values()) + 3
    with open(bag / "monday_0.mcap", "rb") as file:
        assert {each.compression for each in make_reader(file).get_summary().chunk_indexes} == {
            "zstd"
        }
    assert "never overwritten" in error_of("sim", "--record", bag)


def test_replay_repeats_the_play_and_shows_where_another_policy_differs(bag, weak_policy, tmp_path):
    same = replay(bag)
    assert outcomes(same) == ["save"] * 3
    assert all(shot["actions"] > 10 and not shot["differences"] for shot in same["each_shot"])
    other = replay(bag, "--policy", weak_policy, "--video", tmp_path / "play.mp4")
    assert all(shot["differences"] for shot in other["each_shot"])
    assert other == replay(bag, "--policy", weak_policy)
    assert (
        cv2.VideoCapture(str(tmp_path / "play.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == same["frames"]
    )


@pytest.mark.slow
def test_a_recording_is_a_tenth_of_the_raw_one_with_the_same_calls(tmp_path):
    sizes, calls = [], []
    for name, *flags in (["small"], ["raw", "--record-raw"]):
        folder = tmp_path / name
        goalie("sim", "--table", INFRARED_TABLE, "--shots", 3, "--fast", "--record", folder, *flags)
        sizes.append(sum(path.stat().st_size for path in folder.iterdir()))
        calls.append(json.loads(goalie("replay", folder, "--json").stdout)["each_shot"])
    assert sizes[0] < sizes[1] / 10
    assert [(shot["outcome"], shot["differences"]) for shot in calls[0]] == [("save", [])] * 3
    assert [shot["outcome"] for shot in calls[1]] == ["save"] * 3


def camera_only(bag, folder, storage, compression=None, part=slice(None), clock=float, info=None):
    """The recording's images alone, under the table's own topic, as another library writes them."""
    images = [each for each in Bag(bag).messages() if "image_raw" in each.topic][part]
    writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image_raw", images[0].kind, typestore=typestore())
        if info:
            infos = writer.add_connection("/camera_info", INFO, typestore=typestore())
            writer.write(infos, 0, serialize_message(info))
        for each in images:
            writer.write(connection, round(clock(each.seconds) * 1e9), each.data)
    return next(path for path in folder.iterdir() if path.name != "metadata.yaml")


@pytest.mark.parametrize(
    ("storage", "compression", "jump_back"),
    [
        ("SQLITE3", "MESSAGE", False),
        ("SQLITE3", "FILE", False),
        ("SQLITE3", None, True),
        ("MCAP", None, True),
    ],
)
def test_a_bare_file_with_only_the_camera_is_read_whole(
    bag, tmp_path, storage, compression, jump_back
):
    clock = (lambda seconds: seconds + 100 * (seconds < 4)) if jump_back else float
    result = replay(camera_only(bag, tmp_path / "bag", storage, compression, clock=clock))
    assert (outcomes(result), result["frames"], result["stderr"]) == (
        ["save"] * 3,
        replay(bag)["frames"],
        "",
    )


def test_frames_that_were_recorded_late_and_in_rushes_keep_the_cameras_timing(bag, tmp_path):
    def in_rushes(seconds):
        return seconds if seconds < 0.5 else math.ceil(2 * seconds) / 2

    shots = replay(camera_only(bag, tmp_path / "bag", "MCAP", clock=in_rushes))["each_shot"]
    assert [(shot["outcome"], shot["seconds"]) for shot in shots] == [
        ("save", pytest.approx(shot["seconds"], abs=0.04)) for shot in replay(bag)["each_shot"]
    ]


def test_the_player_repeats_the_one_camera_info_that_a_bag_begins_with(bag, tmp_path):
    info, heard = CameraInfo(width=640, height=480), []
    file = camera_only(bag, tmp_path / "bag", "MCAP", part=slice(120), info=info)
    with Peer("listener") as peer:
        peer.node.create_subscription(CameraInfo, "/goalie/lens/camera_info", heard.append, 10)
        with started(replay_graph(ReplayOptions(bag=str(file), namespace="lens"))) as nodes:
            assert nodes["player"].wait(40) == 0
    assert [each.width for each in heard[:2]] == [640, 640]


def test_the_player_waits_for_the_policy_though_someone_else_listens(bag, tmp_path, capfd):
    file, heard = camera_only(bag, tmp_path / "bag", "MCAP", part=slice(30)), []

    def nodes(names):
        return started(replay_graph(ReplayOptions(bag=str(file), namespace="early", nodes=names)))

    with Peer("watcher") as peer, nodes("player,perception") as first:
        peer.node.create_subscription(Image, "/goalie/early/observation", heard.append, 10)
        wait_until(lambda: "waiting for perception and the policy" in capfd.readouterr().err)
        wait_until(lambda: peer.node.count_subscribers("/goalie/early/image_raw"))
        time.sleep(0.5)
        assert not heard
        with nodes("policy"):
            assert first["player"].wait(40) == 0
    assert heard


def test_a_split_bag_without_metadata_is_read_in_order(bag, tmp_path):
    (tmp_path / "split").mkdir()
    for number, part in ((9, slice(120)), (10, slice(120, None))):
        file = camera_only(bag, tmp_path / str(number), "MCAP", part=part)
        (tmp_path / f"split/bag_{number}.mcap.zstd").write_bytes(
            zstandard.compress(file.read_bytes())
        )
    assert [shot["seconds"] for shot in replay(tmp_path / "split")["each_shot"]] == [
        shot["seconds"] for shot in replay(bag)["each_shot"]
    ]


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_bag_cut_short_is_read_as_far_as_it_is_sound(bag, tmp_path, storage):
    file = camera_only(bag, tmp_path / "bag", storage)
    size = file.stat().st_size
    os.truncate(file, size * 2 // 3)
    result = replay(file.parent)
    frames = replay(bag)["frames"]
    in_a_chunk = frames * 2**20 / size if storage == "MCAP" else 8  # the cut one is lost whole
    assert -3 < frames * 2 / 3 - result["frames"] < in_a_chunk + 3
    assert f"cut short or damaged; read {result['frames']} messages" in result["stderr"]


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("talker_mcap", "/topic"),
        ("talker_sqlite3", "/rosout"),
        ("bagel_db3_zstd", "/rosout"),
        ("ait_images_sqlite3", "/image "),
    ],
)
def test_a_bag_without_the_camera_lists_its_topics(name, listed):
    message = error_of("replay", SHARED_DATA / "bags" / name, "--table", DEFAULT_TABLE)
    assert "has no images on /image_raw" in message
    assert listed in message


@needs_shared_data
def test_public_bags_give_their_pictures_or_a_clear_error(table):
    def picture(name, topic):
        [(_, stored)] = footage(Bag(SHARED_DATA / "bags" / name), table, topic)
        return picture_of(stored.decoded())

    for camera in ("hand_mono", "frontleft", "hand_color"):
        topic = f"/spot/camera/{camera}/image"
        raw, jpeg = (
            picture(name, topic).ravel() for name in ("ctu_raw_sqlite3", "ctu_compressed_mcap")
        )
        assert np.corrcoef(raw, jpeg)[0, 1] > 0.98
    stubs = Bag(SHARED_DATA / "bags/alltypes_mcap")
    topic = next(each.topic for each in stubs.messages() if each.kind == IMAGE)
    assert "too short" in error_of("replay", stubs.path, "--table", DEFAULT_TABLE, "--topic", topic)


@pytest.mark.realtime
def test_kill_9_loses_at_most_the_last_second(start, tmp_path):
    sim = start("sim", "--record", tmp_path / "bag")
    sim.wait_for("shot 2")
    sim.signal_group(signal.SIGKILL)
    killed_at = time.time()
    assert max(each.seconds for each in Bag(tmp_path / "bag").messages()) > killed_at - 1
    assert replay(tmp_path / "bag")["frames"] > 30


def test_play_goes_on_when_the_disk_fills(start, tmp_path):
    sim = start("sim", "--fast", "--shots", 3, "--record", tmp_path / "bag")
    wait_until(lambda: len(sim.nodes) == 6 and (tmp_path / "bag").exists())
    sim.node("goalie.bags.recorder").rlimit(resource.RLIMIT_FSIZE, (2 * 10**6, 2 * 10**6))
    assert sim.process.wait() == 0
    assert "has stopped, but play goes on" in sim.output
    assert "saved 3 of 3" in sim.output
    assert replay(tmp_path / "bag")["frames"] > 20


@pytest.mark.realtime
@pytest.mark.slow
def test_replays_feed_the_nodes_and_neither_they_nor_a_simulation_move_an_armed_robot(
    bag, colour_table, start, capfd
):
    with StandIn(colour_table) as hardware, Peer("bag_play") as peer:
        start("robot", "--table", DEFAULT_TABLE, "--arm")
        wait_until(lambda: hardware.commands)
        sim = start("sim", "--shots", 2)
        with started(replay_graph(ReplayOptions(bag=str(bag)))) as nodes:
            assert nodes["player"].wait() == 0
        assert "score 3/3" in capfd.readouterr().out

        # As `ros2 bag play` does: every topic in the bag, under its own name.
        actions, stored = [], list(Bag(bag).messages())
        peer.node.create_subscription(Joy, "/goalie/played/action", actions.append, 10)
        kinds = {each.topic: message_class(each.kind) for each in stored}
        publishers = {
            topic: peer.node.create_publisher(kind, topic, 10) for topic, kind in kinds.items()
        }
        with started(replay_graph(ReplayOptions(namespace="played"))):
            wait_until(
                lambda: publishers[RECORDED + "image_raw/compressed"].get_subscription_count()
            )
            wait_until(lambda: peer.node.count_publishers("/goalie/played/action"))
            began = time.monotonic()
            for each in stored:
                time.sleep(max(began + each.seconds - time.monotonic(), 0))
                publishers[each.topic].publish(each.data)
        assert any(action.axes[0] for action in actions)
        assert sim.process.wait() == 0
        assert not any(any(commands) for _, commands in hardware.commands)


def message_class(kind):
    package, _, name = kind.split("/")
    return getattr(__import__(f"{package}.msg", fromlist=[name]), name)


@pytest.mark.slow
def test_a_recording_of_a_drifted_table_refits_it(table, write_table, weak_policy, start, tmp_path):
    drift = {"top_speed": 0.68, "lag": 0.2, "delay": 0.11}
    truth = table.replace(
        motors={"measured": drift}, field={"restitution": 0.7}, ball={"speed": (0.8, 2)}
    )
    words = ["sim", "--fast", "--view", "ideal", "--shots", 36, "--namespace", "drifted"]
    keeper = start(*words, "--nodes", "policy,drive")
    goalie(
        *words, "--nodes", "simulator", "--table", write_table(truth), "--record", tmp_path / "bag"
    )
    keeper.signal_group()
    keeper.process.wait()

    told = shutil.copy(DEFAULT_TABLE, tmp_path / "told.yaml")
    flags = [
        "--from",
        weak_policy.parent,
        "--bag",
        tmp_path / "bag",
        "--set",
        "steps=150000",
        "--set",
        "reports=1",
    ]
    said = goalie("train", "--table", told, *flags, "--out", tmp_path / "run").stdout
    found = load_table(tmp_path / "run/table.yaml")
    assert found.motor_model.model_dump(include=set(drift)) == pytest.approx(drift, abs=0.015)
    assert found.field.restitution == pytest.approx(0.7, abs=0.02)
    assert found.ball.speed == pytest.approx((0.8, 2), abs=0.15)
    assert re.search(r"lag \(s\) +0.100 -> 0.[12]", said)
    assert told.read_bytes() == DEFAULT_TABLE.read_bytes()
    ruin = [
        "--from",
        tmp_path / "run",
        *flags[2:4],
        "--set",
        "steps=9000",
        "--set",
        "learning_rate=1",
    ]
    ruined = goalie("train", "--table", told, *ruin, "--out", tmp_path / "worse")
    assert "scores worse" in ruined.stderr
    assert f"--policy {tmp_path / 'run/policy.onnx'}" in ruined.stdout
    in_place = ["train", "--table", told.name, *flags, "--out", ".", "--resume"]
    shutil.copy(told, tmp_path / "table.yaml")
    assert "goalie did not make table.yaml" in error_of(*in_place, cwd=tmp_path)


def test_a_recording_carries_its_table_and_another_is_refused(
    bag, colour_table, write_table, tmp_path
):
    assert json.loads(goalie("replay", bag, "--json").stdout)["saves"] == 3
    other = write_table(colour_table.replace(field={"width": 1.5, "length": 2.2}))
    learn = ["train", "--out", tmp_path / "run", "--bag"]
    for words in (["replay", bag], [*learn, bag], ["replay", MCAP], [*learn, MCAP]):
        message = error_of(*words, "--table", other)
        assert re.search(r"another table \(field.width [01].\d\d, not 1.5; field.length", message)
    assert "does not carry its table: give --table" in error_of("replay", MCAP)


@pytest.mark.parametrize("jump", [3600, 30 * 86400, -3600])
def test_a_clock_that_is_set_during_a_recording_changes_no_result(
    bag, colour_table, tmp_path, jump
):
    writer = rosbag2.Writer(tmp_path / "bag", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    connections = {}

    def clock(seconds):
        return 1e9 + seconds + jump * (seconds > 4)

    with writer:
        for each in Bag(bag).messages():
            if each.topic not in connections:
                connections[each.topic] = writer.add_connection(
                    each.topic, each.kind, typestore=typestore()
                )
            message = deserialize_message(bytes(each.data), message_class(each.kind))
            if hasattr(message, "header"):
                message.header.stamp = stamp_at(clock(seconds(message.header.stamp)))
            writer.write(
                connections[each.topic],
                round(clock(each.seconds) * 1e9),
                serialize_message(message),
            )
    plain, jumped = replay(bag), replay(tmp_path / "bag")
    assert (outcomes(jumped), jumped["frames"]) == (outcomes(plain), plain["frames"])
    plain, jumped = (read_recording(each, colour_table) for each in (bag, tmp_path / "bag"))
    assert [shot.speed_fractions for shot in jumped.shots] == [
        shot.speed_fractions for shot in plain.shots
    ]
    assert np.ptp(jumped.trace.poses[:, 0]) == pytest.approx(
        np.ptp(plain.trace.poses[:, 0]), abs=0.05
    )


def test_learning_from_a_bag_with_too_little_in_it_is_refused(bag, tmp_path):
    train = ["train", "--table", DEFAULT_TABLE, "--out", tmp_path / "run", "--bag"]
    assert "hold 3 shots" in error_of(*train, bag)
    assert "its topics are: /image_raw" in error_of(
        *train, camera_only(bag, tmp_path / "bag", "MCAP")
    )
    assert not (tmp_path / "run").exists()


@pytest.mark.realtime
@pytest.mark.slow
def test_a_running_policy_node_takes_a_new_policy_between_shots_but_not_a_bad_one(
    weak_policy, start, tmp_path
):
    sim = start("sim", "--namespace", "swap")
    with Peer("coach") as peer:
        client = peer.node.create_client(SetParameters, "/goalie/swap/policy/set_parameters")
        actions = []
        peer.node.create_subscription(Joy, "/goalie/swap/action", actions.append, 100)
        sim.wait_for("shot 1")

        def substitute(path):
            request = SetParameters.Request(
                parameters=[Parameter("policy", value=str(path)).to_parameter_msg()]
            )
            future = client.call_async(request)
            wait_until(future.done)
            return future.result().results[0]

        (tmp_path / "bad.onnx").write_bytes(SHIPPED_POLICY.read_bytes()[:999])
        refusal = substitute(tmp_path / "bad.onnx")
        assert (refusal.successful, "the old policy stays" in refusal.reason) == (False, True)
        sim.wait_for("shot 2")
        wait_until(lambda: any(actions[-1].buttons))
        assert substitute(weak_policy).successful
        assert "now playing" not in sim.output
        sim.wait_for("shot 3: save")
        sim.wait_for(f"now playing {weak_policy}")
        wait_until(lambda: ": goal" in sim.output.partition("now playing")[2])
