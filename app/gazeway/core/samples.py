"""Raw samples, as every tracker delivers them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazeway.core.arrays import Rows

# Positions are pixels of the tracker's `gaze_frame`, origin top left, y down. Lost or absent is NaN.
SAMPLE = np.dtype(
    [
        ("host_time_s", "f8"),  # when the sample was taken, on the host clock
        ("device_time_s", "f8"),  # the same moment as the tracker stamped it
        ("arrival_time_s", "f8"),  # when it reached us, on the host clock
        ("x_px", "f8"),  # the tracker's combined gaze, or the mean of the valid eyes
        ("y_px", "f8"),
        ("left_x_px", "f8"),
        ("left_y_px", "f8"),
        ("right_x_px", "f8"),
        ("right_y_px", "f8"),
        ("left_pupil", "f8"),  # in the tracker's `pupil_unit`
        ("right_pupil", "f8"),
        ("confidence", "f8"),  # 0 to 1
    ]
)
# How the columns of the combined gaze and of each eye begin.
GAZE_PREFIXES = "", "left_", "right_"

PupilUnit = Literal["mm", "px", "arbitrary"]


def blank_samples(count: int) -> Rows:
    """`count` samples with every column NaN, for a driver to fill."""
    return np.full(count * SAMPLE.itemsize // 8, np.nan).view(SAMPLE)


@dataclass(frozen=True)
class TrackerInfo:
    """What is needed to read a tracker's samples."""

    name: str
    # A head-mounted tracker reports gaze in its scene camera's picture.
    gaze_frame: Literal["screen", "scene"] = "screen"
    rate_hz: float | None = None
    pupil_unit: PupilUnit | None = None
    simulated: bool = False


@dataclass(frozen=True)
class ClockOffset:
    """One measurement, made at `host_time_s`, of: host time = device time + `offset_s`."""

    host_time_s: float
    offset_s: float
    round_trip_s: float


@dataclass(frozen=True)
class ClockJump:
    """The device's clock was reset. Host time goes on unbroken."""

    host_time_s: float
    from_device_s: float
    to_device_s: float
