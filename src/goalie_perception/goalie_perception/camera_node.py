"""A camera driver for people who have none: a webcam or a video file, through OpenCV."""

from pathlib import Path

import cv2
from sensor_msgs.msg import Image

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.health import Level, Status
from goalie_core.images import from_bgr
from goalie_core.messages import write_image
from goalie_core.node import GoalieNode
from goalie_core.table import Camera

_USB_2_RATE = 24e6  # bytes a second that one webcam can have
_RAW_BYTES = 2  # in a pixel of YUYV
_USUAL_SIZE = (640, 480)


def open_webcam(camera: Camera) -> cv2.VideoCapture:
    """By V4L2 itself, since OpenCV would prefer GStreamer, which queues frames."""
    capture = cv2.VideoCapture(camera.device or 0, cv2.CAP_V4L2)
    width, height = camera.size or _USUAL_SIZE
    if _RAW_BYTES * width * height * camera.fps > _USB_2_RATE:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if camera.size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    capture.set(cv2.CAP_PROP_FPS, round(camera.fps))
    return capture


class CameraNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("camera")
        camera = self.table_parameter().camera
        if camera.device is None:
            raise GoalieError("the table file has no camera.device")
        self._device, self._in_colour = camera.device, camera.in_colour
        self._is_file = isinstance(camera.device, str) and Path(camera.device).is_file()
        self._capture = cv2.VideoCapture(camera.device) if self._is_file else open_webcam(camera)
        if not self._capture.isOpened():
            raise GoalieError(
                f"camera.device {camera.device} cannot be opened as a camera or a video"
            )
        rate = self._capture.get(cv2.CAP_PROP_FPS) or camera.fps
        period = 1 / rate if self._is_file else 0.001  # reading a webcam waits for its next frame
        self._image = Image()
        self._image.header.frame_id = "camera"
        self._images = self.create_publisher(Image, topics.IMAGE, self.newest_only)
        self.create_timer(period, self._publish_frame)
        self._playing = False

    def _publish_frame(self) -> None:
        self._playing |= self._images.get_subscription_count() > 0
        if self._is_file and not self._playing:  # or the video's start would be lost
            return
        read, frame = self._capture.read()
        if read:
            picture, stamp = from_bgr(frame, self._in_colour), self.get_clock().now().to_msg()
            self._images.publish(write_image(self._image, picture, stamp))
        elif self._is_file:
            self.finished = True
        else:
            raise GoalieError(
                f"camera.device {self._device} gives no frames: is it unplugged? "
                "(A Raspberry Pi's own camera needs the camera_ros driver.)"
            )

    def status(self) -> Status:
        return Status(Level.OK, f"reading {self._device}")

    def close(self) -> None:
        self._capture.release()
