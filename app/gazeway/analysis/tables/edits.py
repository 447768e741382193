"""What the tables say of edits by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.edits.making import fit_text
from gazeway.analysis.edits.model import Shift
from gazeway.analysis.results import Results
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, trial_values
from gazeway.analysis.trials import TrialResult

EDIT_COLUMNS = ("reassigned", "shift_x_px", "shift_y_px", "edit_reason")
_OWN_COLUMNS = (
    "edit",
    "start_ms",
    "end_ms",
    "change",
    "edited_fixations",
    "edit_reason",
    "applied",
    "problem",
)


def edit_columns(result: TrialResult) -> dict[str, Any]:
    """Mark each fixation of a trial with what was done to it by hand."""
    reasons = np.full(len(result.fixations), "", object)
    for fit in result.fits:
        earlier = reasons[fit.fixations]
        reasons[fit.fixations] = np.where(earlier == "", earlier, earlier + "; ") + fit.edit.reason
    return dict(zip(EDIT_COLUMNS, (result.reassigned, *result.shift_px.T, reasons), strict=True))


def edits_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    rows = [
        (
            *trial_values(result.trial).values(),
            "shift" if isinstance(fit.edit, Shift) else "reassignment",
            *np.clip(fit.edit.span_ms, result.trial.start_ms, result.trial.end_ms),
            *(fit_text(result, fit), len(fit.fixations), fit.edit.reason, not fit.problem, fit.problem),
        )
        for result in results.trials
        for fit in result.fits
    ]
    return of_session(results.session, pd.DataFrame(rows, columns=[*TRIAL_COLUMNS, *_OWN_COLUMNS]))
