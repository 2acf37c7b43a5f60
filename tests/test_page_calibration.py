"""The page during calibration, in a real browser."""

import asyncio
import re

import aiohttp
import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import Keys

from goalie_core.colours import bgr_of, difference
from goalie_core.lens import plain_lens
from goalie_core.reference import read_reference
from goalie_core.table_file import load_table
from tests.support.browser import HANDLE_BLUE, OUTLINE_GREEN, address
from tests.support.commands import wait_until
from tests.support.stand_in import StandIn, raw_image
from tests.test_calibration import assert_measured
from tests.test_table_file import IN_COLOUR

pytestmark = [pytest.mark.realtime, pytest.mark.slow]


def test_bad_corners_are_asked_for_again_and_the_file_is_completed_with_those_on_the_page(
    browser, start, tmp_path
):
    path, lens = tmp_path / "table.yaml", plain_lens((640, 480), k1=-0.1)
    path.write_text(IN_COLOUR)
    measured = {"top_speed": 0.9, "lag": 0.06, "signs": (-1, -1), "left_wheel": "near"}
    truth = load_table(path).replace(camera={"lens": lens}, motors={"measured": measured})
    path.write_text(re.sub(r"  corners: .*\n", "", IN_COLOUR))
    far_left, far_right, near_right, near_left = truth.camera.corners.pixels
    short = [(x, y - 37) for x, y in (near_right, near_left)]  # 11 cm before the rover's line
    with StandIn(truth, lens=lens) as hardware:
        calibrating = start("calibrate", "--table", path)
        browser.get(address(calibrating))
        browser.wait_for("state", "waiting for you")
        browser.click_on(far_left, far_right, near_left, near_right)
        browser["accept"].click()
        browser.wait_for("notice", "they cross")

        browser["clear"].click()
        browser.click_on(far_left, far_right, *short)
        browser["accept"].click()
        browser.wait_for("prompt", "May it move")
        browser["arm"].click()
        browser.wait_for("notice", "That will not do.*line")
        browser.wait_for("state", "waiting for you")
        browser.drag(short[0], near_right)
        browser.drag(short[1], near_left)
        browser["arm"].click()  # with corners that have changed, it is asked for once more
        wait_until(lambda: calibrating.output.count("May it move") == 3)
        assert not hardware.commands
        assert browser.pixels_drawn_in(HANDLE_BLUE)
        browser["arm"].click()
        assert calibrating.process.wait() == 0, calibrating.output
        assert browser["state"].text == "calibrated"
        assert "reach 100% of shots" in browser["prompt"].text
        assert (hardware.commands[-1][1], hardware.world.body["wall_speed"] < 0.3) == ((0, 0), True)

        hardware.encode = lambda picture: raw_image(picture * 0)  # a rover is outlined in blue too
        start("robot", "--table", path, "--port", address(calibrating).rpartition(":")[2])
        browser.wait_for("state", "disarmed")
        wait_until(lambda: browser.pixels_drawn_in(OUTLINE_GREEN))
        assert not browser.pixels_drawn_in(HANDLE_BLUE)
    found = load_table(path)
    assert np.array(found.camera.corners.pixels) == pytest.approx(
        np.array(truth.camera.corners.pixels), abs=2
    )
    assert_measured(found.motor_model, truth.motor_model, lateness=0.03)
    assert (found.camera.lens, found.camera.fps) == (lens, 30)
    assert read_reference(found.camera).shape == (120, 160)
    assert all(kept in path.read_text() for kept in ("color: orange", "# the blue rover"))
    assert Image.open(tmp_path / "table-calibration.png").width > 600


def test_a_phone_shows_the_question_without_scrolling_and_then_why_it_failed(
    browser, start, table, write_table
):
    browser.become_a_phone()
    with StandIn(table) as hardware:
        hardware.world.body["charge"] = 0
        browser.get(address(start("calibrate", "--table", write_table(table))))
        browser.wait_for("prompt", "May it move")
        assert browser["prompt"].rect["y"] + browser["prompt"].rect["height"] < 700 / 2
        browser["arm"].click()
        browser.wait_for("state", "failed")
        assert "commanded but not moving" in browser["prompt"].text


def test_corners_are_clicked_and_dragged_and_the_space_bar_stops_calibration(
    browser, start, table, write_table
):
    path = write_table(table.replace(camera={"corners": None}, motors={"measured": None}))
    before, (*first_three, near_left) = path.read_bytes(), table.camera.corners.pixels
    with StandIn(table) as hardware:
        calibrating = start("calibrate", "--table", path)
        browser.get(address(calibrating))
        browser.wait_for("state", "waiting for you")
        browser.click_on(*first_three, (300, 400))
        wait_until(lambda: browser["straight"].get_attribute("src"))
        assert bright_columns(browser) != pytest.approx([102, 137], abs=4)
        browser.drag((300, 400), near_left)
        # The rover's LEDs.
        wait_until(lambda: bright_columns(browser) == pytest.approx([102, 137], abs=4))

        browser["accept"].click()
        browser.wait_for("prompt", "May it move")
        assert not hardware.commands
        browser["arm"].click()
        wait_until(lambda: any(any(commands) for _, commands in hardware.commands))
        browser.keys().send_keys(Keys.SPACE).perform()
        assert calibrating.process.wait() == 1
        assert hardware.commands[-1][1] == (0, 0)
    assert "stopped on request" in calibrating.output
    assert (browser["state"].text, browser["field"].is_displayed()) == ("stopped", False)
    assert path.read_bytes() == before


def test_colours_are_clicked_shown_and_refused_when_too_alike(
    browser, start, colour_table, write_table
):
    blank = colour_table.replace(ball={"colour": None}, rover={"marker_colour": None})
    with StandIn(colour_table) as hardware:
        world = hardware.world
        world._tend_ball = lambda: None  # the builder has the ball, not the simulated shooter
        world.body["ball_x"], world.body["ball_y"] = 0.3, 0.8
        ball, disc = world.camera.view.to_pixels([(0.3, 0.8), (0.58, 1.2)])
        calibrating = start("calibrate", "--table", write_table(blank))
        browser.get(address(calibrating))

        def pick(thing, pixel):
            wait_until(browser[thing].is_enabled)
            browser[thing].click()
            browser.click_on(pixel)

        browser.wait_for("prompt", "Take the ball off")
        pick("ball", ball)
        browser.wait_for("prompt", "Put the rover on its line")
        pick("marker", ball)
        browser.wait_for("notice", "too alike: .* would do for the discs")
        pick("marker", disc)
        browser.wait_for("prompt", "May it move")
        for thing, painted in (("ball", "#ff8020"), ("marker", "limegreen")):
            assert difference(bgr_of(browser[thing].get_attribute("title")), bgr_of(painted)) < 0.3
        found = asyncio.run(snapshot_of(address(calibrating)))
        assert found["ball"] == pytest.approx(ball, abs=1)
        assert found["markers"][1] == pytest.approx(disc, abs=1)
        assert not hardware.commands
        assert not browser.get_log("browser")


async def snapshot_of(page):
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{page}/live") as live:
        await live.send_json({"do": "look"})
        return await live.receive_json()


def bright_columns(browser):
    """The first and last bright column along the rover's line in the straightened picture."""
    script = """const image = document.getElementById("straight");
        const pen = new OffscreenCanvas(240, 288).getContext("2d");
        pen.drawImage(image, 0, 0);
        return [...pen.getImageData(0, 260, 240, 8).data];"""
    columns = np.flatnonzero(
        np.reshape(browser.execute_script(script), (8, 240, 4))[..., 0].max(axis=0) > 130
    )
    return columns[[0, -1]].tolist() if len(columns) else [0, 0]
