"""Topic and service names, relative to a graph's namespace."""

ROBOT_NAMESPACE = "/goalie/robot"
"""Of a robot that is given no other."""
RECORDED_PREFIX = "/goalie/recorded/"
"""Of every topic in a recording. No robot listens there, so playing one cannot move it."""
SOLE_NODES = ("simulator", "player", "camera", "perception", "policy", "drive")
"""Two of any of these in one namespace would both steer its rover."""

IMAGE = "image_raw"
IDEAL_OBSERVATION = "ideal_observation"
OBSERVATION = "observation"
ROVER_POSE = "rover_pose"
BALL = "ball"
ACTION = "action"
JOY = "joy"
APPLIED_ACTION = "applied_action"
SHOT = "shot"
CMD_VEL = "cmd_vel"
SIMULATED_CMD_VEL = "simulated_cmd_vel"
"""Not `cmd_vel`, which in some namespace may be a real base's."""
COMMAND = "command"
MOTOR_OWNER = "/goalie/motor_owner"
RECEIPT = "receipt"
OUTCOME = "outcome"
OUTCOME_STAMPED = "outcome_stamped"
TRUE_ROVER_POSE = "true_rover_pose"
TRUE_BALL = "true_ball"
MARKERS = "markers"
HANDOVER = "handover"
PROGRESS = "progress"
DIAGNOSTICS = "diagnostics"
ARM = "arm"
STOP = "stop"


def rooted(name: str, namespace: str = ROBOT_NAMESPACE) -> str:
    """A user's name for a topic. A relative one is inside a robot's namespace, if it has one."""
    if name.startswith("/") or namespace == ROBOT_NAMESPACE:
        return "/" + name.lstrip("/")
    return f"{namespace}/{name}"


def camera_info_beside(image_topic: str) -> str:
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"
