"""The pages, in a real browser, against running graphs."""

import asyncio
import os
import re
import shutil
import socket
import time

import aiohttp
import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from sensor_msgs.msg import Joy

from benchmarks.commands import wait_until
from benchmarks.stand_in import StandIn
from goalie.bags.reader import Bag
from goalie_core.colours import bgr_of, difference
from goalie_core.table_file import DEFAULT_TABLE
from tests.conftest import goalie

QUIET = [
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
]


@pytest.fixture
def browser(monkeypatch):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "window-size=1280,900", *QUIET, *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


class Browser(webdriver.Chrome):
    def __getitem__(self, name):
        return self.find_element("id", name)

    def wait_for(self, name, pattern):
        wait_until(lambda: re.search(pattern, self[name].text), explain=lambda: self[name].text)

    def keys(self):
        return ActionChains(self, duration=0)

    def point_at(self, actions, pixel):
        field = self["field"]
        zoom = field.size["width"] / 640
        return actions.move_to_element_with_offset(
            field, round((pixel[0] - 319.5) * zoom), round((pixel[1] - 239.5) * zoom)
        )

    def drag(self, start, end):
        self.point_at(self.point_at(self.keys(), start).click_and_hold(), end).release().perform()


def address(running):
    running.wait_for("The live page is at")
    return re.search(r"http://\S+", running.output)[0]


def test_it_shows_play_and_takes_a_shot_even_when_its_port_is_taken(browser, start):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        sim = start("sim", "--port", squatter.getsockname()[1], "--shots", 40)
        browser.get(address(sim))
    browser.wait_for("scores", r"\d\.\d\d")
    browser.wait_for("saves", "[1-9]")
    browser.wait_for("health", "perception tracking")
    browser.wait_for("rate", r"\d\d fps")
    browser.wait_for("latency", r"\d ms")
    assert browser["observation"].get_property("naturalWidth") == 50

    browser.keys().send_keys(Keys.SPACE).perform()
    browser.wait_for("state", "disarmed")
    browser.drag((170, 240), (150, 400))  # down the left wall, past a keeper that cannot move
    sim.wait_for(": goal")
    time.sleep(1)
    shots = sim.output.count("score")
    time.sleep(3)
    assert sim.output.count("score") == shots, "the simulator leaves the shooting to the person"
    wait_until(lambda: browser.find_elements("css selector", "#recent .goal"))

    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True},
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert not browser.get_log("browser")


@pytest.mark.parametrize("leaving", ["closing the tab", "losing focus"])
def test_a_person_arms_takes_over_and_leaves(browser, start, colour_table, tmp_path, leaving):
    hardware = StandIn(colour_table)
    idle_joystick = hardware.node.create_publisher(Joy, "/goalie/robot/joy", 1)
    hardware.node.create_timer(0.05, lambda: idle_joystick.publish(Joy(axes=[0.0], buttons=[0])))
    with hardware:
        robot = start("robot", "--table", DEFAULT_TABLE, "--record", tmp_path / "bag")
        browser.get(address(robot))
        browser.wait_for("health", "not armed yet")
        browser.keys().key_down(Keys.LEFT).pause(0.4).key_up(Keys.LEFT).perform()
        assert not hardware.commands

        browser["arm"].click()
        browser.wait_for("state", "^armed")
        browser.keys().key_down(Keys.LEFT).perform()
        wait_until(lambda: hardware.world.rover.x < 0.17)
        browser.keys().key_up(Keys.LEFT).perform()
        wait_until(lambda: hardware.world.rover.x > 0.47)  # the policy has it again, and recentres

        browser.keys().key_down(Keys.RIGHT).perform()
        wait_until(lambda: hardware.world.rover.x > 0.6)
        if leaving == "closing the tab":
            browser.get("about:blank")
        else:
            browser.execute_script("dispatchEvent(new Event('blur'))")
        left_at = time.monotonic()
        robot.wait_for("no actions come from the person")
        time.sleep(2)
        assert not any(any(commands) for at, commands in hardware.commands if at > left_at + 1)
    applied = [
        each.decoded()
        for each in Bag(tmp_path / "bag").messages()
        if each.topic.endswith("applied_action")
    ]
    assert {(each.header.frame_id, each.axes[0]) for each in applied} >= {
        ("policy", 0),
        ("person", -1),
        ("person", 1),
    }


def test_a_joystick_drives_alone_under_the_same_watchdog(start, colour_table):
    hardware, stick = StandIn(colour_table), [Joy(axes=[0.05, 0.0], buttons=[1])]
    joystick = hardware.node.create_publisher(Joy, "/goalie/robot/joy", 1)
    hardware.node.create_timer(0.05, lambda: [joystick.publish(each) for each in stick])
    with hardware:
        start("robot", "--table", DEFAULT_TABLE, "--nodes", "perception,drive", "--arm")
        wait_until(lambda: len(hardware.commands) > 15)
        assert hardware.world.rover.x == pytest.approx(0.5, abs=0.005), (
            "a drifting stick moves nothing"
        )
        stick[0] = Joy(axes=[0.25, 0.0], buttons=[0])
        wait_until(lambda: hardware.world.rover.x < 0.45)
        stick.clear()
        wait_until(lambda: hardware.commands[-1][1] == (0, 0), timeout=1.5)


def test_corners_are_clicked_and_dragged_and_the_space_bar_stops_calibration(
    browser, start, table, write_table
):
    path = write_table(table.replace(camera={"corners": None}, motors={"measured": None}))
    before, (*first_three, near_left) = path.read_bytes(), table.camera.corners.pixels
    with StandIn(table) as hardware:
        calibrating = start("calibrate", "--table", path)
        browser.get(address(calibrating))
        browser.wait_for("state", "waiting for you")
        for pixel in [*first_three, (300, 400)]:
            browser.point_at(browser.keys(), pixel).click().perform()
        wait_until(lambda: browser["straight"].get_attribute("src"))
        assert bright_columns(browser) != pytest.approx([102, 137], abs=4)
        browser.drag((300, 400), near_left)
        # The rover's LEDs.
        wait_until(lambda: bright_columns(browser) == pytest.approx([102, 137], abs=4))

        browser["accept"].click()
        browser.wait_for("health", "May it move")
        assert not hardware.commands
        browser["arm"].click()
        wait_until(lambda: any(any(commands) for _, commands in hardware.commands))
        browser.keys().send_keys(Keys.SPACE).perform()
        assert calibrating.process.wait() == 1
        assert hardware.commands[-1][1] == (0, 0)
    assert "stopped on request" in calibrating.output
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
            browser.point_at(browser.keys(), pixel).click().perform()

        browser.wait_for("health", "Take the ball off")
        pick("ball", ball)
        browser.wait_for("health", "Put the rover on its line")
        pick("marker", ball)
        browser.wait_for("notice", "too alike: .* would do for the discs")
        pick("marker", disc)
        browser.wait_for("health", "May it move")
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


def test_other_sites_and_host_names_are_refused(start):
    sim = start("sim")
    page = address(sim)

    async def knock():
        async with aiohttp.ClientSession() as session:
            assert (await session.get(page, headers={"Host": "localhost:9999"})).status == 200
            assert (await session.get(page, headers={"Host": "rebound.example"})).status == 403
            for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
                with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                    await session.ws_connect(f"{page}/live", origin=origin)
            async with session.ws_connect(f"{page}/live", origin=page) as live:
                await live.send_str('{"do": "drive", "share": 1e9}')
                assert (await live.receive()).type == aiohttp.WSMsgType.CLOSE

    asyncio.run(knock())
    listening = [
        each for each in sim.node("goalie.page").net_connections("tcp") if each.status == "LISTEN"
    ]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_a_report_stands_alone(browser, tmp_path):
    out = tmp_path / "<b>bold"
    goalie("train", "--task", "paper", "--until", 0.9, "--out", out)
    browser.get((out / "report.html").as_uri())
    assert browser.find_element("tag name", "h1").text == "<b>bold"
    images = browser.find_elements("tag name", "img")
    assert len(images) == 5
    assert all(
        each.get_property("naturalWidth") and each.get_attribute("src").startswith("data:")
        for each in images
    )
