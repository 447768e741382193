"""The homography from rays to the screen, fitted to the markers of many frames at once."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gazeway.core.arrays import Bools, Floats
from gazeway.core.markers import Camera, MarkerLayout
from gazeway.markers.lens import rays_from_scene

FEWEST_MARKERS = 2
# Corners that miss their places by this share of a marker's side (RMS) do not belong to one screen.
_WRONG_SHARE = 0.08
# From this share on, a false or moved marker is looked for.
_DOUBTFUL_SHARE = 0.008
# Fewer markers always fit better, so those that remain must fit far better before one is called false.
_CONVINCING_SHARE, _CONVINCING_GAIN = 0.025, 4
_ELSEWHERE_SIDES = 2
_FRAMES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Fits:
    """A row for each frame. Without a trusted fit, the matrix is NaN and one marker at most is `used`."""

    screen_from_ray: Floats  # (n, 3, 3)
    used: Bools  # (n, 4)
    error_scene_px: Floats  # (n,) RMS over the corners; NaN with fewer than two markers found


def fit_frames(corners_scene_px: Floats, camera: Camera, layout: MarkerLayout) -> Fits:
    """Fit each frame's mapping to its corners (n, 4, 4, 2).

    A marker that contradicts the others is left out.
    """
    rays = rays_from_scene(np.reshape(corners_scene_px, (-1, 4, 4, 2)), camera)
    squares_px = np.array(layout.squares_px, float)
    found = np.asarray(np.isfinite(rays).all(axis=(2, 3)))
    rays[~found] = 0
    sides = sides_of(rays)
    matrices, shares = np.full((len(rays), 3, 3), np.nan), np.full(len(rays), np.nan)
    enough = np.flatnonzero(found.sum(axis=1) >= FEWEST_MARKERS)
    matrices[enough], shares[enough] = _fit(rays[enough], found[enough], squares_px)

    used = found.copy()
    doubtful = enough[shares[enough] > _DOUBTFUL_SHARE]
    convincing = np.minimum(_CONVINCING_SHARE, shares / _CONVINCING_GAIN)
    for count in (3, 2):
        best_sides = np.zeros(len(rays))
        for kept in combinations(range(4), count) if len(doubtful) else ():
            subset = np.isin(range(4), kept)
            # Of two sets that agree, the smaller in the picture is the copy, as on the operator's screen.
            larger = sides[doubtful][:, subset].sum(axis=1) > best_sides[doubtful]
            rows = doubtful[found[doubtful][:, subset].all(axis=1) & larger]
            tried, tried_shares = _fit(rays[rows], np.tile(subset, (len(rows), 1)), squares_px)
            good = tried_shares <= convincing[rows]
            if count == 2:
                # Two markers fit through any lens model, so the others must be plainly somewhere else.
                off_px = np.linalg.norm(transform(tried[:, None, None], rays[rows]) - squares_px, axis=-1)
                near = found[rows] & (off_px.max(axis=-1) < _ELSEWHERE_SIDES * sides_of(squares_px))
                good &= ~near[:, ~subset].any(axis=1)
            rows = rows[good]
            matrices[rows], shares[rows], used[rows] = tried[good], tried_shares[good], subset
            best_sides[rows] = sides[rows][:, subset].sum(axis=1)
        doubtful = doubtful[best_sides[doubtful] == 0]
    wrong = shares > _WRONG_SHARE
    matrices[wrong], used[wrong] = np.nan, False
    measured = np.where(used.any(axis=1, keepdims=True), used, found)
    side_scene_px = camera.fx_px * (sides * measured).sum(axis=1) / np.maximum(measured.sum(axis=1), 1)
    # An impossible view counts as missing by a whole side.
    return Fits(matrices, used, np.minimum(shares, 1) * side_scene_px)


def sides_of(squares: Floats) -> Floats:
    """The mean side of each of the squares (..., 4, 2)."""
    return np.asarray(np.linalg.norm(squares - np.roll(squares, 1, axis=-2), axis=-1).mean(axis=-1))


def transform(matrices: Floats, points: Floats) -> Floats:
    """Points (..., 2) through homographies (..., 3, 3). NaN beyond the horizon."""
    x, y = points[..., :1], points[..., 1:]
    mapped = matrices[..., 0] * x + matrices[..., 1] * y + matrices[..., 2]
    return np.asarray(mapped[..., :2] / np.where(mapped[..., 2:] > 1e-9, mapped[..., 2:], np.nan))


def _fit(rays: Floats, used: Bools, squares_px: Floats) -> tuple[Floats, Floats]:
    """The homographies, and the RMS error as a share of a marker's side: infinite for an impossible view."""
    matrices, shares = np.empty((len(rays), 3, 3)), np.empty(len(rays))
    for start in range(0, len(rays), _FRAMES_AT_ONCE):
        part = slice(start, start + _FRAMES_AT_ONCE)
        matrices[part], shares[part] = _least_squares(rays[part], used[part], squares_px)
    return matrices, shares


def _least_squares(rays: Floats, used: Bools, squares_px: Floats) -> tuple[Floats, Floats]:
    """A ninth unknown is how much all black squares have shrunk, as they do under a bright screen's glare.

    Left out, it would pass for perspective wherever a marker is missing.
    """
    count = len(rays)
    origin_px, unit_px = squares_px.mean(axis=(0, 1)), squares_px.std(axis=(0, 1)).mean()
    places = ((squares_px - origin_px) / unit_px).reshape(16, 2)
    outward = ((squares_px - squares_px.mean(axis=1, keepdims=True)) / unit_px).reshape(16, 2)
    counted = np.repeat(used, 4, axis=1)[..., None].astype(float)
    rays = rays.reshape(count, 16, 2)
    centre = (rays * counted).sum(axis=1) / counted.sum(axis=1)
    centred = (rays - centre[:, None]) * counted

    # place * depth = A ray + b, where depth = 1 + c . ray. The last column is the right-hand side.
    system = np.zeros((count, 16, 2, 10))
    system[:, :, 0, 0:2] = system[:, :, 1, 3:5] = centred
    system[:, :, 0, 2] = system[:, :, 1, 5] = 1
    system[..., 6:8] = -places[:, :, None] * centred[:, :, None]
    system[..., 8], system[..., 9] = outward, places
    rows = (system * counted[..., None]).reshape(count, 32, 10)
    normal = rows.transpose(0, 2, 1) @ rows
    solved = np.linalg.solve(normal[:, :9, :9] + 1e-13 * np.eye(9), normal[:, :9, 9:])[..., 0]
    shrinkage = solved[:, 8].copy()
    solved[:, 8] = 1
    matrices = solved.reshape(count, 3, 3)

    misses = transform(matrices[:, None], centred) - places + shrinkage[:, None, None] * outward
    rms = np.sqrt((misses**2 * counted).sum(axis=(1, 2)) / counted.sum(axis=(1, 2)))
    shares = rms * unit_px / sides_of(squares_px).mean()
    # A mirror image, or squares of quite another size than those of the layout.
    shares[(np.linalg.det(matrices) <= 0) | (np.abs(shrinkage) > 0.2) | np.isnan(shares)] = np.inf
    matrices[:, :, 2] -= (matrices[:, :, :2] @ centre[..., None])[..., 0]
    to_px = np.array([[unit_px, 0, origin_px[0]], [0, unit_px, origin_px[1]], [0, 0, 1]])
    return to_px @ matrices, shares
