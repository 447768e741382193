"""SMI's sample exports: from the IDF Converter and BeGaze's legacy export, and BeGaze's raw data."""

import re
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Bools, Floats, Objects
from gazeway.core.samples import TrackerInfo
from gazeway.importers import table
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import SECONDS_PER, Answers, Imported, TrialSpan, timed_samples
from gazeway.importers.vendor_tables import EYES, Export

_TIME = ("recordingtime(ms)?", "time")
_GAZE = {
    eye: f"({side[0]}por|pointofregard{side})@(px)?"
    for eye, side in (("", "binocular"), ("left", "left"), ("right", "right"))
}
# BeGaze takes a message that names a picture or a video as that stimulus's onset.
_STIMULUS_FILE = re.compile(r"\.(bmp|jpe?g|png|gif|tiff?|avi|wmv|mp4|mkv)$", re.IGNORECASE)


def is_smi(path: Path, head: str) -> bool:
    return vendor.head_has(
        path, head, "[lrb](por|raw)x(px)?|pointofregard(left|right|binocular)x(px)?"
    ) or bool(re.match(r"[^#\n]{0,4}(## )?\[(iView|BeGaze)\]", head))


def read_smi(path: Path, answers: Answers) -> list[Imported]:
    export = vendor.read_export(path, ["Time|RecordingTime [ms]|RecordingTime|Start"])
    if not any(map(export.has_pair, _GAZE.values())):
        raise vendor.no_gaze_columns(path, '"L POR X" or "Point of Regard Left X"')
    system = re.search(r"^\W*(System ID|iView X Version):.*(ETG|HED)", export.table.preamble, re.MULTILINE)
    if system or (export.has_pair(_GAZE[""]) and export.header("videotime.*")):
        if answers.columns:
            return table.read(path, answers)
        raise vendor.needs_screen_gaze(path, "SMI glasses")
    parts = [part for part in export.groups("participant|subject") if _is_sample(part).any()]
    return [_recording(part, answers) for part in parts or [export]]


def _recording(export: Export, answers: Answers) -> Imported:
    messages = _messages(export)
    is_sample = _is_sample(export) & (messages == "")
    rows, preamble = export.rows(is_sample), export.table.preamble
    seconds_per = SECONDS_PER[answers.time_unit or ("ms" if rows.header(_TIME[0]) else "us")]
    samples = timed_samples(rows.times(*_TIME) * seconds_per, rows.text("trial") + rows.text("stimulus"))
    for eye, columns in _GAZE.items():
        xy = rows.pair(columns)
        vendor.set_gaze(samples, eye, xy)
    in_mm = "({0}(mapped|pupil)?dia(meter)?|pupildiameter{1})mm"
    unit = "mm" if any(rows.header(in_mm.format(eye[0], eye)) for eye in EYES) else "px"
    for eye in EYES:
        columns = in_mm if unit == "mm" else "({0}diax?|pupilsize{1}x)px"
        samples[f"{eye}_pupil"] = rows.pupils(columns.format(eye[0], eye))

    times_s = vendor.event_times_s(export.numbers(*_TIME) * seconds_per, is_sample, samples)
    notes = vendor.notes_of(times_s, messages)
    size_mm = vendor.stated_numbers(preamble, "Stimulus Dimension [mm]:", 2)
    distance_mm = vendor.stated_numbers(preamble, "Head Distance [mm]:", 1)
    rate_hz = vendor.stated_numbers(preamble, "Sample Rate:", 1)
    remarks = []
    if size_mm and not answers.screen_mm:
        remarks.append(
            f"The screen's size, {size_mm[0]:g}x{size_mm[1]:g} mm, is as it was typed into iView. Check it."
        )
    return Imported(
        samples,
        TrackerInfo(
            "SMI", rate_hz=rate_hz[0] if rate_hz else None, pupil_unit="mm" if unit == "mm" else "px"
        ),
        trials=_trials(rows, samples["host_time_s"], notes),
        notes=notes,
        participant=export.first("participant|subject") or vendor.stated_text(preamble, "Subject:"),
        screen_px=vendor.whole_size(vendor.stated_numbers(preamble, "Calibration Area:", 2)),
        screen_mm=(size_mm[0], size_mm[1]) if size_mm else None,
        distance_mm=distance_mm[0] if distance_mm else None,
        remarks=remarks,
    )


def _is_sample(export: Export) -> Bools:
    is_sample = np.isin(export.text("type"), ("SMP", "")) & np.isin(export.text("categorygroup"), ("Eye", ""))
    return np.asarray(is_sample & (export.text("category(left|right|binocular)?") != "Separator"))


def _messages(export: Export) -> Objects:
    """A message stands in the first free cell of its row, whatever that column's header."""
    messages = np.full(len(export), "", object)
    for row in np.flatnonzero(export.text("type") == "MSG"):
        cells = " ".join(filter(None, export.table.cells.iloc[row]))
        messages[row] = cells.partition("# Message:")[2].strip()
    annotated = export.text("categorygroup") == "Annotation"
    messages[annotated] = export.text("annotationname", "content")[annotated]
    return messages


def _trials(rows: Export, host_time_s: Floats, notes: list[tuple[float, str]]) -> list[TrialSpan]:
    trials, stimuli = rows.text("trial"), rows.text("stimulus")
    if any(stimuli):
        return vendor.named_spans(np.where(stimuli == "-", "", stimuli), trials, host_time_s)
    if onsets := [note for note in notes if _STIMULUS_FILE.search(note[1])]:
        return vendor.marked_spans(onsets, host_time_s)
    return vendor.named_spans(trials, trials, host_time_s)
