"""Saccades as the peaks of gaze speed under Gaussians of growing width (Witkin 1983, Ishikawa 2013)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from gazeway.core.arrays import Bools, Floats, least_of_each
from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.core.timing import follows_gap, usual_interval_ms
from gazeway.fixations.adaptive import AdaptiveParameters, detect_adaptive
from gazeway.fixations.steps import LEVEL_WINDOW_MS, Steps
from gazeway.fixations.trace import Trace

# Grid points to a Gaussian's width. The grid follows the scale, never the sampling rate.
_FINEST_STEPS, _COARSE_STEPS = 4, 16
# The eye wobbles as it lands, and two saccades are hardly ever closer than this.
_SHORTEST_INTERVAL_MS = 70.0
# The lid drags the measured gaze for up to this long before and after the pupil is hidden.
_LID_CLOSING_MS, _LID_OPENING_MS = 150.0, 300.0
# Gaze that stands still for less may be a lid at its turning point.
_REST_MS = 80.0
_NOISE_FACTOR = AdaptiveParameters().noise_factor


@dataclass(frozen=True, eq=False)
class Saccades:
    """Those of one scale, in order of time. Each `t_ms` is also one of every finer scale."""

    t_ms: Floats
    speed_deg_s: Floats  # the height of the peak at this scale


@dataclass(frozen=True, eq=False)
class ScaleSpace:
    saccades: tuple[Saccades, ...]  # for each scale, finest first
    # Where gaze rested before, between and after the finest saccades. NaN if it was all lost.
    places_px: Floats


def find_saccades(
    gaze: Gaze, screen: Screen, scales_ms: Sequence[float], *, min_saccade_deg: float, max_gap_ms: float
) -> ScaleSpace:
    """Every saccade lies strictly between the first sample's time and the last one's."""
    gaze = _without_lids(gaze, screen, max_gap_ms)
    if not gaze.valid.any():
        return ScaleSpace((Saccades(np.empty(0), np.empty(0)),) * len(scales_ms), np.full((1, 2), np.nan))
    trace = Trace(gaze, screen, max_gap_ms)
    peaks = _speed_peaks(trace, scales_ms[0], min_saccade_deg)
    after, firsts = np.unique(np.searchsorted(trace.t_ms, peaks.t_ms), return_index=True)
    cuts = Steps(trace, _NOISE_FACTOR, min_saccade_deg).confirm(np.isin(trace.index, after))
    moved = cuts & ~trace.after_gap
    kept = firsts[moved[after]]
    finest = Saccades(peaks.t_ms[kept], peaks.speed_deg_s[kept])
    coarser = _follow(finest, _amplitudes_deg(trace, cuts), scales_ms[1:])
    return ScaleSpace((finest, *coarser), _places_px(trace, cuts))


def _without_lids(gaze: Gaze, screen: Screen, max_gap_ms: float) -> Gaze:
    """Widen each gap to the fixations on its two sides, as a moving lid looks like a saccade."""
    t_ms = gaze.t_ms[gaze.valid]
    after = np.flatnonzero(follows_gap(t_ms, usual_interval_ms(gaze.t_ms), max_gap_ms))[1:]
    if not len(after):
        return gaze
    lost_ms, found_ms = t_ms[after - 1], t_ms[after]
    rests = detect_adaptive(gaze, screen, AdaptiveParameters(min_duration_ms=_REST_MS, max_gap_ms=max_gap_ms))
    from_ms = np.append(-np.inf, rests.end_ms)[np.searchsorted(rests.start_ms, lost_ms)]
    to_ms = np.append(rests.start_ms, np.inf)[np.searchsorted(rests.end_ms, found_ms)]
    begun = np.searchsorted(from_ms.clip(lost_ms - _LID_CLOSING_MS, lost_ms), gaze.t_ms)
    ended = np.searchsorted(to_ms.clip(found_ms, found_ms + _LID_OPENING_MS), gaze.t_ms, side="right")
    return Gaze(gaze.t_ms, np.where((begun > ended)[:, None], np.nan, gaze.xy_px))


def _speed_peaks(trace: Trace, scale_ms: float, min_saccade_deg: float) -> Saccades:
    """Velocity is smoothed before its size is taken, so that noise cancels and does not add up."""
    step_ms = scale_ms / _FINEST_STEPS
    grid_ms = np.arange(trace.t_ms[0], trace.t_ms[-1], step_ms)
    moves_deg = np.diff(trace.xy_deg, axis=0, prepend=trace.xy_deg[:1])
    moves_deg[trace.after_gap] = 0
    path_deg = [np.interp(grid_ms, trace.t_ms, axis) for axis in np.cumsum(moves_deg, axis=0).T]
    velocity = scipy.ndimage.gaussian_filter1d(path_deg, _FINEST_STEPS, order=1, mode="nearest")
    speed_deg_s = np.hypot(*velocity) * 1000 / step_ms
    # About two thirds of the peak that the smallest saccade makes under this Gaussian.
    slowest_deg_s = 1000 * min_saccade_deg / (4 * scale_ms)
    apart = max(1, _SHORTEST_INTERVAL_MS / step_ms)
    peaks, _ = scipy.signal.find_peaks(speed_deg_s, height=slowest_deg_s, distance=apart)
    return Saccades(grid_ms[peaks], speed_deg_s[peaks])


def _amplitudes_deg(trace: Trace, cuts: Bools) -> Floats:
    edges = np.append(np.flatnonzero(cuts), len(trace))
    at, reach = edges[1:-1], trace.samples_in(LEVEL_WINDOW_MS)
    from_deg = trace.mean_deg(np.maximum(edges[:-2], at - reach), at)
    to_deg = trace.mean_deg(at, np.minimum(edges[2:], at + reach))
    return np.asarray(np.hypot(*(to_deg - from_deg).T)[~trace.after_gap[at]])


def _places_px(trace: Trace, cuts: Bools) -> Floats:
    """The eye may move unseen in a gap, so an interval's longest unbroken piece speaks for it."""
    firsts = np.flatnonzero(cuts)
    lasted_ms = np.maximum.reduceat(trace.to_ms, firsts) - trace.from_ms[firsts]
    longest = least_of_each(np.cumsum(~trace.after_gap[firsts]), -lasted_ms)
    piece = np.cumsum(cuts)
    return np.column_stack([scipy.ndimage.median(axis, piece, longest + 1) for axis in trace.xy_px.T])


def _follow(finest: Saccades, amplitudes_deg: Floats, scales_ms: Sequence[float]) -> list[Saccades]:
    """Each peak continues the highest peak under it one scale down, and takes that saccade's time.

    Speed is taken as zero between the finest saccades. What a tracker reports there is mostly noise,
    whose sum grows with the sampling rate.
    """
    if not len(finest.t_ms):
        return [finest] * len(scales_ms)
    found, finer, peaks_ms = [], finest, finest.t_ms
    for scale_ms in scales_ms:
        grid_ms, speed_deg_s = _smoothed_speed(finest.t_ms, amplitudes_deg, scale_ms)
        valleys = np.append(0, scipy.signal.find_peaks(-speed_deg_s)[0])
        tops = least_of_each(np.searchsorted(grid_ms[valleys], grid_ms, side="right"), -speed_deg_s)
        hill = np.searchsorted(grid_ms[valleys], peaks_ms, side="right") - 1
        kept = least_of_each(hill, -finer.speed_deg_s)
        top = tops[hill[kept]]
        finer, peaks_ms = Saccades(finer.t_ms[kept], speed_deg_s[top]), grid_ms[top]
        found.append(finer)
    return found


def _smoothed_speed(t_ms: Floats, amplitudes_deg: Floats, scale_ms: float) -> tuple[Floats, Floats]:
    """The grid's times, and the speed on it in degrees a second."""
    step_ms = scale_ms / _COARSE_STEPS
    grid_ms = np.arange(t_ms[0] - scale_ms, t_ms[-1] + scale_ms, step_ms)
    whole, part = np.divmod((t_ms - grid_ms[0]) / step_ms, 1)
    cells = np.concatenate([whole, whole + 1]).astype(int)
    moved_deg = np.bincount(cells, np.tile(amplitudes_deg, 2) * np.append(1 - part, part), len(grid_ms))
    return grid_ms, scipy.ndimage.gaussian_filter1d(
        moved_deg * 1000 / step_ms, _COARSE_STEPS, mode="constant"
    )
