"""What a map adds to a trial: each fixation's feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from gazeway.analysis.settings import AUTO, Settings, check_matcher
from gazeway.analysis.trials import TrialResult, joined
from gazeway.core.arrays import Bools, Floats, Objects
from gazeway.core.navigation import ViewTrack
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.fixations.moving import middle_ms
from gazeway.matching.methods import MATCHERS
from gazeway.matching.scene import Matches, Scene
from gazeway.matching.viewing import Viewing
from gazeway.quality.correction import ErrorLeft
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.network import build_network, on_route
from gazeway.stimuli.streets import DEFAULT_STREETS, StreetParameters


@dataclass(frozen=True, eq=False)
class PreparedMap:
    scene: Scene
    # For each segment; None on a map with no route.
    on_route: Bools | None


class TrialMatches(Mapping[str, Matches]):
    """By matcher, and under AUTO what each phase's own matcher found. Each is computed when first asked for.

    Each phase is matched by itself: an overview must not steer the matches of the task after it.
    """

    def __init__(self, common: TrialResult, scene: Scene, viewing: Viewing, settings: Settings) -> None:
        self._common, self._scene, self._viewing, self._settings = common, scene, viewing, settings
        self._by_phase: dict[tuple[str, int], Matches] = {}
        self._whole: dict[str, Matches] = {}

    def __getitem__(self, method: str) -> Matches:
        if method not in self._whole:
            parts = [self.of_phase(name, index) for index, name in enumerate(self.phase_methods(method))]
            self._whole[method] = joined(parts or [Matches.none(0)])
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
            self._by_phase[method, index] = MATCHERS[method].match(
                self._common.fixations[rows],
                self._scene,
                self._settings.parameters(method),
                self._viewing[rows],
            )
        return self._by_phase[method, index]


@dataclass(frozen=True, eq=False)
class MapResult(TrialResult):
    stimulus: MapStimulus
    map: PreparedMap
    track: ViewTrack
    # For each fixation, the view at its middle. Its `xy_px` is the place looked at, in that view.
    views: tuple[View, ...]
    viewing: Viewing
    matches: TrialMatches

    def view_at(self, t_ms: float) -> View:
        return self.track.at(t_ms)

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
        """The 2012 paper's measure: the share of scored fixations on the route. NaN if there is none."""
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
        )
    return prepared


def analyze_map(
    common: TrialResult, stimulus: MapStimulus, settings: Settings, error: ErrorLeft
) -> MapResult:
    prepared = prepare_map(stimulus, common.header.screen, settings.streets)
    track = ViewTrack(stimulus.view, common.trial.views)
    views = tuple(map(track.at, middle_ms(common.fixations)))
    viewing = replace(
        Viewing.through(stimulus.view, views), accuracy_deg=error.accuracy_deg, offset_px=error.offset_px
    )
    matches = TrialMatches(common, prepared.scene, viewing, settings)
    return MapResult(
        **vars(common),
        stimulus=stimulus,
        map=prepared,
        track=track,
        views=views,
        viewing=viewing,
        matches=matches,
    )
