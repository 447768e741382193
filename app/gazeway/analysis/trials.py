"""What every trial has, whatever it showed: gaze, and fixations by phase."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np

from gazeway.analysis.gaze.on_screen import DOUBTFUL_MARKERS, ScreenGaze, screen_gaze
from gazeway.analysis.settings import Settings
from gazeway.core.arrays import Bools, Ints
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.navigation import ViewTrack
from gazeway.fixations.methods import DETECTORS
from gazeway.fixations.moving import detect_on_map
from gazeway.matching.scene import Matches
from gazeway.sessions.model import Header, Phase, Response, Session, ShownStimulus, Trial
from gazeway.stimuli.maps import MapStimulus

Columns = TypeVar("Columns", Fixations, Matches)


@dataclass(frozen=True, eq=False)
class TrialResult:
    """MapResult and CatalogResult add what the fixations were on."""

    header: Header
    trial: Trial
    shown: ShownStimulus
    detector: str
    # The whole trial's, also while a page of instructions covered the stimulus.
    gaze: ScreenGaze
    # Only while the stimulus was on screen.
    fixations: Fixations
    # For each fixation, an index into `trial.phases`.
    phase_index: Ints

    @property
    def by_phase(self) -> list[Fixations]:
        return [self.fixations[self.phase_index == index] for index in range(len(self.trial.phases))]

    @property
    def two_markers(self) -> Bools:
        """The fixations with a sample that only two markers placed."""
        gaze, fixations = self.gaze, self.fixations
        if gaze.marker_count is None:
            return np.zeros(len(fixations), bool)
        doubtful_ms = gaze.t_ms[gaze.valid & (gaze.marker_count == DOUBTFUL_MARKERS)]
        return np.searchsorted(doubtful_ms, fixations.end_ms) > np.searchsorted(
            doubtful_ms, fixations.start_ms
        )


def joined(parts: Sequence[Columns]) -> Columns:
    columns = (np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(parts[0]))
    return type(parts[0])(*columns)


def response_in(trial: Trial, phase: Phase) -> Response | None:
    """A response ends its phase, so it may fall on the phase's very end."""
    return next((each for each in trial.responses if phase.start_ms < each.t_ms <= phase.end_ms), None)


def detect_fixations(session: Session, trial: Trial, settings: Settings) -> TrialResult:
    """Each phase by itself, so that no fixation reaches into the next."""
    header = session.header
    gaze = screen_gaze(session, trial.start_ms, trial.end_ms, settings)
    detector = settings.detector_for(header.plan)
    detect, parameters = DETECTORS[detector].detect, settings.parameters(detector)
    # A trial can end before its first phase; it then has one empty stretch.
    seen = gaze.on_screen
    stretches = [seen.between(phase.start_ms, phase.end_ms) for phase in trial.phases] or [seen.between(0, 0)]
    shown = session.stimuli[trial.stimulus]

    def on_screen(part: Gaze) -> Fixations:
        return detect(part, header.screen, parameters)

    if trial.views and isinstance(shown.stimulus, MapStimulus):
        track = ViewTrack(shown.stimulus.view, trial.views)
        by_phase = [detect_on_map(part, track, header.screen, on_screen) for part in stretches]
    else:
        by_phase = [on_screen(part) for part in stretches]
    phase_index = np.repeat(np.arange(len(by_phase)), [len(fixations) for fixations in by_phase])
    return TrialResult(header, trial, shown, detector, gaze, joined(by_phase), phase_index)
