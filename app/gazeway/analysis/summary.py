"""What a session holds, as plain JSON values."""

import math
from dataclasses import asdict

from gazeway.analysis.gaze.on_screen import every_sample
from gazeway.analysis.gaze.quality import quality_rows
from gazeway.analysis.gaze.validations import validation_rows
from gazeway.core.arrays import within
from gazeway.sessions.format.values import Record, fields_of
from gazeway.sessions.model import Session, Trial


def summarize(session: Session) -> Record:
    header, gaze = session.header, every_sample(session)
    qualities = [
        {name: own for name, own in row.items() if name not in ("trial", "trial_name")}
        for row in quality_rows(session)
    ]

    # Of the samples that arrived, the valid, the lost and the frozen ones add up to all.
    kinds = {
        "valid_samples": gaze.valid,
        "eye_lost_samples": ~gaze.eye_seen,
        "marker_lost_samples": gaze.lost_to_markers,
        "frozen_samples": gaze.frozen,
        "off_screen_samples": gaze.off_screen,
    }

    def counts(rows: slice) -> Record:
        return {"samples": len(gaze.t_ms[rows])} | {name: int(own[rows].sum()) for name, own in kinds.items()}

    def of_trial(trial: Trial, quality: Record) -> Record:
        return (
            fields_of(trial, "phases", "responses", "views", "answers", "cut_phases", "ways")
            | counts(within(gaze.t_ms, trial.start_ms, trial.end_ms))
            | _without_nan(quality)
        )

    return {
        "format_version": session.format_version,
        "software_version": session.software_version,
        "participant": header.participant,
        "participant_number": header.plan.participant_number,
        "experiment": header.plan.title,
        "condition": header.plan.condition,
        "started_utc": session.started_utc,
        "complete": session.complete,
        "simulated": header.tracker.simulated,
        "tracker": asdict(header.tracker),
        "screen": asdict(header.screen),
        "duration_ms": sum(part.end_ms - part.start_ms for part in session.parts),
        **counts(slice(None)),
        "markers": header.markers and header.markers.placement,
        "marker_frames": len(session.marker_frames.t_ms),
        "cameras": [asdict(change) for change in session.cameras],
        "scene_video": session.has_video,
        "skipped_messages": session.skipped_messages,
        "clock_jumps": [asdict(jump) for jump in session.clock_jumps],
        "calibrations": [asdict(calibration) for calibration in session.calibrations],
        "validations": [_without_nan(row) for row in validation_rows(session)],
        "planned_trials": len(header.plan.trials),
        "trials": list(map(of_trial, session.trials, qualities)),
        "parts": [asdict(part) for part in session.parts],
        "gaps": [asdict(gap) for gap in session.gaps],
        "notes": [asdict(note) for note in session.notes],
    }


def _without_nan(row: Record) -> Record:
    """JSON has no NaN."""
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value for name, value in row.items()
    }
