"""Taking a validation's systematic error out of the gaze, where that helps on targets left out of the fit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.screen import Screen
from gazeway.quality.validation import Validation

CorrectionKind = Literal["offset", "affine"]

# Simplest first, each with the fewest targets from which it is tried.
_FEWEST_TARGETS: dict[CorrectionKind, int] = {"offset": 4, "affine": 7}
# A model must beat the simpler choice by this share and this angle, or its lead may be luck.
_LEAST_GAIN = 0.15
_LEAST_GAIN_DEG = 0.05
# A target was not looked at if the others miss it by this angle, and by this many times their own error.
_STRAY_DEG = 1.5
_STRAY_TIMES = 3.0


@dataclass(frozen=True)
class Correction:
    """It maps uncorrected gaze, so it replaces any earlier correction."""

    kind: CorrectionKind
    # Corrected (x, y) = matrix @ (x, y, 1), in screen pixels.
    matrix: tuple[tuple[float, float, float], tuple[float, float, float]]
    # The mean error at targets, each corrected by a fit to the others. An ignored target is not among them.
    held_out_deg: float
    # The index of a target that was evidently not looked at.
    ignored_target: int | None = None

    def apply(self, xy_px: Floats) -> Floats:
        return _apply(np.array(self.matrix), np.asarray(xy_px, float))


def fit_correction(validation: Validation, screen: Screen) -> Correction | None:
    """Fit a correction to a validation of uncorrected gaze. None if no correction helps."""
    pairs_px, ignored = _looked_at(validation, screen)
    best, best_deg = None, _mean_error_deg(pairs_px, screen)
    for kind in _kinds_for(pairs_px):
        error_deg = float(_held_out_deg(kind, pairs_px, screen).mean())
        if best_deg - error_deg > max(_LEAST_GAIN * best_deg, _LEAST_GAIN_DEG):
            x_row, y_row = map(tuple, _fit(kind, pairs_px).tolist())
            best = Correction(kind, (x_row, y_row), error_deg, ignored)
            best_deg = error_deg
    # Gaze that stayed in one place would be "corrected" by stretching its noise over the screen.
    return best if best and _is_plausible(best) else None


def looked_at_error_deg(validation: Validation, screen: Screen) -> float:
    """The mean error without a target that was evidently not looked at, to compare with `held_out_deg`."""
    return _mean_error_deg(_looked_at(validation, screen)[0], screen)


@dataclass(frozen=True, eq=False)
class ErrorLeft:
    """What a validation expects of the gaze after it. None where nothing is known."""

    accuracy_deg: float | None = None
    offset_px: Floats | None = None  # (2,): gaze minus target


def left_after(validation: Validation, correction: Correction | None, screen: Screen) -> ErrorLeft:
    """The error that a validation of uncorrected gaze has left after its own correction, if any."""
    if correction:
        return ErrorLeft(correction.held_out_deg, np.zeros(2))
    pairs_px, _ = _looked_at(validation, screen)
    if not len(pairs_px):
        return ErrorLeft()
    return ErrorLeft(_mean_error_deg(pairs_px, screen), (pairs_px[:, 0] - pairs_px[:, 1]).mean(axis=0))


def _looked_at(validation: Validation, screen: Screen) -> tuple[Floats, int | None]:
    """An array of target, (gaze, truth), (x, y); and the index of a target that was ignored."""
    indices = [index for index, target in enumerate(validation.targets) if target.has_gaze]
    pairs_px = np.reshape([(each.mean_px, each.xy_px) for each in validation.targets], (-1, 2, 2))[indices]
    stray = _find_stray(pairs_px, screen)
    return (pairs_px, None) if stray is None else (np.delete(pairs_px, stray, axis=0), indices[stray])


def _mean_error_deg(pairs_px: Floats, screen: Screen) -> float:
    return float(screen.angle_deg(pairs_px[:, 0], pairs_px[:, 1]).mean()) if len(pairs_px) else np.nan


def _is_plausible(correction: Correction) -> bool:
    return bool(np.linalg.norm(np.array(correction.matrix)[:, :2] - np.eye(2), 2) < 0.5)


def _kinds_for(pairs_px: Floats) -> list[CorrectionKind]:
    return [kind for kind, fewest in _FEWEST_TARGETS.items() if len(pairs_px) >= fewest]


def _find_stray(pairs_px: Floats, screen: Screen) -> int | None:
    """The target without which the others agree best, if it is far from what they predict."""
    candidates = []
    for index, pair_px in enumerate(pairs_px):
        others_px = np.delete(pairs_px, index, axis=0)
        for kind in _kinds_for(others_px):
            others_deg = float(_held_out_deg(kind, others_px, screen).mean())
            candidates.append((others_deg, _error_deg(_fit(kind, others_px), pair_px, screen), index))
    if not candidates:
        return None
    others_deg, own_deg, index = min(candidates)
    return index if own_deg > max(_STRAY_DEG, _STRAY_TIMES * others_deg) else None


def _held_out_deg(kind: CorrectionKind, pairs_px: Floats, screen: Screen) -> Floats:
    fits = (_fit(kind, np.delete(pairs_px, index, axis=0)) for index in range(len(pairs_px)))
    return np.array([_error_deg(fit, pair_px, screen) for fit, pair_px in zip(fits, pairs_px, strict=True)])


def _error_deg(matrix: Floats, pair_px: Floats, screen: Screen) -> float:
    return float(screen.angle_deg(_apply(matrix, pair_px[0]), pair_px[1]))


def _fit(kind: CorrectionKind, pairs_px: Floats) -> Floats:
    gaze_px, targets_px = pairs_px[:, 0], pairs_px[:, 1]
    if kind == "offset":
        return np.column_stack([np.eye(2), (targets_px - gaze_px).mean(axis=0)])
    design = np.column_stack([gaze_px, np.ones(len(gaze_px))])
    return np.asarray(np.linalg.lstsq(design, targets_px, rcond=None)[0].T, float)


def _apply(matrix: Floats, xy_px: Floats) -> Floats:
    return xy_px @ matrix[:, :2].T + matrix[:, 2]
