"""What a catalog adds to a trial: each fixation's region, the patterns of browsing, and the choice."""

from dataclasses import dataclass

import numpy as np

from gazeway.analysis.settings import Settings
from gazeway.analysis.trials import TrialResult, response_in
from gazeway.catalog.measures import Looks, find_looks
from gazeway.catalog.patterns import Patterns, find_patterns
from gazeway.core.arrays import Ints
from gazeway.sessions.model import Trial
from gazeway.stimuli.catalogs import CatalogStimulus


@dataclass(frozen=True)
class Choice:
    item: int  # an index into the catalog's items
    t_ms: float
    phase_index: int


@dataclass(frozen=True, eq=False)
class CatalogResult(TrialResult):
    catalog: CatalogStimulus
    # For each fixation, an index into the catalog's regions, or -1.
    region: Ints
    # One of each for every phase.
    looks: tuple[Looks, ...]
    patterns: tuple[Patterns, ...]
    # At most one for each phase.
    choices: tuple[Choice, ...]

    @property
    def item(self) -> Ints:
        """For each fixation, an index into the catalog's items, or -1."""
        return np.array([*(region.item for region in self.catalog.regions), -1])[self.region]

    @property
    def choice(self) -> Choice | None:
        """The last, if the trial asked more than once."""
        return self.choices[-1] if self.choices else None


def analyze_catalog(common: TrialResult, catalog: CatalogStimulus, settings: Settings) -> CatalogResult:
    screen, parameters = common.header.screen, settings.patterns
    spans_ms = [(phase.start_ms, phase.end_ms) for phase in common.trial.phases]
    return CatalogResult(
        **vars(common),
        catalog=catalog,
        region=catalog.region_at(common.fixations.xy_px, parameters.margin_deg * screen.px_per_deg),
        looks=tuple(
            find_looks(fixations, catalog, screen, *span_ms, parameters.margin_deg)
            for fixations, span_ms in zip(common.by_phase, spans_ms, strict=True)
        ),
        patterns=tuple(
            find_patterns(common.gaze.on_screen, catalog, screen, *span, parameters) for span in spans_ms
        ),
        choices=_choices(common.trial, catalog),
    )


def _choices(trial: Trial, catalog: CatalogStimulus) -> tuple[Choice, ...]:
    names = [item.name for item in catalog.items]
    return tuple(
        Choice(names.index(response.value), response.t_ms, index)
        for index, phase in enumerate(trial.phases)
        if phase.task == "choose"
        and (response := response_in(trial, phase))
        and response.kind == "click"
        and response.value in names
    )
