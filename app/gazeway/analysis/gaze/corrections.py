"""Which correction holds when."""

from dataclasses import dataclass

from gazeway.analysis.gaze.mapping import mapped_session
from gazeway.analysis.gaze.settings import GazeSettings
from gazeway.quality.correction import Correction, fit_correction
from gazeway.quality.validation import validate
from gazeway.sessions.model import Session, StoredValidation


@dataclass(frozen=True)
class CorrectionChange:
    t_ms: float
    correction: Correction | None


def correction_changes(session: Session, settings: GazeSettings) -> list[CorrectionChange]:
    """List the changes of correction in order of time.

    A correction holds from its validation's end, and never across a fresh start.
    """
    if not settings.correction:
        return []
    changes = [CorrectionChange(t_ms, None) for t_ms in fresh_starts_ms(session)]
    changes += [
        CorrectionChange(stored.end_ms, own_correction(session, stored, settings))
        for stored in session.validations
        if stored.decision == "accepted" and not stored.is_check
    ]
    return sorted(changes, key=lambda change: change.t_ms)


def fresh_starts_ms(session: Session) -> list[float]:
    """The moments after which earlier validations say nothing: a new part, or a new calibration."""
    return [
        *(part.start_ms for part in session.parts),
        *(calibration.t_ms for calibration in session.calibrations if calibration.ok),
        # The operator may have calibrated in the tracker's own software, of which we hear nothing.
        *(stored.end_ms for stored in session.validations if stored.decision == "recalibrated"),
    ]


def own_correction(session: Session, stored: StoredValidation, settings: GazeSettings) -> Correction | None:
    """The stored one, fitted anew under another camera model, as it also took up the first model's error."""
    if not (stored.correction and settings.camera and session.header.head_mounted):
        return stored.correction
    gaze = mapped_session(session, settings.camera).gaze.between(stored.start_ms, stored.end_ms)
    screen = session.header.screen
    return fit_correction(validate(gaze, stored.targets, screen), screen)
