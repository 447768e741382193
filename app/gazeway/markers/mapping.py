"""Gaze in the scene camera's picture, mapped to the screen at each sample's own time."""

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.markers import Camera, MarkerLayout
from gazeway.core.screen import Screen
from gazeway.markers.fitting import FEWEST_MARKERS, fit_frames, transform
from gazeway.markers.lens import rays_from_scene, scene_from_rays

# Between two mapped frames further apart than this, nobody knows what the head did.
LONGEST_HOLE_S = 0.25
# Across more than this, the head must also have been calm: it may have turned the picture by this much.
_SHORT_HOLE_S, _CALM_TURN_DEG = 0.11, 3.0
# Where there is nothing to interpolate to, the nearest frame serves for this long.
_HOLD_S = 0.05
_OUTLINE_STEPS = 16


class ScreenMapping:
    """From the corners found in scene frames, (n, 4, 4, 2) at the times `t_s`.

    For each frame, `marker_count` is how many markers were used, and `fit_error_px` how far their corners
    lie from the fit (RMS, in scene pixels).
    """

    def __init__(self, t_s: Floats, corners_scene_px: Floats, camera: Camera, layout: MarkerLayout) -> None:
        fits = fit_frames(corners_scene_px, camera, layout)
        self.marker_count: Ints = fits.used.sum(axis=1)
        self.fit_error_px = fits.error_scene_px
        self._camera = camera
        order = np.argsort(t_s, kind="stable")
        order = order[np.isfinite(np.asarray(t_s, float)[order])]
        self._t_s, self._counts = np.asarray(t_s, float)[order], self.marker_count[order]
        self._matrices = fits.screen_from_ray[order]
        self._mapped = np.flatnonzero(self._counts >= FEWEST_MARKERS)
        centre_px = np.mean(layout.squares_px, axis=(0, 1))
        toward = np.linalg.inv(self._matrices[self._mapped]) @ (*centre_px, 1)
        self._toward_screen = toward / np.linalg.norm(toward, axis=1, keepdims=True)

    def to_screen(self, t_s: Floats, xy_scene_px: Floats) -> tuple[Floats, Ints]:
        """Screen pixels (m, 2), and the count of markers behind each. With fewer than two, they are NaN."""
        t_s = np.asarray(t_s, float)
        xy_px, counts = np.full((len(t_s), 2), np.nan), np.zeros(len(t_s), np.int64)
        if not len(self._t_s):
            return xy_px, counts
        first = np.searchsorted((self._t_s[1:] + self._t_s[:-1]) / 2, t_s)
        second, share = first.copy(), np.zeros(len(t_s))
        known = np.abs(t_s - self._t_s[first]) <= _HOLD_S
        if len(self._mapped) > 1:
            mapped_s = self._t_s[self._mapped]
            step = np.clip(np.searchsorted(mapped_s, t_s, side="right") - 1, 0, len(mapped_s) - 2)
            start_s, span_s = mapped_s[step], mapped_s[step + 1] - mapped_s[step]
            turn_deg = np.degrees(np.linalg.norm(np.diff(self._toward_screen, axis=0), axis=1))[step]
            longest_s = np.where(turn_deg <= _CALM_TURN_DEG, LONGEST_HOLE_S, _SHORT_HOLE_S)
            between = (start_s <= t_s) & (t_s < start_s + span_s) & (span_s <= longest_s)
            first[between], second[between] = self._mapped[step[between]], self._mapped[step[between] + 1]
            share[between] = (t_s - start_s)[between] / span_s[between]
            known |= between
        rays = rays_from_scene(np.reshape(xy_scene_px, (-1, 2))[known], self._camera)
        before_px, after_px = (transform(self._matrices[frame[known]], rays) for frame in (first, second))
        xy_px[known] = before_px + (after_px - before_px) * share[known, None]
        counts[known] = np.minimum(self._counts[first], self._counts[second])[known]
        return xy_px, counts


def screen_outline(
    corners_scene_px: Floats, camera: Camera, layout: MarkerLayout, screen: Screen
) -> Floats | None:
    """The screen's edge (k, 2) in one frame, clockwise from the top left and bent as the lens bends it."""
    (matrix,) = fit_frames(corners_scene_px, camera, layout).screen_from_ray
    if np.isnan(matrix).any():
        return None
    corners_px = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * screen.size_px
    edge_px = np.linspace(corners_px[:-1], corners_px[1:], _OUTLINE_STEPS, endpoint=False, axis=1)
    outline_px = to_scene(edge_px.reshape(-1, 2), matrix, camera)
    outline_px = outline_px[np.isfinite(outline_px).all(axis=1)]
    return outline_px if len(outline_px) > 2 else None


def to_scene(xy_px: Floats, screen_from_ray: Floats, camera: Camera) -> Floats:
    """Screen points (k, 2) in the picture. NaN where a lens model, far out, would fold them back into it."""
    rays = transform(np.linalg.inv(screen_from_ray).astype(float), xy_px)
    xy_scene_px = scene_from_rays(rays, camera)
    xy_scene_px[~(np.abs(rays_from_scene(xy_scene_px, camera) - rays).max(axis=1) < 0.01)] = np.nan
    return xy_scene_px
