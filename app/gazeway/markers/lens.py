"""Between scene pixels and rays. A ray is (x, y) on the plane one unit in front of an ideal pinhole."""

import cv2
import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.markers import Camera

# OpenCV's default of five rounds leaves over half a pixel near the edges of a wide lens.
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-4)
_ROUND_TRIP_PX = 0.5


def rays_from_scene(xy_scene_px: Floats, camera: Camera) -> Floats:
    """Undistort points (..., 2) into rays.

    NaN where the lens model has no ray, as happens far outside the picture.
    """
    points_px = np.asarray(xy_scene_px, float)
    known = np.isfinite(points_px).all(axis=-1)
    rays = np.full(points_px.shape, np.nan)
    if known.any():
        seen_px = points_px[known]
        if camera.model == "fisheye":
            solved = cv2.fisheye.undistortPoints(seen_px[:, None], *_model(camera))[:, 0]
        else:
            solved = cv2.undistortPoints(seen_px[:, None], *_model(camera), criteria=_UNTIL_SETTLED)
        found = np.asarray(solved, np.float64).reshape(-1, 2)
        found[np.abs(scene_from_rays(found, camera) - seen_px).max(axis=1) > _ROUND_TRIP_PX] = np.nan
        rays[known] = found
    return rays


def scene_from_rays(rays: Floats, camera: Camera) -> Floats:
    """Project rays (n, 2), of which there is at least one, into the picture."""
    matrix, distortion = _model(camera)
    if camera.model == "fisheye":
        return np.asarray(cv2.fisheye.distortPoints(rays[:, None], matrix, distortion), float).reshape(-1, 2)
    points = np.column_stack([rays, np.ones(len(rays))])
    # In parts, because OpenCV also makes a large table of derivatives.
    parts = np.array_split(points, len(points) // 4096 + 1)
    still = np.zeros(3)
    projected = [cv2.projectPoints(part, still, still, matrix, distortion)[0] for part in parts]
    return np.concatenate(projected, dtype=float).reshape(-1, 2)


def _model(camera: Camera) -> tuple[Floats, Floats]:
    matrix = np.array([[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]], float)
    # OpenCV takes only certain counts of coefficients.
    distortion = np.zeros(4 if camera.model == "fisheye" else 14)
    distortion[: len(camera.distortion)] = camera.distortion[: len(distortion)]
    return matrix, distortion
