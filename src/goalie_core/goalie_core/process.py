"""Running a node as a process that always gets to stop its motors.

Nothing heavy is imported until the signals are caught, so an early Ctrl-C is quiet too.
"""

import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from goalie_core.errors import GoalieError, require_extra
from goalie_core.network import configured

LAUNCHER_PID = "GOALIE_LAUNCHER_PID"
_NICENESS = 5
# Ctrl-Z is among them, since a suspended drive could not stop its motors.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


class StopRequest:
    """True once a signal has come, or the launcher has died."""

    def __init__(self) -> None:
        self.signalled = False
        self._launcher = int(os.environ.get(LAUNCHER_PID, 0))
        for number in STOP_SIGNALS:
            signal.signal(number, self._note)

    def __bool__(self) -> bool:
        return self.signalled or self._launcher not in (0, os.getppid())

    def _note(self, *_: object) -> None:
        self.signalled = True


@contextmanager
def ros_context(arguments: list[str] | None = None, sends_images: bool = False) -> Iterator[None]:
    require_extra("ros")
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    with configured(rclpy.get_rmw_implementation_identifier(), sends_images):
        # rclpy's own handlers would close the context before a last stop could be sent.
        rclpy.init(args=arguments or [], signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield
        finally:
            rclpy.try_shutdown()


def run_node(node_class: str, sends_images: bool = False, gives_way: bool = False) -> None:
    """`node_class` is "module:Class", a `GoalieNode`. One that gives way never holds up play."""
    stop = StopRequest()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # goalie names the same faults in one line
    # DDS logs to standard output, which is kept for results.
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    try:
        with ros_context(sys.argv, sends_images):
            node = pkgutil.resolve_name(node_class)()
            # Only now, so that it starts promptly. On Linux each thread has its own priority.
            for thread in os.listdir("/proc/self/task") if gives_way else ():
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, int(thread), _NICENESS)
            node.run(stop)
    except GoalieError as error:
        sys.exit(f"goalie: {error}")
    except BrokenPipeError:
        os._exit(0)  # whoever read the results has left; exiting normally would flush them again
    finally:
        for number in STOP_SIGNALS:  # `ros2 launch` repeats a Ctrl-C, perhaps as Python exits
            signal.signal(number, signal.SIG_IGN)
