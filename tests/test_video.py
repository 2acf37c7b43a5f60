"""`goalie replay` on video files, and its tracks."""

import csv
import json
import math

import cv2
import pytest

from goalie_core.table_file import DEFAULT_TABLE, load_table
from goalie_sim.world import World
from tests.conftest import error_of, goalie, needs_shared_data
from tests.support.footage import CLIPS, SHARED_FOOTAGE, clip_of, score
from tests.test_stored_formats import MCAP, TABLE


@pytest.fixture(scope="module", params=["mp4", "avi"])
def film(request, tmp_path_factory):
    """Two shots, and where the ball was in each frame."""
    path, world = (
        tmp_path_factory.mktemp("film") / f"my clip.{request.param}",
        World(load_table(DEFAULT_TABLE)),
    )
    codec = cv2.VideoWriter.fourcc(*("mp4v" if request.param == "mp4" else "MJPG"))
    video, balls = cv2.VideoWriter(str(path), codec, 30, (640, 480)), []
    world.shoot(2)
    while not world.finished:
        world.run_until(world.now + 1 / 30)
        video.write(world.capture())
        balls.append(world.ball)
    video.release()
    return path, balls, world


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_video_is_refereed_and_tracked_with_a_row_a_frame(film, tmp_path):
    (clip, balls, world), tracks = film, tmp_path / "tracks.csv"
    words = ["--tracks", tracks, "--video", tmp_path / "seen.mp4", "--json"]
    result = json.loads(goalie("replay", clip, "--table", DEFAULT_TABLE, *words).stdout)
    rows = rows_of(tracks)
    assert [shot["outcome"] for shot in result["each_shot"]] == world.outcomes
    assert [row["outcome"] for row in rows if row["outcome"]] == world.outcomes
    assert [int(row["frame"]) for row in rows] == list(range(len(balls)))
    for frame, (row, ball) in enumerate(zip(rows, balls, strict=True)):
        assert float(row["time"]) == pytest.approx(frame / 30, abs=0.001)
        assert float(row["rover_x"]) == pytest.approx(0.5, abs=0.003)
        if ball is None:
            assert row["ball_u"] == row["ball_x"] == ""
        elif 0.1 < ball[1] < 1.2:
            assert (float(row["ball_x"]), float(row["ball_y"])) == pytest.approx(ball, abs=0.01)
            [pixel] = world.camera.view.to_pixels([ball])
            assert math.dist((float(row["ball_u"]), float(row["ball_v"])), pixel) < 3
    assert cv2.VideoCapture(str(tmp_path / "seen.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(rows)


def test_a_bag_gives_tracks_too(tmp_path):
    goalie("replay", MCAP, "--table", TABLE, "--tracks", tmp_path / "tracks.csv")
    rows = rows_of(tmp_path / "tracks.csv")
    assert (len(rows), [row["outcome"] for row in rows if row["outcome"]]) == (208, ["save"] * 2)


def test_tracks_are_never_overwritten(film, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    words = ["--tracks", tmp_path / "mine.csv", "--video", tmp_path / "seen.mp4"]
    assert "mine.csv already exists" in error_of(
        "replay", film[0], "--table", DEFAULT_TABLE, *words
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "is empty"),
        (lambda content: b"not a video\n" * 50, "is damaged, or is neither"),
        (lambda content: content[: len(content) // 2], "is damaged"),
        (lambda c: c[: len(c) // 3] + bytes(len(c) // 3) + c[2 * (len(c) // 3) :], "is damaged"),
    ],
    ids=["empty", "text", "cut short", "holed"],
)
def test_a_bad_video_is_named_and_leaves_no_tracks(film, tmp_path, spoil, message):
    clip = tmp_path / film[0].name
    clip.write_bytes(spoil(film[0].read_bytes()))
    words = ["--tracks", tmp_path / "tracks.csv", "--video", tmp_path / "seen.avi"]
    assert f"{clip.name} {message}" in error_of("replay", clip, "--table", DEFAULT_TABLE, *words)
    assert list(tmp_path.iterdir()) == [clip]


def test_a_table_file_that_does_not_suit_the_video_is_named(film, colour_table, write_table):
    def fault(**changes):
        table = write_table(colour_table.replace(**changes), f"{len(str(changes))}.yaml")
        return error_of("replay", film[0], "--table", table)

    assert "is 640x480, but the table file is for 1280x720" in fault(camera={"size": (1280, 720)})
    assert "far_right: [640, 0]" in fault(camera={"corners": None})
    assert "no ball.colour" in fault(ball={"colour": None})
    unfound = write_table(colour_table.replace(ball={"colour": "blue"}), "blue.yaml")
    said = goalie("replay", film[0], "--table", unfound).stderr
    assert "no ball was found that is blue and about 13 pixels across" in said
    larger = {name: (3 * x, 3 * y) for name, (x, y) in colour_table.camera.corners}
    assert "corners lie far outside" in fault(camera={"size": None, "corners": larger})


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "shots"),
    [
        ("carrom_white", 1),
        ("blurred_yellow", 0),
        ("blurred_red", 0),
        ("by_hand_green", 0),
        ("streak_yellow", 1),
        ("robots_orange", 0),
        ("empty_carpet", 0),
        ("arms_no_orange", 0),
    ],
)
@pytest.mark.slow
def test_real_footage_is_tracked_as_it_was_model_labelled(name, shots):
    table = CLIPS / "tuned" / f"{name}.yaml"
    result = score(clip_of(table, [SHARED_FOOTAGE]), table)
    assert result.found >= 0.98 * result.with_ball
    assert result.imagined <= 0.02 * result.without_ball
    assert result.shots == shots
