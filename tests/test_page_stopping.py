"""The page's Stop always stops, or the page says that it cannot."""

import asyncio
import threading
import time
from contextlib import suppress

import pytest
from selenium.webdriver import Keys

from goalie_core.table_file import INFRARED_TABLE
from tests.conftest import goalie
from tests.support.browser import OUTLINE_GREEN, address
from tests.support.commands import wait_until
from tests.support.stand_in import StandIn

pytestmark = pytest.mark.realtime


@pytest.fixture
def hardware(table):
    with StandIn(table) as hardware:
        yield hardware


@pytest.fixture
def robot(hardware, start):
    return start("robot", "--table", INFRARED_TABLE, "--arm")


def stays_disarmed(browser, hardware):
    browser.wait_for("state", "disarmed")
    since = time.monotonic()
    time.sleep(1)
    return browser["state"].text == "disarmed" and hardware.commands[-1][0] < since + 0.5


def test_stop_and_arm_never_move_under_a_finger(browser, robot, hardware):
    browser.become_a_phone()
    browser.get(address(robot))
    browser.wait_for("state", "^armed")
    places = [browser[name].rect for name in ("arm", "stop")]
    for held_for in (0.15, 0.6):
        browser.touch("stop")
        time.sleep(held_for)
        browser.touch()
        assert stays_disarmed(browser, hardware)
        assert [browser[name].rect for name in ("arm", "stop")] == places
        browser.touch("arm")
        browser.touch()
        browser.wait_for("state", "^armed")
    robot.close()
    browser.wait_for("state", "not connected")
    assert [browser[name].rect for name in ("arm", "stop")] == places


def test_stop_outranks_an_arm_that_waits_for_a_frozen_drive(browser, robot, hardware):
    browser.get(address(robot))
    browser.wait_for("state", "^armed")
    browser["stop"].click()
    browser.wait_for("state", "disarmed")
    time.sleep(0.5)
    robot.node("goalie_drive").suspend()
    browser.execute_script("for (const id of ['arm', 'stop']) document.getElementById(id).click()")
    browser.wait_for("notice", "has not answered Stop", timeout=1)
    browser.wait_for("state", "no drive")
    robot.node("goalie_drive").resume()
    assert stays_disarmed(browser, hardware)
    assert "Stop" not in browser["notice"].text


class Tunnel:
    """A TCP relay that holds everything back, and closes nothing, while `is_stalled`."""

    def __init__(self, page):
        self.is_stalled, self._target = False, int(page.rpartition(":")[2])
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._join, "127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _join(self, reader, writer):
        with suppress(ConnectionError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target)
            await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader, writer):
        while data := await reader.read(1 << 16):
            while self.is_stalled:
                await asyncio.sleep(0.01)
            writer.write(data)
        writer.close()


def test_a_stalled_link_is_named_within_a_second_and_still_owes_its_stop(browser, robot, hardware):
    tunnel = Tunnel(address(robot))
    browser.get(tunnel.address)
    browser.wait_for("state", "^armed")
    browser.wait_for("rate", "fps")
    wait_until(lambda: browser.pixels_drawn_in(OUTLINE_GREEN))
    tunnel.is_stalled = True
    browser.wait_for("notice", "cannot stop the rover", timeout=1)
    assert (browser["state"].text, browser["rate"].text) == ("not connected", "-")
    assert not browser.pixels_drawn_in(OUTLINE_GREEN)
    browser.keys().send_keys(Keys.SPACE).perform()
    time.sleep(1.5)
    tunnel.is_stalled = False
    assert stays_disarmed(browser, hardware)


def test_no_value_outlives_its_source(browser, hardware, start):
    def node(name):
        return start("robot", "--table", INFRARED_TABLE, "--nodes", name)

    page, drive = node("page,policy"), node("drive")
    browser.get(address(page))
    browser.wait_for("state", "disarmed")
    browser["arm"].click()
    browser.wait_for("notice", "Cannot arm")
    perception = node("perception")
    browser.wait_for("health", "not armed yet")
    goalie("arm")
    browser.wait_for("state", "^armed")
    assert not browser["notice"].text
    browser.wait_for("rate", "fps")

    perception.close()
    browser.wait_for("rate", "^-$", timeout=2)
    wait_until(lambda: not browser["observation"].is_displayed(), timeout=1.2)
    assert browser.pixels_drawn_in(OUTLINE_GREEN)
    hardware.encode = lambda _: None
    wait_until(lambda: not browser.pixels_drawn_in(OUTLINE_GREEN), timeout=2)
    drive.close()
    browser.wait_for("state", "no drive", timeout=2)
    assert "cannot stop the rover" in browser["notice"].text
