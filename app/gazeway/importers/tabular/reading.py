"""Reading a table by the description of its format."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gazeway.core.arrays import Floats, Ints, Rows, within
from gazeway.core.errors import GazewayError
from gazeway.core.samples import PupilUnit, TrackerInfo
from gazeway.core.timing import SECONDS_PER, TimeUnit
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.positions import gaze_of
from gazeway.importers.recording import Answers, Imported, TrialSpan, spans_of, timed_samples, usual_step_s
from gazeway.importers.tabular import units
from gazeway.importers.tabular.fixations import holds_fixations, read_fixations
from gazeway.importers.tabular.layout import POSITIONS, ROLES, Layout, Source, open_source
from gazeway.importers.tabular.rows import Parsed, good_gaze, parse, rating
from gazeway.importers.tabular.trials import trial_labels

PREVIEW_ROWS = 20
# A column that changes more often within a trial holds something else, such as fixation and saccade.
_MOST_PHASES = 20
_SLOWEST_HZ = 9
_TRIAL_MESSAGE = re.compile(
    r"(?:(start|begin|end|stop)[\W_]*trial|trial[\W_]*(start|begin|id|end|stop))(?![a-z])[\W_]*(.*)",
    re.IGNORECASE,
)
_PUPIL_UNITS: dict[str, PupilUnit] = {"mm": "mm", "px": "px"}


def preview(layout: Layout, path: Path, answers: Answers) -> tuple[pd.DataFrame, dict[str, str]]:
    """The first rows, and the header that each of ROLES has."""
    try:
        source = open_source(layout, path, answers, PREVIEW_ROWS)
    except GazewayError:
        # The gaze of glasses is refused until the user has chosen other columns, which takes this preview.
        source = open_source(replace(layout, adapt=None), path, answers, PREVIEW_ROWS)
    headers = {role: header for role, header in source.headers.items() if role in ROLES}
    return source.table.cells.head(PREVIEW_ROWS).astype(object), headers


def read(layout: Layout, path: Path, answers: Answers) -> list[Imported]:
    """A recording for each participant, or for each recording that the table names."""
    source = open_source(layout, path, answers)
    of_fixations = holds_fixations(source)
    parsed = parse(source, may_break=not of_fixations)
    del source
    if not (of_fixations or parsed.source.layout.finish):
        parsed = parsed.without_number_cells()
        pa.default_memory_pool().release_unused()
    recordings = []
    for participant, name, own in parsed.recordings():
        recording, rows = (read_fixations if of_fixations else _read_samples)(own, answers)
        recording = _described(replace(recording, participant=participant, name=name), rows, answers)
        finish = rows.source.layout.finish
        recordings.append(finish(recording, rows.source, answers) if finish else recording)
    return recordings


def _read_samples(parsed: Parsed, answers: Answers) -> tuple[Imported, Parsed]:
    """The recording, and the row of each of its samples."""
    if len(parsed) > 1 and (parsed.times[1:] < parsed.times[:-1]).mean() > 0.9:
        parsed = parsed.rows(np.arange(len(parsed))[::-1])  # A spreadsheet has sorted it from last to first.
    rows, remarks = parsed.rows(parsed.is_gaze), list[str]()
    source, path = rows.source, rows.source.table.path
    vendor.unrounded(path, source.headers["time"], rows.times)
    time_unit = _time_unit(rows, answers, remarks)
    seconds_per = SECONDS_PER[time_unit or "ms"]
    # A logger that restarts its clock for each trial may write the header again.
    blocks = np.zeros(len(parsed), np.int64)
    if header_lines := source.table.header_lines:
        blocks = np.searchsorted(header_lines, parsed.source.table.cells.index)
    own_blocks = blocks if rows is parsed else blocks[parsed.is_gaze]
    names, showings = trial_labels(rows)
    bare = not source.layout.finish and not any(
        role.startswith(("left", "right", "confidence")) for role in source.headers
    )
    samples = timed_samples(
        rows.times * seconds_per,
        own_blocks if names is None else showings,
        bare=bare,
    )
    _fill(samples, rows, remarks)
    times_s = samples["host_time_s"]
    notes = []
    if parsed.messages is not None:
        at_s = vendor.event_times_s(parsed.times * seconds_per, parsed.is_gaze, samples, blocks)
        notes = vendor.notes_of(at_s, parsed.messages)
    if names is None:
        spans = _unlabelled_trials(notes, samples, own_blocks)
    else:
        spans = _with_phases(spans_of(names, times_s, showings), rows, times_s, remarks)
        if time_unit and len(spans) > max(2 * len(pd.unique(showings)), len(rows) / 4):
            raise GazewayError(
                f"{path}: the rows of its trials are mixed. Sort them by trial and then by time."
            )
    if time_unit and len(rows) > 2 and (rate_hz := 1 / usual_step_s(times_s)) < _SLOWEST_HZ:
        raise GazewayError(
            f"{path} has {rate_hz:.2g} rows a second, too few for an eye tracker's samples. If they are "
            "fixations, name their length with --column duration=HEADER. Otherwise check --time-unit."
        )
    unsaid = [] if time_unit else ["time_unit"]
    return Imported(samples, TrackerInfo(""), trials=spans, notes=notes, remarks=remarks, unsaid=unsaid), rows


def _time_unit(rows: Parsed, answers: Answers, remarks: list[str]) -> TimeUnit | None:
    source = rows.source
    if answers.time_unit or rows.in_seconds:
        return "s" if rows.in_seconds else answers.time_unit
    header = source.headers["time"]
    usual = source.layout.time_units if header == source.own_headers.get("time") else ()
    return units.sample_time_unit(header, rows.times, usual, remarks)


def _fill(samples: Rows, rows: Parsed, remarks: list[str]) -> None:
    source, good = rows.source, good_gaze(rows)
    for eye, xy in rows.xy.items():
        for axis, values in zip("xy", xy.T, strict=True):
            np.copyto(samples[f"{eye}{axis}_px"], values, where=good[eye])
    eye, xy = next(iter(rows.xy.items()))
    if not source.layout.signs and (marked := (~good[eye] & np.isfinite(xy).all(axis=1)).sum()):
        remarks.append(f"{marked:,} samples that are marked invalid, or like 0,0 or -1,-1, count as lost.")
    for side in vendor.EYES:
        if key := source.key(f"{side}_pupil"):
            rated = (rating(source, f"{side}_{role}") for role in ("pupil_valid", "valid"))
            valid = next((each for each in rated if each is not None), True)
            samples[f"{side}_pupil"] = np.where(valid, source.export.pupils(key), np.nan)
    if key := source.key("confidence"):
        samples["confidence"] = source.export.fractions(key)


def _unlabelled_trials(notes: list[tuple[float, str]], samples: Rows, blocks: Ints) -> list[TrialSpan]:
    """Trials by messages such as "start_trial", or else by a header repeated as the clock restarts."""
    marks, count = [], 0
    for at_s, text in notes:
        if found := _TRIAL_MESSAGE.match(text):
            starts = (found[1] or found[2]).lower() not in ("end", "stop")
            count += starts
            marks.append((at_s, (found[3] or f"trial {count}") * starts))
    if not count and blocks[0] != blocks[-1]:
        restarts = np.flatnonzero((np.diff(blocks) != 0) & (np.diff(samples["device_time_s"]) < 0)) + 1
        starts_s = samples["host_time_s"][[0, *restarts] if len(restarts) else []]
        marks = [(float(at_s), f"trial {number}") for number, at_s in enumerate(starts_s, 1)]
    return vendor.marked_spans(marks, samples["host_time_s"]) if marks else []


def _with_phases(
    spans: list[TrialSpan], rows: Parsed, times_s: Floats, remarks: list[str]
) -> list[TrialSpan]:
    if (phases := rows.labels("phase")) is None:
        return spans
    order = np.argsort(times_s, kind="stable")
    phases, times_s = phases[order], times_s[order]
    parts = (within(times_s, span.start_s, span.end_s) for span in spans)
    split = [
        replace(span, phases=spans_of(phases[own], times_s[own]))
        for span, own in zip(spans, parts, strict=True)
    ]
    if all(len(span.phases) <= _MOST_PHASES for span in split):
        return split
    header = rows.source.headers["phase"]
    remarks.append(f'"{header}" gives a trial more than {_MOST_PHASES} phases, so it was passed over.')
    return spans


def _described(recording: Imported, rows: Parsed, answers: Answers) -> Imported:
    """With its units, its tracker, and what the lines above the header state."""
    source = rows.source
    layout, headers = source.layout, source.headers
    role = next(role for role in POSITIONS if role in headers and role[:-1] in rows.xy)
    unit, unsaid = (layout.unit if source.has_own_gaze else None), list[str]()
    if unit is None or units.is_percent(headers[role]):
        xy = gaze_of(recording.samples[:: len(recording.samples) // 50_000 + 1], role[:-1])
        unit, unsaid = units.position_unit(headers[role], xy, answers.position_unit)
        unsaid = [name for name in unsaid if name != "origin" or not (layout.signs and source.has_own_gaze)]
    pupils = headers.get("left_pupil") or headers.get("right_pupil", "")
    rate_hz, size_mm, distance_mm = (
        _stated(source, name, count) for name, count in (("rate_hz", 1), ("screen_mm", 2), ("distance_mm", 1))
    )
    remarks = [*rows.remarks, *recording.remarks]
    if size_mm and not answers.screen_mm:
        remarks.append(
            f"The screen's size, {size_mm[0]:g}x{size_mm[1]:g} mm, is as it was typed in. Check it."
        )
    texts = {name: vendor.stated_text(source.table.preamble, label) for name, label in layout.stated.items()}
    return replace(
        recording,
        tracker=TrackerInfo(
            layout.tracker or layout.title,
            rate_hz=rate_hz[0] if rate_hz and recording.durations_ms is None else None,
            pupil_unit=units.unit_in(pupils, _PUPIL_UNITS) or layout.pupil_unit,
            simulated=(marks := rating(source, "simulated")) is not None and bool(marks.any()),
        ),
        unit=unit,
        origin=layout.origin if source.has_own_gaze else "top-left",
        participant=recording.participant or texts.get("participant", ""),
        name=recording.name or texts.get("name", ""),
        screen_px=vendor.whole_size(_stated(source, "screen_px", 2)),
        screen_mm=(size_mm[0], size_mm[1]) if size_mm else None,
        distance_mm=distance_mm[0] if distance_mm else None,
        remarks=remarks,
        unsaid=[*recording.unsaid, *unsaid],
    )


def _stated(source: Source, name: str, count: int) -> list[float] | None:
    label = source.layout.stated.get(name)
    numbers = vendor.stated_numbers(source.table.preamble, label, count) if label else None
    return [number * 10 for number in numbers] if numbers and "cm" in (label or "") else numbers
