"""Whether each trial's gaze can be used, and if not, why."""

import math
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING

from gazeway.analysis.gaze.corrections import fresh_starts_ms
from gazeway.analysis.gaze.mapping import mapped_session
from gazeway.analysis.gaze.on_screen import DOUBTFUL_MARKERS, screen_gaze
from gazeway.analysis.gaze.settings import AS_RECORDED, GazeSettings
from gazeway.analysis.gaze.validations import MeasuredValidation, measure_validations
from gazeway.core.artefacts import off_screen
from gazeway.core.screen import Screen
from gazeway.core.timing import samples_due
from gazeway.quality.correction import looked_at_error_deg
from gazeway.quality.limits import QualityLimits
from gazeway.sessions.events import MARKERS_LOST
from gazeway.sessions.format.values import Record
from gazeway.sessions.model import Gap, Session, Trial

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Figures:
    """Of the time with the stimulus on screen. Shares run from 0 to 1, and NaN is what does not apply."""

    eye_loss: float
    marker_loss: float
    two_marker_share: float
    off_screen_loss: float
    frozen_loss: float
    gaps: int
    gap_ms: float
    accuracy_deg: float


_COLUMNS = ["trial", "trial_name", "attempt", "repeat", "outcome", "practice"]
_COLUMNS += [*(each.name for each in fields(_Figures)), "usable", "reason"]


@dataclass(frozen=True)
class _Check:
    """What a validation says of the trials before it, and of those after it. NaN if it saw no gaze."""

    start_ms: float
    end_ms: float
    backward_deg: float
    forward_deg: float


def trial_quality(session: Session, settings: GazeSettings = AS_RECORDED) -> "pd.DataFrame":
    """A row for each attempt. `reason` is empty where it is `usable`."""
    import pandas as pd  # it takes longer to load than `gazeway info` takes to run

    return pd.DataFrame(quality_rows(session, settings), columns=_COLUMNS)


def quality_rows(session: Session, settings: GazeSettings = AS_RECORDED) -> list[Record]:
    checks = _checks(measure_validations(session, settings), session.header.screen)
    rows = []
    for trial in session.trials:
        # A resumed trial may have a validation between its phases.
        starts_ms = [phase.start_ms for phase in trial.phases] or [trial.start_ms]
        errors_deg = [each for t_ms in starts_ms for each in _adjacent_errors_deg(session, t_ms, checks)]
        accuracy_deg = max(filter(math.isfinite, errors_deg), default=math.nan)
        gaps = [gap for gap in session.gaps if gap.reason != MARKERS_LOST and _overlap([gap], trial)[0]]
        figures = _Figures(*_losses(session, trial, settings), *_overlap(gaps, trial), accuracy_deg)
        reason = _reason(trial, figures, settings.limits, bool(errors_deg), gaps)
        which = trial.number, trial.name, trial.attempt, trial.seen_before, trial.outcome, trial.practice
        rows.append((*which, *astuple(figures), not reason, reason))
    return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]


def _losses(
    session: Session, trial: Trial, settings: GazeSettings
) -> tuple[float, float, float, float, float]:
    """The shares of `_Figures`. Samples that were left out are eye loss, and none is lost in two ways."""
    if not trial.phases:
        return math.nan, math.nan, math.nan, math.nan, math.nan
    if (given := session.imported_fixations) is not None:
        own = given[(given.start_ms >= trial.start_ms) & (given.start_ms < trial.end_ms)]
        beside_ms = own.duration_ms[off_screen(own.xy_px, session.header.screen)].sum()
        share = float(beside_ms / own.duration_ms.sum()) if len(own) else math.nan
        return math.nan, math.nan, math.nan, share, math.nan
    due = seen = unplaced = doubtful = beside = stuck = 0
    for phase in trial.phases:
        part = sum(part.start_ms <= phase.start_ms for part in session.parts[1:])
        interval_ms = mapped_session(session, settings.camera).intervals_ms[part]
        gaze = screen_gaze(session, phase.start_ms, phase.end_ms, settings)
        due += samples_due(len(gaze), phase.end_ms - phase.start_ms, interval_ms)
        seen += int(gaze.eye_seen.sum())
        unplaced += int(gaze.lost_to_markers.sum())
        doubtful += int((gaze.valid & (gaze.marker_count == DOUBTFUL_MARKERS)).sum())
        beside += int(gaze.off_screen.sum())
        stuck += int(gaze.frozen.sum())
    eye_loss, of_markers = (due - seen) / due, (unplaced / due, doubtful / due)
    if not session.header.head_mounted:
        # Another tool's export may lack the rows for which it had no markers.
        lost = [gap for gap in session.gaps if gap.reason == MARKERS_LOST]
        shown_ms = sum(phase.end_ms - phase.start_ms for phase in trial.phases)
        share = min(_overlap(lost, trial)[1] / (shown_ms or 1), eye_loss)
        eye_loss, of_markers = eye_loss - share, (share if lost else math.nan, math.nan)
    return eye_loss, *of_markers, beside / due, stuck / due


def _overlap(gaps: list[Gap], trial: Trial) -> tuple[int, float]:
    """Count the gaps within a trial's phases, and sum their time there. Gaps that overlap are one."""
    count, total_ms = 0, 0.0
    for phase in trial.phases:
        reached_ms = -math.inf
        for gap in sorted(gaps, key=lambda gap: gap.start_ms):
            start_ms, end_ms = max(gap.start_ms, phase.start_ms), min(gap.end_ms, phase.end_ms)
            if end_ms > max(start_ms, reached_ms):
                count += start_ms > reached_ms
                total_ms += end_ms - max(start_ms, reached_ms)
                reached_ms = end_ms
    return count, total_ms


def _checks(validations: list[MeasuredValidation], screen: Screen) -> list[_Check]:
    """One that was repeated or broken off says nothing. One that led to recalibration shows the drift."""
    checks = []
    for each in validations:
        stored = each.stored
        if stored.decision in ("accepted", "recalibrated"):
            forward_deg = backward_deg = looked_at_error_deg(each.corrected, screen)
            if each.correction:
                forward_deg = each.correction.held_out_deg
            elif not stored.is_check:
                forward_deg = looked_at_error_deg(each.uncorrected, screen)
            checks.append(_Check(stored.start_ms, stored.end_ms, backward_deg, forward_deg))
    return checks


def _adjacent_errors_deg(session: Session, at_ms: float, checks: list[_Check]) -> list[float]:
    """The errors of the validations on either side, under the same calibration.

    One that saw no gaze gives way to the next, and is NaN if there is none.
    """
    starts_ms = fresh_starts_ms(session)
    since_ms = max((t_ms for t_ms in starts_ms if t_ms <= at_ms), default=-math.inf)
    until_ms = min((t_ms for t_ms in starts_ms if t_ms > at_ms), default=math.inf)
    before = [check.forward_deg for check in checks if since_ms < check.end_ms <= at_ms]
    after = [check.backward_deg for check in checks if at_ms < check.start_ms < until_ms]
    return [next(filter(math.isfinite, side), math.nan) for side in (before[::-1], after) if side]


def _reason(trial: Trial, figures: _Figures, limits: QualityLimits, validated: bool, gaps: list[Gap]) -> str:
    causes = ", ".join(dict.fromkeys(gap.reason for gap in gaps if gap.reason))
    marker_loss = figures.marker_loss
    losses = {
        "eyes lost": figures.eye_loss,
        "gaze off the screen": figures.off_screen_loss,
        "gaze frozen": figures.frozen_loss,
    }
    lost = ", ".join(f"{how} for {share:.0%}" for how, share in losses.items() if share >= 0.005)
    lost_share = sum(filter(math.isfinite, losses.values()))
    faults = {
        trial.outcome: trial.outcome != "completed",
        "no stimulus was shown": trial.outcome == "completed" and not trial.phases,
        lost or "gaze lost for under 1%": lost_share > limits.max_eye_loss_percent / 100,
        f"markers lost for {marker_loss:.0%}": marker_loss > limits.max_marker_loss_percent / 100,
        f"{figures.gap_ms / 1000:.1f} s of gaps" + f" ({causes})" * bool(causes): figures.gap_ms
        > limits.max_gap_ms,
        f"error of {figures.accuracy_deg:.2f}° in validation": figures.accuracy_deg > limits.max_error_deg,
        "no gaze in validation": validated and math.isnan(figures.accuracy_deg),
    }
    return "; ".join(text for text, found in faults.items() if found)
