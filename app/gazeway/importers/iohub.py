"""PsychoPy's ioHub data store. Gaze is in the window's units, from the screen's centre, with y up."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import Answers, Imported, PositionUnit, TrialSpan, timed_samples
from gazeway.importers.vendor_tables import EYES

_SAMPLE_TABLES = (
    "BinocularEyeSampleEvent",
    "GazepointSampleEvent",
    "MonocularEyeSampleEvent",
    "EyeSampleEvent",
)
_OTHER_TABLES = ("MessageEvent", "LogEvent", "session_meta_data")
_UNITS: dict[str, PositionUnit] = {
    "pix": "px",
    "norm": "fraction",
    "height": "height",
    "cm": "cm",
    "deg": "deg",
}
# ioHub's constants.
_EYE_CODES = {"left": 21, "right": 22}
_PUPIL_DIAMETER_MM = 77
_UNDEFINED = 9_999_999
# Lost samples are stored too, so a pause this long means that recording was switched off.
_PAUSE_S = 0.5
_TRIAL_MESSAGE = re.compile(
    r"trial[\W_]*\d*[\W_]*(start|begin|end|stop)|(start|begin|end|stop)[\W_]*trial", re.I
)


@dataclass(frozen=True)
class _Window:
    unit: PositionUnit | None = None
    size_px: tuple[int, int] | None = None
    size_mm: tuple[float, float] | None = None
    distance_mm: float | None = None


def is_iohub(_path: Path, head: str) -> bool:
    return head.startswith("\x89HDF") and ("data_collection" in head or "class_table_mapping" in head)


def read_iohub(path: Path, answers: Answers) -> list[Imported]:
    from gazeway.sessions.opening import explaining_damage

    with explaining_damage(path):
        tables = _read_tables(path)
        events = next((tables[name] for name in _SAMPLE_TABLES if name in tables), None)
        if events is None:
            raise GazewayError(
                f"{path} has no gaze samples: PsychoPy stored no eye tracker's data in it. Check that the "
                "experiment has an eye tracker and starts its recording."
            )
        if "filter_id" in _columns(events):
            # An online filter stores its own copy of each sample.
            events = events[events["filter_id"] == events["filter_id"].min()]
        sessions = np.unique(events["session_id"]).tolist()
        return [
            _recording(
                _of_session(events, session),
                {
                    name: _of_session(rows, session)
                    for name, rows in tables.items()
                    if name not in _SAMPLE_TABLES
                },
                answers,
            )
            for session in sessions
        ]


def _read_tables(path: Path) -> dict[str, Rows]:
    """Those that have rows, by name."""
    import h5py

    from gazeway.sessions.opening import first_problem, open_hdf5

    tables: dict[str, Rows] = {}

    def collect(location: str, item: object) -> None:
        name = "conditions" if "/EXP_CV_" in location else location.rpartition("/")[2]
        if (
            name in (*_SAMPLE_TABLES, *_OTHER_TABLES, "conditions")
            and isinstance(item, h5py.Dataset)
            and item.size
        ):
            tables[name] = item[()].ravel()

    with open_hdf5(path) as file:
        if problem := first_problem(file, path.stat().st_size):
            raise GazewayError(f"{path} was not opened: {problem}. Import the file as PsychoPy wrote it.")
        file.visititems(collect)
    return tables


def _columns(rows: Rows) -> tuple[str, ...]:
    return rows.dtype.names or ()


def _of_session(rows: Rows, session: int) -> Rows:
    """What is logged before a session begins has the id 0."""
    column = next((name for name in _columns(rows) if name.lower() == "session_id"), None)
    return rows[np.isin(rows[column], (0, session))] if column else rows


def _texts(rows: Rows | None, column: str) -> list[str]:
    return [] if rows is None else [cell.decode(errors="replace").strip() for cell in rows[column]]


def _recording(events: Rows, tables: dict[str, Rows], answers: Answers) -> Imported:
    events = events[np.isfinite(events["time"])]
    samples = timed_samples(events["time"].astype(float))
    pupil_unit = _fill(samples, events)
    messages = tables.get("MessageEvent")
    texts = _texts(messages, "text")
    notes = (
        [] if messages is None else vendor.notes_of(messages["time"].astype(float), np.array(texts, object))
    )
    window, remarks = _window(_texts(tables.get("LogEvent"), "text") + texts), []
    unit = answers.position_unit or window.unit
    positions = [name for name in _columns(samples) if name.endswith("_px")]
    reach = np.abs(np.concatenate([samples[name] for name in positions]))
    if not unit and (reach > 60).sum() > (reach <= 60).sum() / 4:
        unit = "px"
        remarks.append("The file names no unit. Its positions are too large for any but pixels.")
    for name in positions:
        if unit == "fraction":
            samples[name] /= 2  # norm runs from -1 to 1
        elif unit == "deg":
            # PsychoPy's degrees are all as long as the one at the screen's centre.
            samples[name] = np.degrees(np.arctan(np.radians(samples[name])))
    code = next(iter(_texts(tables.get("session_meta_data"), "code")), "")
    return Imported(
        samples,
        TrackerInfo("PsychoPy ioHub", pupil_unit=pupil_unit),
        unit or "px",
        "centre",
        trials=_trials(tables.get("conditions"), notes, samples["host_time_s"]),
        notes=notes,
        participant=_participant(tables.get("session_meta_data"), code),
        name=code,
        screen_px=window.size_px,
        screen_mm=window.size_mm,
        distance_mm=window.distance_mm,
        remarks=remarks,
        unsaid=[] if unit else ["position_unit"],
    )


def _fill(samples: Rows, events: Rows) -> Literal["mm", "arbitrary"]:
    """Returns the pupils' unit."""
    columns, status = _columns(events), events["status"]
    if "left_gaze_x" in columns:
        # The tens rate the left eye and the units the right. From 2 on, the eye is lost.
        sources = [("left", "left_", status // 10 % 10 < 2), ("right", "right_", status % 10 < 2)]
    else:
        eyes = events["eye"] if "eye" in columns else np.zeros(len(events))
        sources = [
            ("", "", status == 0),
            *((eye, "", (status == 0) & (eyes == _EYE_CODES[eye])) for eye in EYES),
        ]
    first = sources[0][1]
    measures = [each for each in ("pupil_measure1", "pupil_measure2") if f"{first}{each}_type" in columns]
    in_mm = [each for each in measures if (events[f"{first}{each}_type"] == _PUPIL_DIAMETER_MM).any()]
    for eye, prefix, valid in sources:
        names = [f"{prefix}gaze_{axis}" if f"{prefix}gaze_{axis}" in columns else axis for axis in "xy"]
        xy = np.column_stack([events[name] for name in names]).astype(float)
        vendor.set_gaze(samples, eye, xy, valid, vendor.CENTRED_CODES)
        if eye and measures:
            sizes = events[prefix + (in_mm or measures)[0]]
            samples[f"{eye}_pupil"] = np.where(valid & (sizes > 0) & (sizes != _UNDEFINED), sizes, np.nan)
    return "mm" if in_mm else "arbitrary"


def _window(lines: list[str]) -> _Window:
    """ioHub logs the window in newer versions. In older ones, its demos sent a message."""
    line = next((line for line in lines if re.match("Registered Win|Stimulus Screen ID", line)), "")
    unit = re.search(r"(?:'units': '|CoordType: )(\w+)", line)
    window = _Window(_UNITS.get(unit[1]) if unit else None)
    # ioHub's positions refer to the display. A window that does not fill it has another size.
    sizes = [
        (int(found[1]), int(found[2]))
        for found in re.finditer(
            r"(?:'size'|'resolution'|\(pixels\)): \D{0,8}(\d{3,5})\.?0?, +(\d{3,5})[.\])]", line
        )
    ]
    if len(set(sizes)) == 1 and "'useRetina': True" not in line:
        window = replace(window, size_px=sizes[0])
        # Degrees and centimetres were reckoned with this monitor. With other units it is seldom the real one.
        width_cm, distance_cm = (
            vendor.stated_numbers(line, f"'{key}': ", 1) for key in ("width", "distance")
        )
        if window.unit in ("deg", "cm") and width_cm and distance_cm:
            size_mm = 10 * width_cm[0], 10 * width_cm[0] * sizes[0][1] / sizes[0][0]
            window = replace(window, size_mm=size_mm, distance_mm=10 * distance_cm[0])
    return window


def _participant(session: Rows | None, code: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(_texts(session, "user_variables")[0])["participant"])
    # Builder numbers each participant's sessions, and has the participant in the file's name.
    return "" if re.fullmatch(r"S?\d+", code) else code


def _trials(conditions: Rows | None, notes: list[tuple[float, str]], host_time_s: Floats) -> list[TrialSpan]:
    columns = {} if conditions is None else {name.upper(): name for name in _columns(conditions)}
    if conditions is not None and {"TRIAL_START", "TRIAL_END"} <= set(columns):
        texts = (_texts(conditions, name) for name in columns.values() if conditions.dtype[name].kind == "S")
        files = next(
            (cells for cells in texts if any(map(vendor.STIMULUS_FILE.search, cells))), [""] * len(conditions)
        )
        times_s = conditions[[columns["TRIAL_START"], columns["TRIAL_END"]]].tolist()
        spans = [
            TrialSpan(file or f"trial {number}", float(start_s), float(end_s))
            for number, (file, (start_s, end_s)) in enumerate(zip(files, times_s, strict=True), 1)
        ]
        if spans := [span for span in spans if span.start_s < span.end_s]:
            return sorted(spans, key=lambda span: span.start_s)
    marks = [
        (at_s, (found[1] or found[2]).lower() in ("start", "begin"))
        for at_s, text in notes
        if (found := _TRIAL_MESSAGE.match(text))
    ]
    if not any(starts for _, starts in marks):
        marks = [(at_s, True) for at_s in host_time_s[np.diff(host_time_s, prepend=-np.inf) > _PAUSE_S]]
    numbers = np.cumsum([starts for _, starts in marks])
    named = [
        (at_s, f"trial {number}" * starts) for (at_s, starts), number in zip(marks, numbers, strict=True)
    ]
    return vendor.marked_spans(named, host_time_s)
