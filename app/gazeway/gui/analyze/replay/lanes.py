"""What the timeline shows of a trial, as plain rows of spans."""

from dataclasses import dataclass
from math import inf

import numpy as np

from gazeway.analysis.edits.making import fit_text
from gazeway.analysis.edits.model import Shift
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Bools, Floats, runs
from gazeway.core.timing import follows_gap, usual_interval_ms
from gazeway.gui.analyze.model import Highlight, Inspection, Listing, State
from gazeway.rendering.overlay_marks import EDIT_COLOR, FIXATION_COLOR, LegendEntry

# By the number of markers that placed the gaze: a colour, a height and a tip.
_MARKERS = {
    4: ("good", 0.2, "4 markers"),
    3: ("good", 0.5, "3 markers"),
    2: ("warning", 0.75, "2 markers: the gaze is less certain"),
    0: ("danger", 1.0, "Fewer than 2 markers: the gaze is missing"),
}
# A shorter hole among the samples may be no more than uneven time stamps.
_SHORTEST_HOLE_MS = 20.0
_THIN = 16


@dataclass(frozen=True)
class Stretch:
    """One of no length is a moment, drawn as a flag with its label beside it."""

    start_ms: float
    end_ms: float
    # "#rrggbb", or a colour of the theme by its name.
    color: str
    tip: str
    label: str = ""
    # As a share of the lane's, so that colour is not the only sign.
    height: float = 1.0
    fixation: int | None = None
    # What a click on it picks out on the stimulus.
    highlight: Highlight | None = None
    # The share of the lane's height that lies under it, where several are stacked.
    base: float = 0.0


@dataclass(frozen=True)
class Lane:
    title: str
    stretches: list[Stretch]
    height: int = 20
    # Stands in a lane that has no stretches, to say why.
    remark: str = ""
    legend: tuple[LegendEntry, ...] = ()


def trial_lanes(inspection: Inspection, listing: Listing, own: list[Lane]) -> list[Lane]:
    """Those of every trial, around the `own` lanes of its kind."""
    return [
        _phases(inspection),
        *own,
        *_edits(inspection.result),
        *_tracking(inspection.result),
        _events(inspection, listing),
    ]


def _phases(inspection: Inspection) -> Lane:
    return Lane(
        "Phases",
        [
            Stretch(
                p.start_ms, p.end_ms, "selection", f"{p.name}, {(p.end_ms - p.start_ms) / 1000:.1f} s", p.name
            )
            for p in inspection.result.trial.phases
        ],
    )


def fixation_lanes(inspection: Inspection, state: State) -> list[Lane]:
    fixations = inspection.result.fixations
    spans_ms = enumerate(zip(fixations.start_ms.tolist(), fixations.end_ms.tolist(), strict=True))
    stretches = [
        Stretch(*span_ms, FIXATION_COLOR, f"Fixation {i + 1}", fixation=i) for i, span_ms in spans_ms
    ]
    return [Lane("Fixations", stretches)]


def _edits(result: TrialResult) -> list[Lane]:
    """Only for a trial that has some. Shifts lie under reassignments."""
    stretches = []
    for fit in result.fits:
        start_ms, end_ms = np.clip(fit.edit.span_ms, result.trial.start_ms, result.trial.end_ms).tolist()
        tip = f"{fit_text(result, fit)}\n{fit.edit.reason}" + f"\nNot applied: {fit.problem}" * bool(
            fit.problem
        )
        color, height = "danger" if fit.problem else EDIT_COLOR, 0.35 if isinstance(fit.edit, Shift) else 1.0
        stretches.append(Stretch(start_ms, end_ms, color, tip, height=height))
    return [Lane("Edits", stretches, _THIN)] if stretches else []


def _tracking(result: TrialResult) -> list[Lane]:
    """Loss, and for a head-mounted tracker the markers. The worse it is, the taller the bar."""
    gaze, trial = result.gaze, result.trial
    interval_ms = usual_interval_ms(gaze.t_ms)
    # The trial's ends stand in as samples, so that a hole at either shows too.
    edges_ms = np.concatenate([[trial.start_ms - interval_ms], gaze.t_ms, [trial.end_ms]])
    hole_after = follows_gap(edges_ms, interval_ms, _SHORTEST_HOLE_MS)[1:]
    ends_ms = np.where(hole_after, edges_ms[:-1] + interval_ms, edges_ms[1:])

    def timed(starts_ms: Floats, until_ms: Floats, color: str, height: float, tip: str) -> list[Stretch]:
        return [
            Stretch(start_ms, end_ms, color, f"{tip}, {end_ms - start_ms:.0f} ms", height=height)
            for start_ms, end_ms in zip(starts_ms.tolist(), until_ms.tolist(), strict=True)
            if end_ms > start_ms
        ]

    def where(mask: Bools, color: str, height: float, tip: str) -> list[Stretch]:
        first, past = runs(mask)
        return timed(gaze.t_ms[first], ends_ms[past], color, height, tip)

    loss = [
        *where(~gaze.eye_seen, "muted", 0.6, "Eyes lost"),
        *where(gaze.lost_to_markers, "danger", 1.0, "Markers lost"),
        *timed(ends_ms[hole_after], edges_ms[1:][hole_after], "disabled", 1.0, "No samples"),
    ]
    if gaze.marker_count is None:
        return [Lane("Loss", loss, _THIN)]
    counts = np.where(gaze.marker_count < 2, 0, gaze.marker_count)
    markers = [stretch for count, look in _MARKERS.items() for stretch in where(counts == count, *look)]
    return [Lane("Markers", markers, _THIN), Lane("Loss", loss, _THIN)]


def _events(inspection: Inspection, listing: Listing) -> Lane:
    """A note made between two trials is shown at the end of the first."""
    trial = inspection.result.trial
    from_ms = trial.start_ms if trial != listing.trials[0] else -inf
    until_ms = min((t.start_ms for t in listing.trials if t.number > trial.number), default=inf)
    stretches = [
        Stretch(
            max(gap.start_ms, trial.start_ms), gap.end_ms, "warning_fill", f"Gap: {gap.reason}", gap.reason
        )
        for gap in listing.gaps
        if gap.end_ms > trial.start_ms and gap.start_ms < trial.end_ms
    ]
    for response in trial.responses:
        tip = f"Response: {response.kind} {response.hit or response.value}"
        stretches.append(Stretch(response.t_ms, response.t_ms, "good", tip))
    for note in listing.notes:
        if from_ms <= note.t_ms < until_ms:
            t_ms = min(max(note.t_ms, trial.start_ms), trial.end_ms)
            stretches.append(Stretch(t_ms, t_ms, "accent", f"Note: {note.text}", note.text))
    return Lane("Notes and gaps", stretches, _THIN)
