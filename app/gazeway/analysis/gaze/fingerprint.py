"""What identifies a trial's recording under any file name and id."""

from hashlib import sha256

import numpy as np

from gazeway.core.arrays import within
from gazeway.sessions.model import Session, Trial


def fingerprint(session: Session, trial: Trial) -> bytes | None:
    """Digest a trial's raw gaze. None if it has none."""
    span_ms = trial.start_ms, trial.end_ms
    if (given := session.imported_fixations) is not None:
        own = given[within(given.start_ms, *span_ms)]
        return (
            sha256(np.concatenate([own.start_ms, own.duration_ms, *own.xy_px]).tobytes()).digest()
            if len(own)
            else None
        )
    raw = session.samples.rows[within(session.samples.t_ms, *span_ms)]
    if not np.isfinite(raw["x_px"]).any():
        return None
    return sha256(np.concatenate([span_ms, raw["x_px"], raw["y_px"]]).tobytes()).digest()
