"""What the makers' text exports have in common: headers that change with the version, and mixed rows."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats, Ints, Objects, Rows
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import LOST_CODES, is_lost
from gazeway.core.tables import Table, header_key, read_table
from gazeway.importers.recording import TrialSpan, spans_of, usual_step_s

MAX_EXPORT_BYTES = 1_000_000_000
# Counted from the centre, the smaller codes are places on the screen.
CENTRED_CODES = [code for code in LOST_CODES if abs(code) > 100]
EYES = ("left", "right")
STIMULUS_FILE = re.compile(r"\.(bmp|jpe?g|png|gif|tiff?|svg|avi|wmv|mp4|mkv)$", re.IGNORECASE)
DENIAL = re.compile(r"0([.,]0+)?|fa\w+|onwaar|usann|epätosi|hamis|nepravda", re.IGNORECASE)
_CLOSES_TRIAL = re.compile(r"((^|[\W_])(?i:end|stop|offset)|[a-z\d](End|Stop))(?![a-z])")


class NoGazeColumns(GazewayError):
    """The table may be no recording at all."""


@lru_cache(maxsize=1)
def _head_keys(path: Path, head: str) -> str:
    if head.startswith("PK\x03\x04"):
        try:
            with zipfile.ZipFile(path) as book:
                parts = {"xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"} & set(book.namelist())
                head = "".join(book.open(part).read(len(head) + 65_536).decode("latin-1") for part in parts)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
            return ""
    return re.sub("[^a-z0-9\n]", "", re.sub(r"[\t,;|\r<>]", "\n", head.lower()))


def head_has(path: Path, head: str, *patterns: str) -> bool:
    """Whether each pattern matches a cell near the file's start, or with a leading "!" matches none.

    A cell is taken by its letters and digits alone.
    """
    keys = _head_keys(path, head)
    return all(
        bool(re.search(f"^({each.removeprefix('!')})$", keys, re.MULTILINE)) != each.startswith("!")
        for each in patterns
    )


@dataclass(frozen=True)
class Export:
    """A table whose columns are found by a pattern for their `header_key`. An absent one reads as empty."""

    table: Table

    @property
    def path(self) -> Path:
        return self.table.path

    def __len__(self) -> int:
        return len(self.table)

    def header(self, *patterns: str) -> str | None:
        """The first column that fits, by the order of the patterns."""
        keys = {header_key(header): header for header in self.table.cells.columns}
        if not (fitting := list(filter(re.compile("|".join(patterns)).fullmatch, keys))):
            return None
        return next((keys[key] for each in patterns for key in fitting if re.fullmatch(each, key)), None)

    def text(self, *patterns: str) -> Objects:
        header = self.header(*patterns)
        return self.table.text(header_key(header)) if header else np.full(len(self), "", object)

    def first(self, *patterns: str) -> str:
        return str(next(filter(None, self.text(*patterns)), ""))

    def numbers(self, *patterns: str) -> Floats:
        header = self.header(*patterns)
        return self.table.numbers(header_key(header))[:, 0] if header else np.full(len(self), np.nan)

    def pair(self, pattern: str) -> Floats:
        """(rows, 2), from a pattern in which @ stands for x and for y."""
        x, y = (self.header(pattern.replace("@", axis)) for axis in "xy")
        return (
            self.table.numbers(header_key(x), header_key(y)) if x and y else np.full((len(self), 2), np.nan)
        )

    def has_pair(self, pattern: str) -> bool:
        return all(self.header(pattern.replace("@", axis)) for axis in "xy")

    def denies(self, *patterns: str) -> Bools:
        """Where a flag is false, in the words of programs and of spreadsheets in several languages."""
        return self.fits("|".join(patterns), DENIAL.pattern)

    def fits(self, pattern: str, value: str) -> Bools:
        """Where a column's cell matches the pattern `value`, in any letter case."""
        fit = re.compile(value, re.IGNORECASE).fullmatch
        if not (header := self.header(pattern)):
            return np.full(len(self), bool(fit("")))
        places, fitting = self.table.coded(header_key(header), lambda cell: bool(fit(cell.strip())))
        return fitting.astype(bool)[places]

    def filled(self, *patterns: str) -> Bools:
        """Where any of the columns that fit has a cell."""
        keys = [
            key for key in map(header_key, self.table.cells.columns) if re.fullmatch("|".join(patterns), key)
        ]
        return np.asarray(np.any([np.zeros(len(self), bool), *map(self.table.filled, keys)], axis=0))

    def fractions(self, *patterns: str) -> Floats:
        """Numbers that stay below a thousand, so the comma in 2,989 is a decimal mark."""
        if not (header := self.header(*patterns)):
            return np.full(len(self), np.nan)
        mark = "," if self.table.cells[header].str.contains(",", regex=False).to_numpy(bool).any() else "."
        return replace(self.table, usual_decimal=mark).readable_numbers(header_key(header))[0][:, 0]

    def pupils(self, *patterns: str) -> Floats:
        """Sizes above 0."""
        sizes = self.fractions(*patterns)
        return np.where(sizes > 0, sizes, np.nan)

    def times(self, *patterns: str) -> Floats:
        """The samples' times, in the file's unit."""
        if not (header := self.header(*patterns)):
            raise GazewayError(f"{self.path} has no column of timestamps. Export it again with them.")
        times = self.numbers(*patterns)
        if not len(times):
            raise GazewayError(f"{self.path} has no gaze samples. Export it again with the raw gaze data.")
        if not (known := np.isfinite(times)).all():
            line = self.table.cells.index[np.argmin(known)]
            raise GazewayError(f"{self.path}, line {line} has no time. Remove that line, or export it again.")
        return unrounded(self.path, header, times)

    def rows(self, chosen: Bools | Ints) -> "Export":
        return Export(self.table.rows(chosen))

    def groups(self, *patterns: str) -> Iterator["Export"]:
        """The rows of each recording that these columns name. A row that names none stays with the last."""
        names = pd.DataFrame({each: self.text(each) for each in patterns})
        names = names.where(names != "").ffill().bfill().fillna("")
        numbers = names.groupby(list(patterns), sort=False).ngroup().to_numpy()
        return (self.rows(numbers == number) for number in range(numbers.max(initial=0) + 1))


def read_export(path: Path, required: Sequence[str], wanted: str = ".*") -> Export:
    """`wanted` matches the start of the keys of the columns to keep."""
    return Export(
        read_table(path, required, may_lack=True, wanted=re.compile(wanted).match, max_bytes=MAX_EXPORT_BYTES)
    )


def unrounded(path: Path, header: str, times: Floats) -> Floats:
    if np.count_nonzero(times[1:] != times[:-1]) + 1 < len(times) / 5:
        raise GazewayError(
            f"{path}, column {header}: most samples have the same time, as if a spreadsheet has rounded it. "
            "Import the file as the tracker's software wrote it."
        )
    return times


def no_gaze_columns(path: Path, example: str) -> GazewayError:
    return GazewayError(f"{path} has no gaze columns, such as {example}. Export it again with them.")


def needs_screen_gaze(path: Path, tracker: str) -> GazewayError:
    return GazewayError(
        f"{path} holds scene gaze from {tracker}: positions in the scene video, not on a screen. Map it to "
        "a picture of the screen in the maker's software, and name the mapped columns with --column."
    )


def set_gaze(
    samples: Rows,
    eye: str,
    xy: Floats,
    valid: Bools | np.bool_ | bool = True,
    codes: Sequence[float] = LOST_CODES,
) -> None:
    """`eye` is "left", "right", or empty for the tracker's combined gaze."""
    known = ~is_lost(xy, codes) & valid
    prefix = f"{eye}_" if eye else ""
    samples[f"{prefix}x_px"], samples[f"{prefix}y_px"] = np.where(known, xy.T, np.nan)


def event_times_s(device_time_s: Floats, is_sample: Bools, samples: Rows, blocks: Ints) -> Floats:
    """Each row's time on the samples' `host_time_s`, by the sample before it or after it.

    Of the two, one in the row's own block counts, or else the one nearer in time. A row without a time
    takes that of the sample before it.
    """
    after: Ints = np.cumsum(is_sample) - is_sample
    sides = np.clip([after - 1 + is_sample, after], 0, len(samples) - 1)
    apart_s = np.abs(samples["device_time_s"][sides] - device_time_s)
    apart_s[blocks[is_sample][sides] != blocks] = np.inf
    nearer = np.where(apart_s[1] < apart_s[0], sides[1], sides[0])
    host_s, own_s = samples["host_time_s"][nearer], samples["device_time_s"][nearer]
    times_s: Floats = np.where(
        np.isnan(device_time_s), samples["host_time_s"][sides[0]], device_time_s - own_s + host_s
    )
    return times_s


def notes_of(times_s: Floats, texts: Objects) -> list[tuple[float, str]]:
    rows = np.flatnonzero((texts != "") & np.isfinite(times_s))
    return sorted(((float(times_s[row]), str(texts[row])) for row in rows), key=lambda note: note[0])


def marked_spans(marks: Sequence[tuple[float, str]], host_time_s: Floats) -> list[TrialSpan]:
    """A trial from each mark, in order of time, to the next. An empty mark only ends one."""
    names = np.array(["", *(name for _, name in marks)], object)
    latest = np.searchsorted([time_s for time_s, _ in marks], host_time_s, side="right")
    return spans_of(names[latest], host_time_s, latest)


def annotated_spans(notes: Sequence[tuple[float, str]], host_time_s: Floats) -> list[TrialSpan]:
    """Trials from a user's own events: "map1 end" and "map1Stop" end one, and any other starts one."""
    return marked_spans([(at, "" if _CLOSES_TRIAL.search(text) else text) for at, text in notes], host_time_s)


def stated_numbers(preamble: str, label: str, count: int) -> list[float] | None:
    """The numbers after `label` on a line above the header, if all are above 0."""
    found = re.search(
        re.escape(label) + r"[^\d\n]*?(\d{1,5}(?:\.\d+)?)(?!\d)" * count, preamble, re.IGNORECASE
    )
    numbers = [float(number) for number in found.groups()] if found else [0.0]
    return numbers if all(numbers) else None


def stated_text(preamble: str, label: str) -> str:
    found = re.search(rf"^[#\s\"]*{re.escape(label)}(.*)", preamble, re.IGNORECASE | re.MULTILINE)
    return found[1].strip(' \t\r,;"') if found else ""


def whole_size(size: Sequence[float] | Floats | None) -> tuple[int, int] | None:
    if size is None or not all(0 < side < np.inf for side in size):
        return None
    return round(size[0]), round(size[1])


def unplaced_s(
    host_time_s: Floats, is_unplaced: Bools, sections: Objects | None = None
) -> list[tuple[float, float]]:
    """The stretches in which a surface was not found: its rows are left out, or have no position."""
    step_s = usual_step_s(host_time_s)
    placed = np.flatnonzero(~is_unplaced)
    times_s = host_time_s[placed]
    # A scene frame lasts 33 ms, so a shorter step is no lost surface.
    gaps = np.diff(times_s) > step_s + 0.03
    if sections is not None:
        gaps &= sections[placed][1:] == sections[placed][:-1]
    return list(zip((times_s[:-1][gaps] + step_s).tolist(), times_s[1:][gaps].tolist(), strict=True))


def nearest_values(at_s: Floats, times_s: Floats, values: Floats) -> Floats:
    """The value measured nearest to each moment, or NaN if that is more than 10 ms away."""
    if not len(times_s):
        return np.full(len(at_s), np.nan)
    order = np.argsort(times_s)
    nearest = order[np.searchsorted((times_s[order][1:] + times_s[order][:-1]) / 2, at_s)]
    return np.where(np.abs(times_s[nearest] - at_s) <= 0.01, values[nearest], np.nan)
