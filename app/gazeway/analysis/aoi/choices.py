"""What each trial's response named, and the looks that led up to it. docs/results.md has the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import measure
from gazeway.analysis.aoi.model import MOST_LISTED, AOIs, main_levels
from gazeway.analysis.trials import response_in
from gazeway.core.arrays import Ints, Objects
from gazeway.core.text import folded
from gazeway.sessions.model import Phase, Response, Trial

# Where a name is sought, the first level that has it wins.
_CHOICE_LEVELS = ("item", "drawn", "feature")
LOOKS = ("first", "last", "longest")


class _Names:
    """A stimulus's AOIs as plain arrays, which are quick to search for every trial."""

    def __init__(self, aois: AOIs) -> None:
        self.level, self.aoi, self.feature_id = (
            aois.frame[name].to_numpy(object) for name in ("level", "aoi", "feature_id")
        )
        self._layer_and_id = (aois.frame["layer"] + " " + aois.frame["feature_id"]).to_numpy(object)
        self.levels = [level.name for level in aois.levels]

    @cached_property
    def _folded(self) -> Objects:
        return np.array([folded(name) for name in self.aoi], object)

    def called(self, name: str, levels: Sequence[str]) -> Ints:
        """The AOIs with this name, id or "LAYER ID", at the first of these levels that has any."""
        if name:
            found = np.flatnonzero(
                (self.aoi == name) | (self.feature_id == name) | (self._layer_and_id == name)
            )
            found = found if len(found) else np.flatnonzero(self._folded == folded(name))
            for level in levels:
                if len(own := found[self.level[found] == level]):
                    return np.asarray(own)
        return np.empty(0, int)


_names: WeakKeyDictionary[AOIs, _Names] = WeakKeyDictionary()


def names_of(aois: AOIs) -> _Names:
    if aois not in _names:
        _names[aois] = _Names(aois)
    return _names[aois]


def chosen_name(response: Response | None) -> str:
    """What was clicked on. A click that hit nothing is stored under the name of its button."""
    if not response or response.kind != "click":
        return ""
    return response.hit if response.value == "left" and response.xy_px else response.value or response.hit


def task_phase(trial: Trial) -> tuple[Phase | None, Response | None]:
    """The phase that speaks for a trial, with its response: the last with a choice, or else with a task."""
    pairs = [(phase, response_in(trial, phase)) for phase in reversed(trial.phases)]
    return max(
        pairs,
        key=lambda pair: (bool(chosen_name(pair[1])), pair[0].task != "view", pair[1] is not None),
        default=(None, None),
    )


@dataclass(frozen=True, eq=False)
class TrialChoice:
    """A trial's task in terms of its stimulus's AOIs, each of which is a row of `aois.frame`."""

    trial: Trial
    aois: AOIs
    phase: Phase | None
    response: Response | None
    # Empty without a choice, or if it names no AOI. Several features may share a name.
    chosen: Ints
    target: Ints
    # The level of the first, last and longest look; empty on a stimulus with no AOIs.
    level: str

    @classmethod
    def of(cls, trial: Trial, aois: AOIs) -> "TrialChoice":
        names, (phase, response) = names_of(aois), task_phase(trial)
        chosen = names.called(name := chosen_name(response), _CHOICE_LEVELS)
        if name and response and response.hit_id:
            by_id = names.called(response.hit_id, ["feature"])
            # An id need only be unique in its layer.
            chosen = both if len(both := np.intersect1d(chosen, by_id)) else by_id
        target = names.called(trial.target, [*_CHOICE_LEVELS, *names.levels])
        named = [names.level[each[0]] for each in (chosen, target) if len(each)]
        levels = [*(each for each in named if each in _CHOICE_LEVELS), *main_levels(names.levels)[::-1], ""]
        return cls(trial, aois, phase, response, chosen, target, levels[0])

    @property
    def is_choice(self) -> bool:
        """Whether one AOI was chosen. The click that ends a search is no matter of choice."""
        return len(self.chosen) == 1 and self.phase is not None and self.phase.task != "search"

    @property
    def until_ms(self) -> float:
        """Looks after a choice did not lead to it."""
        return self.response.t_ms if self.response and chosen_name(self.response) else np.inf

    @cached_property
    def at_level(self) -> Ints:
        return np.flatnonzero(names_of(self.aois).level == self.level)

    @property
    def offered(self) -> Ints:
        """What the choice was made among. Empty without one, and where they are too many to list."""
        return self.at_level if self.is_choice and len(self.at_level) <= MOST_LISTED else self.chosen[:0]


class TrialChoices:
    """Some trials' decisions, with the hits of those among them whose gaze is measured.

    In every frame, `trial` is an index into `each`, and `aoi` a row of that trial's own AOIs.
    """

    def __init__(self, each: Sequence[TrialChoice], hits: Hits) -> None:
        self.each = each
        index = {decision.trial.number: at for at, decision in enumerate(each)}
        of_span = np.array(
            [
                (at := index[span.result.trial.number], span.first_aoi, span.phase is each[at].phase)
                for span in hits.spans
            ],
            int,
        ).reshape(-1, 3)
        rows = hits.rows[hits.rows["fixation"].to_numpy() >= 0]
        trial, first_aoi, in_task = of_span[rows["span"].to_numpy()].T
        self.rows = rows.assign(trial=trial, aoi=rows["aoi"].to_numpy() - first_aoi, in_task=in_task > 0)

    def _on(self, aois: Sequence[Ints]) -> pd.DataFrame:
        """The hits on these AOIs of each trial."""
        count = max((len(each.aois) for each in self.each), default=0)
        wanted = np.concatenate([np.empty(0, int), *(own + at * count for at, own in enumerate(aois))])
        return self.rows[np.isin(self.rows["trial"].to_numpy() * count + self.rows["aoi"].to_numpy(), wanted)]

    @cached_property
    def leading_up(self) -> pd.DataFrame:
        """The hits at each trial's level that began before its choice, in order of time."""
        rows = self._on([each.at_level for each in self.each])
        return rows[rows["start_ms"] < np.array([each.until_ms for each in self.each])[rows["trial"]]]

    @cached_property
    def attention(self) -> pd.DataFrame:
        """The measures of `leading_up`, indexed by trial and AOI."""
        return measure(self.leading_up, ["trial", "aoi"], ["dwell_ms", "fixations", "visits"])

    @cached_property
    def on_target(self) -> dict[Any, dict[Any, float]]:
        """By measure and trial, the attention to the target in the phase of the task."""
        rows = self._on([each.target for each in self.each])
        found = measure(rows[rows["in_task"]], ["trial"], ["first_look_ms", "dwell_ms"])
        return {name: dict(values.items()) for name, values in found.items()}

    @cached_property
    def looks(self) -> dict[str, dict[int, int]]:
        """For each of LOOKS, its AOI by trial."""
        rows = self.leading_up
        fresh = rows[~rows["carried_over"]][::-1]
        # Rounded, so that the clock's noise breaks no tie. The name does, as it knows nothing of the choice.
        ranked = sorted(
            (-round(dwell_ms, 3), names_of(self.each[trial].aois).aoi[aoi], trial, aoi)
            for (trial, aoi), dwell_ms in zip(self.attention.index, self.attention["dwell_ms"], strict=True)
        )
        return {
            "first": dict(zip(fresh["trial"], fresh["aoi"], strict=True)),
            "last": dict(zip(rows["trial"], rows["aoi"], strict=True)),
            "longest": {trial: aoi for _, _, trial, aoi in reversed(ranked)},
        }
