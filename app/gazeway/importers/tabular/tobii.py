"""What a description cannot say of Tobii Pro Lab's and Studio's exports."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from gazeway.core.arrays import Bools, Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.numerals import clock_time_s
from gazeway.core.samples import GAZE_PREFIXES
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.positions import gaze_of
from gazeway.importers.recording import Answers, Imported, Origin, PositionUnit, TrialSpan
from gazeway.importers.tabular.layout import POSITIONS, Source
from gazeway.importers.vendor_tables import EYES, Export

# The coordinate systems by the end of their headers, the best first. DACS and ADCS are the display's, and MCS
# is the medium's.
_FRAMES: dict[str, tuple[PositionUnit, Origin]] = {
    "(dacs|adcs)?px": ("px", "top-left"),
    "": ("px", "top-left"),
    "(dacs|adcs)norm": ("fraction", "top-left"),
    "mcspx": ("px", "top-left"),
    "mcsnorm": ("fraction", "top-left"),
    "dacsmm": ("mm", "top-left"),
    "adcsmm": ("mm", "bottom-left"),
}
_EVENT = "(studio)?event"
_MEDIA_SIZE = ("(presented)?mediawidth(px)?", "(presented)?mediaheight(px)?")
_MEDIA_CORNER = "(presented)?mediapos(ition)?@([da]..spx)?"
_MEDIA_EVENT = re.compile(
    r"(image|video|movie|text|web|url|pdf|instruction|screenrec)\w*?(start|end|stop)\S* ?(.*)", re.IGNORECASE
)
_SCREEN_SHAPES = (5 / 4, 4 / 3, 3 / 2, 16 / 10, 16 / 9)


def refuse_glasses(source: Source, answers: Answers) -> Source:
    export = source.export
    glasses = export.header("gazepoint3d.*", "recordingmedia.*") and not export.header(".*(dacs|adcs).*")
    if glasses and answers.columns.keys().isdisjoint(POSITIONS):
        raise vendor.needs_screen_gaze(export.path, "Tobii glasses")
    return source


def refuse_scene_fixations(source: Source, answers: Answers) -> Source:
    export = source.export
    if export.fits("sensor", "gyroscope").any() and answers.columns.keys().isdisjoint(POSITIONS):
        raise GazewayError(
            f"{export.path} has no gaze columns, and its fixations lie in the scene video of glasses. If "
            "they were mapped to a picture of the screen, name the mapped columns with --column."
        )
    return refuse_glasses(source, answers)


def choose_gaze(source: Source, answers: Answers) -> Source:
    """Take the best coordinate system that the export has, and a column of stimuli that is filled."""
    names = (each for each in source.layout.columns["trial_name"].split() if source.export.first(each))
    for suffix, (unit, origin) in _FRAMES.items():
        layout = source.layout.having(
            xy=f"gazepoint@{suffix}", eye_xy=f"gazepoint(<eye>@|@<eye>|@<e>){suffix}"
        )
        if not replace(source, layout=layout).own_headers.keys().isdisjoint(POSITIONS):
            layout = replace(layout.having(trial_name=next(names, "")), unit=unit, origin=origin)
            return refuse_glasses(replace(source, layout=layout), answers)
    return source


def is_gaze(export: Export) -> Bools:
    """Events, the mouse and motion sensors have rows of their own."""
    if export.first("sensor"):
        return export.fits("sensor", "eye ?tracker")
    if (rated := export.filled("validityl(eft)?", "validityr(ight)?")).any():
        return rated
    others = "mouseevent", "keypressevent", "externalevent", "mousepositionx.*", "gyrox.*", "accelerometerx.*"
    return export.filled("gazepoint.*") | ~export.filled(_EVENT, *others)


def messages(export: Export) -> Objects:
    events, values = export.text(_EVENT), export.text("eventvalue|studioeventdata|descriptor")
    valued = values != ""
    events[valued] = events[valued] + " " + values[valued]
    return events


def finish(recording: Imported, source: Source, answers: Answers) -> Imported:
    recording = _with_screen(_in_its_frame(recording, source, answers), source.export, answers)
    if source.export.header("gyrox.*") and not recording.screen_px and source.key("x") == "gazepointx":
        doubt = (
            "The file has a gyroscope's columns. Its gaze was taken as screen pixels, which is wrong if "
            "it comes from glasses."
        )
        recording = replace(recording, remarks=[*recording.remarks, doubt])
    return replace(recording, trials=_trials(recording))


def finish_fixations(recording: Imported, source: Source, answers: Answers) -> Imported:
    if re.match("mapped|.*mcspx", source.key("x")) and source.has_own_gaze:
        if source.export.has_pair(_MEDIA_CORNER):
            _move(recording, np.ones(2), source.export.pair(_MEDIA_CORNER))
        else:
            within = "Its positions count from the stimulus's corner, which was taken to be the screen's."
            recording = replace(recording, remarks=[*recording.remarks, within])
    return _with_screen(recording, source.export, answers)


def _move(recording: Imported, scale: Floats, corner: Floats) -> None:
    for eye in GAZE_PREFIXES:
        xy = gaze_of(recording.samples, eye) * scale + corner
        recording.samples[f"{eye}x_px"], recording.samples[f"{eye}y_px"] = xy.T


def _in_its_frame(recording: Imported, source: Source, answers: Answers) -> Imported:
    if not source.has_own_gaze:
        return recording
    samples, export, unit = recording.samples, source.export, recording.unit
    for eye in GAZE_PREFIXES:
        # Studio 1 and 2 write a lost eye as -1, -1 times the screen's size.
        xy = gaze_of(samples, eye)
        lost = ((xy <= (-640, -480)) & (xy % 1 == 0)).all(axis=1)
        samples[f"{eye}x_px"][lost] = samples[f"{eye}y_px"][lost] = np.nan
    key = next(filter(None, map(source.key, POSITIONS)))
    if "mcs" not in key:
        reach = np.abs(np.concatenate([samples[f"{eye}x_px"] for eye in GAZE_PREFIXES]))
        # ClearView names no unit, and can export fractions.
        are_fractions = not key.endswith(("px", "mm")) and (reach <= 2).sum() > 10 * (reach > 2).sum()
        return replace(recording, unit="fraction") if are_fractions else recording
    if export.has_pair(_MEDIA_CORNER) and (unit == "px" or all(map(export.header, _MEDIA_SIZE))):
        _move(
            recording, _media_size(export) if unit == "fraction" else np.ones(2), export.pair(_MEDIA_CORNER)
        )
        return replace(recording, unit="px")
    if answers.position_unit != unit:
        raise GazewayError(
            f"{export.path} has gaze only within the stimulus (MCS), and not the stimulus's place on the "
            'screen. Export "Gaze point X" and Y in pixels too. If every stimulus filled the screen, '
            f"add: --position-unit {unit}"
        )
    return recording


def _with_screen(recording: Imported, export: Export, answers: Answers) -> Imported:
    """With the screen's pixels and the date, where columns tell them."""
    screen_px, remarks = _stated_screen(export) or recording.screen_px, list(recording.remarks)
    if not screen_px and not answers.screen_px and (screen_px := _screen_around_media(export)):
        remarks.append(
            f"The screen's size, {screen_px[0]}x{screen_px[1]} px, follows from the centred stimulus."
        )
    started_s = _started_unix_s(export)
    if started_s and len(recording.samples) and export.header("recordingtimestamp.*"):
        started_s += float(recording.samples["device_time_s"].min())
    return replace(recording, screen_px=screen_px, remarks=remarks, started_unix_s=started_s)


def _started_unix_s(export: Export) -> float | None:
    """None if the day and the month cannot be told apart: they follow the computer's language."""
    for zone, suffix in ((UTC, "utc"), (None, "")):
        date, time = export.first(f"recordingdate{suffix}"), export.first(f"recordingstarttime{suffix}")
        forms = ("%Y/%m/%d", "%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y")
        days = set()
        for form in forms:
            with suppress(ValueError, OSError):
                days.add(datetime.strptime(date.partition(" ")[0], form).replace(tzinfo=zone).timestamp())
        if len(days) == 1 and (since_midnight_s := clock_time_s(time)) is not None:
            return days.pop() + since_midnight_s
    return None


def _media_size(export: Export) -> Floats:
    return np.column_stack([export.numbers(side) for side in _MEDIA_SIZE])


def _stated_screen(export: Export) -> tuple[int, int] | None:
    columns = " x ".join(export.first(f"recordingresolution{side}(px)?") for side in ("", "width", "height"))
    for text in (f"resolution: {columns}", export.table.preamble):
        if size := vendor.stated_numbers(text, "resolution:", 2):
            return vendor.whole_size(size)
    for eye in EYES:
        lost = export.rows(export.fits(f"validity{eye}", "4")).pair(f"gazepoint@{eye}")
        if len(lost) and (lost == lost[0]).all() and (lost[0] < -1).all():
            return vendor.whole_size(-lost[0])
    return None


def _screen_around_media(export: Export) -> tuple[int, int] | None:
    """Studio 1 and 2 centre each medium, to the nearest pixel."""
    if not export.has_pair("mediapos@"):
        return None
    sizes = _media_size(export) + 2 * export.pair("mediapos@")
    sizes = np.unique(sizes[(sizes > 0).all(axis=1)] // 2 * 2, axis=0)
    usual = len(sizes) == 1 and np.isclose(sizes[0, 0] / sizes[0, 1], _SCREEN_SHAPES, atol=1e-3).any()
    return vendor.whole_size(sizes[0]) if usual else None


def _trials(recording: Imported) -> list[TrialSpan]:
    """By the start and end events where no column names the stimulus, or where it follows itself."""
    marks = sorted(
        (
            (at_s, (found[3] or found[1]) if found[2].lower() == "start" else "")
            for at_s, text in recording.notes
            if (found := _MEDIA_EVENT.match(text))
        ),
        key=lambda mark: (mark[0], bool(mark[1])),
    )
    marked = vendor.marked_spans(marks, recording.samples["host_time_s"])
    if not recording.trials:
        return marked
    again_s = [then.start_s for first, then in pairwise(marked) if first.name == then.name]
    return [
        replace(span, start_s=start_s, end_s=end_s)
        for span in recording.trials
        for start_s, end_s in pairwise(
            [span.start_s, *(at_s for at_s in again_s if span.start_s < at_s < span.end_s), span.end_s]
        )
    ]
