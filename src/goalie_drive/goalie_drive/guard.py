"""The guard: a process that stops the motors if the drive freezes or dies while they run.

Its standard input is a socket to the drive, which says there whether the motors are running.
"""

import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from goalie_core.errors import GoalieError
from goalie_core.process import STOP_SIGNALS, ros_context
from goalie_core.table import Table
from goalie_drive.driver import WATCHDOG_PERIOD
from goalie_drive.gpio_motors import GpioMotors, load_pins
from goalie_drive.serial_motors import interrupt

MOVING, STILL = b"1", b"0"
_PATIENCE = 0.13  # seconds; the rest of the promised 200 ms is for stopping
_TRIES = 15  # a base may miss a message, and a dead drive's pins take a moment to come free


def guard(link: socket.socket, stop_motors: Callable[[], None]) -> None:
    """Returns once the drive has gone."""
    state, tries_left = STILL, _TRIES
    while True:
        is_trying = tries_left < _TRIES
        patience = WATCHDOG_PERIOD if is_trying else _PATIENCE
        if select.select([link], [], [], patience if state == MOVING else None)[0]:
            if heard := _read(link):
                state, tries_left = heard[-1:], _TRIES
                continue
            if state == STILL:
                return
            time.sleep(WATCHDOG_PERIOD * is_trying)
        with suppress(GoalieError, OSError):
            stop_motors()
        tries_left -= 1
        state = MOVING if tries_left else STILL


def _read(link: socket.socket) -> bytes:
    try:
        return link.recv(4096)
    except ConnectionResetError:
        return b""


@contextmanager
def _way_to_stop(table: Table, topic: str, link: socket.socket) -> Iterator[Callable[[], None]]:
    """Whatever is slow is done now, and not when the rover is running away."""
    drive = os.getppid()

    def take_pins() -> None:
        if not select.select([link], [], [], 0)[0]:  # it is alive, and only one can hold a pin
            os.kill(drive, signal.SIGKILL)
            print("goalie: the drive froze with the motors on, so it was ended", file=sys.stderr)
            select.select([link], [], [], _PATIENCE)
        GpioMotors(table.motors).close()

    if table.motors.kind == "gpio":
        load_pins()
        yield take_pins
    elif table.motors.kind == "serial":
        yield lambda: interrupt(table.motors)
    else:
        with ros_context(sys.argv[3:]):
            from goalie_core.node import SteadyNode
            from goalie_drive.backends import TwistMotors

            node = SteadyNode("guard", start_parameter_services=False)
            base = TwistMotors(node, table, topic)
            while base.check(time.monotonic()) and _read(link):
                pass
            yield lambda: base.send((0.0, 0.0))
            node.destroy_node()


def main() -> None:
    for number in STOP_SIGNALS:  # it ends when the drive has
        signal.signal(number, signal.SIG_IGN)
    table, topic, link = (
        Table.model_validate_json(sys.argv[1]),
        sys.argv[2],
        socket.socket(fileno=0),
    )
    with _way_to_stop(table, topic, link) as stop_motors:
        with suppress(ConnectionError):
            link.send(STILL)  # it is ready
        guard(link, stop_motors)


if __name__ == "__main__":
    main()
