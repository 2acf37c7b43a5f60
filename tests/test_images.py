import json
import struct
import subprocess
from array import array
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sensor_msgs.msg import CompressedImage, Image

from goalie_core.errors import GoalieError
from goalie_core.images import ENCODINGS, UndecodableFrameError, picture_of
from goalie_perception.pipeline import Perception
from goalie_sim.world import World

SYSTEM_PYTHON = "/usr/bin/python3"
CV_BRIDGE = """
import json, sys, cv_bridge, sensor_msgs.msg
pictures = []
for keys in json.load(sys.stdin):
    image = sensor_msgs.msg.Image(**dict(keys, data=bytes(keys["data"])))
    wanted = ("mono8", "bgr8")
    pictures.append([cv_bridge.CvBridge().imgmsg_to_cv2(image, each).tolist() for each in wanted])
json.dump(pictures, sys.stdout)
"""


def encoded(grey, encoding, padding=0, big_endian=False):
    """A grey picture as a camera with this encoding would send it."""
    depth, channels, *_ = ENCODINGS[encoding.lower()]
    samples = np.repeat(grey[..., None], channels, axis=2)
    if channels == 2:
        samples[..., 0 if encoding in ("yuv422", "uyvy") else 1] = 128
    if depth == 2:
        samples = (samples.astype(np.uint16) * 256 + 128).astype(">u2" if big_endian else "<u2")
    rows = np.pad(
        samples.reshape(len(grey), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=255
    )
    chroma = bytes([128]) * (rows.size // 2 if encoding.startswith("nv") else 0)
    return Image(
        height=grey.shape[0],
        width=grey.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=array("B", rows.tobytes() + chroma),
    )


@given(
    st.sampled_from([name for name in ENCODINGS if "bayer" not in name]),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.integers(0, 7),
    st.booleans(),
)
def test_any_size_padding_and_byte_order_gives_the_picture_back(
    encoding, half_size, padding, big_endian
):
    grey = np.random.default_rng(0).integers(256, size=np.multiply(half_size, 2), dtype=np.uint8)
    assert np.array_equal(picture_of(encoded(grey, encoding, padding, big_endian)), grey)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_position(table, encoding):
    world = World(table)
    picture = picture_of(encoded(world.capture(), encoding, padding=6, big_endian=True))
    rover = Perception(table, (640, 480), None).see(picture, 0).rover
    assert rover[:2] == pytest.approx(world.rover[:2], abs=0.001)


def test_conversions_agree_with_real_cv_bridge():
    probe = [SYSTEM_PYTHON, "-c", "import cv_bridge, sensor_msgs.msg"]
    if (
        not Path(SYSTEM_PYTHON).exists()
        or subprocess.run(probe, env={}, capture_output=True).returncode
    ):
        pytest.skip("Debian's python3-cv-bridge is not installed")
    colour = [
        name + bits for name in ("mono", "rgb", "bgr", "rgba", "bgra") for bits in ("8", "16")
    ]
    cases = []
    for encoding in [
        *colour,
        "yuv422",
        *(f"bayer_{each}8" for each in ("rggb", "bggr", "gbrg", "grbg")),
    ]:
        depth, channels, *_ = ENCODINGS[encoding]
        data = np.random.default_rng(0).integers(256, size=6 * 8 * depth * channels).tolist()
        for big_endian in range(depth):
            shape = {"height": 6, "width": 8, "step": 8 * depth * channels}
            cases.append({"encoding": encoding, "is_bigendian": big_endian, "data": data, **shape})
    answer = subprocess.check_output(
        [SYSTEM_PYTHON, "-c", CV_BRIDGE], input=json.dumps(cases).encode(), env={}
    )
    for keys, (grey, bgr) in zip(cases, json.loads(answer), strict=True):
        image = Image(**keys)
        assert picture_of(image) == pytest.approx(np.array(grey), abs=1), image.encoding
        if "mono" in image.encoding:
            with pytest.raises(GoalieError, match="pictures are grey"):
                picture_of(image, in_colour=True)
        else:
            assert picture_of(image, True) == pytest.approx(np.array(bgr), abs=1), image.encoding


@pytest.mark.parametrize(
    ("encoding", "row", "colours"),
    [
        ("yuyv", [150, 60, 150, 200] * 2, []),
        ("nv12", [150] * 4, [60, 200] * 2),
        ("nv21", [150] * 4, [200, 60] * 2),
        ("nv24", [150] * 4, [60, 200] * 8),
    ],
)
def test_orange_stays_orange_in_the_encodings_that_cv_bridge_lacks(encoding, row, colours):
    data = array("B", row * 2 + colours)
    image = Image(height=2, width=4, step=len(row), encoding=encoding, data=data)
    assert picture_of(image, True) == pytest.approx(np.full((2, 4, 3), (16, 128, 245)), abs=16)
    image.data = data[:-1]
    with pytest.raises(GoalieError, match="too short"):
        picture_of(image, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoding": "32FC1"}, "unknown image encoding '32FC1'"),
        ({"data": array("B", bytes(63))}, "too short: 63 bytes"),
        ({"step": 4}, "too short"),
        ({"width": 4_000_000_000}, "image size"),
        ({"height": 0}, "image size"),
    ],
)
def test_a_bad_image_is_named(change, message):
    image = encoded(np.zeros((8, 8), np.uint8), "mono8")
    for name, value in change.items():
        setattr(image, name, value)
    with pytest.raises(GoalieError, match=message):
        picture_of(image)


@given(
    st.sampled_from(list(ENCODINGS)),
    st.tuples(*[st.integers(0, 12) | st.integers(0, 2**32 - 1)] * 2),
    st.integers(0, 60),
    st.integers(0, 800),
)
@settings(max_examples=400)
def test_any_header_gives_a_picture_of_its_size_or_a_goalie_error(encoding, size, step, length):
    image = Image(height=size[0], width=size[1], encoding=encoding, step=step, data=bytes(length))
    with suppress(GoalieError):
        picture = picture_of(image)
        assert (picture.shape, picture.dtype) == (size, np.uint8)


@given(st.sampled_from([".jpg", ".png"]), st.integers(0, 400), st.binary(min_size=1, max_size=4))
@settings(max_examples=400)
def test_any_damage_to_a_compressed_frame_gives_a_picture_or_a_goalie_error(kind, place, damage):
    data = bytearray(cv2.imencode(kind, np.arange(256, dtype=np.uint8).reshape(16, 16))[1])
    data[place : place + len(damage)] = damage
    with suppress(GoalieError):
        assert picture_of(CompressedImage(data=bytes(data))).ndim == 2


def test_a_small_jpeg_that_claims_a_vast_picture_is_refused_undecoded():
    jpeg = cv2.imencode(".jpg", np.zeros((8, 16), np.uint8))[1].tobytes()
    vast = jpeg.replace(struct.pack(">BHH", 8, 8, 16), struct.pack(">BHH", 8, 60_000, 60_000), 1)
    with pytest.raises(GoalieError, match="image size 60000x60000"):
        picture_of(CompressedImage(data=vast))


def test_the_jpeg_decides_not_its_format_text():
    jpeg = cv2.imencode(".jpg", np.full((8, 16, 3), 200, np.uint8))[1].tobytes()
    assert (picture_of(CompressedImage(format="mono16; png compressed", data=jpeg)) == 200).all()
    for damaged in (b"", jpeg[:40]):
        with pytest.raises(UndecodableFrameError):
            picture_of(CompressedImage(format="jpeg", data=damaged))
