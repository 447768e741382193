"""The participant's screen. Coordinates are physical pixels, origin top left, y down."""

import math
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.view import Box

MAX_SIDE_PX = 16_384


@dataclass(frozen=True)
class Screen:
    """The defaults are the 2012 study's 18-inch screen, on which a degree is 50 px."""

    width_px: int = 1280
    height_px: int = 1024
    width_mm: float = 357.0
    height_mm: float = 286.0
    distance_mm: float = 800.0

    def __post_init__(self) -> None:
        if not (0 < self.width_px <= MAX_SIDE_PX and 0 < self.height_px <= MAX_SIDE_PX):
            raise GazewayError(
                f"A screen of {self.width_px}x{self.height_px} px is not possible. "
                f"Give each side in pixels, from 1 to {MAX_SIDE_PX}."
            )
        if not all(0 < mm < math.inf for mm in (self.width_mm, self.height_mm, self.distance_mm)):
            raise GazewayError(
                f"A screen of {self.width_mm:g}x{self.height_mm:g} mm seen from {self.distance_mm:g} mm "
                "is not possible. Give its size and the viewing distance in millimetres, each above 0."
            )

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px, self.height_px

    @property
    def box_px(self) -> Box:
        return 0.0, 0.0, float(self.width_px), float(self.height_px)

    @property
    def mm_per_px(self) -> float:
        return self.width_mm / self.width_px

    @property
    def px_per_deg(self) -> float:
        """The pixels in a degree at the screen's centre. Use `angle_deg` where the edges matter."""
        return 2 * self.distance_mm * math.tan(math.radians(0.5)) / self.mm_per_px

    def directions(self, xy_px: Floats) -> Floats:
        """Unit vectors (..., 3) from an eye in front of the screen's centre to points (..., 2)."""
        xy_mm = (np.asarray(xy_px, float) / self.size_px - 0.5) * (self.width_mm, self.height_mm)
        rays_mm = np.concatenate([xy_mm, np.full((*xy_mm.shape[:-1], 1), self.distance_mm)], axis=-1)
        unit: Floats = rays_mm / np.linalg.norm(rays_mm, axis=-1, keepdims=True)
        return unit

    def angle_deg(self, from_px: Floats, to_px: Floats) -> Floats:
        """The visual angle between points (..., 2)."""
        chord = np.linalg.norm(self.directions(from_px) - self.directions(to_px), axis=-1)
        angle: Floats = np.degrees(2 * np.arcsin(chord / 2))
        return angle


def symbol_scale(screen: Screen) -> float:
    """The factor that keeps lettering and symbols the same share of a finer screen."""
    return max(1.0, min(screen.size_px) / 1080)
