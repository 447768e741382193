"""A scene camera, and the four markers by which it finds the screen.

Scene pixels follow OpenCV, as camera models do: origin top left, y down, a pixel's centre at whole numbers.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gazeway.core.view import Point

# A marker's black square: its own top left, top right, bottom right and bottom left.
Square = tuple[Point, Point, Point, Point]

# AprilTag 36h11 ids 0 to 3 belong to these corners of the screen.
MARKER_PLACES = ("top left", "top right", "bottom right", "bottom left")

# A row for each scene frame that was searched. Corners are as seen, with the lens's distortion.
MARKER_FRAME = np.dtype(
    [
        ("host_time_s", "f8"),
        # Marker, corner, (x, y). NaN for a marker that was not found.
        ("corners_scene_px", "f4", (4, 4, 2)),
    ]
)


@dataclass(frozen=True)
class Camera:
    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    # In OpenCV's order for the model.
    distortion: tuple[float, ...] = ()
    model: Literal["radial", "fisheye"] = "radial"
    # "default" is the maker's figure for this kind of camera; "unknown" is a guess with no distortion.
    source: Literal["device", "file", "default", "unknown"] = "unknown"


@dataclass(frozen=True, eq=False)
class SceneFrame:
    host_time_s: float
    gray: NDArray[np.uint8]  # (height, width)
    camera: Camera


@dataclass(frozen=True)
class MarkerLayout:
    """Where markers 0 to 3 are, in screen pixels. Printed ones lie outside the screen, in its plane."""

    placement: Literal["drawn", "printed"]
    squares_px: tuple[Square, Square, Square, Square]
