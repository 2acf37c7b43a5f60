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
_PORT_ERRORS = (OSError, termios.error)


class SerialMotors:
    """Opening the port reboots the board. Until it answers, it is sent nothing but stops."""

    def __init__(self, motors: Motors) -> None:
        self._name, self._baud = motors.port, motors.baud
        self._port: serial.Serial | None = None
        self._unanswered = f"waiting for the board on {self._name} to answer"
        self._fault: str | None = self._unanswered
        self._answered_at = self._probed_at = -math.inf
        self._last: Pair = (0.0, 0.0)
        self._heard = b""

    def send(self, commands: Pair) -> None:
        if self._port is None:
            return
        self._last = (0.0, 0.0) if self._fault else commands
        left, right = (round(command * _FULL_PWM) for command in self._last)
        try:
            self._port.write(f"o {left} {right}\r".encode())
        except _PORT_ERRORS as error:
            self._lose(error)

    def check(self, now: float) -> str | None:
        try:
            if self._port is not None:
                self._listen(self._port, now)
            if now - max(self._probed_at, self._answered_at) > _PROBE_EVERY:
                self._probed_at = now
                self._port = self._port or self._open()
                self.send(self._last)
        except _PORT_ERRORS as error:
            self._lose(error)
        return self._fault

    def close(self) -> None:
        self.send((0.0, 0.0))
        if self._port is not None:
            self._port.close()

    def _open(self) -> serial.Serial:
        self._fault = self._unanswered
        return serial.Serial(self._name, self._baud, timeout=0, write_timeout=0.02, exclusive=True)

    def _listen(self, port: serial.Serial, now: float) -> None:
        self._heard = self._heard[-1:] + port.read(4096)
        if b"OK" in self._heard:
            self._answered_at, self._fault = now, None
        elif b"Invalid" in self._heard and self._fault:
            self._fault = f"the board on {self._name} lacks `o`: use joshnewans' ros_arduino_bridge"
        elif now - self._answered_at > _ANSWER_WITHIN and not self._fault:
            self._fault = self._unanswered

    def _lose(self, error: Exception) -> None:
        port, self._port, self._answered_at, self._last = self._port, None, -math.inf, (0.0, 0.0)
        self._fault = f"serial port {self._name}: {error.args[-1]}"
        if port is not None:
            with suppress(*_PORT_ERRORS):
                port.reset_output_buffer()  # so that no motion waits in it
            port.close()
