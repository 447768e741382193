"""What a tracker makes of the true gaze."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeway.core.arrays import Floats, Rows
from gazeway.core.samples import blank_samples
from gazeway.core.screen import Screen
from gazeway.simulation.participant import TrueGaze
from gazeway.simulation.wander import Wander

_WARP_SCALE_DEG = 10.0
_WARP_WAVES = 12
_SLIP_INTERVAL_S = 180.0
_SLIPS = 1000


@dataclass(frozen=True)
class TrackerErrors:
    """Sizes are standard deviations along one axis, but for the offset, which is a typical length."""

    noise_deg: float = 0.0  # new in every sample and eye
    wobble_deg: float = 0.0  # coloured noise, which changes over some 30 ms
    offset_deg: float = 0.0
    stretch: float = 0.0  # share of the distance from the screen's centre
    drift_deg: float = 0.0  # changes over some 20 s
    disparity_deg: float = 0.0  # each eye's own offset
    dropout_share: float = 0.0  # of samples, lost outside blinks
    shear: float = 0.0  # as stretch, but along the other axis
    warp_deg: float = 0.0  # a curved field, which changes over some 10 degrees of the screen
    slip_deg: float = 0.0  # the glasses come to sit differently, every few minutes


PRESETS = {
    "remote": TrackerErrors(0.1, 0.02, 0.3, 0.01, 0.08, 0.08, 0.005),
    # Offset, stretch, shear, warp and slip are fitted to real glasses (Niehorster et al., 2020).
    "head": TrackerErrors(0.18, 0.05, 0.4, 0.05, 0.2, 0.12, 0.01, 0.005, 0.8, 0.25),
    "none": TrackerErrors(),
}


class Sensor:
    """One calibration of one tracker. Give it each sample once, in order."""

    def __init__(self, errors: TrackerErrors, screen: Screen, rng: Generator) -> None:
        px_per_deg = screen.px_per_deg
        self._errors = errors
        self._noise_px = errors.noise_deg * px_per_deg
        self._centre_px = np.divide(screen.size_px, 2)
        angle, length_px = rng.uniform(0, math.tau), errors.offset_deg * px_per_deg * rng.uniform(0.7, 1.3)
        self._offset_px = length_px * np.array([math.cos(angle), math.sin(angle)])
        stretch = rng.normal(0, errors.stretch, 2)
        self._disparity_px = rng.normal(0, errors.disparity_deg * px_per_deg, 2)
        self._drift_px = Wander(rng, errors.drift_deg * px_per_deg, 20.0)
        self._wobble_px = Wander(rng, errors.wobble_deg * px_per_deg, 0.03)
        # A stream each, so that the draws do not depend on how many samples come at once.
        self._noise_rng, self._dropout_rng, own = rng.spawn(3)
        self._distortion = np.diag(stretch) + np.fliplr(np.diag(own.normal(0, errors.shear, 2)))
        self._wave_per_px = own.normal(0, 1 / (_WARP_SCALE_DEG * px_per_deg), (2, _WARP_WAVES))
        self._wave_phase = own.uniform(0, math.tau, _WARP_WAVES)
        self._wave_px = own.normal(
            0, errors.warp_deg * px_per_deg * (2 / _WARP_WAVES) ** 0.5, (_WARP_WAVES, 2)
        )
        self.slips_s = np.cumsum(own.exponential(_SLIP_INTERVAL_S, _SLIPS))
        # Each seat is about the first, so that the error does not grow without bound.
        self._seats_px = np.vstack([(0, 0), own.normal(0, errors.slip_deg * px_per_deg, (_SLIPS, 2))])

    def bias_px(self, elapsed_s: Floats, true_px: Floats) -> Floats:
        """The part of the error that no averaging removes."""
        from_centre_px = np.atleast_2d(true_px) - self._centre_px
        waves = np.cos(_times(from_centre_px, self._wave_per_px) + self._wave_phase)
        field_px = self._offset_px + _times(from_centre_px, self._distortion) + _times(waves, self._wave_px)
        seat_px = self._seats_px[np.searchsorted(self.slips_s, elapsed_s)]
        return np.asarray(field_px + seat_px + self._drift_px.at(elapsed_s))

    def measure(self, elapsed_s: Floats, truth: TrueGaze) -> Rows:
        """Samples with all but their times filled in."""
        count = len(elapsed_s)
        noise = self._noise_rng.standard_normal((count, 2, 3))
        noise[self._dropout_rng.random(count) < self._errors.dropout_share] = np.nan
        seen_px = truth.xy_px + self.bias_px(elapsed_s, truth.xy_px) + self._wobble_px.at(elapsed_s)
        eyes_px = (
            seen_px[:, None] + (self._disparity_px, -self._disparity_px) + noise[..., :2] * self._noise_px
        )
        pupils_mm = truth.pupil_mm[:, None] + noise[..., 2] * 0.1 * self._errors.noise_deg
        samples = blank_samples(count)
        samples["x_px"], samples["y_px"] = eyes_px.mean(axis=1).T
        for index, eye in enumerate(("left", "right")):
            samples[f"{eye}_x_px"], samples[f"{eye}_y_px"] = eyes_px[:, index].T
            samples[f"{eye}_pupil"] = pupils_mm[:, index]
        samples["confidence"] = np.isfinite(samples["x_px"])
        return samples


def _times(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, which would round a row differently according to how many come with it."""
    return np.asarray((rows[:, :, None] * matrix).sum(axis=1))
