import os
import pty
import select
import threading
import time
import tty

import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory, MockPWMPin

from benchmarks.commands import wait_until
from benchmarks.stand_in import StandIn
from goalie_core.errors import GoalieError
from goalie_core.table import Motors
from goalie_drive.gpio_motors import GpioMotors
from tests.conftest import goalie


class Arduino:
    """ros_arduino_bridge on a pseudo-terminal. It boots for two seconds after the first byte."""

    def __init__(self, link, obey):
        self._ours, self._theirs = pty.openpty()
        tty.setraw(self._theirs)
        link.symlink_to(os.ttyname(self._theirs))
        self._link, self._obey, self._plugged = link, obey, True
        self.while_booting, self.heard = [], []
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        buffer, booted_at = b"", None
        while self._plugged:
            if select.select([self._ours], [], [], 0.02)[0]:
                booted_at = booted_at or time.monotonic() + 2
                *lines, buffer = (buffer + os.read(self._ours, 999)).split(b"\r")
                for line in lines:
                    letter, left, right = line.split()
                    assert letter == b"o"
                    if time.monotonic() < booted_at:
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


def test_serial_waits_for_the_board_and_comes_back_disarmed(table, write_table, start, tmp_path):
    port = tmp_path / "ttyACM0"
    path = write_table(table.replace(motors={"kind": "serial", "port": str(port)}))
    with StandIn(table) as hardware:
        hardware.world.body["x"] = 0.2
        board = Arduino(port, hardware.command)
        robot = start("robot", "--table", path, "--arm")
        wait_until(lambda: abs(hardware.world.rover.x - 0.5) < 0.03, explain=lambda: robot.output)
        assert set(board.while_booting) == {(0, 0)}
        assert 100 < max(map(max, board.heard)) <= 255

        board.unplug()
        robot.wait_for(f"serial port {port}")
        board = Arduino(port, hardware.command)
        hardware.world.body["x"] = 0.2
        wait_until(lambda: len(board.heard) > 8)
        assert set(board.while_booting + board.heard) == {(0, 0)}

        goalie("arm")
        wait_until(lambda: any(map(any, board.heard)))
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
