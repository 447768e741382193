"""Why a marker was not found, judged from the place in the picture where it should be."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats
from gazeway.markers.fitting import sides_of
from gazeway.markers.layout import CELLS, black_cells, square

Cause = Literal[
    "out of view",
    "too small",
    "washed out",
    "too dark",
    "blurred",
    "covered",
    "no margin",
    "misplaced",
    "unknown",
]

# Under the first, a marker is about to fail. Under the second, its size explains a failure.
_WEAK_SIDE_PX, _SMALL_SIDE_PX = 18, 22
# The place is looked at head-on, with some cells around it in case the marker lies a little off.
_CELL_PX, _AROUND = 6, 5


def why_weak(gray: NDArray[np.uint8], corners_px: Floats, *, inexact: bool) -> Cause | None:
    """Say why a marker that was found is weak. Blur matters only if the corners are `inexact`."""
    if sides_of(corners_px) < _WEAK_SIDE_PX:
        return "too small"
    return "blurred" if inexact and _sharpness(_head_on(gray, corners_px, 1).astype(float)) < 0.18 else None


def why_none(gray: NDArray[np.uint8]) -> Cause:
    """Say why a frame has no marker, where nothing tells where they should be."""
    darkest, brightest = np.percentile(gray[::8, ::8], [1, 98])
    if not 40 <= brightest < 250:
        return "too dark" if brightest < 40 else "washed out"
    steepest = np.abs(np.subtract(gray[::8, 2:], gray[::8, :-2], dtype=np.int16)).max(initial=0) / 2
    return "blurred" if brightest - darkest > 60 and steepest < 0.17 * (brightest - darkest) else "unknown"


def why_missing(gray: NDArray[np.uint8], expected_px: Floats, tag_id: int) -> Cause:
    side_px = sides_of(expected_px)
    edge_px = side_px / CELLS / 2
    if not ((expected_px > edge_px) & (expected_px < np.subtract(gray.shape[::-1], edge_px + 1))).all():
        return "out of view"
    if side_px < _WEAK_SIDE_PX:
        return "too small"
    black = black_cells(tag_id)
    likeness, patch = _best_match(gray, expected_px, black)
    # Each cell's middle, with the margin as the outermost ring.
    cells = patch.reshape(CELLS + 2, _CELL_PX, CELLS + 2, _CELL_PX)[:, 2:-2, :, 2:-2].mean(axis=(1, 3))
    inner = cells[1:-1, 1:-1]
    dark, light = np.median(inner[black]), np.median(inner[~black])
    flooded = np.percentile(cells, 10) > 225 or ((cells >= 250).mean() > 0.4 and inner.min() > 100)
    if flooded or (likeness > 0.5 and dark > 150 and light - dark < 90):
        return "washed out"
    if np.percentile(gray[::16, ::16], 99) < 40 or (likeness > 0.5 and light < 50):
        return "too dark"
    if likeness < 0.45:
        return "covered"
    # Blur lets fine detail fade before coarse; a thing in front spoils some cells and leaves the rest sharp.
    if _sharpness(patch) < 0.2:
        return "too small" if side_px < _SMALL_SIDE_PX else "blurred"
    middle = (dark + light) / 2
    margin = np.pad(np.zeros_like(black), 1, constant_values=True)
    if ((inner < middle) != black).sum() <= 1 and (cells[margin] < middle).sum() > 1:
        return "no margin"
    if light >= 250 and (inner[black] > middle).any() and not (inner[~black] < middle).any():
        return "washed out"
    return "too small" if side_px < _SMALL_SIDE_PX else "covered"


def _best_match(
    gray: NDArray[np.uint8], expected_px: Floats, black: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """The highest correlation with the marker's pattern, and the picture there with its margin."""
    around = _head_on(gray, expected_px, _AROUND)
    pattern = np.kron(~black, np.full((_CELL_PX, _CELL_PX), 255)).astype(np.uint8)
    inside = around[_CELL_PX:-_CELL_PX, _CELL_PX:-_CELL_PX]
    _, likeness, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(inside, pattern, cv2.TM_CCOEFF_NORMED))
    if likeness < 0.45:
        left = top = (_AROUND - 1) * _CELL_PX
    span = (CELLS + 2) * _CELL_PX
    return likeness, around[top : top + span, left : left + span].astype(float)


def _head_on(gray: NDArray[np.uint8], corners_px: Floats, cells_around: int) -> NDArray[np.uint8]:
    size, start = (CELLS + 2 * cells_around) * _CELL_PX, cells_around * _CELL_PX - 0.5
    upright = np.array(square(start, start, CELLS * _CELL_PX), np.float32)
    matrix = cv2.getPerspectiveTransform(corners_px.astype(np.float32), upright)
    return np.asarray(cv2.warpPerspective(gray, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE))


def _sharpness(patch: Floats) -> float:
    """The share of the way from black to white that edges climb in one step, in the softer direction."""
    steepest = min(np.percentile(np.abs(np.diff(patch, axis=axis)), 97) for axis in (0, 1))
    return float(steepest / max(np.ptp(np.percentile(patch, [3, 97])), 1))
