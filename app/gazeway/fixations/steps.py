"""Where gaze steps from one position to another."""

import numpy as np

from gazeway.core.arrays import Bools, Floats, Ints
from gazeway.fixations.trace import Trace, excess, spans_around

# About a saccade's duration: long enough to average noise away, too short to hold two saccades.
_STEP_WINDOW_MS = 30.0
# A position is the mean over this long at most, so that slow drift does not add up to a step.
LEVEL_WINDOW_MS = 250.0


class Steps:
    """The shift at each sample, from the mean before it to the mean from it on, and that shift's noise."""

    def __init__(self, trace: Trace, noise_factor: float, min_saccade_deg: float) -> None:
        self._trace, self._noise_factor, self._min_saccade_deg = trace, noise_factor, min_saccade_deg
        self._width = trace.samples_in(_STEP_WINDOW_MS)
        first, past = spans_around(trace.after_gap)
        before_deg = trace.mean_deg(np.maximum(trace.index - self._width, first), trace.index)
        self._shift_deg = (
            trace.mean_deg(trace.index, np.minimum(trace.index + self._width, past)) - before_deg
        )
        self._shift_deg[trace.after_gap] = 0
        self._noise_deg = trace.noise_of(self._shift_deg, 2 * self._width)

    def noise_deg(self, at: Ints, before: Ints, after: Ints) -> Floats:
        """The noise of the shift between the means of `before` and `after` samples."""
        return np.asarray(self._noise_deg[at] * np.sqrt(self._width / 2 * (1 / before + 1 / after))[:, None])

    def strength(self, first_a: Ints, past_a: Ints, first_b: Ints, past_b: Ints) -> Floats:
        """Above 1 where each span b is another look than the span a before it."""
        trace, reach = self._trace, self._trace.samples_in(LEVEL_WINDOW_MS)
        first_a, past_b = np.maximum(first_a, past_a - reach), np.minimum(past_b, first_b + reach)
        shift_deg = trace.mean_deg(first_b, past_b) - trace.mean_deg(first_a, past_a)
        noise_deg = self._noise_factor * self.noise_deg(first_b, past_a - first_a, past_b - first_b)
        strength = excess(shift_deg, self._min_saccade_deg, noise_deg)
        return np.where(trace.stretch[first_a] == trace.stretch[first_b], strength, np.inf)

    def cuts(self) -> Bools:
        """True at each sample that follows a saccade's middle or a gap."""
        trace = self._trace
        # One slow sample says little, so more of them are put to the test of the longer means.
        leniency = 0.8 * (2 / trace.interval_ms) ** (1 / 3)
        height = excess(
            self._shift_deg, self._min_saccade_deg / 5, leniency * self._noise_factor * self._noise_deg
        )
        peaks = (height > 1) & (height >= np.roll(height, 1)) & (height > np.roll(height, -1))
        return self.confirm(peaks)

    def confirm(self, candidates: Bools) -> Bools:
        """True at the candidates from which gaze stays at another place, and after each gap."""
        trace = self._trace
        edges = np.append(np.flatnonzero(candidates | trace.after_gap), len(trace))
        while True:
            strength = self.strength(edges[:-2], edges[1:-1], edges[1:-1], edges[2:])
            # Of neighbours only the weakest goes, as the others then compare longer means.
            around = np.pad(strength, 1, constant_values=np.inf)
            weakest = (strength < 1) & (strength <= around[:-2]) & (strength <= around[2:])
            if not weakest.any():
                return np.isin(trace.index, edges)
            edges = np.delete(edges, np.flatnonzero(weakest) + 1)
