import pytest
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from goalie_core.errors import GoalieError
from goalie_core.lens import lens_from_message, read_lens
from tests.conftest import error_of

ROS = """\
image_width: 640
image_height: 480
camera_name: overhead
camera_matrix:
  rows: 3
  cols: 3
  data: [512.5, 0., 319.5, 0., 511.5, 239.5, 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 1.e-01, 0, 0, 0]
"""
OPENCV = "%YAML:1.0\n---\n" + ROS.replace(":\n", ": !!opencv-matrix\n  dt: d\n").replace(
    "distortion_model: plumb_bob\n", ""
)


def read(tmp_path, content):
    (tmp_path / "lens.yaml").write_bytes(content)
    return read_lens(tmp_path / "lens.yaml")


@pytest.mark.parametrize(
    "content",
    [ROS.encode("utf-8-sig"), ROS.replace("\n", "\r\n\r\n").upper().encode(), OPENCV.encode()],
    ids=["bom", "crlf and capitals", "opencv"],
)
def test_a_file_as_people_save_it_gives_the_same_lens(tmp_path, content):
    lens = read(tmp_path, content)
    assert (lens.model, lens.size) == ("plumb_bob", (640, 480))
    assert (lens.focal, lens.centre) == ((512.5, 511.5), (319.5, 239.5))
    assert lens.distortion == (-0.25, 0.1, 0, 0, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("distortion_model", "distorsion_model", "did you mean distortion_model"),
        ("plumb_bob", "fisheye", "distortion_model: .*'equidistant', not 'fisheye'"),
        ("-0.25", "-0,25", "distortion_coefficients: data has 6 numbers.*with a point"),
        ("512.5", "512,5", "camera_matrix: data has 10 numbers"),
        ("512.5", "3.6", "focal lengths must be in pixels"),
        ("512.5", ".nan", "camera_matrix.data.0: .*finite"),
        ("319.5", "1959.5", "centre lies far outside the picture"),
        ("640", "6400000", "image_width: .*8192, not 6400000$"),
        ("image_height: 480\n", "", "image_height: missing"),
        (
            ROS[ROS.index("distortion_model") :],
            "distortion_coefficients: {data: [0.1, 0, 0, 0]}",
            "distortion_model: missing, and four terms",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(GoalieError, match=f"lens.yaml: .*{message}"):
        read(tmp_path, ROS.replace(old, new).encode())


def test_binning_and_a_region_of_interest_are_applied():
    info = CameraInfo(width=1920, height=1080, binning_x=2, binning_y=2)
    info.k, info.d = [1e3, 0.0, 959.5, 0.0, 1e3, 539.5, 0.0, 0.0, 1.0], [-0.1, 0.0, 0.0, 0.0, 0.0]
    info.roi = RegionOfInterest(x_offset=400, y_offset=60, width=1280, height=960)
    lens = lens_from_message(info)
    assert (lens.size, lens.focal, lens.centre) == ((640, 480), (500, 500), (279.5, 239.5))


def test_a_lens_or_corners_for_another_picture_are_named_before_any_node_starts(
    table, write_table, tmp_path
):
    (tmp_path / "lens.yaml").write_text(ROS.replace("640", "1280"))
    path = write_table(table.replace(camera={"info": "lens.yaml"}))
    assert "table.yaml: the lens data is for 1280x480" in error_of("robot", "--table", path)
    path = write_table(table.replace(camera={"size": (320, 240)}), "small.yaml")
    assert "small.yaml: camera.corners lie far outside" in error_of("robot", "--table", path)
