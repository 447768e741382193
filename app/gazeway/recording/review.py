"""A validation's result, as the operator judges it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gazeway.core.gaze import Gaze
from gazeway.quality.correction import Correction, fit_correction
from gazeway.quality.validation import TargetSpan, Validation, validate
from gazeway.recording.connection import Connection
from gazeway.recording.steps.validation import Round


@dataclass(frozen=True, eq=False)
class Review:
    round: Round
    # Nine targets are measured on uncorrected gaze. A one-target check includes the correction in force.
    validation: Validation
    # What accepting nine targets would put in force. None if nothing helps, and for a check.
    correction: Correction | None

    @property
    def accuracy_deg(self) -> float:
        """What to expect if it is accepted."""
        return self.correction.held_out_deg if self.correction else self.validation.mean_deg


def review_when_complete(round: Round, spans: Sequence[TargetSpan], connection: Connection) -> Review | None:
    """Measure a validation. None while samples or frames from the last target may still be on their way."""
    start_s, end_s = spans[0].start_ms / 1000, spans[-1].end_ms / 1000
    if not connection.has_all_until(end_s):
        return None
    gaze = connection.gaze.without_frozen(start_s, end_s)
    if round.is_check and connection.correction:
        gaze = Gaze(gaze.t_ms, connection.correction.apply(gaze.xy_px))
    validation = validate(gaze, spans, connection.screen)
    return Review(round, validation, fit_correction(validation, connection.screen))
