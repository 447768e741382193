"""What a catalog adds to a trial: each fixation's region, the patterns of browsing, and the choice."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from gazeway.analysis.aoi.catalogs import catalog_levels
from gazeway.analysis.aoi.drawn import furniture_at
from gazeway.analysis.aoi.model import Level, Located
from gazeway.analysis.trials import TrialResult, response_in
from gazeway.catalog.patterns import Patterns, find_patterns
from gazeway.core.arrays import Ints, Objects
from gazeway.sessions.model import Session, Trial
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
    # At most one for each phase.
    choices: tuple[Choice, ...]

    @cached_property
    def patterns(self) -> tuple[Patterns, ...]:
        """One for each phase."""
        gaze, screen, parameters = self.gaze.on_screen, self.header.screen, self.settings.patterns
        return tuple(
            find_patterns(gaze, self.catalog, screen, phase.start_ms, phase.end_ms, parameters)
            for phase in self.trial.phases
        )

    @property
    def choice(self) -> Choice | None:
        """The last, if the trial asked more than once."""
        return self.choices[-1] if self.choices else None

    def own_levels(self) -> list[Level]:
        return catalog_levels(self.catalog)

    @property
    def own_shapes_px(self) -> Objects:
        return np.asarray(shapely.box(*self.catalog.boxes_px.T))

    def own_parts(self, method: str) -> Located:
        return Located({"own": self.region})

    def fixation_columns(self) -> dict[str, Any]:
        items = self.catalog.items
        names = [
            (items[region.item].widest_category, items[region.item].name, region.kind)
            for region in self.catalog.regions
        ]
        looked_at = np.array([*names, ("", "", "")], object)[self.region]
        return dict(zip(("category", "item", "region"), looked_at.T, strict=True))

    def match_columns(self, method: str) -> dict[str, Any]:
        item = self.fixation_columns()["item"]
        return {"method": "region", "feature_id": item, "feature_name": item}


def analyze_catalog(common: TrialResult, catalog: CatalogStimulus, session: Session) -> CatalogResult:
    xy_px, margin_px = (
        common.fixations.xy_px,
        common.settings.patterns.margin_deg * session.header.screen.px_per_deg,
    )
    region = np.where(furniture_at(common.furniture, xy_px) < 0, catalog.region_at(xy_px, margin_px), -1)
    found = CatalogResult(
        **vars(common), catalog=catalog, region=region, choices=_choices(common.trial, catalog)
    )
    return replace(found, region=found.mended("own", region))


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
