"""Accuracy, precision and loss while known targets were looked at (Holmqvist et al., 2012)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.core.timing import sample_interval_ms, samples_due
from gazeway.core.view import Point

Verdict = Literal["good", "fair", "poor"]

# For the saccade to a new target and its correction. Fixed, as choosing the best stretch would flatter.
SETTLING_MS = 600.0
# What the mean and the worst target must stay under.
GOOD_DEG = (1.0, 1.5)
FAIR_DEG = (1.5, 3.0)
# With more loss than this, a target counts as having no gaze.
_MOST_LOSS = 0.9
# Samples further apart than this many intervals are not neighbours.
_NEIGHBOUR_INTERVALS = 3


@dataclass(frozen=True)
class TargetSpan:
    """A target, and when it was on the screen."""

    xy_px: Point
    start_ms: float
    end_ms: float


@dataclass(frozen=True, eq=False)
class TargetQuality:
    """All but `loss`, a share from 0 to 1, are NaN for a target with no gaze."""

    xy_px: Point
    gaze: Gaze  # the stretch that was measured
    loss: float
    mean_px: Point = (math.nan, math.nan)
    accuracy_deg: float = math.nan
    rms_s2s_deg: float = math.nan
    std_deg: float = math.nan

    @property
    def has_gaze(self) -> bool:
        return math.isfinite(self.accuracy_deg)


@dataclass(frozen=True, eq=False)
class Validation:
    """Angles are over the targets that have gaze, and NaN if none has."""

    targets: tuple[TargetQuality, ...]

    @property
    def mean_deg(self) -> float:
        return _mean(target.accuracy_deg for target in self.targets)

    @property
    def worst_deg(self) -> float:
        return max((target.accuracy_deg for target in self.targets if target.has_gaze), default=math.nan)

    @property
    def rms_s2s_deg(self) -> float:
        return _mean(target.rms_s2s_deg for target in self.targets)

    @property
    def std_deg(self) -> float:
        return _mean(target.std_deg for target in self.targets)

    @property
    def loss(self) -> float:
        return _mean(target.loss for target in self.targets)

    @property
    def targets_without_gaze(self) -> int:
        return sum(not target.has_gaze for target in self.targets)

    @property
    def verdict(self) -> Verdict:
        def within(limits_deg: tuple[float, float], without_gaze: int) -> bool:
            accurate = self.mean_deg < limits_deg[0] and self.worst_deg < limits_deg[1]
            return accurate and self.targets_without_gaze <= without_gaze

        return "good" if within(GOOD_DEG, 0) else "fair" if within(FAIR_DEG, 1) else "poor"


def validate(gaze: Gaze, spans: Sequence[TargetSpan], screen: Screen) -> Validation:
    """Each target is measured from SETTLING_MS after it appeared, but over at least half of its time."""
    interval_ms = sample_interval_ms(gaze.t_ms)
    return Validation(tuple(_measure(gaze, span, interval_ms, screen) for span in spans))


def _measure(whole: Gaze, span: TargetSpan, interval_ms: float, screen: Screen) -> TargetQuality:
    start_ms = min(span.start_ms + SETTLING_MS, (span.start_ms + span.end_ms) / 2)
    gaze = whole.between(start_ms, span.end_ms)
    valid = gaze.valid
    loss = 1 - int(valid.sum()) / samples_due(len(gaze), span.end_ms - start_ms, interval_ms)
    x_px, y_px = map(float, span.xy_px)
    if loss > _MOST_LOSS:
        return TargetQuality((x_px, y_px), gaze, loss)
    xy_px = gaze.xy_px
    mean_px = _mean_direction_px(xy_px[valid], screen)
    neighbours = valid[:-1] & valid[1:] & (np.diff(gaze.t_ms) <= _NEIGHBOUR_INTERVALS * interval_ms)
    return TargetQuality(
        (x_px, y_px),
        gaze,
        loss,
        mean_px=(float(mean_px[0]), float(mean_px[1])),
        accuracy_deg=float(screen.angle_deg(mean_px, np.array([x_px, y_px]))),
        rms_s2s_deg=_rms(screen.angle_deg(xy_px[:-1][neighbours], xy_px[1:][neighbours])),
        std_deg=_rms(screen.angle_deg(xy_px[valid], mean_px)),
    )


def _mean_direction_px(xy_px: Floats, screen: Screen) -> Floats:
    """Where the mean of the gaze directions meets the screen."""
    mean: Floats = np.average(xy_px, axis=0, weights=screen.directions(xy_px)[:, 2])
    return mean


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else math.nan


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if math.isfinite(value)]
    return sum(known) / len(known) if known else math.nan
