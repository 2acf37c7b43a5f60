"""Headless Chromium, and the moves that a person makes on goalie's pages."""

import os
import re
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains

from tests.support.commands import wait_until

OUTLINE_GREEN, HANDLE_BLUE = (0x3F, 0xB9, 0x50), (0x58, 0xA6, 0xFF)
_FLAGS = [
    "headless",
    "window-size=1280,900",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def address(running):
    running.wait_for("The live page is at")
    return re.search(r"http://\S+", running.output)[0]


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in _FLAGS + ["no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def __getitem__(self, name):
        return self.find_element("id", name)

    def wait_for(self, name, pattern, timeout=40):
        wait_until(lambda: re.search(pattern, self[name].text), timeout, lambda: self[name].text)

    def keys(self):
        return ActionChains(self, duration=0)

    def point_at(self, actions, pixel):
        field = self["field"]
        zoom = field.size["width"] / 640
        return actions.move_to_element_with_offset(
            field, round((pixel[0] - 319.5) * zoom), round((pixel[1] - 239.5) * zoom)
        )

    def click_on(self, *pixels):
        for pixel in pixels:
            self.point_at(self.keys(), pixel).click().perform()

    def drag(self, start, end):
        self.point_at(self.point_at(self.keys(), start).click_and_hold(), end).release().perform()

    def become_a_phone(self):
        screen = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(self, name=None):
        """Put a finger on that element, or lift it."""
        boxes = [self[name].rect] if name else []
        points = [
            {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2} for box in boxes
        ]
        kind = "touchStart" if name else "touchEnd"
        self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def pixels_drawn_in(self, colour):
        """How many on the camera's picture have exactly this (red, green, blue)."""
        script = """const field = document.getElementById("field"), colour = arguments[0];
            const { data } = field.getContext("2d").getImageData(0, 0, field.width, field.height);
            const opens = (_, at) => at % 4 == 0 && colour.every((part, i) => data[at + i] == part);
            return data.filter(opens).length;"""
        return self.execute_script(script, colour)
