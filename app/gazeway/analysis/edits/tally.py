"""Count a study's edits, for its methods text and its notes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gazeway.analysis.edits.fitting import edits_of
from gazeway.analysis.edits.making import unfit_text
from gazeway.analysis.edits.model import Edit, Shift
from gazeway.analysis.results import Results, analyze_trial
from gazeway.analysis.study.inclusion import Entry
from gazeway.analysis.trials import TrialResult
from gazeway.core.text import counted


@dataclass(frozen=True)
class TrialEdits:
    """How much of one trial was mended. The first three count fixations, and the others edits."""

    fixations: int
    shifted: int
    reassigned: int
    shifts: int
    unfit: int
    largest_shift_deg: float
    # A sentence on those that do not fit.
    note: str

    @classmethod
    def of(cls, result: TrialResult) -> "TrialEdits":
        screen, unfit = result.header.screen, unfit_text(result)
        return cls(
            len(result.fixations),
            int(result.shifted.sum()),
            int(result.reassigned.sum()),
            sum(isinstance(fit.edit, Shift) and not fit.problem for fit in result.fits),
            sum(bool(fit.problem) for fit in result.fits),
            float((result.shift_px**2).sum(axis=1).max(initial=0) ** 0.5 / screen.px_per_deg),
            unfit and f'In trial "{result.trial.name}" of {result.header.participant}, {unfit}',
        )


def session_notes(results: Results) -> list[str]:
    """Tell of one session's edits that no longer fit. Only trials that have edits are analysed for it."""
    session, settings = results.session, results.settings
    edited = (trial for trial in session.trials if edits_of(settings.edits, session, trial))
    return [note for trial in edited if (note := TrialEdits.of(analyze_trial(session, trial, settings)).note)]


def edit_notes(
    edits: Iterable[Edit], entries: Sequence[Entry], trials: Iterable[TrialEdits]
) -> Iterator[str]:
    """Tell of every edit that is not applied, unless that is because its trial is excluded."""
    yield from (each.note for each in trials if each.note)
    for subject in dict.fromkeys(edit.subject for edit in edits if not _has_trial(edit, entries)):
        yield f"The study file edits {subject}, but no session has that recording. Nothing was changed."


def _has_trial(edit: Edit, entries: Sequence[Entry]) -> bool:
    return any(
        edit.names(entry.header.participant, name, attempt) and edit.is_of(entry.fingerprints.get(number))
        for entry in entries
        if edit.names(entry.header.participant, edit.trial, edit.attempt)
        for number, name, attempt in zip(
            *(entry.quality[column] for column in ("trial", "trial_name", "attempt")), strict=True
        )
    )


def edit_sentences(trials: Sequence[TrialEdits]) -> Iterator[str]:
    """What the methods text says of the included trials' edits."""
    total = counted(sum(each.fixations for each in trials), "fixation")
    if shifted := [each for each in trials if each.shifted]:
        yield (
            f"Gaze was shifted by hand in {counted(len(shifted), 'trial')} "
            f"({counted(sum(each.shifts for each in shifted), 'shift')}, by at most "
            f"{max(each.largest_shift_deg for each in shifted):.2f}°), which moved "
            f"{sum(each.shifted for each in shifted)} of {total}."
        )
    if counts := [each.reassigned for each in trials if each.reassigned]:
        verb = "was" if sum(counts) == 1 else "were"
        yield f"Of {total}, {sum(counts)} {verb} reassigned by hand, in {counted(len(counts), 'trial')}."
    if unfit := sum(each.unfit for each in trials):
        yield f"Not applied, for no longer fitting the fixations or the stimulus: {counted(unfit, 'edit')}."
