"""`route`, one fixation at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Fixations
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.matching.places import places_at
from gazeway.matching.route.compiling import wait_until_compiled
from gazeway.matching.route.evidence import KnownLooks
from gazeway.matching.route.habits import TALLY
from gazeway.matching.route.looks import Looks, interval_s
from gazeway.matching.route.opinions import Opinions
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.search import Search, hindsight
from gazeway.matching.route.session_error import known_clue
from gazeway.matching.route.tracker_error import Clue, ErrorModel, Fields
from gazeway.matching.route.trial import LOOKS_PER_CLUE, clues_of
from gazeway.matching.route.verdicts import PLACE_CONFIDENCE, choose
from gazeway.matching.scene import UNMATCHED, Scene
from gazeway.matching.viewing import Viewing

_LONGEST_LAG = 200
_PAUSE_S = 5.0


class Memory:
    """What a participant's earlier trials taught the live matcher: their habits, and the tracker's error."""

    def __init__(self, parameters: RouteParameters | None = None) -> None:
        self.parameters = parameters or RouteParameters()
        self.tally = np.zeros(TALLY)
        self._model = ErrorModel.of(self.parameters)
        self._fields, self._t_s, self._steps = self._model.fresh(), math.nan, 0

    def validated(self, known: KnownLooks | None, screen: Screen) -> None:
        """Start the error afresh, from a validation if there is one."""
        self._fields, self._t_s = self._model.fresh(), math.nan
        if known and (clue := known_clue(known, screen)):
            self._fields = self._model.told(self._fields, clue)

    def error_at(self, t_s: float) -> Fields:
        self._steps += 1
        return self._model.aged(self._fields, t_s - self._t_s if t_s > self._t_s else _PAUSE_S, self._steps)

    def learn(self, clue: Clue) -> None:
        self._fields, self._t_s = self._model.told(self.error_at(clue.t_s), clue), clue.t_s


@dataclass(frozen=True)
class Estimate:
    """One fixation's match."""

    index: int  # counts the fixations added, from 0
    start_ms: float
    segment: int  # a row of the network, or -1
    confidence: float


@dataclass(frozen=True)
class Update:
    newest: Estimate  # later fixations may still change it
    settled: list[Estimate]  # final, and each given once


@dataclass(frozen=True, eq=False)
class _Pending:
    index: int
    start_ms: float
    viewing: Viewing
    look: Looks  # empty for a lost fixation
    corrected_px: Floats


class LiveMatcher:
    """Matches one trial as it goes, and teaches `memory`. A fixation is settled after `lag` more.

    Making one takes a moment, and several seconds the first time after installing, so that `add` never does.
    """

    def __init__(self, scene: Scene, memory: Memory | None = None, lag: int = 5) -> None:
        if not 0 <= lag <= _LONGEST_LAG:
            raise GazewayError(
                f"The lag cannot be {lag}. Give a number of fixations from 0 to {_LONGEST_LAG}."
            )
        self._scene, self._memory, self._lag = scene, memory or Memory(), lag
        self._search: Search | None = None
        self._pending: list[_Pending] = []
        self._untold: list[tuple[Looks, Opinions]] = []
        self._count, self._last_ms, self._t_s = 0, math.nan, 0.0
        self._warm_up()

    def add(
        self, xy_px: Floats | Sequence[float], start_ms: float = math.nan, view: View | None = None
    ) -> Update:
        """Take a fixation on the screen. `view` is the map's at that moment, if not the scene's own."""
        scene, at_px = self._scene, np.array([xy_px], float)
        viewing = Viewing.still(1) if view in (None, scene.view) else Viewing.through(scene.view, [view])
        if self._count:
            self._t_s += float(interval_s(np.array(start_ms - self._last_ms)))
        elif math.isfinite(start_ms):
            self._t_s = start_ms / 1000
        look = Looks.of(Fixations(np.zeros(1), np.zeros(1), at_px), scene, viewing, self._t_s)
        if len(look):
            self._search = self._search or self._start()
            self._search.add(look)
            at_px = at_px - self._search.error_deg * scene.screen.px_per_deg
        self._pending.append(_Pending(self._count, start_ms, viewing, look, at_px))
        self._count, self._last_ms = self._count + 1, start_ms
        estimates = self._settle(max(len(self._pending) - self._lag, 0), with_newest=True)
        return Update(estimates[-1], estimates[: len(estimates) - bool(self._lag)])

    def flush(self) -> list[Estimate]:
        """Settle the remaining fixations, as at the trial's end."""
        estimates = self._settle(len(self._pending), with_newest=False)
        self._teach()
        return estimates

    def _start(self) -> Search:
        memory = self._memory
        return Search(self._scene, memory.parameters, memory.error_at(self._t_s), memory.tally, learns=True)

    def _settle(self, count: int, with_newest: bool) -> list[Estimate]:
        """The estimates of the oldest `count` fixations, which are then dropped, and perhaps the newest's."""
        pending = self._pending
        wanted = pending[:count] + (pending[count:][-1:] if with_newest else [])
        seen, found = [each for each in wanted if len(each.look)], {}
        if self._search and seen:
            columns, due = self._search.columns, sum(len(each.look) for each in pending[:count])
            last = columns[-1].weight if with_newest else self._search.finish(self._memory.tally)
            weights = hindsight(columns, last, self._memory.tally, due) if due else []
            opinions = Opinions.of(
                columns[:due] + columns[-1:] * (len(seen) - due), weights + [last] * (len(seen) - due)
            )
            choice = choose(opinions.tempered(self._scene.features), self._scene)
            found = dict(
                zip(seen, zip(choice.segment.tolist(), choice.confidence.tolist(), strict=True), strict=True)
            )
            if due:
                self._untold.append((Looks.joined([each.look for each in seen[:due]]), opinions.first(due)))
            del columns[:due]
        del pending[:count]
        if len(self._untold) >= LOOKS_PER_CLUE:
            self._teach()
        return [self._estimate(each, *found.get(each, (UNMATCHED, math.nan))) for each in wanted]

    def _estimate(self, one: _Pending, segment: int, confidence: float) -> Estimate:
        if segment == UNMATCHED and len(one.look):
            segment = int(places_at(self._scene, one.corrected_px, one.viewing)[0])
            confidence *= 1 if segment == UNMATCHED else PLACE_CONFIDENCE
        return Estimate(one.index, one.start_ms, segment, confidence)

    def _teach(self) -> None:
        if self._search and self._untold:
            looks, opinions = zip(*self._untold, strict=True)
            for clue in clues_of(Looks.joined(looks), Opinions.joined(opinions), self._search.habits):
                self._memory.learn(clue)
        self._untold = []

    def _warm_up(self) -> None:
        """Sample the lines and load the compiled code."""
        wait_until_compiled()
        search, centre_px = self._start(), np.array([self._scene.view.middle_px])
        search.add(Looks.of(Fixations(np.zeros(1), np.zeros(1), centre_px), self._scene, Viewing.still(1), 0))
        choose(Opinions.of(search.columns, [search.columns[0].weight]), self._scene)
