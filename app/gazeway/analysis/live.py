"""What is being looked at on a map, while it is looked at."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeway.analysis.settings import DEFAULT_SETTINGS, Settings
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.navigation import ViewTrack
from gazeway.core.plan import Task
from gazeway.core.view import View
from gazeway.fixations.live import LiveDetector
from gazeway.fixations.methods import DETECTORS
from gazeway.fixations.moving import detect_on_map
from gazeway.matching.methods import MATCHERS, default_matcher
from gazeway.matching.route.evidence import KnownLooks
from gazeway.matching.route.live import Estimate, LiveMatcher, Memory
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.scene import UNMATCHED, Scene
from gazeway.matching.viewing import Viewing
from gazeway.quality.correction import ErrorLeft

# Before the oldest gaze, to tell whether the map had come to rest by then.
_VIEWS_KEPT_MS = 1000.0


@dataclass(frozen=True)
class Sighting:
    """A fixation's feature. Where it has none, the texts are empty."""

    start_ms: float
    feature_id: str
    feature_name: str
    layer: str
    confidence: float


class LiveTrial:
    """Matches live gaze on the screen to features, by the matcher that the task calls for."""

    def __init__(
        self,
        scene: Scene,
        task: Task,
        detector: str,
        error: ErrorLeft = ErrorLeft(),  # noqa: B008 (it is frozen)
        settings: Settings = DEFAULT_SETTINGS,
        earlier: "LiveTrial | None" = None,
    ) -> None:
        """`earlier` is the participant's last trial, which is over. What all before taught is handed on."""
        self.scene, self._error = scene, error
        self._method = default_matcher(task)
        self._parameters = settings.parameters(self._method)
        route = settings.parameters("route")
        assert isinstance(route, RouteParameters)
        self._memory: Memory = earlier._memory if earlier else Memory(route)
        if earlier:
            earlier.finish()
        # Another result means another validation, and with it another correction of the gaze.
        if not earlier or earlier._error.accuracy_deg != error.accuracy_deg:
            known = KnownLooks.summed_up(error.accuracy_deg, error.offset_px, scene.screen)
            self._memory.validated(known, scene.screen)
        self._follower = LiveMatcher(scene, self._memory) if self._method == "route" else None
        self._changes: deque[tuple[float, View]] = deque([(-np.inf, scene.view)])
        self._track, self._has_moved = ViewTrack(scene.view), False
        detect, parameters = DETECTORS[detector].detect, settings.parameters(detector)

        def on_screen(gaze: Gaze) -> Fixations:
            return detect(gaze, scene.screen, parameters)

        self.detector = LiveDetector(lambda gaze: detect_on_map(gaze, self._track, scene.screen, on_screen))
        # The sightings that later fixations can no longer change.
        self.settled: list[Sighting] = []

    def move(self, changes: Sequence[tuple[float, View]]) -> None:
        """Further views, each from its time on."""
        self._changes += changes
        while len(self._changes) > 1 and self._changes[1][0] < self.detector.kept_from_ms - _VIEWS_KEPT_MS:
            self._changes.popleft()
        self._has_moved = True

    def add(self, gaze: Gaze) -> list[Sighting]:
        """The best guess for each fixation that this gaze reveals."""
        if self._has_moved:
            self._track, self._has_moved = ViewTrack(self.scene.view, self._changes), False
        fixations = self.detector.add(gaze)
        views = [self._track.at(t_ms) for t_ms in fixations.middle_ms]
        if not self._follower:
            sightings = self._each_by_itself(fixations, views) if views else []
            self.settled += sightings
            return sightings
        rows = zip(fixations.xy_px, fixations.start_ms, views, strict=True)
        updates = [self._follower.add(*row) for row in rows]
        self.settled += [self._of(estimate) for update in updates for estimate in update.settled]
        return [self._of(update.newest) for update in updates]

    def finish(self) -> list[Sighting]:
        """Every sighting, with the benefit of hindsight."""
        self.settled += map(self._of, self._follower.flush() if self._follower else ())
        return self.settled

    def _each_by_itself(self, fixations: Fixations, views: list[View]) -> list[Sighting]:
        seen = Viewing.through(self.scene.view, views)
        viewing = Viewing(seen.zoom, seen.shift_px, self._error.accuracy_deg, self._error.offset_px)
        matches = MATCHERS[self._method].match(fixations, self.scene, self._parameters, viewing)
        return list(map(self._sighting, fixations.start_ms, matches.segment, matches.confidence))

    def _of(self, estimate: Estimate) -> Sighting:
        return self._sighting(estimate.start_ms, estimate.segment, estimate.confidence)

    def _sighting(self, start_ms: float, row: int, confidence: float) -> Sighting:
        network = self.scene.network
        columns = network.feature_ids, network.names, network.layers
        feature_id, name, layer = ("" if row == UNMATCHED else column[row] for column in columns)
        return Sighting(float(start_ms), feature_id, name, layer, float(confidence))
