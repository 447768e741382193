"""Tables with a row for each fixation. The fixations are kept as they are."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats, Ints
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo, blank_samples
from gazeway.core.text import counted
from gazeway.core.timing import SECONDS_PER, TimeUnit
from gazeway.importers.recording import Answers, Imported, TrialSpan
from gazeway.importers.tabular.layout import Source
from gazeway.importers.tabular.rows import Parsed, good_gaze
from gazeway.importers.tabular.trials import trial_labels
from gazeway.importers.tabular.units import TIME_UNITS, unit_between, unit_in

_FIXATION = re.compile(r"f$|fixa|fix\b|efix|visual intake", re.IGNORECASE)
_OTHER_EVENT = re.compile(
    r"s$|e?sacc|e?blink|unclass|undefined|pso|(smooth.?)?pursuit|noise|gap$", re.IGNORECASE
)
_OF_FIXATIONS = re.compile("start|onset|begin|fix")
# A person's usual fixation lies between these, and they are less than a thousand times apart.
_USUAL_S = 0.02, 10.0
# A clock that restarts with each trial is this near zero at the first fixation.
_NEAR_ZERO_S = 5.0
_BREAK_S = 1.0


def prefer_start(source: Source, _answers: Answers) -> Source:
    """Take fixations' starts over another time, unless they repeat as they do beside samples."""
    if not (start := source.key("start")) or not (source.key("duration") or source.key("end")):
        return source
    starts = source.table.head(2000).text(start)
    if (starts[1:] != starts[:-1]).sum() < (len(starts) - 1) / 2:
        return source
    return replace(source, layout=source.layout.having(time=source.layout.columns["start"]))


def holds_fixations(source: Source) -> bool:
    """Whether the rows are fixations. A table of samples may have a column of durations too."""
    if source.chosen.get("duration") or source.chosen.get("end"):
        return True
    if source.layout.fixations is not None:
        return source.layout.fixations
    if not (time := source.key("time")) or not (length := source.key("duration") or source.key("end")):
        return False
    if _OF_FIXATIONS.search(f"{time} {source.key('x')}"):
        return True
    some = source.table.head(2000)
    starts, lengths = some.readable_numbers(time, length)[0].T
    lengths = lengths if source.key("duration") else lengths - starts
    steps, lengths = np.diff(starts), lengths[:-1]
    # A sample's row repeats the length of its fixation, or gives its own, which hardly varies.
    if not (known := (steps > 0) & (lengths > 0)).any():
        return False
    steps, lengths = steps[known], lengths[known]
    varies = (np.diff(lengths) != 0).sum() > len(lengths) / 2 and lengths.std() > lengths.mean() / 5
    return bool(varies or (0.5 < np.median(lengths / steps) < 0.98 and 60 <= np.median(steps) <= 2000))


def read_fixations(parsed: Parsed, answers: Answers) -> tuple[Imported, Parsed]:
    """The recording, and the row of each of its fixations."""
    remarks: list[str] = []
    rows = _of_one_eye(_without_repeats(_only_fixations(parsed.rows(parsed.is_gaze))), remarks)
    eye = next(iter(rows.xy))
    lengths = _lengths(rows)
    usable = good_gaze(rows)[eye] & ~np.isnan(lengths)
    if (lengths < 0).any():
        line = rows.source.table.cells.index[(lengths < 0).argmax()]
        raise GazewayError(f"{rows.source.table.path}, line {line}: the fixation ends before it starts.")
    if lacking := int((~usable).sum()):
        remarks.append(f"{counted(lacking, 'fixation')} with no position or length left out.")
    if not usable.any():
        return Imported(blank_samples(0), TrackerInfo(""), durations_ms=np.empty(0)), rows.rows(usable)
    rows, lengths = rows.rows(usable), lengths[usable]

    start_unit, length_unit = _units(rows, lengths, answers)
    starts_s = rows.times * SECONDS_PER[start_unit or "ms"]
    durations_ms = lengths * (SECONDS_PER[length_unit or "ms"] * 1000)
    names, showings = trial_labels(rows)
    phases = rows.labels("phase")
    if phases is not None:
        showings = showings * len(rows) + pd.factorize(phases)[0]
    known = bool(start_unit and length_unit)
    stretches = list(_stretches(showings, starts_s, durations_ms / 1000 * known))
    order = np.concatenate(stretches)
    if known:
        _check_apart(rows, stretches, starts_s, durations_ms / 1000)
    shifts_s, spans = _timeline(stretches, starts_s, starts_s + durations_ms / 1000)

    samples = blank_samples(len(order))
    samples["device_time_s"] = starts_s[order]
    samples["host_time_s"] = starts_s[order] + np.repeat(shifts_s, list(map(len, stretches)))
    samples["x_px"], samples["y_px"] = rows.xy[eye][order].T
    firsts = [each[0] for each in stretches]
    labels = [
        ("recording" if names is None else names[row], "" if phases is None else phases[row])
        for row in firsts
    ]
    if any(name and not span.timed for (name, _), span in zip(labels, spans, strict=True)):
        remarks.append(
            "It does not say when each stimulus appeared, so times to a first look stay empty. To get them, "
            "count its start times from each onset."
        )
    recording = Imported(
        samples,
        TrackerInfo(""),
        trials=_trials(spans, labels, trial_labels(rows)[1][firsts]),
        durations_ms=durations_ms[order],
        remarks=remarks,
        unsaid=[] if known else ["time_unit"],
    )
    return recording, rows.rows(order)


def _only_fixations(rows: Parsed) -> Parsed:
    """A table of events also has saccades and blinks."""
    if (kinds := rows.labels("kind")) is None:
        return rows
    is_fixation = np.array([bool(_FIXATION.match(kind)) for kind in kinds], bool)
    if rows.source.layout.signs:
        return rows.rows(is_fixation)
    # In a plain table, the column may as well name what was looked at, such as a fixation cross.
    others = [bool(_OTHER_EVENT.match(kind)) for kind in kinds[~is_fixation] if kind]
    return rows.rows(is_fixation) if others and np.mean(others) > 0.5 else rows


def _without_repeats(rows: Parsed) -> Parsed:
    """Some exports list a fixation again for each sample, video frame or AOI. The first row stands."""
    source, xy = rows.source, next(iter(rows.xy.values()))
    steps, lengths = np.diff(rows.times), _lengths(rows)
    same = (xy[1:] == xy[:-1]).all(axis=1)
    if (numbers := rows.labels("index")) is not None:
        same = (numbers[1:] == numbers[:-1]) & (numbers[1:] != "") & (steps >= 0)
    elif source.layout.fixations:
        same &= steps >= 0
    else:
        same &= (steps >= 0) & (steps < lengths[1:] / 2)
    showings = trial_labels(rows)[1]
    same &= (lengths[1:] == lengths[:-1]) & (showings[1:] == showings[:-1])
    return rows.rows(np.r_[True, ~same][: len(rows)])


def _of_one_eye(rows: Parsed, remarks: list[str]) -> Parsed:
    """Both eyes' fixations together would count each look twice."""
    eyes = rows.labels("eye")
    if eyes is None or len(counts := pd.Series(eyes).value_counts()) < 2:
        return rows
    showings = trial_labels(rows)[1]
    best = pd.crosstab(showings, eyes).idxmax(axis=1)
    taken: Bools = eyes == best.loc[showings].to_numpy()
    if not taken.all():
        listed = " and ".join(map(str, counts.index[:3]))
        remarks.append(f"It lists fixations for {listed}. Each trial has those of the eye with the most.")
    return rows.rows(taken)


def _lengths(rows: Parsed) -> Floats:
    """In the unit of the durations, or else of the starts."""
    source = rows.source
    if (key := source.key("duration")) and not source.chosen.get("end"):
        return source.table.numbers(key, *[source.key("time")] * (not rows.in_seconds))[:, 0]
    if not (key := source.key("end")) or rows.in_seconds:
        raise GazewayError(
            f"{source.table.path} has fixations but not their durations. Export it again with them, or name "
            "them with --column duration=HEADER."
        )
    ends: Floats = source.table.numbers(key, source.key("time"))[:, 0]
    return ends - rows.times


def _units(rows: Parsed, lengths: Floats, answers: Answers) -> tuple[TimeUnit | None, TimeUnit | None]:
    """Of the starts and of the lengths, which may differ. None where the user must say."""
    source, usual = rows.source, float(np.median(lengths))
    given = "s" if rows.in_seconds else answers.time_unit
    start = given or unit_in(source.headers["time"], TIME_UNITS)
    if not source.key("duration") or source.chosen.get("end"):
        start = start or unit_between(usual, *_USUAL_S)
        return start, start
    named = unit_in(source.headers["duration"], TIME_UNITS)
    length = named or unit_between(usual, *_USUAL_S, start) or given
    if start or not length:
        return start, length
    steps = np.diff(np.sort(rows.times[trial_labels(rows)[1] == trial_labels(rows)[1][len(rows) // 2]]))
    if not len(steps := steps[steps > 0]):
        return (source.layout.time_units or (length,))[0], length
    usual_s = usual * SECONDS_PER[length]
    return unit_between(float(np.median(steps)), usual_s / 20, usual_s * 45, length) or length, length


def _stretches(showings: Ints, starts_s: Floats, durations_s: Floats) -> Iterator[Ints]:
    """The rows of each unbroken showing, in order of time, however the table is sorted."""

    def overlaps(rows: Ints) -> bool:
        rows = rows[np.argsort(starts_s[rows], kind="stable")]
        return bool(_overlapping(rows, starts_s, durations_s).sum() > (len(rows) - 1) / 20)

    def runs(rows: Ints) -> list[Ints]:
        return np.split(rows, np.flatnonzero(np.diff(showings[rows])) + 1)

    by_time = np.argsort(starts_s, kind="stable")
    in_file = runs(np.arange(len(showings)))
    if not overlaps(by_time) and len(on_one_clock := runs(by_time)) <= len(in_file):
        yield from on_one_clock
        return
    # The clock restarts. Rows of one name are one showing, unless they claim the same time twice.
    whole = pd.Series(showings).groupby(showings).indices
    is_once = {showing: not overlaps(rows) for showing, rows in whole.items()}
    for run in in_file:
        rows = whole[showings[run[0]]] if is_once[showings[run[0]]] else run
        if rows[0] == run[0]:
            yield rows[np.argsort(starts_s[rows], kind="stable")]


def _overlapping(rows: Ints, starts_s: Floats, durations_s: Floats) -> Bools:
    """For each fixation but the last, whether the next starts in its first half."""
    return np.asarray(np.diff(starts_s[rows]) <= durations_s[rows[:-1]] / 2)


def _check_apart(rows: Parsed, stretches: list[Ints], starts_s: Floats, durations_s: Floats) -> None:
    pairs = [
        (each[at], each[at + 1])
        for each in stretches
        for at in np.flatnonzero(_overlapping(each, starts_s, durations_s))
    ]
    if len(pairs) > len(rows) / 20:
        first, second = rows.source.table.cells.index[list(pairs[0])]
        raise GazewayError(
            f"{rows.source.table.path}: the fixations of lines {first} and {second} are at the same time, as "
            "are others. Tell them apart with --column trial=HEADER or --column participant=HEADER, "
            "keep one eye's rows, or check --time-unit."
        )


def _timeline(stretches: list[Ints], starts_s: Floats, ends_s: Floats) -> tuple[Floats, list[TrialSpan]]:
    """What to add to each stretch's times so that it follows the one before, and its span then."""
    firsts_s = np.array([starts_s[rows[0]] for rows in stretches])
    lasts_s = np.array([starts_s[rows[-1]] for rows in stretches])
    # A fixation of no length must still start within its trial.
    pasts_s = np.maximum([ends_s[rows].max() for rows in stretches], lasts_s + 1e-5)
    restarts = np.r_[False, firsts_s[1:] <= lasts_s[:-1]]
    restarts[0] = restarts.any() or firsts_s[0] < _BREAK_S
    timed = restarts & (firsts_s < _NEAR_ZERO_S)
    onsets_s = np.where(timed, np.minimum(firsts_s, 0), firsts_s)
    shifts_s = np.cumsum(np.r_[0, (pasts_s[:-1] + _BREAK_S - onsets_s[1:]) * restarts[1:]])
    spans = zip((onsets_s + shifts_s).tolist(), (pasts_s + shifts_s).tolist(), timed.tolist(), strict=True)
    return shifts_s, [TrialSpan("", start_s, end_s, timed=is_timed) for start_s, end_s, is_timed in spans]


def _trials(spans: list[TrialSpan], labels: list[tuple[str, str]], showings: Ints) -> list[TrialSpan]:
    """Stretches of one showing that follow each other are its phases. Those with no name are in no trial."""
    trials = []
    for (name, _), group in groupby(range(len(spans)), lambda at: (labels[at][0], showings[at])):
        own = [replace(spans[at], name=labels[at][1]) for at in group]
        phases = [replace(span, name=span.name or "view") for span in own] if any(s.name for s in own) else []
        # Without phases, two stretches are two showings.
        parts = [own] if phases else [[span] for span in own]
        trials += [replace(part[0], name=name, end_s=part[-1].end_s, phases=phases) for part in parts if name]
    return trials
