"""Pupil Capture's gaze and frame messages. Whatever is wrong with one raises an exception."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import msgpack
import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import lost_as_nan
from gazeway.core.samples import blank_samples

MAX_MAP_BYTES = 65_536
_MAX_SIDE_PX = 8192
# As a share of the scene picture, in which a marker wanders as the head sways.
_SAME_TARGET = 0.06
# By Capture's id.
_EYES = {0: "right", 1: "left"}
# The least and the most. A YUV buffer begins with its gray plane, and the rest depends on the camera.
_BYTES_PER_PIXEL = {"jpeg": (0, 3), "gray": (1, 1), "bgr": (3, 3), "yuv": (1, 3)}


def unpack(payload: bytes) -> dict[Any, Any]:
    if len(payload) > MAX_MAP_BYTES:
        raise ValueError("oversized message")
    # Older versions of Capture use integers as keys.
    return dict(msgpack.unpackb(payload, strict_map_key=False))


def targets_seen(payload: bytes) -> int:
    """At how many places of the scene picture a calibration's input has its marker."""
    marks = msgpack.unpackb(payload, strict_map_key=False)["calib_data"]["ref_list"]
    left, count = np.array([mark["norm_pos"] for mark in marks], float).reshape(-1, 2), 0
    while len(left):
        left, count = left[np.hypot(*(left - left[0]).T) > _SAME_TARGET], count + 1
    return count


def gaze_sample(payload: bytes, size_px: tuple[int, int]) -> Rows:
    """One sample, however poor. Capture gives a position for an eye only where it used that eye alone."""
    gaze = unpack(payload)
    x, y = lost_as_nan([float(share) for share in gaze["norm_pos"]])
    xy_px = x * size_px[0], (1 - y) * size_px[1]
    sample = blank_samples(1)
    sample["device_time_s"], sample["confidence"] = _finite(gaze["timestamp"]), _finite(gaze["confidence"])
    if gaze["confidence"] <= 0:
        return sample  # no pupil was found, and the position only fills its place
    sample["x_px"], sample["y_px"] = xy_px
    pupils = gaze.get("base_data", ())
    for pupil in pupils:
        eye = _EYES[pupil["id"]]
        if (diameter_mm := pupil.get("diameter_3d", 0)) > 0:
            sample[f"{eye}_pupil"] = diameter_mm
        if len(pupils) == 1:
            sample[f"{eye}_x_px"], sample[f"{eye}_y_px"] = xy_px
    return sample


@dataclass(frozen=True)
class PackedFrame:
    """A scene frame as it came, since most are never decoded."""

    device_time_s: float
    size_px: tuple[int, int]
    format: str
    content: bytes

    @classmethod
    def parse(cls, payload: bytes, content: bytes) -> Self:
        header = unpack(payload)
        width, height, name = int(header["width"]), int(header["height"]), header["format"]
        if name not in _BYTES_PER_PIXEL:
            raise GazewayError("Set the frame format to JPEG in Capture's Network API menu.")
        least, most = _BYTES_PER_PIXEL[name]
        if not (
            0 < min(width, height) <= max(width, height) <= _MAX_SIDE_PX
            and least <= len(content) / (width * height) <= most
            and (name != "jpeg" or content.startswith(b"\xff\xd8"))
        ):
            raise ValueError("the picture does not fit its header")
        return cls(_finite(header["timestamp"]), (width, height), name, content)

    def gray(self) -> NDArray[np.uint8]:
        width, height = self.size_px
        values = np.frombuffer(self.content, np.uint8)
        if self.format == "jpeg":
            gray = cv2.imdecode(values, cv2.IMREAD_GRAYSCALE)
        elif self.format == "bgr":
            gray = cv2.cvtColor(values.reshape(height, width, 3), cv2.COLOR_BGR2GRAY)
        else:
            gray = values[: width * height].reshape(height, width)
        if gray is None or gray.shape != (height, width):
            raise ValueError("the picture does not fit its header")
        return np.asarray(gray, np.uint8)


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError("not a number")
    return value
