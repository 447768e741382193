"""From gaze on a catalog to nested, labelled intervals and the counts that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from gazeway.catalog.baselines import SPEED_CLASSES, classify_speeds, find_bigrams
from gazeway.catalog.graph import ContentGraph, build_graph
from gazeway.catalog.labels import Intervals, label_intervals
from gazeway.catalog.scale_space import ScaleSpace, find_saccades
from gazeway.catalog.triplets import ORDERED_WORDS, WORDS, Word, find_triplets
from gazeway.core.arrays import Floats, Ints
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.gaze import Gaze
from gazeway.core.parameters import Parameters
from gazeway.core.screen import Screen
from gazeway.stimuli.catalogs import CatalogStimulus

Method = Literal["triplets", "bigrams", "saccades", "attention"]


class PatternParameters(Parameters):
    finest_scale_ms: float = Field(
        default=10.0,
        ge=4,
        le=40,
        title="Finest scale",
        description="The width of the Gaussian under which single saccades are found.",
    )
    second_scale_ms: float = Field(
        default=80.0,
        gt=40,
        le=2000,
        title="Second scale",
        description="The width at which saccades begin to merge. Each further scale is twice as wide.",
    )
    scales: int = Field(
        default=6,
        ge=2,
        le=10,
        title="Scales",
        description="How many scales there are, the finest included.",
    )
    min_saccade_deg: float = Field(
        default=0.7,
        ge=0.1,
        le=10,
        title="Smallest saccade",
        description="A smaller shift does not end an interval, however clean the recording.",
    )
    max_gap_ms: float = Field(
        default=40.0,
        ge=0,
        le=1000,
        title="Longest gap",
        description="Gaze that is lost for longer is taken for a blink, which holds no saccade.",
    )
    margin_deg: float = Field(
        default=0.5,
        ge=0,
        le=5,
        title="Margin",
        description="Gaze this close to a region counts for the nearest one.",
    )
    order_by: str = Field(
        default="",
        max_length=200,
        title="Order by",
        description="A column of numbers, such as price or rank. Triplets then tell a move to the next "
        "higher or lower item from a jump.",
    )

    @property
    def words(self) -> tuple[Word, ...]:
        return ORDERED_WORDS if self.order_by else WORDS

    @property
    def scales_ms(self) -> tuple[float, ...]:
        return self.finest_scale_ms, *(self.second_scale_ms * 2**step for step in range(self.scales - 1))


class Events(NamedTuple):
    """What one method counts, in order of time."""

    t_ms: Floats
    feature: Ints
    dimensions: int

    def counts(self, windows_ms: Floats) -> Floats:
        """Counts (k, d) from the start up to, but not at, the end of each of the windows (k, 2)."""
        spans = np.searchsorted(self.t_ms, np.reshape(windows_ms, (-1, 2)))
        counts = [np.bincount(self.feature[first:past], minlength=self.dimensions) for first, past in spans]
        return np.array(counts, float).reshape(-1, self.dimensions)


@dataclass(frozen=True, eq=False)
class Patterns:
    graph: ContentGraph
    scales_ms: tuple[float, ...]
    levels: tuple[Intervals, ...]  # for each scale, finest first
    events: Mapping[Method, Events]

    def features(self, method: Method, windows_ms: Floats) -> Floats:
        if method not in self.events:
            raise GazewayError(f'There is no method "{method}". {suggest(method, self.events)}')
        return self.events[method].counts(windows_ms)


def _scale_space(gaze: Gaze, screen: Screen, parameters: PatternParameters) -> ScaleSpace:
    limits = parameters.model_dump(include={"min_saccade_deg", "max_gap_ms"})
    return find_saccades(gaze, screen, parameters.scales_ms, **limits)


def _speeds(space: ScaleSpace, parameters: PatternParameters) -> Events:
    return Events(*classify_speeds(space.saccades), parameters.scales * SPEED_CLASSES)


def find_speeds(gaze: Gaze, screen: Screen, parameters: PatternParameters) -> Events:
    """The events of the method `saccades`, which needs no catalog."""
    return _speeds(_scale_space(gaze, screen, parameters), parameters)


def find_patterns(
    gaze: Gaze,
    catalog: CatalogStimulus,
    screen: Screen,
    start_ms: float,
    end_ms: float,
    parameters: PatternParameters,
) -> Patterns:
    """Divide gaze into intervals at each scale.

    At every scale the intervals cover the span exactly. With no gaze there is one, on no region.
    """
    space = _scale_space(gaze.between(start_ms, end_ms), screen, parameters)
    graph = build_graph(catalog, parameters.order_by)
    regions = catalog.region_at(space.places_px, parameters.margin_deg * screen.px_per_deg)
    edges_ms = [np.concatenate([[start_ms], saccades.t_ms, [end_ms]]) for saccades in space.saccades]
    levels = label_intervals(edges_ms, regions, graph)
    events: dict[Method, Events] = {
        "triplets": Events(*find_triplets(levels, graph), len(parameters.words)),
        "bigrams": Events(*find_bigrams(levels[0].start_ms, regions, catalog), len(catalog.items) ** 2),
        "saccades": _speeds(space, parameters),
    }
    return Patterns(graph, parameters.scales_ms, levels, events)
