import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.errors import GoalieError
from goalie_core.lens import Optics, lens_from_info, plain_lens, read_lens
from goalie_core.view import View, field_corners, view_of
from tests.conftest import SHARED_DATA, needs_shared_data
from tests.support.random_tables import random_table


@given(st.integers(5000, 6000), st.floats(0, 1), st.floats(0, 1), st.floats(0, 0.1))
def test_a_light_is_found_where_it_is_through_any_camera(seed, across, down, height):
    table = random_table(seed).truth
    view = view_of(table, table.camera.lens.size, table.camera.lens)
    point = (across * table.field.width, down * table.field.length)
    [seeming] = view.to_table(view.to_pixels([point], height))
    assert view.lifted(seeming, height) == pytest.approx(point, abs=1e-4)


def test_raised_lights_are_placed_as_a_real_camera_would_show_them(table):
    lens = plain_lens((640, 480), k1=-0.2)

    def photograph(points):
        pose = np.array([0.3, -0.1, 0.5]), np.array([-0.1, -0.7, 1.9])
        return cv2.projectPoints(
            np.array(points), *pose, Optics(lens).matrix, np.array(lens.distortion)
        )[0]

    corners = field_corners(table)
    view = View(corners, photograph([(x, y, 0.0) for x, y in corners]), lens)
    [seeming] = view.to_table(photograph([(0.1, 1.2, -0.1)]))
    assert seeming != pytest.approx((0.1, 1.2), abs=0.02)
    assert view.lifted(seeming, 0.1) == pytest.approx((0.1, 1.2), abs=1e-4)


@needs_shared_data
@pytest.mark.parametrize(
    "name",
    [
        "equidistant_5coef",
        "plumb_bob_picam2_410x308",
        "plumb_bob_usb_cam_640x480",
        "rational_polynomial_zed_left",
    ],
)
def test_each_lens_model_is_applied_as_itself(name):
    lens = read_lens(SHARED_DATA / "camera_info" / f"{name}.yaml")
    assert name.startswith(lens.model)
    k, r = [*lens.distortion, 0, 0, 0], 0.5
    if lens.model == "equidistant":
        angle = np.arctan(r)
        bent = angle * np.polyval([*k[3::-1], 1], angle**2)
    else:
        radial = np.polyval([k[4], k[1], k[0], 1], r**2) / np.polyval([k[7], k[6], k[5], 1], r**2)
        bent = r * radial + 3 * k[3] * r**2
    optics, ray = Optics(lens), np.array([[[r, 0.0]]])
    assert optics.pixels(ray)[0, 0, 0] == pytest.approx(lens.centre[0] + lens.focal[0] * bent)
    assert optics.rays(optics.pixels(ray)) == pytest.approx(ray, abs=1e-4)


def test_an_all_zero_matrix_is_no_lens_data():
    assert lens_from_info("", (640, 480), [0] * 9, [], "camera_info") is None


def test_lens_data_that_cannot_apply_is_named(table):
    with pytest.raises(GoalieError, match=r"for 1280x720 images.*640x480"):
        view_of(table, (640, 480), plain_lens((1280, 720)))
    with pytest.raises(GoalieError, match=r"camera.size is \[640, 480\].*320x240"):
        view_of(table, (320, 240), None)
    with pytest.raises(GoalieError, match="a fifth must be 0"):
        lens_from_info(
            "equidistant", (640, 480), [400, 0, 320, 0, 400, 240, 0, 0, 1], [0.1] * 5, ""
        )
