"""Tables as users' spreadsheets save and open them."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.cell_formats import shown_cell
from gazeway.core.decoding import read_whole
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import writing_output
from gazeway.core.number_columns import Ambiguous, column_numbers
from gazeway.core.progress import reporting
from gazeway.core.table_files import TEXT, Formatted, Sheet, split_text, split_workbook
from gazeway.core.text import tidy

MAX_TABLE_BYTES = 200_000_000
_BLOCK_ROWS = 50_000
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_UNITS = "px|ms|s|us|μs|ns|mm|cm|deg"
_CURRENCY = re.compile("[$€£¥]|USD|EUR|GBP|CHF")
# A spreadsheet runs text that starts with one of these signs, unless the text is just a number.
# One that expects semicolons or tabs between cells starts a cell after those, and after a line's end.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_RUNS = r"(?=[^\S\t\r\n]*+(?![+-][\d.,'’\s]*+([eE][+-]?\d+)?\Z)[=+\-@])"
_FORMULA, _DEFUSED = re.compile(_CELL_START + _RUNS), re.compile(f"{_CELL_START}'{_RUNS}")

_Value = TypeVar("_Value")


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
    formatted: Formatted = field(default_factory=dict)
    # The file has no header, so its columns are numbered from 1.
    numbered: bool = False
    # Lines that are not among the rows: repeats of the header, and those with too many cells.
    header_lines: Sequence[int] = ()
    overlong_lines: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str) -> bool:
        return not _keys(name).isdisjoint(map(header_key, self.cells.columns))

    def rows(self, chosen: Bools | Ints) -> "Table":
        return self if chosen.dtype == bool and chosen.all() else replace(self, cells=self.cells.iloc[chosen])

    def head(self, count: int) -> "Table":
        return replace(self, cells=self.cells.iloc[:count])

    def header(self, name: str) -> str:
        """The column's header as it was written."""
        return str(self._column(name).name)

    def coded(self, name: str, read: Callable[[str], object] = str.strip) -> tuple[Ints, Objects]:
        """What `read` makes of each different cell, and for each row its place among those."""
        places, cells = pd.factorize(self._column(name))
        return places, np.array([read(cell) for cell in cells.tolist()], object)

    def text(self, name: str) -> Objects:
        """A column's cells, without the spaces around them."""
        places, texts = self.coded(name)
        return texts[places]

    def shown(self, name: str) -> Objects:
        """A column's cells as a spreadsheet shows them, such as 89.90 € for a workbook's 89.9."""
        header, texts = self.header(name), self.text(name)
        for row, line in enumerate(self.cells.index):
            if cell := self.formatted.get((line, header)):
                texts[row] = shown_cell(*cell)
        return texts

    def labels(self, name: str) -> Objects:
        """Names that group rows. Spellings that look alike become one."""
        places, labels = self.coded(name, tidy)
        return labels[places]

    def filled(self, name: str) -> Bools:
        return ~_is_blank(_arrow(self._column(name)))

    def numbers(self, *names: str) -> Floats:
        """(rows, names), NaN where a value is missing. Columns read together settle each other's 1,234."""
        values, unreadable = self.readable_numbers(*names)
        if unreadable.any():
            row, place = np.argwhere(unreadable)[0]
            column = self._column(names[place])
            raise self._fault(
                column, column.iloc[row], "is not a number. Correct it, or leave the cell empty."
            )
        return values

    def readable_numbers(self, *names: str) -> tuple[Floats, Bools]:
        """As `numbers`, but a cell that is no number is NaN too, and marked in the second array."""
        columns = [self._column(name) for name in names]
        units = [_unit_of(str(column.name)) for column in columns]
        try:
            return column_numbers(list(map(_arrow, columns)), units, self.usual_decimal)
        except Ambiguous as error:
            raise self._fault(
                columns[error.column],
                error.cell,
                f"is ambiguous: it could be {error.low:g} or {error.high:.0f}. Save the numbers with no "
                "thousands separator, and with more or fewer than three decimals.",
            ) from None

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
    required: Sequence[str | re.Pattern[str]],
    *,
    wanted: Callable[[str], object] | None = None,
    max_bytes: int | None = None,
    may_lack: bool = False,
    may_break: bool = False,
    sheet: str | None = None,
    most_lines: int | None = None,
) -> Table:
    """Read delimited text or an Excel workbook. The header is the row that names the `required` columns.

    To spare memory, `wanted` picks the columns of a text file to keep, by their `header_key`. With
    `may_lack`, the row that names most of them will do, and a pattern for the key may stand for a name.
    With `may_break`, a few lines with too many cells are left out. `sheet` names one of a workbook's.
    With `most_lines`, a text file is read only a little further than that.
    """
    patterns = [re.compile("|".join(_keys(each))) if isinstance(each, str) else each for each in required]
    score = partial(_header_score, patterns)

    def is_wanted(header: str) -> bool:
        return not wanted or bool(wanted(header_key(header)) or score([header])[0])

    data = read_whole(path, max_bytes or MAX_TABLE_BYTES)
    if data.startswith(b"PK\x03\x04"):
        split = split_workbook(path, data, score, len(required), sheet)
    elif sheet:
        raise GazewayError(f'{path} is no workbook, so it has no sheet "{sheet}". Name none.')
    else:
        split = split_text(path, data, score, is_wanted, most_lines)
    del data
    names = [each for each in required if isinstance(each, str)]
    if not "".join(split.header).strip():
        with_columns = f" with the columns {', '.join(map(_usual, names))}" * bool(names)
        raise GazewayError(f"{path} is empty. It needs a header{with_columns}.")

    # With no other column beside them, a row of empty values is a record and not a spacer.
    table = _without_extras(_table_of(path, split), split, keep_blank=len(split.header) == len(required))
    if split.numbered and not may_lack:
        raise GazewayError(
            f"{path} has no header. Add a first row that names {', '.join(map(_usual, names))}."
        )
    for name in () if may_lack else names:
        table._column(name)
    if (overlong := table.overlong_lines) and not (may_break and are_few(len(overlong), len(table))):
        raise GazewayError(
            f"{path}, line {overlong[0]} has more cells than the header's {len(split.header)}. "
            f'Give every column a header, and put quotes around a value that holds "{split.separator}".'
        )
    last = table.cells.iloc[-1, 0] if len(table) > 1 and len(table.cells.columns) else ""
    if header_key(last) in _SUMMARIES and header_key(last) not in map(
        header_key, table.cells.iloc[:-1, 0].unique()
    ):
        raise GazewayError(
            f'{path}, line {table.cells.index[-1]}: "{last}" looks like a summary row. Remove that row.'
        )
    return table


def are_few(broken: int, rows: int) -> bool:
    """Whether so many broken lines are a mishap while writing, and no sign of a misread table."""
    return broken <= min(rows // 40, max(10, rows // 1000))


def table_of(path: Path, columns: Mapping[str, Sequence[str]], lines: Sequence[int]) -> Table:
    """A table of text that a program wrote, with decimal points."""
    return Table(path, pd.DataFrame(columns, lines, dtype="string[pyarrow]"), ".")


def _table_of(path: Path, sheet: Sheet) -> Table:
    """Every row, under the header. Columns with neither a name nor a cell are left out."""
    width = len(sheet.header)
    places = [
        place
        for place, column in sorted(sheet.columns.items())
        if place < width and (sheet.header[place].strip() or not _is_blank(column).all())
    ]
    columns = {place: pd.arrays.ArrowStringArray(sheet.columns[place]) for place in places}
    cells = pd.DataFrame(columns, pd.Index(sheet.lines, copy=False), copy=False)
    cells.columns = [sheet.header[place] for place in places]
    usual_decimal = None if sheet.separator == ";" else "."
    return Table(path, cells, usual_decimal, sheet.preamble, sheet.formatted, sheet.numbered)


def _without_extras(table: Table, sheet: Sheet, *, keep_blank: bool) -> Table:
    """Without the rows that are no records: units, blanks, overlong ones, a repeated header, a fence."""
    cells, header = table.cells, list(table.cells.columns)
    columns = [_arrow(cells.iloc[:, place]) for place in range(len(header))]

    def rows_like(texts: Sequence[str]) -> Bools:
        rows = np.arange(len(cells))
        for column, text in zip(columns, texts, strict=True):
            if not len(rows):
                break
            left = column.take(rows) if len(rows) < len(cells) else column
            # Where files were joined, the second header follows a byte-order mark.
            fits = pc.is_in(left, pa.array([text, f" {text}", f"\ufeff{text}"], TEXT))
            rows = rows[np.asarray(fits) if text else _is_blank(left)]
        like = np.zeros(len(cells), bool)
        like[rows] = True
        return like

    overlong = np.zeros(len(cells), bool)
    for place, column in sheet.columns.items():
        if place >= len(sheet.header):
            overlong |= ~_is_blank(column)
    repeated = rows_like(header) & (not sheet.numbered)
    blank = np.isin(sheet.lines, sheet.empty_lines) if keep_blank else rows_like([""] * len(header))
    records = ~(overlong | repeated | blank)
    if records.any():
        first, last = records.argmax(), len(cells) - 1 - records[::-1].argmax()
        if with_units := _with_units(header, list(cells.iloc[first])):
            cells.columns, records[first] = with_units, False
        # Copied from a web page with the fence around it.
        records[last] &= "".join(cells.iloc[last]).strip() != "```"
    return replace(
        table.rows(records),
        header_lines=sheet.lines[repeated].tolist(),
        overlong_lines=sheet.lines[overlong].tolist(),
    )


def _arrow(column: pd.Series) -> pa.ChunkedArray:
    cells = pa.array(column, TEXT)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _is_blank(column: pa.ChunkedArray) -> Bools:
    return np.asarray(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)), bool)


def _unit_of(header: str) -> str:
    found = re.search(rf"[\W_]({_UNITS})\W*$", unicodedata.normalize("NFKC", header).casefold())
    return found[1] if found else ""


def _with_units(header: list[str], row: list[str]) -> list[str] | None:
    """The header, if `row` holds just units that agree with it. It takes those that it lacks."""
    units = ["%" if "%" in cell and not header_key(cell) else header_key(cell) for cell in row]
    is_money = [bool(_CURRENCY.fullmatch(cell.strip("[]() "))) for cell in row]
    units = ["" if money else unit for unit, money in zip(units, is_money, strict=True)]
    if not any(units + is_money) or not all(re.fullmatch(f"({_UNITS}|%)?", unit) for unit in units):
        return None
    pairs = list(zip(header, units, strict=False))
    if any(unit and _unit_of(name) not in ("", unit) for name, unit in pairs):
        return None
    return [f"{name} [{unit}]" if unit and not _unit_of(name) else name for name, unit in pairs]


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", header).casefold()))


@lru_cache(maxsize=256)
def _keys(name: str) -> set[str]:
    return set(map(header_key, name.split("|")))


def _usual(name: str) -> str:
    return name.partition("|")[0]


def _header_score(patterns: Sequence[re.Pattern[str]], row: Sequence[str]) -> tuple[int, int]:
    """The required names in a row, and then its names of any kind, so that a fault can list them."""
    keys = {key for key in map(header_key, row) if key[:1].isalpha()}
    return sum(any(map(pattern.fullmatch, keys)) for pattern in patterns), len(keys)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a CSV file atomically."""
    with writing_output(path) as draft:
        append_csv(frame, draft)


def append_csv(frame: pd.DataFrame, path: Path) -> None:
    """UTF-8 with commas and decimal points, and a header if the file is new. NaN is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    with path.open("ab") as file:
        if not file.tell():
            # Without the byte-order mark, Excel garbles accents.
            file.write((",".join(map(_csv_cell, frame.columns)) + "\r\n").encode("utf-8-sig", "replace"))
        firsts = range(0, len(frame) if len(frame.columns) else 0, _BLOCK_ROWS)
        for first in reporting("Writing the rows", firsts):
            block = frame.iloc[first : first + _BLOCK_ROWS]
            # An empty line would pass for no row.
            empty = '""' if len(frame.columns) == 1 else ""
            cells = (_csv_cells(column) for _, column in block.items())
            lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace", null_replacement=empty)
            file.write(
                pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0].as_buffer()
            )
            file.write(b"\r\n")


def _csv_cells(column: pd.Series) -> pa.Array:
    """Null where a value is missing."""
    if column.dtype.kind == "f":
        numbers = np.ascontiguousarray(column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan))
        # The quickest way to the shortest exact digits, with the point that marks a column of fractions.
        digits = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        texts = pc.split_pattern(pa.array([digits]), b",").values.view(pa.string())
        if (lost := ~np.isfinite(numbers)).any():
            signs = pa.array(np.sign(np.nan_to_num(numbers)).astype(int) + 1)
            return pc.if_else(lost, pa.array(["-inf", None, "inf"]).take(signs), texts)
        return texts
    places, values = pd.factorize(column)
    texts = pa.array([_csv_cell(value) or None for value in values.tolist()], pa.string())
    return texts.take(pa.array(places, mask=places < 0))


def _csv_cell(value: object) -> str:
    text = str(as_spreadsheet_text(value))
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text


def as_spreadsheet_text(cell: _Value) -> _Value | str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def from_spreadsheet_text(cell: str) -> str:
    """Take out the apostrophes that `as_spreadsheet_text` puts in."""
    return _DEFUSED.sub("", cell)
