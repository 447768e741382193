"""The tracker's error as a session's analysis uses it: in pixels and milliseconds, with its slips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gazeway.core.arrays import Floats, runs
from gazeway.core.screen import Screen
from gazeway.matching.route.evidence import KnownLooks
from gazeway.matching.route.looks import deg_from_px
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.tracker_error import Clue, ClueKind, ErrorHistory, ErrorModel, Fields, field_terms

# A correction sets in between these sizes of the estimated error: in degrees, and in its own uncertainties.
# Eyes have habits of aiming of a few tenths of a degree, which are no error of the tracker's.
_WORTH_DEG = (0.4, 0.7)
_WORTH_SPREADS = (1.0, 1.75)
_LEAST_SLIP_DEG = 0.5
# The time between two clues is cut into this many stretches. Beyond the last, the field is as it is after
# half of these seconds.
_STRETCHES = 4
_BEYOND_S = 60.0
_FIELDS = 8
_FARTHEST_DEG = 1000.0
# As shares of the screen from its centre: where the error is summed up.
_PROBES = np.array([(x, y) for y in (-0.25, 0, 0.25) for x in (-0.25, 0, 0.25)])


def known_clue(known: KnownLooks, screen: Screen) -> Clue | None:
    """What looks at known places say. One that disagrees with the others was hardly at its place."""
    gaze_deg, target_deg = deg_from_px(screen, known.gaze_px), deg_from_px(screen, known.target_px)
    seen = (np.abs(np.hstack([gaze_deg, target_deg])) < _FARTHEST_DEG).all(axis=1)
    if not seen.any():
        return None
    target_deg, miss_deg = target_deg[seen], (gaze_deg - target_deg)[seen]
    terms, centred = field_terms(target_deg)[:, :3], miss_deg - np.median(miss_deg, axis=0)
    left_deg = centred
    for _ in range(4):
        trust = np.minimum(3 * known.spread_deg / np.maximum(np.hypot(*left_deg.T), 1e-9), 1) ** 4
        weighted = terms.T * trust
        left_deg = centred - terms @ np.linalg.solve(weighted @ terms + 0.01 * np.eye(3), weighted @ centred)
    precision = np.eye(2) * trust[:, None, None] / known.spread_deg**2
    kind: ClueKind = "targets" if len(miss_deg) > 2 else "glance"
    return Clue.of(known.t_ms / 1000, target_deg, miss_deg, precision, kind)


@dataclass(frozen=True, eq=False)
class ErrorCourse:
    """The error at each moment for which there is evidence, as a mean over the middle of the screen."""

    t_ms: Floats
    size_deg: Floats
    spread_deg: Floats  # the estimate's uncertainty
    slips_ms: Floats
    breaks_ms: Floats  # the slips, and the moments at which the error began anew


@dataclass(frozen=True, eq=False)
class SessionError:
    """The tracker's error at any time and place of a session."""

    _history: ErrorHistory
    _screen: Screen
    # False if no correction can come of it, which is then not worked out.
    matters: bool = True
    _fields: dict[int, Fields] = field(default_factory=dict)
    _stretches: dict[int, Fields] = field(default_factory=dict)

    @classmethod
    def from_known(
        cls,
        known: Sequence[KnownLooks],
        screen: Screen,
        parameters: RouteParameters,
        resets_ms: Sequence[float] = (),
    ) -> "SessionError":
        """Of a session in which no line was followed."""
        clues = [clue for each in known if (clue := known_clue(each, screen))]
        misses_deg = [np.hypot(*(each.gaze_px - each.target_px).T) / screen.px_per_deg for each in known]
        matters = any((own > 2 * each.spread_deg).any() for each, own in zip(known, misses_deg, strict=True))
        return cls(
            ErrorHistory(ErrorModel.of(parameters), clues, np.divide(resets_ms, 1000)), screen, matters
        )

    def error_px(self, t_ms: Floats, gaze_px: Floats) -> Floats:
        """The best estimate (n, 2) of gaze less the place looked at."""
        return self._estimate(t_ms, gaze_px, as_near=True)[0] * self._screen.px_per_deg

    def correction_px(self, t_ms: Floats, gaze_px: Floats) -> Floats:
        """What to take from gaze: the error where the evidence for one is clear, and else nothing."""
        if not self.matters:
            return np.zeros((len(t_ms), 2))
        error_deg, variance = self._estimate(t_ms, gaze_px, as_near=False)
        size_deg = np.hypot(*error_deg.T)
        share = np.interp(size_deg, _WORTH_DEG, (0, 1))
        share *= np.interp(size_deg / np.sqrt(variance), _WORTH_SPREADS, (0, 1))
        return np.asarray(np.nan_to_num(error_deg * share[:, None]) * self._screen.px_per_deg)

    def _estimate(self, t_ms: Floats, gaze_px: Floats, as_near: bool) -> tuple[Floats, Floats]:
        """The mean and variance: at the nearest clue if `as_near`, and else in the stretch of time around."""
        history, gaze_deg, t_s = self._history, deg_from_px(self._screen, gaze_px), t_ms / 1000
        # Far beside the screen, the field's terms would run away.
        half_deg = np.divide(self._screen.size_px, 2 * self._screen.px_per_deg)
        mean, variance = np.zeros((len(t_ms), 2)), np.full(len(t_ms), np.inf)
        if not history.clues:
            return mean, variance
        moment = history.nearest(t_s) if as_near else np.searchsorted(self._edges_s, t_s, "right")
        for each in np.unique(moment).tolist():
            fields, rows = self._at_clue(each) if as_near else self._in_stretch(each), moment == each
            rough_deg = fields.at(gaze_deg[rows].clip(-half_deg, half_deg))[0]
            mean[rows], variance[rows] = fields.at((gaze_deg[rows] - rough_deg).clip(-half_deg, half_deg))
        return mean, variance

    @cached_property
    def _edges_s(self) -> Floats:
        """Between these moments the field is taken to stand still."""
        known_s = np.union1d(self._history.t_s, self._history.resets_s)
        return np.unique(np.append(np.linspace(known_s[:-1], known_s[1:], _STRETCHES + 1), known_s))

    def _in_stretch(self, index: int) -> Fields:
        if index not in self._stretches:
            edges_s = self._edges_s
            t_s = np.concatenate([edges_s[:1] - _BEYOND_S, edges_s, edges_s[-1:] + _BEYOND_S])[
                index : index + 2
            ].mean()
            self._stretches[index] = self._history.without(t_s, t_s).likeliest(_FIELDS)
        return self._stretches[index]

    def _at_clue(self, index: int) -> Fields:
        if index not in self._fields:
            self._fields[index] = self._history.at_clue(index)
        return self._fields[index]

    @cached_property
    def course(self) -> ErrorCourse:
        history, count = self._history, len(self._history.clues)
        probes_deg = _PROBES * self._screen.size_px / self._screen.px_per_deg
        found = [self._at_clue(index).at(probes_deg) for index in range(count)]
        error_deg = np.reshape([mean for mean, _ in found], (count, len(_PROBES), 2))
        spread_deg = np.sqrt([variance.mean() for _, variance in found])
        # Where it is unsure between which two clues a slip fell, its chance is spread over neighbours.
        chances, slips_s = history.slip_chances(), []
        for start, end in zip(*runs(chances > 0.05), strict=True):
            moved_deg = np.linalg.norm(error_deg[end] - error_deg[start], axis=1).mean()
            if chances[start:end].sum() > 0.5 and moved_deg >= _LEAST_SLIP_DEG:
                likeliest = start + chances[start:end].argmax()
                slips_s.append(history.t_s[likeliest : likeliest + 2].mean())
        size_deg = np.linalg.norm(error_deg, axis=2).mean(axis=1)
        slips_ms = np.array(slips_s) * 1000
        breaks_ms = np.union1d(slips_ms, history.resets_s * 1000)
        return ErrorCourse(history.t_s * 1000, size_deg, spread_deg, slips_ms, breaks_ms)
