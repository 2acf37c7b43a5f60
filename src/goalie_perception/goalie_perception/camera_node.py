"""A camera driver for people who have none: a webcam or a video file, through OpenCV."""

from pathlib import Path

import cv2
import numpy as np
from sensor_msgs.msg import Image

from goalie_core import topics
from goalie_core.errors import GoalieError
from goalie_core.health import Level, Status
from goalie_core.messages import write_image
from goalie_core.node import GoalieNode


class CameraNode(GoalieNode):
    def __init__(self) -> None:
        super().__init__("camera")
        camera = self.table_parameter().camera
        if camera.device is None:
            raise GoalieError("the table file has no camera.device")
        self._device, self._capture = camera.device, cv2.VideoCapture(camera.device)
        if not self._capture.isOpened():
            raise GoalieError(
                f"camera.device {camera.device} cannot be opened as a camera or a video"
            )
        self._is_file = isinstance(camera.device, str) and Path(camera.device).is_file()
        if self._is_file:
            period = 1 / (self._capture.get(cv2.CAP_PROP_FPS) or camera.fps)
        else:
            period = 0.001  # reading waits for the next frame
            if camera.size:
                self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.size[0])
                self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.size[1])
            self._capture.set(cv2.CAP_PROP_FPS, round(camera.fps))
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
            grey, stamp = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), self.get_clock().now().to_msg()
            self._images.publish(write_image(self._image, np.asarray(grey, np.uint8), stamp))
        elif self._is_file:
            self.finished = True
        else:
            raise GoalieError(
                f"camera.device {self._device} gives no more frames: is it unplugged?"
            )

    def status(self) -> Status:
        return Status(Level.OK, f"reading {self._device}")

    def close(self) -> None:
        self._capture.release()
