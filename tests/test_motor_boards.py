import os
import pty
import select
import threading
import time
import tty
from types import SimpleNamespace

import cv2
import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory, MockPWMPin

from goalie_core.errors import GoalieError
from goalie_core.table import Camera, Motors
from goalie_drive.gpio_motors import GpioMotors
from goalie_perception.camera_node import open_webcam
from tests.conftest import goalie
from tests.support.commands import wait_until
from tests.support.stand_in import StandIn


class Arduino:
    """ros_arduino_bridge on a pseudo-terminal. As a Mega does, it boots only in silence."""

    def __init__(self, link, obey):
        self._ours, self._theirs = pty.openpty()
        tty.setraw(self._theirs)
        link.symlink_to(os.ttyname(self._theirs))
        self._link, self._obey, self._plugged = link, obey, True
        self.while_booting, self.heard = [], []
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        buffer, heard_at, has_booted = b"", time.monotonic(), False
        while self._plugged:
            if select.select([self._ours], [], [], 0.02)[0]:
                has_booted, heard_at = (
                    has_booted or time.monotonic() - heard_at > 1.9,
                    time.monotonic(),
                )
                *lines, buffer = (buffer + os.read(self._ours, 999)).split(b"\r")
                for line in lines:
                    letter, left, right = line.split()
                    assert letter == b"o"
                    if not has_booted:
                        self.while_booting.append((int(left), int(right)))
                    else:
                        self.heard.append((int(left), int(right)))
                        self._obey((int(left) / 255, int(right) / 255))
                        os.write(self._ours, b"OK\r\n")

    def unplug(self):
        self._plugged = False
        self._thread.join()
        self._link.unlink()
        os.close(self._ours)
        os.close(self._theirs)
        self._obey((0, 0))


@pytest.mark.realtime
def test_serial_waits_for_the_board_and_comes_back_disarmed(table, write_table, start, tmp_path):
    port = tmp_path / "ttyACM0"
    path = write_table(table.replace(motors={"kind": "serial", "port": str(port)}))
    with StandIn(table) as hardware:
        hardware.world.body["x"] = 0.2
        board = Arduino(port, hardware.command)
        robot = start("robot", "--table", path, "--arm")
        wait_until(lambda: abs(hardware.world.rover.x - 0.5) < 0.03, explain=lambda: robot.output)
        assert not board.while_booting
        assert 100 < max(map(max, board.heard)) <= 255

        board.unplug()
        robot.wait_for(f"serial port {port}")
        board = Arduino(port, hardware.command)
        hardware.world.body["x"] = 0.2
        wait_until(lambda: len(board.heard) > 8)
        assert set(board.while_booting + board.heard) == {(0, 0)}

        goalie("arm")
        wait_until(lambda: any(map(any, board.heard)))
        robot.node("goalie_drive").suspend()
        wait_until(lambda: board.heard[-1] == (0, 0), timeout=0.2)
        robot.signal_group()
        robot.process.wait()
        wait_until(lambda: board.heard[-1] == (0, 0))
        board.unplug()


@pytest.fixture
def pins(monkeypatch):
    monkeypatch.setattr(gpiozero.Device, "pin_factory", MockFactory(pin_class=MockPWMPin))
    yield gpiozero.Device.pin_factory
    gpiozero.Device.pin_factory.reset()


def test_gpio_drives_the_pins_and_leaves_them_low(pins):
    motors = GpioMotors(Motors(kind="gpio", max_speed=1, left_pins=(5, 6), right_pins=(20, 21, 12)))
    motors.send((0.5, -1.0))
    used = [pins.pin(number) for number in (5, 6, 20, 21)]
    assert [pin.state for pin in used] == [0.5, 0, 0, 1]
    assert pins.pin(12).state == 1
    motors.close()
    assert not any(pin.state for pin in used)


def test_a_pin_used_twice_is_named(pins):
    with pytest.raises(GoalieError, match="GPIO6"):
        GpioMotors(Motors(kind="gpio", max_speed=1, left_pins=(5, 6), right_pins=(6, 21)))


def test_a_pin_that_another_program_has_is_named(pins, monkeypatch):
    def busy(*_):
        raise type("error", (Exception,), {})("GPIO busy")  # as lgpio does

    monkeypatch.setattr(MockFactory, "pin", busy)
    with pytest.raises(GoalieError, match=r"GPIO pins \[5, 6\] cannot be used: GPIO busy"):
        GpioMotors(Motors(kind="gpio", max_speed=1, left_pins=(5, 6), right_pins=(20, 21)))


@pytest.mark.parametrize(
    ("size", "fps", "compressed"),
    [((640, 480), 30, False), ((640, 480), 60, True), (None, 60, True), ((1280, 720), 15, True)],
)
def test_a_webcam_is_asked_for_mjpg_when_usb_2_could_not_carry_its_frames(
    monkeypatch, size, fps, compressed
):
    asked = {}
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: SimpleNamespace(set=asked.__setitem__))
    open_webcam(Camera(device=0, size=size, fps=fps))
    assert (cv2.CAP_PROP_FOURCC in asked) == compressed
