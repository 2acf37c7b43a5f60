"""The error that users see as one line, with no traceback."""

from importlib.util import find_spec

_EXTRA_MODULES = {
    "ros": ["rclpy"],
    "train": ["torch", "onnx", "onnxscript", "jinja2"],
    "mujoco": ["mujoco"],
    "sb3": ["stable_baselines3"],
    "gpio": ["gpiozero"],
    "ray": ["ray"],
}


class GoalieError(Exception):
    """Something that the user can put right. The message names the cause."""


def require_extra(extra: str) -> None:
    for module in _EXTRA_MODULES[extra]:
        if find_spec(module) is None:
            other_way = ", or source a ROS 2 install" if extra == "ros" else ""
            raise GoalieError(
                f"this needs {module}: install goalie with its [{extra}] extra "
                f"(in a clone, `pip install '.[{extra}]'`){other_way}"
            )
