"""All that is known of how good a session's gaze is."""

from dataclasses import dataclass

import pandas as pd

from gazeway.analysis.gaze.mapping import mapped_session
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.gaze.validations import MeasuredValidation, measure_validations
from gazeway.analysis.settings import DEFAULT_SETTINGS, Settings
from gazeway.analysis.tracker_error import tracker_fit
from gazeway.matching.route.session_error import ErrorCourse
from gazeway.sessions.model import Session


@dataclass(frozen=True, eq=False)
class SessionQuality:
    validations: list[MeasuredValidation]
    trials: pd.DataFrame
    fit_error_px: float  # of the markers, in the median scene frame
    error: ErrorCourse


def session_quality(session: Session, settings: Settings = DEFAULT_SETTINGS) -> SessionQuality:
    return SessionQuality(
        measure_validations(session, settings),
        trial_quality(session, settings),
        mapped_session(session, settings.camera).fit_error_px,
        tracker_fit(session, settings).error.course,
    )
