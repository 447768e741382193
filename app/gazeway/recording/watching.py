"""Matches the gaze of a session under way, for the operator's eyes. Nothing of it is recorded."""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TYPE_CHECKING

import numpy as np

from gazeway.core.arrays import Objects
from gazeway.core.gaze import Gaze
from gazeway.core.plan import Task
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.matching.route.compiling import compile_ahead, is_compiling
from gazeway.quality.correction import ErrorLeft
from gazeway.recording.connection import Connection
from gazeway.stimuli.displays import Display, Stimulus, StimulusDisplay
from gazeway.stimuli.maps import MapStimulus

if TYPE_CHECKING:
    from gazeway.analysis.live import LiveTrial, Sighting

_TURN_S = 0.05
# A feature stays lit across saccades and blinks.
_LIT_S = 1.0


@dataclass(frozen=True, eq=False)
class LiveHighlight:
    sighting: "Sighting"
    feature_map: Objects
    # All of that name, as a street is often many short features.
    namesakes_map: Objects


@dataclass(frozen=True, eq=False)
class _Phase:
    display: StimulusDisplay
    onset_s: float
    changes: SimpleQueue[tuple[float, View]]


def warm_up(stimuli: Iterable[Stimulus], screen: Screen) -> None:
    """Load the matchers, which would else take the processor during the first trial. It never raises.

    A session does not wait for `route` to be compiled: until then, nothing is lit while a route is followed.
    """
    try:
        if maps := [each for each in stimuli if isinstance(each, MapStimulus)]:
            compile_ahead()
            _prepare(next((each for each in maps if each.route), maps[0]), screen)
    except Exception:
        logging.getLogger(__name__).exception("The live matcher could not be prepared")


def _prepare(stimulus: MapStimulus, screen: Screen) -> None:
    from gazeway.analysis.live import LiveTrial
    from gazeway.analysis.maps import prepare_map

    # A rehearsal with a few looks reaches all that is compiled or indexed on first use.
    t_ms = np.arange(0.0, 900, 10)
    gaze = Gaze(t_ms, stimulus.view.middle_px + np.outer(t_ms // 300, (screen.px_per_deg, 0)))
    tasks: list[Task] = ["view", "follow"] if stimulus.route and not is_compiling() else ["view"]
    for task in tasks:
        LiveTrial(prepare_map(stimulus, screen).scene, task, "adaptive").add(gaze)


class Watcher:
    """Finds the feature being looked at.

    Works on a thread of its own, which only reads the gaze. Every method returns at once.
    """

    def __init__(self, connection: Connection, detector: str, error_left: Callable[[], ErrorLeft]) -> None:
        self._connection, self._detector, self._error_left = connection, detector, error_left
        self._phase: _Phase | None = None
        self._next_map: MapStimulus | None = None
        self._prepared: MapStimulus | None = None
        self._trial: tuple[_Phase, LiveTrial] | None = None
        self._lit: tuple[_Phase, LiveHighlight | None] | None = None
        self._failed: _Phase | None = None
        self._stopping = threading.Event()

    @property
    def highlight(self) -> LiveHighlight | None:
        lit, trial = self._lit, self._trial
        if not (lit and trial and lit[0] is self._phase):
            return None
        return (
            lit[1] if self._connection.clock() - trial[1].detector.fixating_until_ms / 1000 < _LIT_S else None
        )

    @property
    def has_failed(self) -> bool:
        """Whether matching has failed in the phase on screen. The next one starts afresh."""
        return self._failed is not None and self._failed is self._phase

    def start(self) -> None:
        threading.Thread(target=self._run, name="live matching", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def show(self, display: Display, onset_s: float, upcoming: Iterable[Display] = ()) -> None:
        """The next map among `upcoming` is prepared while none is on screen."""
        self._next_map = next(filter(None, map(_map_of, upcoming)), None)
        if not isinstance(display, StimulusDisplay) or not _map_of(display):
            self._phase = None
        elif display.view is None:
            self._phase = _Phase(display, onset_s, SimpleQueue())
        elif self._phase:
            self._phase.changes.put((onset_s * 1000, display.view))

    def poll(self) -> None:
        phase = self._phase
        try:
            if phase and phase is not self._failed:
                self._match(phase)
            elif not phase and (stimulus := self._next_map) and stimulus is not self._prepared:
                self._prepared = stimulus
                _prepare(stimulus, self._connection.screen)
        # Whatever goes wrong here, the session goes on.
        except Exception:
            logging.getLogger(__name__).exception("Live matching failed")
            self._failed, self._lit = phase, None

    def _run(self) -> None:
        while not self._stopping.wait(_TURN_S):
            self.poll()

    def _match(self, phase: _Phase) -> None:
        from gazeway.analysis.live import LiveTrial
        from gazeway.analysis.maps import prepare_map

        connection, stimulus = self._connection, _map_of(phase.display)
        assert stimulus
        if not self._trial or self._trial[0] is not phase:
            scene = prepare_map(stimulus, connection.screen).scene
            task, earlier = phase.display.phase.task, self._trial[1] if self._trial else None
            self._trial = phase, LiveTrial(scene, task, self._detector, self._error_left(), earlier=earlier)
        trial = self._trial[1]
        gaze = connection.recent_gaze().between(phase.onset_s * 1000, float("inf"))
        if changes := [phase.changes.get() for _ in range(phase.changes.qsize())]:
            trial.move(changes)
        for sighting in trial.add(gaze)[-1:]:
            network = trial.scene.network
            rows = (network.feature_ids == sighting.feature_id) & (network.layers == sighting.layer)
            named = network.names == sighting.feature_name if sighting.feature_name else rows
            lit = LiveHighlight(sighting, network.segments[rows], network.segments[named])
            self._lit = phase, lit if sighting.layer else None


def _map_of(display: Display) -> MapStimulus | None:
    stimulus = display.stimulus if isinstance(display, StimulusDisplay) else None
    return stimulus if isinstance(stimulus, MapStimulus) else None
