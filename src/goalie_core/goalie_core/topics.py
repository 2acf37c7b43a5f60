"""Topic and service names, relative to a graph's namespace."""

ROBOT_NAMESPACE = "/goalie/robot"
RECORDED_PREFIX = "/goalie/recorded/"
"""Of every topic in a recording. No robot listens there, so playing one cannot move it."""
SOLE_NODES = ("simulator", "camera", "perception", "policy", "drive")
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
COMMAND = "command"
MOTOR_OWNER = "motor_owner"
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


def rooted(name: str) -> str:
    """Names that users give are outside goalie's namespaces, with or without the slash."""
    return "/" + name.lstrip("/")


def camera_info_beside(image_topic: str) -> str:
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"
