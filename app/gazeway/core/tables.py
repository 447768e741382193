"""Tables as users' spreadsheets save and open them."""

import csv
import io
import re
import sys
import unicodedata
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from gazeway.core import numerals
from gazeway.core.arrays import Floats, Objects
from gazeway.core.decoding import as_utf8
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import explaining_disk_errors, writing_whole
from gazeway.core.text import tidy

MAX_TABLE_BYTES = 200_000_000
_HEADER_WITHIN_ROWS = 200
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_UNITS = "px|ms|s|us|μs|ns|mm|cm|deg"
_SEPARATORS = ",;\t| "
# A spreadsheet runs text that starts with one of these signs, unless the text is just a number.
# One that expects semicolons or tabs between cells starts a cell after those, and after a line's end.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*+(?![+-][\d.,'’\s]*+([eE][+-]?\d+)?\Z)[=+\-@])")

Cell = TypeVar("Cell")
# Cells, by the number of the line that they start on.
_Rows = dict[int, list[str]]
Formatted = dict[tuple[int, str], tuple[object, str]]


@dataclass(frozen=True, eq=False)
class Table:
    """A column is found by its letters and digits alone: "X (px)" answers to `x_px`.

    A name may list synonyms, as in `picture|image|photo`. They count where the first is absent.
    """

    path: Path
    # Text as it was written, under the headers as they were written. The index holds line numbers.
    cells: pd.DataFrame
    # The decimal mark that the file's format implies, if it implies one.
    usual_decimal: str | None
    # The lines above the header.
    preamble: str = ""
    # Of a workbook: the value and the number format of each formatted cell, by line and header.
    formatted: Formatted = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return not _keys(name).isdisjoint(map(header_key, self.cells.columns))

    def header(self, name: str) -> str:
        """The column's header as it was written."""
        return str(self._column(name).name)

    def text(self, name: str) -> Objects:
        """A column's cells, without the spaces around them."""
        return np.array([cell.strip() for cell in self._column(name)], object)

    def shown(self, name: str) -> Objects:
        """A column's cells as a spreadsheet shows them, such as 89.90 € for a workbook's 89.9."""
        from xlfmt import format_value

        header = self._column(name).name
        return np.array(
            [
                format_value(*self.formatted[line, header]).strip()
                if (line, header) in self.formatted
                else cell
                for line, cell in zip(self.cells.index, self.text(name), strict=True)
            ],
            object,
        )

    def labels(self, name: str) -> Objects:
        """Names that group rows. Spellings that look alike become one."""
        column = self._column(name)
        spelt = {cell: tidy(cell) for cell in column.unique()}
        return np.array([spelt[cell] for cell in column.tolist()], object)

    def numbers(self, *names: str) -> Floats:
        """(rows, names), NaN where a value is missing. Columns read together settle each other's 1,234."""
        columns = [self._column(name) for name in names]
        if (
            plain := numerals.plain_numbers([each.tolist() for each in columns], self.usual_decimal)
        ) is not None:
            return plain
        read = [
            {cell: numerals.readings(_without_unit(cell, column.name)) for cell in column.unique()}
            for column in columns
        ]
        proven = numerals.proven_marks(cell for cells in read for cell in cells.values())
        return np.column_stack([self._numbers(*pair, proven) for pair in zip(columns, read, strict=True)])

    def _numbers(self, column: pd.Series, read: dict[str, numerals.Readings], proven: set[str]) -> Floats:
        values: dict[str, float] = {}
        settled: dict[bool, str | None] = {}
        for cell, readings in read.items():
            if not readings:
                raise self._fault(column, cell, "is not a number. Correct it, or leave the cell empty.")
            mark: str | None = next(iter(readings))
            if numerals.is_ambiguous(readings):
                if (has_point := "." in cell) not in settled:
                    settled[has_point] = numerals.decimal_mark(cell, list(read), proven, self.usual_decimal)
                mark = settled[has_point]
            if mark is None:
                low, high = sorted(readings.values(), key=abs)
                raise self._fault(
                    column,
                    cell,
                    f"is ambiguous: it could be {low:g} or {high:.0f}. Save the numbers with no thousands "
                    "separator, and with more or fewer than three decimals.",
                )
            values[cell] = readings[mark]
        return np.array([values[cell] for cell in column], float)

    def _column(self, name: str) -> pd.Series:
        headers = list(self.cells.columns)
        synonyms, name = _keys(name), _usual(name)
        wanted = {header_key(name)} if name in self else synonyms
        found = [position for position, header in enumerate(headers) if header_key(header) in wanted]
        if not found:
            raise GazewayError(
                f'{self.path} has no column "{name}". Give a column that header. '
                + suggest(name, (header[:40] for header in headers if header))
            )
        if len(found) > 1:
            alike = ", ".join(f'"{headers[position][:40]}"' for position in found)
            raise GazewayError(f'{self.path} has {len(found)} columns "{name}": {alike}. Rename all but one.')
        return self.cells.iloc[:, found[0]]

    def _fault(self, column: pd.Series, cell: str, fault: str) -> GazewayError:
        line = (column == cell).idxmax()
        return GazewayError(f'{self.path}, line {line}, column {column.name}: "{cell[:60]}" {fault}')


def read_table(
    path: Path,
    required: Sequence[str],
    *,
    wanted: Callable[[str], object] | None = None,
    max_bytes: int | None = None,
    may_lack: bool = False,
) -> Table:
    """Read delimited text or an Excel workbook. The header is the row that names the `required` columns.

    To spare memory, `wanted` picks the columns of a text file to keep, by their `header_key`.
    With `may_lack`, the row that names most of them will do.
    """
    max_bytes = max_bytes or MAX_TABLE_BYTES
    with (
        explaining_disk_errors(f"{path} cannot be read", "Check its name and folder."),
        path.open("rb") as file,
    ):
        _check_size(path, size_bytes := path.stat().st_size, max_bytes)
        data = file.read(size_bytes or MAX_TABLE_BYTES)
    is_workbook = data.startswith(b"PK\x03\x04")
    formatted: Formatted = {}
    if is_workbook:
        rows, separator, preamble, formatted = _read_workbook(path, data, required)
    else:
        rows, separator, preamble = _read_text(path, data, required, wanted)
    if not any(cell.strip() for row in rows.values() for cell in row):
        columns = ", ".join(map(_usual, required))
        raise GazewayError(f"{path} is empty. It needs a header with the columns {columns}.")

    header = rows.pop(next(iter(rows)))
    if rows and (with_units := _with_units(header, rows[next(iter(rows))])):
        header = with_units
        del rows[next(iter(rows))]
    # Copied from a web page with the fence around it.
    if rows and "".join(rows[last := next(reversed(rows))]).strip() == "```":
        del rows[last]
    # With no other column beside them, a row of empty values is a record and not a spacer.
    keep_blank = len(header) == len(required)
    rows = {
        line: row
        for line, row in rows.items()
        if "".join(row).strip() or (keep_blank and len(row) == len(header))
    }
    cells = pd.DataFrame(
        [(row + [""] * len(header))[: len(header)] for row in rows.values()], list(rows), header, dtype=object
    )
    used = [
        bool(name.strip() or "".join(cells.iloc[:, position]).strip()) for position, name in enumerate(header)
    ]
    table = Table(path, cells.loc[:, used], None if separator == ";" else ".", preamble, formatted)
    for name in () if may_lack else required:
        table._column(name)
    for line, row in rows.items():
        if "".join(row[len(header) :]).strip():
            raise GazewayError(
                f"{path}, line {line} has {len(row)} cells, but the header has {len(header)}. "
                f'Give every column a header, and put quotes around a value that holds "{separator}".'
            )
    labels = [header_key(row[0]) for row in rows.values()]
    if len(labels) > 1 and labels[-1] in _SUMMARIES and labels[-1] not in labels[:-1]:
        line = max(rows)
        raise GazewayError(
            f'{path}, line {line}: "{rows[line][0]}" looks like a summary row. Remove that row.'
        )
    return table


def _unit_of(header: str) -> str:
    found = re.search(rf"[\W_]({_UNITS})\W*$", unicodedata.normalize("NFKC", header).casefold())
    return found[1] if found else ""


def _without_unit(cell: str, header: str) -> str:
    """Only the header's own unit may stand behind a number."""
    bare = cell.rstrip()
    return (bare.removesuffix(_unit_of(header)) or cell) if bare[-1:].isalpha() else cell


def _with_units(header: list[str], row: list[str]) -> list[str] | None:
    """The header, if `row` holds just units that agree with it. It takes those that it lacks."""
    units = [header_key(cell) for cell in row] + [""] * (len(header) - len(row))
    if not any(units) or not all(re.fullmatch(f"({_UNITS})?", unit) for unit in units):
        return None
    pairs = list(zip(header, units, strict=False))
    if any(unit and _unit_of(name) not in ("", unit) for name, unit in pairs):
        return None
    return [f"{name} [{unit}]" if unit and not _unit_of(name) else name for name, unit in pairs]


def header_key(header: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", header).casefold()))


@lru_cache(maxsize=256)
def _keys(name: str) -> set[str]:
    return set(map(header_key, name.split("|")))


def _usual(name: str) -> str:
    return name.partition("|")[0]


def _header_score(row: Sequence[str], required: Sequence[str]) -> tuple[int, int]:
    """The required names in a row, and then its names of any kind, so that a fault can list them."""
    keys = {key for key in map(header_key, row) if key[:1].isalpha()}
    return sum(not keys.isdisjoint(_keys(name)) for name in required), len(keys)


def _check_size(path: Path, size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise GazewayError(
            f"{path} holds {size_bytes / 1e6:.0f} MB, and a table may hold {max_bytes / 1e6:.0f} MB. "
            "Split it into several files."
        )


def _read_text(
    path: Path, data: bytes, required: Sequence[str], wanted: Callable[[str], object] | None
) -> tuple[_Rows, str, str]:
    """The rows from the header on, their separator, and the text above them."""
    try:
        data = as_utf8(data)
    except UnicodeError as error:
        raise GazewayError(
            f'{path} is not a table. Save it as "CSV UTF-8" or as an .xlsx workbook.'
        ) from error

    rest = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    lines = list(islice(rest, _HEADER_WITHIN_ROWS)) or [""]
    declared = re.match(r'"?sep=([^"\r\n])', lines[0], re.IGNORECASE)
    heads = [line[: csv.field_size_limit() - 1] for line in lines]
    scores = {
        (start, separator): _header_score(next(csv.reader([head], delimiter=separator)), required)
        for start, head in enumerate(heads)
        for separator in (declared[1] if declared else _SEPARATORS)
    }
    # Any sentence splits at its spaces, so they separate cells only where nothing else does as well.
    start, separator = max(scores, key=lambda at: (scores[at][0], at[1] != " ", scores[at][1]))
    reader = csv.reader(chain(lines[start:], rest), delimiter=separator, skipinitialspace=True, strict=True)
    rows: _Rows = {}
    line = start + 1
    kept: list[int] = []
    try:
        for row in reader:
            if wanted:
                if not rows:
                    needed, width = _keys("|".join(required)), len(row)
                    kept = [at for at, key in enumerate(map(header_key, row)) if key in needed or wanted(key)]
                # Exports repeat most cells in every row, and one copy of each is enough.
                row = [sys.intern(row[at]) for at in kept if at < len(row)] + row[width:]
            rows[line] = row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise GazewayError(
            f"{path}, line {line} cannot be split into cells ({error}). Check its quotation marks."
        ) from error
    return rows, separator, "".join(lines[:start])


def _read_workbook(path: Path, data: bytes, required: Sequence[str]) -> tuple[_Rows, str, str, Formatted]:
    """As `_read_text`, for the sheet that has the header."""
    import openpyxl

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_size(path, sum(part.file_size for part in parts), MAX_TABLE_BYTES)
        book = {}
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            book[sheet.title] = [[(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
    except GazewayError:
        raise
    except Exception as error:  # A damaged workbook raises errors of many kinds.
        raise GazewayError(
            f'{path} is no readable .xlsx workbook. Save it again, or as "CSV UTF-8".'
        ) from error
    sheets = {
        name: [["" if value is None else str(value) for value, _ in row] for row in sheet] or [[]]
        for name, sheet in book.items()
    }
    scores = {
        (name, start): _header_score(row, required)
        for name, rows in sheets.items()
        for start, row in enumerate(rows[:_HEADER_WITHIN_ROWS])
    }
    fitting = dict.fromkeys(f'"{name}"' for (name, _), score in scores.items() if score[0] == len(required))
    if len(fitting) > 1:
        raise GazewayError(
            f"{path}: the sheets {', '.join(fitting)} all fit. Save the one you mean by itself."
        )
    name, start = max(scores, key=scores.__getitem__)
    preamble = "\n".join(map("\t".join, sheets[name][:start]))
    width = max(map(len, sheets[name][start:]))
    header = sheets[name][start] = (sheets[name][start] + [""] * width)[:width]
    formatted = {
        (line, column): cell
        for line, row in enumerate(book[name], 1)
        for column, cell in zip(header, row, strict=False)
        if cell[0] is not None and not isinstance(cell[0], str)
    }
    return dict(enumerate(sheets[name][start:], start + 1)), ",", preamble, formatted


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Whole or not at all."""
    with writing_whole(path) as draft:
        append_csv(frame, draft)


def append_csv(frame: pd.DataFrame, path: Path) -> None:
    """UTF-8 with commas and decimal points, and a header if the file is new. NaN is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    safe = frame.rename(columns=as_spreadsheet_text)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            column = safe.iloc[:, position].astype(object)
            if risky := {
                cell: text for cell in column.dropna().unique() if (text := as_spreadsheet_text(cell)) != cell
            }:
                safe.isetitem(position, column.replace(risky))
    # Without the byte-order mark, Excel garbles accents.
    safe.to_csv(
        path, mode="a", header=not path.exists(), index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )


def as_spreadsheet_text(cell: Cell) -> Cell | str:
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell
