"""A session's validations, measured from its samples."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from gazeway.analysis.gaze.corrections import fresh_starts_ms, own_correction
from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.gaze.settings import AS_RECORDED, GazeSettings
from gazeway.core.gaze import Gaze
from gazeway.quality.correction import Correction, ErrorLeft, left_after
from gazeway.quality.validation import Validation, validate
from gazeway.sessions.format.values import Record
from gazeway.sessions.model import Session, StoredValidation, Trial

_FIGURES = ("mean_deg", "worst_deg", "rms_s2s_deg", "std_deg", "loss", "corrected_mean_deg")
_COLUMNS = ("validation", "kind", "start_ms", "decision", "verdict", *_FIGURES, "correction", "held_out_deg")
_TARGET_PLACES = ("target", "target_x_px", "target_y_px", "x_px", "y_px")
_TARGET_FIGURES = ("target_accuracy_deg", "target_rms_s2s_deg", "target_std_deg", "target_loss")
TARGET_COLUMNS = [*_COLUMNS, *_TARGET_PLACES, *_TARGET_FIGURES]


@dataclass(frozen=True, eq=False)
class MeasuredValidation:
    stored: StoredValidation
    uncorrected: Validation
    # With the correction that held while it ran, which is never its own. This tests the trials before it.
    corrected: Validation
    # Its own, if it was accepted and corrections are on.
    correction: Correction | None

    @property
    def judged(self) -> Validation:
        """The validation as the operator saw it.

        Nine targets test the tracker, and a check tests the correction too.
        """
        return self.corrected if self.stored.is_check else self.uncorrected


def measure_validations(session: Session, settings: GazeSettings = AS_RECORDED) -> list[MeasuredValidation]:
    return [_measure(session, stored, settings) for stored in session.validations]


# By the validation's end. Many trials follow one.
_errors_left: WeakKeyDictionary[Session, dict[float, tuple[GazeSettings, ErrorLeft]]] = WeakKeyDictionary()


def error_left(session: Session, trial: Trial, settings: GazeSettings) -> ErrorLeft:
    """The error that is left at a trial, by the last nine targets accepted under the same calibration.

    A check's one target says too little of the rest of the screen.
    """
    # A resumed trial may hold a validation, and what counts is its last showing.
    start_ms = trial.phases[-1].start_ms if trial.phases else trial.start_ms
    since_ms = max((t_ms for t_ms in fresh_starts_ms(session) if t_ms <= start_ms), default=-np.inf)
    for stored in reversed(session.validations):
        if stored.decision == "accepted" and not stored.is_check and since_ms < stored.end_ms <= start_ms:
            known = _errors_left.setdefault(session, {})
            if stored.end_ms not in known or known[stored.end_ms][0] is not settings:
                measured = _measure(session, stored, settings)
                left = left_after(measured.uncorrected, measured.correction, session.header.screen)
                known[stored.end_ms] = settings, left
            return known[stored.end_ms][1]
    return ErrorLeft()


def _measure(session: Session, stored: StoredValidation, settings: GazeSettings) -> MeasuredValidation:
    gaze = screen_gaze(session, stored.start_ms, stored.end_ms, settings)
    applied = settings.correction and stored.decision == "accepted"
    return MeasuredValidation(
        stored,
        validate(Gaze(gaze.t_ms, gaze.uncorrected_px), stored.targets, session.header.screen),
        validate(gaze, stored.targets, session.header.screen),
        own_correction(session, stored, settings) if applied else None,
    )


def validation_rows(session: Session, settings: GazeSettings = AS_RECORDED) -> list[Record]:
    """A row for each validation."""
    return [dict(zip(_COLUMNS, _whole(each), strict=True)) for each in measure_validations(session, settings)]


def target_rows(session: Session, settings: GazeSettings = AS_RECORDED) -> list[tuple[object, ...]]:
    """A row of TARGET_COLUMNS for each target, which repeats its validation's row."""
    return [
        (*_whole(each), number, *t.xy_px, *t.mean_px, t.accuracy_deg, t.rms_s2s_deg, t.std_deg, t.loss)
        for each in measure_validations(session, settings)
        for number, t in enumerate(each.judged.targets, 1)
    ]


def _whole(each: MeasuredValidation) -> tuple[object, ...]:
    stored, measured, correction = each.stored, each.judged, each.correction
    return (
        *(stored.number, stored.kind, stored.start_ms, stored.decision, measured.verdict),
        *(measured.mean_deg, measured.worst_deg, measured.rms_s2s_deg, measured.std_deg, measured.loss),
        each.corrected.mean_deg,
        *((correction.kind, correction.held_out_deg) if correction else ("none", np.nan)),
    )
