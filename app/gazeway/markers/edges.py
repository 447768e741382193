"""A marker's corners to a fraction of a pixel, as the crossings of its four edges.

Blur rounds a corner, so that a search for the corner itself ends about half a pixel inside the square.
It leaves a straight edge where it is.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats
from gazeway.markers.fitting import sides_of
from gazeway.markers.layout import CELLS

_ALONG = np.linspace(0.14, 0.86, 20)


def sample(gray: NDArray[np.uint8], xy_px: Floats) -> Floats:
    """The brightness at points (..., k, 2), between pixels too."""
    grid_px = xy_px.reshape(-1, xy_px.shape[-2], 2).astype(np.float32)
    values = cv2.remap(gray, grid_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(values, float).reshape(xy_px.shape[:-1])


def refine_corners(gray: NDArray[np.uint8], rough_px: Floats) -> Floats:
    """Fit the corners of squares (n, 4, 2), clockwise, to their edges.

    One whose edges are unclear is returned as it came.
    """
    cell_px = sides_of(rough_px)[:, None, None] / CELLS
    # Short of the pattern inside and of whatever lies beyond the margin.
    reach_px = np.clip(0.7 * cell_px, 1.5, 12)
    corners_px = rough_px
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(3):
            refined_px = _cross_edges(gray, corners_px, reach_px)
            near = (np.abs(refined_px - rough_px) < 1.5 * reach_px).all(axis=(1, 2), keepdims=True)
            corners_px = np.where(near, refined_px, corners_px)
    return corners_px


def _cross_edges(gray: NDArray[np.uint8], corners_px: Floats, reach_px: Floats) -> Floats:
    edges_px = corners_px[:, [1, 2, 3, 0]] - corners_px
    outward = edges_px[..., ::-1] * (1, -1) / np.linalg.norm(edges_px, axis=-1, keepdims=True)
    feet_px = corners_px[:, :, None] + edges_px[:, :, None] * _ALONG[:, None]
    # Steps of half a pixel at most, or a sharp edge would fall between two.
    across = np.linspace(-1, 1, int(4 * reach_px.max()) + 2)
    steps_px = (outward * reach_px)[:, :, None, None] * across[:, None]
    rises = np.maximum(np.diff(sample(gray, feet_px[:, :, :, None] + steps_px)), 0) ** 2
    # The line through the steepest rise from black to white: offset = level + slope * along.
    weights, moments = rises.sum(axis=-1), rises @ ((across[1:] + across[:-1]) / 2)
    total = weights.sum(axis=-1)
    middle = weights @ _ALONG / total
    along = _ALONG - middle[..., None]
    slope = (moments * along).sum(axis=-1) / (weights * along**2).sum(axis=-1)
    level = moments.sum(axis=-1) / total - slope * middle
    starts_px = corners_px + outward * reach_px * level[..., None]
    edges_px = edges_px + outward * reach_px * slope[..., None]
    before_px, gaps_px = edges_px[:, [3, 0, 1, 2]], starts_px[:, [3, 0, 1, 2]] - starts_px
    normals = before_px[..., ::-1] * (1, -1)
    shares = (gaps_px * normals).sum(axis=-1) / (edges_px * normals).sum(axis=-1)
    return np.asarray(starts_px + edges_px * shares[..., None])
