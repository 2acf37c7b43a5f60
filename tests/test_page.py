"""The page in play, in a real browser, against running graphs."""

import asyncio
import re
import socket
import time

import aiohttp
import pytest
from selenium.webdriver import Keys
from sensor_msgs.msg import Joy

from goalie.bags.reader import Bag
from goalie_core.table_file import DEFAULT_TABLE
from tests.support.browser import Browser, address
from tests.support.commands import wait_until
from tests.support.stand_in import StandIn

pytestmark = [pytest.mark.realtime, pytest.mark.slow]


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
    browser.drag((176, 190), (154, 380))  # down the left wall, past a keeper that cannot move
    counted_at = {}

    def the_simulator_has_left_the_shooting_to_the_person():
        now = time.monotonic()
        return now - counted_at.setdefault(sim.output.count("score"), now) > 5.5

    wait_until(the_simulator_has_left_the_shooting_to_the_person, timeout=20)
    assert re.findall(": (save|goal)", sim.output)[-1] == "goal"
    wait_until(lambda: browser.find_elements("css selector", "#recent .goal"))

    browser.become_a_phone()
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
                await live.send_str('{"do": "drive", "speed_fraction": 1e9}')
                assert (await live.receive()).type == aiohttp.WSMsgType.CLOSE

    asyncio.run(knock())
    listening = [
        each for each in sim.node("goalie.page").net_connections("tcp") if each.status == "LISTEN"
    ]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_a_drag_waits_for_the_ball_in_play_and_one_that_is_no_shot_says_why(
    browser, start, colour_table, write_table
):
    slow = colour_table.replace(ball={"speed": (0.5, 0.6)})
    sim = start("sim", "--table", write_table(slow))
    browser.get(address(sim))
    sim.wait_for("shot 1")
    browser.drag((320, 400), (320, 440))
    browser.wait_for("notice", "No shot: start it in the far half")
    browser.wait_for("scores", r"\d\.\d\d")
    before = sim.output.count("score")
    browser.drag((320, 80), (320, 200))
    browser.wait_for("notice", "Your shot will follow this one")
    sim.wait_for(f"shot {before + 2}: save   score {before + 2}/")
    browser.wait_for("shots", f"^{before + 2}$")
    assert browser["saves"].text == str(before + 2)


def test_the_arrows_follow_a_turned_camera_and_the_keyboard_alone_keeps_goal(
    browser, start, colour_table, write_table
):
    corners = {name: (639 - x, 479 - y) for name, (x, y) in colour_table.camera.corners}
    turned = colour_table.replace(camera={"corners": corners})
    with StandIn(turned) as hardware:
        robot = start("robot", "--table", write_table(turned), "--arm")
        browser.get(address(robot))
        browser.wait_for("state", "^armed")
        browser.keys().send_keys(Keys.ENTER).perform()
        browser.wait_for("state", "you drive")
        assert browser["alone"].is_selected()
        browser.keys().key_down(Keys.LEFT).pause(0.4).key_up(Keys.LEFT).pause(1).perform()
        [(column, _)] = hardware.world.camera.view.to_pixels([hardware.world.rover[:2]])
        assert column < 280
        robot.signal_group()
        assert robot.process.wait() == 0
    assert "Traceback" not in robot.output


def test_a_second_page_cannot_take_the_rover_from_the_first(browser, start, colour_table):
    with StandIn(colour_table) as hardware, Browser() as second:
        page = address(start("robot", "--table", DEFAULT_TABLE, "--arm"))
        for each in (browser, second):
            each.get(page)
            each.wait_for("state", "^armed")
        browser["alone"].click()
        browser.wait_for("state", "you drive")
        second.keys().key_down(Keys.RIGHT).perform()
        second.wait_for("notice", "Another page or a joystick is driving")
        time.sleep(0.5)
        assert second["state"].text == "another drives"
        assert hardware.world.rover.x == pytest.approx(0.5, abs=0.01)
