"""What a map adds to a trial: each fixation's feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.drawn import Furniture
from gazeway.analysis.aoi.labels import MapLabels
from gazeway.analysis.aoi.maps import map_furniture, map_levels
from gazeway.analysis.aoi.model import Level, Located
from gazeway.analysis.edits.fitting import KEPT
from gazeway.analysis.gaze.validations import error_left
from gazeway.analysis.settings import AUTO, check_matcher
from gazeway.analysis.trials import TrialResult, joined
from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.gaze import Fixations
from gazeway.core.navigation import ViewTrack
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.matching.methods import MATCHERS
from gazeway.matching.scene import Matches, Scene
from gazeway.matching.viewing import Viewing
from gazeway.sessions.model import Session
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.network import build_network, on_route
from gazeway.stimuli.projections import crs_code
from gazeway.stimuli.streets import DEFAULT_STREETS, StreetParameters

# A less likely line would only clutter a figure.
_LEAST_DRAWN = 0.03


@dataclass(frozen=True, eq=False)
class PreparedMap:
    scene: Scene
    # For each segment; None on a map with no route.
    on_route: Bools | None
    labels: MapLabels
    # Its own AOIs, once they have been asked for.
    levels: list[Level] = field(default_factory=list)


class TrialMatches(Mapping[str, Matches]):
    """By matcher, and under AUTO what each phase's own matcher found. Each is computed when first asked for.

    Each phase has a path of its own: an overview must not steer the matches of the task after it.
    `of_phase` gives the matcher's own work, without what was reassigned by hand.
    """

    def __init__(self, result: "MapResult") -> None:
        # A copy, so that the result that keeps these matches is freed without the garbage collector.
        self._common, self._scene, self._viewing = replace(result), result.map.scene, result.viewing
        self._settings = result.settings
        self._by_hand = result.by_hand["own"]
        self._by_phase: dict[tuple[str, int], Matches] = {}
        self._whole: dict[str, Matches] = {}

    def __getitem__(self, method: str) -> Matches:
        if method not in self._whole:
            parts = [self.of_phase(name, index) for index, name in enumerate(self.phase_methods(method))]
            self._whole[method] = self._mended(joined(parts or [Matches.none(0)]))
        return self._whole[method]

    def __contains__(self, method: object) -> bool:
        return method == AUTO or method in MATCHERS

    def __iter__(self) -> Iterator[str]:
        return iter((AUTO, *MATCHERS))

    def __len__(self) -> int:
        return len(MATCHERS) + 1

    def phase_methods(self, method: str) -> list[str]:
        """The matcher that `method` stands for in each phase."""
        is_auto = check_matcher(method) == AUTO
        return [
            self._settings.matcher_for(phase.task) if is_auto else method
            for phase in self._common.trial.phases
        ]

    def of_phase(self, method: str, index: int) -> Matches:
        if (method, index) not in self._by_phase:
            rows = self._common.phase_index == index
            viewing = self._viewing[rows]
            self._by_phase[method, index] = self._matched(method, index, rows)
            # The other matchers say which way was followed, whatever name the eyes passed over.
            if method == "nearest" and self._common.stimulus.labels:
                found, xy_px = self._by_phase[method, index], self._common.on_map.xy_px[rows]
                self._common.map.labels.give_to_named(
                    found, self._common.label_part[rows], xy_px, self._scene, viewing
                )
        return self._by_phase[method, index]

    def _matched(self, method: str, index: int, rows: Bools) -> Matches:
        result, viewing, matcher = self._common, self._viewing[rows], MATCHERS[method]
        fixations, is_shifted = result.on_map[rows], result.shifted[rows].any()
        if method == "route" and index in result.followed and not is_shifted:
            # A copy, since the session's fit is shared. Distances count from the positions that are listed.
            found = joined([result.followed[index]])
            tied = self._scene.matches(result.fixations.xy_px[rows], found.segment, viewing)
            return replace(found, distance_px=tied.distance_px, point_px=tied.point_px)
        correction_px = (result.measured_px - result.fixations.xy_px)[rows]
        if matcher.lines_only:
            # The 2012 methods are there for comparison, so they get no help from `route`.
            fixations = replace(fixations, xy_px=fixations.xy_px + correction_px)
        elif is_shifted or correction_px.any():
            # The offset that the validation left has already been taken out.
            viewing = replace(viewing, offset_px=None)
        return matcher.match(fixations, self._scene, self._settings.parameters(method), viewing)

    def _mended(self, matches: Matches) -> Matches:
        """Write the reassignments into `matches`. Such a fixation keeps its corrected place."""
        rows = np.flatnonzero(self._by_hand != KEPT)
        if len(rows):
            xy_px = self._common.fixations.xy_px[rows]
            matches.reassign(rows, self._scene.matches(xy_px, self._by_hand[rows], self._viewing[rows]))
        return matches


@dataclass(frozen=True, eq=False)
class MapResult(TrialResult):
    stimulus: MapStimulus
    map: PreparedMap
    track: ViewTrack
    # For each fixation, the view at its middle. Its `xy_px` is the place looked at, in that view.
    views: tuple[View, ...]
    viewing: Viewing
    # By a phase's index: what `route` found there when it was fitted to the whole session.
    followed: Mapping[int, Matches] = field(default_factory=dict)

    @cached_property
    def on_map(self) -> Fixations:
        """The fixations as matchers get them. A look at the furniture is none at the map beneath it."""
        covered = self.furniture_hit >= 0
        return replace(self.fixations, xy_px=np.where(covered[:, None], np.nan, self.fixations.xy_px))

    @cached_property
    def matches(self) -> TrialMatches:
        return TrialMatches(self)

    @cached_property
    def furniture(self) -> Furniture:
        return super().furniture + map_furniture(self.stimulus, self.views, self.header.screen)

    @cached_property
    def label_part(self) -> Ints:
        """For each fixation, the label that it is on, or -1."""
        xy_px = self.fixations.xy_px
        is_elsewhere = (self.furniture_hit >= 0) | (self.by_hand["own"] != KEPT)
        return np.where(is_elsewhere, -1, self.map.labels.at(xy_px, self.views))

    def shapes_px(self, aoi: int) -> Objects:
        surface, parts = self.aois.parts_of(aoi)
        if surface != "label":
            return super().shapes_px(aoi)
        shown, shapes_px = self.map.labels.shown(self.stimulus.view)
        return np.asarray(shapes_px[np.isin(shown, parts)])

    def to_first_view(self, xy_px: Floats) -> Floats:
        return self.viewing.scene_from_screen(xy_px)

    @property
    def first_view_px(self) -> Floats:
        xy_px = self.fixations.xy_px
        return np.where(
            self.stimulus.view.holds(xy_px)[:, None], self.viewing.scene_from_screen(xy_px), np.nan
        )

    @property
    def zoom(self) -> Floats:
        return self.viewing.zoom

    def own_levels(self) -> list[Level]:
        if not self.map.levels:
            self.map.levels[:] = [*map_levels(self.stimulus, self.map.scene.network), self.map.labels.level]
        return self.map.levels

    @property
    def own_shapes_px(self) -> Objects:
        return self.map.scene.segments_px

    def own_parts(self, method: str) -> Located:
        matches = self.matches[method]
        parts = {"own": matches.segment, "street": matches.street_segment, "label": self.label_part}
        return Located(parts, matches.weighted)

    def phase_methods(self, method: str) -> list[str]:
        return self.matches.phase_methods(method)

    def stretches(self, phase_index: int) -> list[tuple[bytes, float, float]]:
        matches, scene = self.matches[AUTO], self.map.scene
        fixation, segment, probability = matches.weighted
        kept = (
            (self.phase_index[fixation] == phase_index)
            & (probability >= _LEAST_DRAWN)
            & scene.network.is_line[segment]
        )
        fixation, segment = fixation[kept], segment[kept]
        xy_px = np.where(np.isnan(matches.corrected_px), self.fixations.xy_px, matches.corrected_px)
        points = shapely.points(self.viewing.scene_from_screen(xy_px)[fixation])
        along = shapely.line_locate_point(scene.segments_px[segment], points, normalized=True)
        expected_ms = probability[kept] * self.fixations.duration_ms[fixation]
        lines = shapely.to_wkb(scene.network.segments[segment])
        return list(zip(lines.tolist(), along.tolist(), expected_ms.tolist(), strict=True))

    def fixation_columns(self) -> dict[str, Any]:
        x_map, y_map = self.xy_map.T
        return {"x_map": x_map, "y_map": y_map, "crs": crs_code(self.stimulus.crs_wkt)}

    def match_columns(self, method: str) -> dict[str, Any]:
        matches, network = self.matches[method], self.map.scene.network
        runner_up = replace(matches, segment=matches.runner_up)
        corrected_map = self.stimulus.own_from_screen(self.viewing.scene_from_screen(matches.corrected_px))
        return {
            "method": self.methods(method),
            "feature_id": matches.pick(network.feature_ids),
            "feature_name": matches.pick(network.names),
            "layer": matches.pick(network.layers),
            "distance_px": matches.distance_px,
            "on_route": pd.arrays.BooleanArray(self.on_route(method), ~self.scored),
            "confidence": matches.confidence,
            "runner_up_id": runner_up.pick(network.feature_ids),
            "runner_up_name": runner_up.pick(network.names),
            "runner_up_layer": runner_up.pick(network.layers),
            "rival": pd.array(matches.rival, "boolean"),
            "trial_rival": pd.array(np.full(len(matches), matches.rival.any()), "boolean"),
            "corrected_x_px": matches.corrected_px[:, 0],
            "corrected_y_px": matches.corrected_px[:, 1],
            "corrected_x_map": corrected_map[:, 0],
            "corrected_y_map": corrected_map[:, 1],
            "street": replace(matches, segment=matches.street_segment).pick(network.street_names),
            "street_confidence": matches.street_confidence,
        }

    @property
    def xy_map(self) -> Floats:
        """Each fixation's place on the map, through its own view."""
        return self.stimulus.view.map_from_screen(self.viewing.scene_from_screen(self.fixations.xy_px))

    def methods(self, method: str = AUTO) -> Objects:
        """For each fixation, the name of the matcher that `method` stands for."""
        return np.array(self.matches.phase_methods(method), object)[self.phase_index]

    @property
    def scored(self) -> Bools:
        """The fixations that can be right or wrong: those made while a route was to be followed."""
        has_route = self.map.on_route is not None
        following = np.array([has_route and phase.task == "follow" for phase in self.trial.phases], bool)
        return following[self.phase_index]

    def on_route(self, method: str) -> Bools:
        """The fixations that `method` matched to a segment of the route, in whatever phase."""
        if self.map.on_route is None:
            return np.zeros(len(self.fixations), bool)
        # The appended value answers for -1, an unmatched fixation.
        return np.append(self.map.on_route, False)[self.matches[method].segment]

    def score(self, method: str) -> float:
        """The 2012 paper's measure: the share of scored fixations that a matcher put on the route, or NaN."""
        phases = np.unique(self.phase_index[self.scored]).tolist()
        if self.map.on_route is None or not phases:
            return np.nan
        # The other phases need not be matched for this.
        names = self.matches.phase_methods(method)
        segment = np.hstack([self.matches.of_phase(names[index], index).segment for index in phases])
        return float(np.append(self.map.on_route, False)[segment].mean())


_prepared: WeakKeyDictionary[MapStimulus, PreparedMap] = WeakKeyDictionary()


def prepare_map(
    stimulus: MapStimulus, screen: Screen, streets: StreetParameters = DEFAULT_STREETS
) -> PreparedMap:
    """Built once for each stimulus in memory, so that a change of parameters is quick."""
    prepared = _prepared.get(stimulus)
    if prepared is None or prepared.scene.network.streets != streets:
        network = build_network(stimulus.layers, stimulus.crs_wkt, streets)
        prepared = _prepared[stimulus] = PreparedMap(
            Scene(network, stimulus.view, screen, stimulus.reach_map if stimulus.pan_zoom else None),
            None if stimulus.route is None else on_route(network, stimulus.route),
            MapLabels(stimulus, screen),
        )
    return prepared


def analyze_map(common: TrialResult, stimulus: MapStimulus, session: Session) -> MapResult:
    settings, error = common.settings, error_left(session, common.trial, common.settings)
    prepared = prepare_map(stimulus, common.header.screen, settings.streets)
    track = ViewTrack(stimulus.view, common.trial.views)
    views = tuple(map(track.at, common.fixations.middle_ms))
    viewing = replace(
        Viewing.through(stimulus.view, views), accuracy_deg=error.accuracy_deg, offset_px=error.offset_px
    )
    return MapResult(
        **vars(common),
        stimulus=stimulus,
        map=prepared,
        track=track,
        views=views,
        viewing=viewing,
    )
