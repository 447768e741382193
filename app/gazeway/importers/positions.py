"""From a file's unit and origin to pixels from the screen's top left corner."""

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.samples import GAZE_PREFIXES
from gazeway.core.screen import Screen
from gazeway.importers.recording import Origin, PositionUnit

# Where zero lies, as shares of the screen, and whether y counts down (1) or up (-1).
_ORIGINS: dict[Origin, tuple[tuple[float, float], int]] = {
    "top-left": ((0, 0), 1),
    "bottom-left": ((0, 1), -1),
    "centre": ((0.5, 0.5), -1),
    "centre-y-down": ((0.5, 0.5), 1),
}


def gaze_of(samples: Rows, eye: str = "") -> Floats:
    """(n, 2), with both NaN where either is lost. `eye` is "left_", "right_", or "" for combined gaze."""
    xy = np.column_stack([samples[f"{eye}x_px"], samples[f"{eye}y_px"]])
    xy[~(np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))] = np.nan
    return xy


def has_gaze(samples: Rows) -> bool:
    return any(np.isfinite(samples[f"{eye}x_px"] + samples[f"{eye}y_px"]).any() for eye in GAZE_PREFIXES)


def in_screen_px(samples: Rows, unit: PositionUnit, origin: Origin, screen: Screen) -> Rows:
    """A copy. If the file has no combined gaze, that is the mean of the valid eyes."""
    zero, y_sign = _ORIGINS[origin]
    size_px = np.array(screen.size_px, float)
    px_per_mm = size_px / (screen.width_mm, screen.height_mm)
    px_per_unit = {
        "px": 1.0,
        "fraction": size_px,
        "percent": size_px / 100,
        "height": size_px[1],
        "cm": 10 * px_per_mm,
    }
    converted = samples.copy()
    seen = {}
    for eye in GAZE_PREFIXES:
        if np.isnan(samples[f"{eye}x_px"]).all():
            continue
        xy = gaze_of(samples, eye)
        if unit == "deg":
            xy = screen.distance_mm * np.tan(np.radians(xy))
        seen[eye] = xy * (px_per_unit.get(unit, px_per_mm) * np.array([1, y_sign])) + zero * size_px
        converted[f"{eye}x_px"], converted[f"{eye}y_px"] = seen[eye].T
    if seen and "" not in seen:
        first, *_, last = [*seen.values()] * 2
        converted["x_px"], converted["y_px"] = ((np.fmin(first, last) + np.fmax(first, last)) / 2).T
    return converted
