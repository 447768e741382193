"""Hits: which AOI each fixation of a session fell on, at every level. Every measure is made of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.model import AOIs, Located, attribute_frame
from gazeway.analysis.settings import AUTO
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats, Ints
from gazeway.sessions.model import Phase

# The columns of `Hits.rows`, each with its value in a row that only holds expected dwell.
_COLUMNS: dict[str, Any] = {
    "span": 0,  # an index into `Hits.spans`
    "level": 0,  # an index into the levels of its stimulus
    "aoi": 0,  # a row of `Hits.aois`
    "fixation": -1,  # an index into its trial's fixations
    "start_ms": np.nan,
    "duration_ms": 0.0,
    "onset_ms": np.nan,  # when its span began
    "timed": True,  # the stimulus is known to have appeared then
    "fixated_ms": np.nan,  # all fixation time in its span
    "opens_visit": False,  # the fixation before it was elsewhere
    "carried_over": False,
    "expected_ms": 0.0,
}
_LEAST_EXPECTED_MS = 1.0


@dataclass(frozen=True, eq=False)
class PhaseSpan:
    """One phase of one trial, as one matcher saw it."""

    result: TrialResult
    phase_index: int
    method: str
    # Its stimulus's AOIs are the rows of `Hits.aois` from this one on.
    first_aoi: int
    fixated_ms: float

    @property
    def phase(self) -> Phase:
        return self.result.trial.phases[self.phase_index]


class Hits:
    """`rows` has one for each fixation and level at which it is on an AOI, in order of span, level and time.

    After those come rows with no fixation, which hold the dwell that an uncertain matcher expects.
    """

    def __init__(self, results: Iterable[TrialResult], methods: Sequence[str] = (AUTO,)) -> None:
        self.spans: list[PhaseSpan] = []
        # Each stimulus's AOIs, with the number of the first.
        self.firsts: dict[AOIs, int] = {}
        self._parts: list[dict[str, Any]] = []
        for result in results:
            self.firsts.setdefault(result.aois, sum(map(len, self.firsts)))
            # The default may stand for a matcher that was also asked for by name.
            taken: set[tuple[int, str]] = set()
            for method in methods:
                if new := [each for each in enumerate(result.phase_methods(method)) if each not in taken]:
                    taken.update(new)
                    self._add(result, result.locate(method), new)
        rows = pd.DataFrame({name: self._column(name, usual) for name, usual in _COLUMNS.items()})
        self.rows = rows.take(np.lexsort((rows["level"], rows["span"], rows["fixation"] < 0)))
        self.rows.index = pd.RangeIndex(len(rows))
        del self._parts

    @cached_property
    def aois(self) -> pd.DataFrame:
        """The frames of all stimuli, one after another."""
        return pd.concat([each.frame for each in self.firsts or [AOIs([])]], ignore_index=True)

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """The user's values, in the rows of `aois`."""
        frames = [each.attributes for each in self.firsts or [AOIs([])]]
        return attribute_frame(pd.concat(frames, ignore_index=True))

    def at(self, *levels: str) -> pd.DataFrame:
        """The rows at these levels, or at all if none is named."""
        wanted = self.aois["level"].isin(levels).to_numpy()
        return self.rows[wanted[self.rows["aoi"]]] if levels else self.rows

    def _column(self, name: str, usual: Any) -> Any:
        parts = (np.broadcast_to(part.get(name, usual), len(part["aoi"])) for part in self._parts)
        return np.concatenate([np.array([], type(usual)), *parts])

    def _add(self, result: TrialResult, located: Located, phases: list[tuple[int, str]]) -> None:
        """A fixation that crosses an end of its phase counts with the part inside it."""
        first_aoi, phase, all_phases = self.firsts[result.aois], result.phase_index, result.trial.phases
        edges_ms = np.reshape([(each.start_ms, each.end_ms) for each in all_phases], (-1, 2))[phase]
        start_ms, end_ms = np.clip([result.fixations.start_ms, result.fixations.end_ms], *edges_ms.T)
        duration_ms = end_ms - start_ms
        fixated_ms = np.bincount(phase, duration_ms, len(all_phases))
        span_of = np.full(len(all_phases), -1)
        for index, method in phases:
            span_of[index] = len(self.spans)
            self.spans.append(PhaseSpan(result, index, method, first_aoi, float(fixated_ms[index])))
        span = np.where(duration_ms > 0, span_of[phase], -1)
        kept = np.flatnonzero(span >= 0)
        aoi = result.aois.numbers(located)[:, kept]
        opens = (np.diff(aoi, prepend=-1) != 0) | (np.diff(span[kept], prepend=-1) != 0)
        level, at = np.nonzero(aoi >= 0)
        fixation = kept[at]
        is_own = np.array([each.surface == "own" for each in result.aois.levels], bool)
        self._parts.append(
            {
                "span": span[fixation],
                "level": level,
                "aoi": aoi[level, at] + first_aoi,
                "fixation": fixation,
                "start_ms": start_ms[fixation],
                "duration_ms": duration_ms[fixation],
                "onset_ms": edges_ms[fixation, 0],
                "timed": np.array([each.timed for each in all_phases], bool)[phase[fixation]],
                "fixated_ms": fixated_ms[phase[fixation]],
                "opens_visit": opens[level, at],
                "carried_over": result.carried_over[fixation],
                "expected_ms": duration_ms[fixation] * ~(is_own[level] & (located.chances is not None)),
            }
        )
        if located.chances is not None:
            self._expect(result.aois, located.chances, span, duration_ms)

    def _expect(
        self, aois: AOIs, chances: tuple[Ints, Ints, Floats], span: Ints, duration_ms: Floats
    ) -> None:
        fixation, part, probability = chances
        aoi = aois.of_own_parts(part)
        level, at = np.nonzero((aoi >= 0) & (span[fixation] >= 0))
        pairs, first, pair = np.unique(
            span[fixation[at]] * len(aois) + aoi[level, at], return_index=True, return_inverse=True
        )
        expected_ms = np.bincount(pair, (probability * duration_ms[fixation])[at], len(pairs))
        kept = expected_ms >= _LEAST_EXPECTED_MS
        own_span, own_aoi = np.divmod(pairs[kept], max(len(aois), 1))
        self._parts.append(
            {
                "span": own_span,
                "level": level[first[kept]],
                "aoi": own_aoi + self.firsts[aois],
                "expected_ms": expected_ms[kept],
            }
        )
