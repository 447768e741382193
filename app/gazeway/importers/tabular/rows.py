"""A table's rows, sorted into gaze, messages and broken lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import LOST_CODES, is_lost
from gazeway.core.numerals import readings
from gazeway.core.samples import GAZE_PREFIXES
from gazeway.core.tables import Table, are_few
from gazeway.core.text import counted, tidy
from gazeway.importers.tabular.layout import POSITIONS, Source
from gazeway.importers.vendor_tables import CENTRED_CODES, DENIAL, EYES, NoGazeColumns, no_gaze_columns

_DAY_S = 86_400
# iMotions writes a moment as 20240301_140509120.
_PACKED_MOMENT = r"^(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)(\d{3})$"
_NO = rf"{DENIAL.pattern}|no|invalid|lost"
# Tobii's older codes run from 0, certain, to 4, lost. It advises against 2 and above.
TOBII_GOOD = r"valid|[01]([.,]0+)?"


@dataclass(frozen=True, eq=False)
class Parsed:
    """Each array has an entry for each row of the source."""

    source: Source
    times: Floats  # in the file's unit
    # By the prefix of each eye that the table has, (rows, 2) as they were written.
    xy: dict[str, Floats]
    is_gaze: Bools
    messages: Objects | None
    # The times were those of a clock or a calendar, and are now seconds.
    in_seconds: bool = False
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.times)

    def rows(self, chosen: Bools | Ints) -> "Parsed":
        if chosen.dtype == bool and chosen.all():
            return self
        return replace(
            self,
            source=self.source.with_table(self.source.table.rows(chosen)),
            times=self.times[chosen],
            xy={eye: xy[chosen] for eye, xy in self.xy.items()},
            is_gaze=self.is_gaze[chosen],
            messages=None if self.messages is None else self.messages[chosen],
        )

    def without_number_cells(self) -> "Parsed":
        """Free the text of the times and positions, which takes more memory than their numbers."""
        headers, cells = self.source.headers, self.source.table.cells.copy(deep=False)
        numeric = {role for role in headers if role == "time" or role in POSITIONS}
        others = {header for role, header in headers.items() if role not in numeric}
        for header in {headers[role] for role in numeric} - others:
            cells[header] = False
        return replace(self, source=self.source.with_table(replace(self.source.table, cells=cells)))

    def labels(self, role: str) -> Objects | None:
        """A column's texts. None if there is no such column, or nothing in it."""
        key = self.source.key(role)
        return self.source.table.labels(key) if key and self.source.table.filled(key).any() else None

    def recordings(self) -> Iterator[tuple[str, str, "Parsed"]]:
        """Each participant and recording with its rows. A row that names none stays with the last."""
        numbers, names = np.zeros(len(self), np.int64), []
        for role in ("participant", "recording"):
            if (labels := self.labels(role)) is not None:
                named = np.where(labels != "", np.arange(len(self)), 0)
                labels = labels[np.maximum.accumulate(np.maximum(named, (labels != "").argmax()))]
                numbers = numbers * len(self) + pd.factorize(labels)[0]
            names.append(labels)
        groups = pd.Series(numbers).groupby(numbers).indices.values() if numbers.any() else [numbers == 0]
        for rows in groups:
            first = 0 if rows.dtype == bool else rows[0]
            if (own := self.rows(rows)).is_gaze.any():
                participant, recording = ("" if each is None else each[first] for each in names)
                yield participant, recording, own


def parse(source: Source, *, may_break: bool) -> Parsed:
    """Parse a table's rows.

    With `may_break`, a few broken lines are left out with a remark. Any other is an error.
    """
    table, layout, eyes = source.table, source.layout, _eyes(source)
    time, positions = source.key("time"), [source.key(f"{eye}{axis}") for eye in eyes for axis in "xy"]
    if in_seconds := _holds_moments(table, time):
        times = _moments_s(table, time)
        xy, unreadable = table.readable_numbers(*positions)
        bad_time = np.isnan(times) & table.filled(time)
    else:
        numbers, faults = table.readable_numbers(time, *positions)
        times, xy, bad_time, unreadable = numbers[:, 0], numbers[:, 1:], faults[:, 0], faults[:, 1:]
    has_numbers = np.isfinite(xy).any(axis=1)
    is_faulty = bad_time | unreadable.any(axis=1)

    messages = layout.messages(source.export) if layout.messages else _texts(source, "message")
    is_gaze = layout.is_gaze(source.export) if layout.is_gaze else np.ones(len(table), bool)
    if not has_numbers.all():
        # Loggers put a message on a line of its own, in whatever cells come first.
        is_short = ~has_numbers & ~np.all([table.filled(each) for each in positions], axis=0)
        is_loose = is_gaze & is_short & (is_faulty | (table.cells.iloc[:, 0] == "MSG").to_numpy(bool))
        if is_loose.any():
            messages = np.full(len(table), "", object) if messages is None else messages
            messages[is_loose] = [_last_text(row) for row in table.cells[is_loose].to_numpy()]
        if messages is not None:
            is_gaze = is_gaze & ~(is_short & (messages != ""))
    is_broken = is_gaze & (is_faulty | (np.isnan(times) & has_numbers))
    lines = sorted([*table.cells.index[is_broken], *table.overlong_lines])
    if lines and not (may_break and are_few(len(lines), len(table))):
        broken = table.rows(is_broken)
        if not len(broken):
            raise GazewayError(f"{table.path}, line {lines[0]} has more cells than the header. Correct it.")
        raise _fault(broken.head(1), time, positions, in_seconds)
    listed = ", ".join(map(str, lines[:5])) + " and more" * (len(lines) > 5)
    return Parsed(
        source,
        times,
        {eye: xy[:, 2 * place : 2 * place + 2] for place, eye in enumerate(eyes)},
        is_gaze & ~is_broken & ~np.isnan(times),
        messages,
        in_seconds,
        (f"{counted(len(lines), 'broken line')} left out: {listed}.",) if lines else (),
    )


def _eyes(source: Source) -> list[str]:
    """The prefixes of the pairs of positions that the table has."""
    headers, table = source.headers, source.table
    eyes = [eye for eye in GAZE_PREFIXES if f"{eye}x" in headers and f"{eye}y" in headers]
    lacking = [role for role in ("time", *("" if eyes else "xy")) if role not in headers]
    if not lacking:
        return eyes
    if source.layout.signs and "time" not in lacking:
        raise no_gaze_columns(table.path, "the gaze point's x and y")
    has = ", ".join(f'"{header[:40]}"' for header in table.cells.columns[:20])
    fault = (
        f"has no header row, so its columns go by their number, from 1 to {len(table.cells.columns)}"
        if table.numbered
        else f"has no gaze columns for {', '.join(lacking)}. Its columns are {has}"
    )
    options = " ".join(f"--column {role}={'NUMBER' if table.numbered else 'HEADER'}" for role in lacking)
    raise NoGazeColumns(f"{table.path} {fault}. Say which is which, as in {options}.")


def _fault(row: Table, time: str, positions: list[str], in_seconds: bool) -> GazewayError:
    row.numbers(*[time] * (not in_seconds), *positions)  # raises for a cell that is no number
    where = f"{row.path}, line {row.cells.index[0]}"
    if in_seconds and (cell := row.text(time)[0]):
        return GazewayError(
            f'{where}: "{cell[:60]}" is no time. Write it as a number, as 14:05:09.120 or as '
            "2024-03-01 14:05:09.120."
        )
    return GazewayError(f"{where} has gaze but no time. Give it one, or remove the line.")


def _texts(source: Source, role: str) -> Objects | None:
    if not (key := source.key(role)):
        return None
    places, texts = source.table.coded(key, lambda cell: "" if cell.strip() == "." else tidy(cell))
    return texts[places]


def _last_text(cells: Objects) -> str:
    filled = [tidy(cell) for cell in cells if cell.strip()]
    return filled[-1] if filled[0] == "MSG" else " ".join(cell for cell in filled if not readings(cell))


def _holds_moments(table: Table, time: str) -> bool:
    cells = list(filter(None, table.head(200).text(time)))
    return sum(bool(re.search(rf"\d:\d|{_PACKED_MOMENT}", cell)) for cell in cells) > len(cells) / 2


def _moments_s(table: Table, time: str) -> Floats:
    """Seconds since the earliest, from clock times or dates. NaN for a cell that is neither."""
    written = pd.Series(table.text(time), dtype="string[pyarrow]").str.replace(",", ".")
    written = written.str.replace(_PACKED_MOMENT, r"\1-\2-\3 \4:\5:\6.\7", regex=True)
    has_date = written.str.match(r"\d{4}[-/]")
    dated = written.where(has_date, "1970-01-01 " + written).where(written.str.contains(":"))
    moments = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
    times_s = (moments - moments.min()).dt.total_seconds()
    if not has_date.any():
        # A clock without a date starts again at midnight.
        steps_s = times_s.ffill().diff().fillna(0)
        times_s -= _DAY_S * (np.sign(steps_s) * (steps_s.abs() > _DAY_S - 3600)).cumsum()
    return np.array(times_s, float)


def good_gaze(parsed: Parsed) -> dict[str, Bools]:
    """By prefix, the rows whose position is neither a code for lost gaze nor rated as invalid."""
    rated = {eye: rating(parsed.source, f"{eye}valid") for eye in GAZE_PREFIXES}
    left, right = (rated[f"{eye}_"] for eye in EYES)
    if rated[""] is None and left is not None and right is not None:
        # The combined point of a lost sample may have been interpolated.
        rated[""] = left | right
    elif "" not in parsed.xy and rated[""] is not None:
        rated = {eye: rated[""] if own is None else own & rated[""] for eye, own in rated.items()}
    codes = CENTRED_CODES if parsed.source.layout.origin.startswith("centre") else LOST_CODES
    return {
        eye: ~is_lost(xy, codes) & (True if (valid := rated[eye]) is None else valid)
        for eye, xy in parsed.xy.items()
    }


def rating(source: Source, role: str) -> Bools | None:
    """Where a column of validity says good. None without one."""
    if not (key := source.key(role)) or not source.table.filled(key).any():
        return None
    places, codes = source.table.coded(key)

    def fit(pattern: str) -> Bools:
        return np.array([bool(re.fullmatch(pattern, code, re.IGNORECASE)) for code in codes], bool)

    if source.layout.good and source.headers[role] in source.own_headers.values():
        return fit(source.layout.good)[places]
    # No flag has a code above 1, nor is a recording's every sample invalid.
    is_tobii = fit(r"4([.,]0+)?").any() or fit(r"0([.,]0+)?|").all()
    return (fit(TOBII_GOOD) if is_tobii and "validity" in key else ~fit(_NO))[places]
