"""Lay a trial's edits on its fixations and its AOIs, or say why one no longer fits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, get_args

import numpy as np

from gazeway.analysis.aoi.model import AOIs, Surface
from gazeway.analysis.edits.model import Edit, Reassignment, Shift
from gazeway.analysis.gaze.fingerprint import fingerprint
from gazeway.core.arrays import Floats, Ints
from gazeway.core.gaze import Fixations, Gaze
from gazeway.sessions.model import Session, Trial

# A fixation is the one that an edit was made on if they share this much of the longer one's time.
# Above a half, no second fixation can qualify; at three quarters, neither can two like ones merged.
SAME_FIXATION = 0.75
# In place of a part: the edit leaves this surface to the usual method.
KEPT = -2

AnyGaze = TypeVar("AnyGaze", bound=Gaze)


@dataclass(frozen=True, eq=False)
class Fit:
    """What became of one edit."""

    edit: Edit
    # Those that it changes.
    fixations: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    # Why it changes none.
    problem: str = ""
    # A reassignment's AOI by its number, or -1 for nothing.
    aoi: int = -1
    # That AOI's surface.
    surface: Surface | None = None


def edits_of(edits: Iterable[Edit], session: Session, trial: Trial) -> tuple[Edit, ...]:
    """Pick the edits that were made on this recording of this trial."""
    named = [edit for edit in edits if edit.names(session.header.participant, trial.name, trial.attempt)]
    own = fingerprint(session, trial) if named else None
    return tuple(edit for edit in named if edit.is_of(own))


def shift_at(edits: Iterable[Edit], t_ms: Floats) -> Floats:
    """(n, 2): the sum of the shifts that hold at each time."""
    by_px = np.zeros((len(t_ms), 2))
    for edit in edits:
        if isinstance(edit, Shift):
            by_px[_held(edit, t_ms)] += edit.right_px, edit.down_px
    return by_px


def shifted_gaze(gaze: AnyGaze, edits: Sequence[Edit]) -> AnyGaze:
    return replace(gaze, xy_px=gaze.xy_px + shift_at(edits, gaze.t_ms)) if edits else gaze


def fixation_shifts_px(fixations: Fixations, edits: Iterable[Edit]) -> Floats:
    """A fixation moves whole, with the stretch that holds its middle."""
    return shift_at(edits, fixations.middle_ms)


def fit_edits(edits: Sequence[Edit], fixations: Fixations, aois: AOIs) -> tuple[Fit, ...]:
    """Find the fixations that each edit applies to.

    Where two reassignments of one fixation contradict each other, the later holds.
    """
    fits = [
        _fit_shift(edit, fixations) if isinstance(edit, Shift) else _fit_reassignment(edit, fixations, aois)
        for edit in edits
    ]
    latest: dict[int, list[Fit]] = {}
    for index, fit in reversed(list(enumerate(fits))):
        if isinstance(fit.edit, Reassignment) and not fit.problem:
            later = latest.setdefault(int(fit.fixations[0]), [])
            if any(overrules(each.surface, fit.surface) for each in later):
                fits[index] = Fit(fit.edit, problem="a later edit reassigns the same fixation")
            else:
                later.append(fit)
    return tuple(fits)


def overrules(later: Surface | None, earlier: Surface | None) -> bool:
    """Whether giving a fixation to an AOI of one surface leaves nothing of an earlier reassignment."""
    return set(_decided(later)) >= set(_decided(earlier))


def parts_by_hand(fits: Iterable[Fit], count: int, nearest: Callable[[int, int], int]) -> dict[Surface, Ints]:
    """By surface, each fixation's part, -1 or KEPT. `nearest` gives a fixation's part of an AOI."""
    parts = {surface: np.full(count, KEPT) for surface in get_args(Surface)}
    for fit in fits:
        if isinstance(fit.edit, Reassignment) and not fit.problem:
            fixation = int(fit.fixations[0])
            for surface in _decided(fit.surface):
                parts[surface][fixation] = -1
            if fit.surface:
                parts[fit.surface][fixation] = nearest(fixation, fit.aoi)
    return parts


def _decided(surface: Surface | None) -> tuple[Surface, ...]:
    """The surfaces that a reassignment decides. Furniture hides the content; drawn AOIs lie over both."""
    if surface is None:
        return get_args(Surface)
    return ("drawn",) if surface == "drawn" else ("own", "furniture")


def _held(shift: Shift, t_ms: Floats) -> Ints:
    start_ms, end_ms = shift.span_ms
    return np.flatnonzero((start_ms <= t_ms) & (t_ms < end_ms))


def _fit_shift(shift: Shift, fixations: Fixations) -> Fit:
    held = _held(shift, fixations.middle_ms)
    return Fit(shift, held, "" if len(held) else "no fixation lies in its stretch")


def _fit_reassignment(edit: Reassignment, fixations: Fixations, aois: AOIs) -> Fit:
    start_ms, end_ms = edit.span_ms
    shared_ms = np.minimum(fixations.end_ms, end_ms) - np.maximum(fixations.start_ms, start_ms)
    same = np.flatnonzero(shared_ms >= SAME_FIXATION * np.maximum(fixations.duration_ms, edit.duration_ms))
    if len(same) != 1:
        return Fit(edit, problem="no single fixation has its time")
    if edit.to == "nothing":
        return Fit(edit, same)
    rows = aois.frame
    named = (rows["level"] == edit.to) & (rows["feature_id" if edit.to == "feature" else "aoi"] == edit.name)
    found = np.flatnonzero(named & (rows["layer"] == edit.layer) if edit.layer else named)
    if len(found) != 1:
        what = f'{"drawn AOI" if edit.to == "drawn" else edit.to} "{edit.name}"'
        problem = f"several layers have a {what}" if len(found) else f"the stimulus has no {what}"
        return Fit(edit, problem=problem)
    return Fit(edit, same, aoi=int(found[0]), surface=aois.parts_of(found[0])[0])
