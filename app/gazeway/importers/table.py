"""Any table with a time, an x and a y."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import is_lost
from gazeway.core.samples import GAZE_PREFIXES, PupilUnit, TrackerInfo
from gazeway.core.tables import Table, header_key, read_table
from gazeway.importers.recording import (
    SECONDS_PER,
    Answers,
    Imported,
    PositionUnit,
    TimeUnit,
    TrialSpan,
    spans_of,
    timed_samples,
    usual_step_s,
)

# The columns that a user can name.
ROLES = "time", "x", "y", "trial", "participant"
PREVIEW_ROWS = 20

_TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("us", "μs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nanoseconds"), "ns"),
}
_POSITION_UNITS: dict[str, PositionUnit] = {
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalized", "normalised", "fraction"), "fraction"),
    **dict.fromkeys(("deg", "degrees", "dva"), "deg"),
    "mm": "mm",
    "cm": "cm",
}
_PUPIL_UNITS = get_args(PupilUnit)


def _with_units(names: Iterable[str], units: Iterable[str]) -> list[str]:
    return [name + unit for name in names for unit in (*units, "")]


def _positions(patterns: str, axis: str, eye: str = "") -> list[str]:
    return _with_units(patterns.format(axis, eye, eye[:1]).split(), _POSITION_UNITS)


# For each role, its headers as `header_key` spells them. The first that a table has counts.
_HEADERS = {
    "time": _with_units(
        ["t", "time", "timestamp", "gazetime", "gazetimestamp", "sampletime", "zeit"], _TIME_UNITS
    ),
    **{
        axis: _positions(
            "gaze{0} {0}gaze gazepoint{0} gazepos{0} gazeposition{0} por{0} {0} {0}pos pos{0} "
            "{0}position position{0} screen{0} {0}screen eye{0} {0}coord {0}coordinate g{0}",
            axis,
        )
        for axis in "xy"
    },
    **{
        f"{eye}_{axis}": _positions(
            "{1}{0} {0}{1} {1}gaze{0} gaze{1}{0} gaze{0}{1} {1}eye{0} {2}{0} {0}{2}", axis, eye
        )
        for eye in ("left", "right")
        for axis in "xy"
    },
    **{
        f"{eye}_pupil": _with_units([f"{eye}pupil", f"pupil{eye}"], _PUPIL_UNITS) for eye in ("left", "right")
    },
    "trial": ["trial", "trialid", "trialnumber", "trialno", "trialnr", "trialindex", "trialname", "stimulus"],
    "participant": ["participant", "participantid", "participantname", "subject", "subjectid"],
    "valid": ["valid", "isvalid", "gazevalid"],
    **{name: [header_key(name)] for name in ("trial_name", "phase", "simulated", "confidence")},
}
_NO = {"0", "0.0", "false", "no", "invalid"}
# Degrees, centimetres and fractions stay below this, and pixels do not.
_SMALL = 50
# Less than a thousand times apart, so that at most one unit of time gives a rate between them.
_RATES_HZ = 28, 2500
# A column that changes more often within a trial holds something else, such as fixation and saccade.
_MOST_PHASES = 20
_DAY_S = 86_400


class NoGazeColumns(GazewayError):
    """The table may be no recording at all."""


def recognises(path: Path, head: str) -> bool:
    """Whether it may be a table. Only reading it shows whether it holds gaze."""
    if head.startswith("PK\x03\x04"):
        return path.suffix.lower() not in (".zip", ".docx", ".pptx")
    words = set(re.findall("[a-z]+", head[:5000].lower()))
    has_header = {"x", "y"} <= words and words & {"t", "time", "timestamp"} and re.search(r"\n\d", head)
    return bool(has_header) or path.suffix.lower() in (".csv", ".tsv", ".txt", ".dat", ".tab", ".xls")


def preview(path: Path, answers: Answers) -> tuple[pd.DataFrame, dict[str, str]]:
    table, headers = _open(path, answers)
    return table.cells.head(PREVIEW_ROWS), {role: headers[role] for role in ROLES if role in headers}


def read(path: Path, answers: Answers) -> list[Imported]:
    table, headers = _open(path, answers)
    eyes = [eye for eye in GAZE_PREFIXES if f"{eye}x" in headers and f"{eye}y" in headers]
    if lacking := [role for role in ("time", *("" if eyes else "xy")) if role not in headers]:
        has = ", ".join(f'"{header[:40]}"' for header in table.cells.columns[:20])
        raise NoGazeColumns(
            f"{path} has no gaze columns for {', '.join(lacking)}. Its columns are {has}. "
            f"Say which is which, as in {' '.join(f'--column {role}=HEADER' for role in lacking)}."
        )
    names = [f"{eye}{axis}" for eye in eyes for axis in "xy"]
    times, xy, clock_unit = _numbers(table, headers["time"], [headers[name] for name in names])
    if (untimed := ~np.isfinite(times) & np.isfinite(xy).any(axis=1)).any():
        raise GazewayError(
            f"{path}, line {table.cells.index[untimed.argmax()]} has gaze but no time. "
            "Give it one, or remove the line."
        )
    remarks = _mark_lost(xy, _is_no(table.text(headers["valid"])) if "valid" in headers else None)
    values = {f"{name}_px": column for name, column in zip(names, xy.T, strict=True)}
    extras = [name for name in ("left_pupil", "right_pupil", "confidence") if name in headers]
    values |= {name: table.numbers(headers[name], headers[names[0]])[:, 0] for name in extras}

    texts = {
        role: table.labels(headers[role]) if role in headers else np.full(len(table), "", object)
        for role in ("participant", "trial", "trial_name", "phase")
    }
    if "trial" in answers.columns or "trial_name" not in headers:
        texts["trial_name"] = texts["trial"]
    timed = np.flatnonzero(np.isfinite(times))
    people = pd.Series(texts["participant"][timed]).replace("", None).ffill().fillna("")
    groups = {str(person): timed[rows] for person, rows in people.groupby(people, sort=False).indices.items()}
    if not groups:
        return []
    time_unit = (
        answers.time_unit
        or clock_unit
        or _time_unit(headers["time"], times[max(groups.values(), key=len)], remarks)
    )
    unit, unsaid = _position_unit(headers[names[0]], xy[:, :2], answers)
    pupil_header = header_key(headers.get("left_pupil") or headers.get("right_pupil", ""))
    tracker = TrackerInfo(
        "unknown tracker",
        pupil_unit="mm" if pupil_header.endswith("mm") else "px" if pupil_header.endswith("px") else None,
        simulated="simulated" in headers and not _is_no(table.text(headers["simulated"])).all(),
    )
    recordings = []
    for person, rows in groups.items():
        if (np.diff(times[rows]) < 0).mean() > 0.9 if len(rows) > 1 else False:
            rows = rows[::-1]  # A spreadsheet has sorted it from last to first.
        if (np.diff(times[rows]) != 0).sum() < len(rows) // 10:
            raise GazewayError(
                f'{path}: most samples have the same time in "{headers["time"]}", as when a spreadsheet has '
                "rounded long numbers. Import the table as it was first written, or choose another column."
            )
        trials, trial_names, phases = (texts[role][rows] for role in ("trial", "trial_name", "phase"))
        samples = timed_samples(times[rows] * SECONDS_PER[time_unit or "ms"], trials)
        for name, column in values.items():
            samples[name] = column[rows]
        spans = _spans(trials, trial_names, phases, samples["host_time_s"])
        if time_unit and len(spans) > max(2 * len(set(trials)), len(rows) / 4):
            raise GazewayError(
                f"{path}: the rows of its trials are mixed. Sort them by trial and then by time."
            )
        own_remarks = list(remarks)
        if any(len(span.phases) > _MOST_PHASES for span in spans):
            spans = [replace(span, phases=()) for span in spans]
            own_remarks.append(
                f'"{headers["phase"]}" gives a trial more than {_MOST_PHASES} phases, so it was passed over.'
            )
        asked = unsaid if time_unit else ["time_unit", *unsaid]
        recordings.append(
            Imported(
                samples, tracker, unit, trials=spans, participant=person, remarks=own_remarks, unsaid=asked
            )
        )
    return recordings


def _open(path: Path, answers: Answers) -> tuple[Table, dict[str, str]]:
    """The table, and the header that each role has in it."""
    spellings = {
        role: [*_HEADERS[role], *_HEADERS.get(f"left_{role}", ()), *_HEADERS.get(f"right_{role}", ())]
        for role in ROLES[:3]
    }
    sought = [answers.columns.get(role) or "|".join([role, *spellings[role]]) for role in ROLES[:3]]
    table = read_table(path, sought, may_lack=True)
    by_key = {header_key(header): header for header in table.cells.columns}
    headers = {
        role: found
        for role, keys in _HEADERS.items()
        if (found := next((by_key[key] for key in keys if key in by_key), None))
    }
    if "x" in answers.columns:
        headers = {role: header for role, header in headers.items() if not role.endswith(("_x", "_y"))}
    for role, header in answers.columns.items():
        if header:
            table.text(header)  # raises for one that is not there
            headers[role] = by_key[header_key(header)]
        else:
            headers.pop(role, None)
    return table, headers


def _numbers(table: Table, time: str, positions: list[str]) -> tuple[Floats, Floats, TimeUnit | None]:
    """Times and positions, and seconds as the unit if the times are those of a clock or a calendar."""
    texts = pd.Series(table.text(time))
    if ":" not in next(filter(None, texts), ""):
        numbers = table.numbers(time, *positions)
        return numbers[:, 0], numbers[:, 1:], None
    written = texts.str.replace(",", ".")
    dated = written.where(written.str.match(r"\d{4}-"), "1970-01-01 " + written)
    moments = pd.to_datetime(dated.where(texts != ""), format="ISO8601", errors="coerce", utc=True)
    if (wrong := (moments.isna() & (texts != "")).to_numpy()).any():
        raise GazewayError(
            f'{table.path}, line {table.cells.index[wrong.argmax()]}: "{texts[wrong.argmax()][:60]}" is no '
            "time. Write it as a number, as 14:05:09.120 or as 2024-03-01 14:05:09.120."
        )
    times_s = (moments - moments.min()).dt.total_seconds()
    if (dated != written).all():
        # A clock without a date starts again at midnight.
        steps_s = times_s.ffill().diff().fillna(0)
        times_s -= _DAY_S * (np.sign(steps_s) * (steps_s.abs() > _DAY_S - 3600)).cumsum()
    return times_s.to_numpy(), table.numbers(*positions), "s"


def _is_no(texts: Objects) -> Bools:
    return np.array([text.casefold() in _NO for text in texts], bool)


def _mark_lost(xy: Floats, invalid: Bools | None) -> list[str]:
    """In place, for each pair of columns. Returns what to tell the user."""
    spelt = np.zeros(len(xy), bool)
    for first in range(0, xy.shape[1], 2):
        x, y = xy[:, first : first + 2].T
        lost = is_lost(xy[:, first : first + 2])
        spelt |= lost & ~np.isnan(x + y) if first == 0 else False
        xy[lost | (False if invalid is None else invalid), first : first + 2] = np.nan
    return [f"{spelt.sum():,} samples such as 0,0 or -1,-1 count as lost."] if spelt.any() else []


def _unit_in(header: str, units: Iterable[str]) -> str | None:
    """As the last word of the header, or at the end of a spelling that is known."""
    key, last_word = (
        header_key(header),
        header_key([*re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", header), ""][-2:][0]),
    )
    known = {spelling for role in _HEADERS.values() for spelling in role}
    return next(
        (u for u in units if u == last_word or (key.endswith(u) and key.removesuffix(u) in known)), None
    )


def _time_unit(header: str, times: Floats, remarks: list[str]) -> TimeUnit | None:
    """The header's, or else the only one that gives an eye tracker's rate. None if the user must say."""
    step = usual_step_s(times)
    if named := _unit_in(header, _TIME_UNITS):
        rate_hz = 1 / (step * SECONDS_PER[_TIME_UNITS[named]])
        return _TIME_UNITS[named] if 1 <= rate_hz <= 4 * _RATES_HZ[1] or len(times) < 2 else None
    if not np.ptp(times) or (step == 1 and times.min() in (0, 1)):
        return None  # It may just count the rows.
    for unit, seconds in SECONDS_PER.items():
        if _RATES_HZ[0] <= (rate_hz := 1 / (step * seconds)) <= _RATES_HZ[1]:
            remarks.append(
                f'"{header}" was read as {unit}, which alone gives an eye tracker\'s rate: {rate_hz:.0f} Hz. '
                "--time-unit overrules that."
            )
            return unit
    return None


def _position_unit(header: str, xy: Floats, answers: Answers) -> tuple[PositionUnit, list[str]]:
    """And what the user must say: bare numbers are pixels from the top left only if they look like it."""
    seen = xy[np.isfinite(xy[:, 0])]
    named = _unit_in(header, _POSITION_UNITS)
    unit = answers.position_unit or (_POSITION_UNITS[named] if named else None)
    if unit is None and len(seen) and np.percentile(np.abs(seen), 90) < _SMALL:
        return "px", ["position_unit", "origin"]
    mostly_on_screen = not len(seen) or (seen < -_SMALL).mean(axis=0).max() < 0.25
    return unit or "px", [] if unit in (None, "px") and mostly_on_screen else ["origin"]


def _spans(trials: Objects, names: Objects, phases: Objects, times_s: Floats) -> list[TrialSpan]:
    name_of = dict(zip(trials, names, strict=True))
    spans = []
    for span in spans_of(trials, times_s):
        within = (span.start_s <= times_s) & (times_s < span.end_s) if phases.any() else slice(0)
        parts = spans_of(phases[within], times_s[within])
        spans.append(TrialSpan(name_of[span.name] or span.name, span.start_s, span.end_s, parts))
    return spans
