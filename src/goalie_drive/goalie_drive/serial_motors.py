"""An Arduino running ros_arduino_bridge, which takes `o LEFT RIGHT` and answers `OK`."""

import math
import termios
from contextlib import suppress

import serial

from goalie_core.motors import Pair
from goalie_core.table import Motors

_FULL_PWM = 255
_PROBE_EVERY = 0.1
_ANSWER_WITHIN = 0.5
_WRITE_WITHIN = 0.02
_BOOTING_TIME = 2.0  # seconds; a Mega stays in its bootloader for as long as bytes keep coming
_PORT_ERRORS = (OSError, termios.error)


def interrupt(motors: Motors) -> None:
    """Stop the motors, even if a frozen drive still has the port."""
    with serial.Serial(motors.port, motors.baud, write_timeout=_WRITE_WITHIN) as port:
        port.write(_line((0.0, 0.0)))


def _line(commands: Pair) -> bytes:
    left, right = (round(command * _FULL_PWM) for command in commands)
    return f"o {left} {right}\r".encode()


class SerialMotors:
    """Opening the port reboots the board. It gets silence, then only stops until it answers."""

    def __init__(self, motors: Motors) -> None:
        self._name, self._baud = motors.port, motors.baud
        self._port: serial.Serial | None = None
        self._unanswered = f"waiting for the board on {self._name} to answer"
        self._fault: str | None = self._unanswered
        self._answered_at = self._probed_at = self._quiet_until = -math.inf
        self._is_quiet = False
        self._last: Pair = (0.0, 0.0)
        self._heard = b""

    def send(self, commands: Pair) -> None:
        if self._port is None or self._is_quiet:
            return
        self._last = (0.0, 0.0) if self._fault else commands
        try:
            self._port.write(_line(self._last))
        except _PORT_ERRORS as error:
            self._lose(error)

    def check(self, now: float) -> str | None:
        try:
            if self._port is not None:
                self._listen(self._port, now)
            if now - max(self._probed_at, self._answered_at) > _PROBE_EVERY:
                self._probed_at = now
                self._port = self._port or self._open(now)
                self._is_quiet = now < self._quiet_until
                self.send(self._last)
        except _PORT_ERRORS as error:
            self._lose(error)
        return self._fault

    def close(self) -> None:
        self.send((0.0, 0.0))
        if self._port is not None:
            self._port.close()

    def _open(self, now: float) -> serial.Serial:
        self._fault, self._quiet_until = self._unanswered, now + _BOOTING_TIME
        return serial.Serial(
            self._name, self._baud, timeout=0, write_timeout=_WRITE_WITHIN, exclusive=True
        )

    def _listen(self, port: serial.Serial, now: float) -> None:
        self._heard = self._heard[-1:] + port.read(4096)
        if b"OK" in self._heard:
            self._answered_at, self._fault, self._quiet_until = now, None, -math.inf
            self._is_quiet = False
        elif b"Invalid" in self._heard and self._fault:
            self._fault = f"the board on {self._name} lacks `o`: use joshnewans' ros_arduino_bridge"
        elif now - self._answered_at > _ANSWER_WITHIN and not self._fault:
            self._fault = self._unanswered
        elif now - max(self._answered_at, self._quiet_until) > 2 * _ANSWER_WITHIN:
            self._quiet_until = now + _BOOTING_TIME  # it may still be booting, or be so again

    def _lose(self, error: Exception) -> None:
        port, self._port, self._answered_at, self._last = self._port, None, -math.inf, (0.0, 0.0)
        self._fault = f"serial port {self._name}: {error.args[-1]}"
        if port is not None:
            with suppress(*_PORT_ERRORS):
                port.reset_output_buffer()  # so that no motion waits in it
            port.close()
