"""What a description cannot say of the other formats."""

import html
import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Objects
from gazeway.core.decoding import as_utf8, read_start, read_whole
from gazeway.core.errors import GazewayError
from gazeway.core.tables import MAX_TABLE_BYTES, Table, header_key, read_table, table_of
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import Answers, Imported, retimed
from gazeway.importers.tabular.layout import POSITIONS, Source
from gazeway.importers.vendor_tables import Export

_RECORD = re.compile(r"<REC\s([^<>]*)/>")


def _text_if(path: Path, sign: bytes) -> str | None:
    """The whole text of a file that shows a pattern near its start."""
    if not re.search(sign, read_start(path, 65_536).replace(b"\0", b"")):
        return None
    return as_utf8(read_whole(path, MAX_TABLE_BYTES)).decode()


def _table_of_records(path: Path, records: list[tuple[int, dict[str, str]]]) -> Table:
    names = dict.fromkeys(name for _, record in records for name in record)
    columns = {name: [record.get(name, "") for _, record in records] for name in names}
    return table_of(path, columns, [line for line, _ in records])


def has_validity(export: Export) -> Bools:
    return export.filled("validity(left|right)")


def pygaze_messages(export: Export) -> Objects:
    """The older logs put an event in the tenth cell, whatever the header says."""
    events = export.text("event")
    loose = ~has_validity(export) & (events == "")
    events[loose] = export.rows(loose).text("gazepointx")
    return events


def split_points(source: Source, _answers: Answers) -> Source:
    """The Tobii SDK gives a point as one value, which a dump writes as (0.4, 0.6)."""
    cells = source.table.cells.copy()
    for header in [each for each in cells.columns if header_key(each).endswith("ondisplayarea")]:
        for axis, value in (("x", r"^[(\[]?\s*([^\s,;]*).*"), ("y", r".*?([^\s,;)\]]*)\s*[)\]]?\s*$")):
            cells[f"{header}_{axis}"] = cells[header].str.replace(value, r"\1", regex=True)
    return source.with_table(replace(source.table, cells=cells, usual_decimal="."))


def is_imotions_gaze(export: Export) -> Bools:
    """Another sensor's row has no gaze, or repeats the last. Newer exports give each source a column."""
    has_gaze = export.filled("(et)?gaze(left|right)x")
    if [header_key(header) for header in export.table.cells.columns].count("eventsource") != 1:
        return has_gaze
    is_tracker = export.fits("eventsource", r"(.*\W)?(ET|Eye ?Tracker)(\W.*)?")
    return has_gaze & is_tracker if is_tracker.any() else has_gaze


def open_gaze_records(path: Path) -> Table | None:
    """Gazepoint's <REC> lines, as the tracker sent them."""
    if (text := _text_if(path, _RECORD.pattern.encode())) is None:
        return None
    records = [
        (number, {name: html.unescape(value) for name, value in re.findall(r'\b(\w+)="([^"]*)"', record)})
        for number, line in enumerate(text.splitlines(), 1)
        for record in _RECORD.findall(line)
    ]
    return _table_of_records(path, records)


def gazepoint_kind(source: Source, _answers: Answers) -> Source:
    """The export of fixations has the same columns as that of samples, but a row for each FPOGID."""
    export, layout = source.export, source.layout
    filtered = layout.having(xy="fpog@", valid="fpogv", eye_xy="", eye_valid="")
    showings = export.text("mediaid") + " " + export.text("fpogid")
    if export.header("fpogid") and len(pd.unique(showings)) == len(export) > 1:
        layout = replace(filtered.having(time="fpogs", duration="fpogd"), fixations=True, messages=None)
    elif source.own_headers.keys().isdisjoint(POSITIONS):
        layout = filtered
    return replace(source, layout=layout)


def gazepoint_tags(export: Export) -> Objects:
    """A tag stays on every sample until the next is set."""
    tags = export.text("user(data)?")
    return np.where((tags != np.r_[[""], tags[:-1]]) & (tags != "0"), tags, "")


def finish_gazepoint(recording: Imported, source: Source, _answers: Answers) -> Imported:
    export, stem = source.export, source.table.path.name.partition(".")[0]
    if recording.durations_ms is None:
        # TIME restarts with each medium, while the ticks run on and keep the pauses.
        header, ticks = export.header("timetickf[1-9][0-9]*"), export.numbers("timetickf[0-9]+")
        if header and np.isfinite(ticks).all() and len(np.unique(ticks)) > 0.99 * len(ticks):
            recording = retimed(recording, (ticks - ticks.min()) / float(re.sub(r"\D", "", header)))
        if source.key("x") == "fpogx":
            filtered = "Its gaze is Gazepoint's fixation-filtered gaze (FPOG)."
            recording = replace(recording, remarks=[*recording.remarks, filtered])
    with suppress(ValueError, OSError):
        started = datetime.strptime((export.header(r"time\d+") or "").strip(), "TIME(%Y/%m/%d %H:%M:%S.%f)")
        recording = replace(recording, started_unix_s=started.timestamp())
    named = re.fullmatch("(.+)_(all_gaze|fixations)", stem)
    return replace(recording, participant=recording.participant or (named[1] if named else ""))


def smi_fixation_lines(path: Path) -> Table | None:
    """The Event Detector lists the header of each kind of event first, and then all events mixed."""
    if (text := _text_if(path, b"Table Header for Fixations")) is None:
        return None
    preamble, _, rest = text.partition("Table Header for Fixations")
    _, header, *lines = [*rest.splitlines(), ""]
    separator = max("\t;,", key=header.count)
    records = [
        (number, dict(zip(header.split(separator), line.split(separator), strict=False)))
        for number, line in enumerate(lines, preamble.count("\n") + 3)
        if line.startswith("Fixation")
    ]
    return replace(_table_of_records(path, records), preamble=preamble)


def refuse_smi_glasses(source: Source, answers: Answers) -> Source:
    export = source.export
    system = re.search(r"^\W*(System ID|iView X Version):.*(ETG|HED)", export.table.preamble, re.MULTILINE)
    glasses = system or ("x" in source.own_headers and export.header("videotime.*"))
    if glasses and answers.columns.keys().isdisjoint(POSITIONS):
        raise vendor.needs_screen_gaze(export.path, "SMI glasses")
    return source


def is_smi_gaze(export: Export) -> Bools:
    is_sample = export.fits("type", "SMP|") & export.fits("categorygroup", "Eye|")
    return is_sample & ~export.fits("category(left|right|binocular)?", "Separator")


def smi_messages(export: Export) -> Objects:
    """A message stands in the first free cell of its row, whatever that column's header."""
    messages = np.full(len(export), "", object)
    is_message, annotated = export.fits("type", "MSG"), export.fits("categorygroup", "Annotation")
    rows = export.table.cells[is_message].to_numpy()
    messages[is_message] = [" ".join(filter(None, row)).partition("# Message:")[2].strip() for row in rows]
    messages[annotated] = export.rows(annotated).text("annotationname", "content")
    return messages


def finish_smi(recording: Imported, source: Source, _answers: Answers) -> Imported:
    # BeGaze takes a message that names a picture or a video as that stimulus's onset.
    onsets = [note for note in recording.notes if vendor.STIMULUS_FILE.search(note[1])]
    if not onsets or source.export.first("stimulus") or "trial" in source.chosen:
        return recording
    return replace(recording, trials=vendor.marked_spans(onsets, recording.samples["host_time_s"]))


def webgazer_samples(path: Path) -> Table:
    """jsPsych saves a record for each trial, as JSON or CSV, with its samples as a list within it."""
    try:
        trials: Any
        if (text := _text_if(path, rb"\A\W{0,9}[\[{]")) is not None:
            trials = json.loads(text)
            trials = trials["trials"] if isinstance(trials, dict) else trials
        else:
            trials = read_table(path, ["webgazer_data"]).cells.to_dict("records")
        records = []
        for number, trial in enumerate(trials, 1):
            samples = trial.get("webgazer_data") or []
            person = next(
                (trial[key] for key in ("subject", "subject_id", "participant") if key in trial), ""
            )
            labels = {"trial": str(trial.get("trial_index", number)), "participant": str(person)}
            for sample in (json.loads(samples) or []) if isinstance(samples, str) else samples:
                records.append((number, labels | {name: str(sample[name]) for name in "txy"}))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise GazewayError(
            f"{path} is not as jsPsych saves its data ({str(error)[:100]}). Import the file as it was saved."
        ) from error
    return _table_of_records(path, records)
