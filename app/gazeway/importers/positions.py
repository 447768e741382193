"""From a file's unit and origin to pixels from the screen's top left corner."""

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.samples import GAZE_PREFIXES
from gazeway.core.screen import Screen
from gazeway.importers.recording import Imported, Origin, PositionUnit, thinned

# Where zero lies, as shares of the screen, and whether y counts down (1) or up (-1).
_ORIGINS: dict[Origin, tuple[tuple[float, float], int]] = {
    "top-left": ((0, 0), 1),
    "bottom-left": ((0, 1), -1),
    "centre": ((0.5, 0.5), -1),
    "centre-y-down": ((0.5, 0.5), 1),
}


def eyes_of(samples: Rows) -> list[str]:
    """The prefixes of the positions that these samples have columns for."""
    return [eye for eye in GAZE_PREFIXES if f"{eye}x_px" in (samples.dtype.names or ())]


def gaze_of(samples: Rows, eye: str = "") -> Floats:
    """(n, 2), with both NaN where either is lost. `eye` is "left_", "right_", or "" for combined gaze."""
    xy = np.column_stack([samples[f"{eye}x_px"], samples[f"{eye}y_px"]])
    xy[~(np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))] = np.nan
    return xy


def has_gaze(samples: Rows) -> bool:
    return any(np.isfinite(samples[f"{eye}x_px"]).any() for eye in eyes_of(samples))


def to_screen_px(samples: Rows, unit: PositionUnit, origin: Origin, screen: Screen) -> None:
    """Convert the samples in place. If the file has no combined gaze, that is the mean of the valid eyes."""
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
    scale = px_per_unit.get(unit, px_per_mm) * np.array([1, y_sign])
    is_combined = eyes_of(samples) == [""] or bool(np.isfinite(samples["x_px"]).any())
    # Block by block, as a long recording fills much of the memory.
    for block in np.array_split(samples, len(samples) // 8192 + 1):
        for eye in eyes_of(samples) if (unit, origin) != ("px", "top-left") else ():
            xy = gaze_of(block, eye)
            if unit == "deg":
                xy = screen.distance_mm * np.tan(np.radians(xy))
            block[f"{eye}x_px"], block[f"{eye}y_px"] = (xy * scale + zero * size_px).T
        for axis in () if is_combined else "xy":
            left, right = block[f"left_{axis}_px"], block[f"right_{axis}_px"]
            block[f"{axis}_px"] = (np.fmin(left, right) + np.fmax(left, right)) / 2


def screen_px_of_some(recording: Imported, screen: Screen) -> Floats:
    """(n, 2): the gaze of evenly spaced samples in pixels of the screen, NaN where it is lost."""
    some = thinned(recording.samples).copy()
    to_screen_px(some, recording.unit, recording.origin, screen)
    return gaze_of(some)
