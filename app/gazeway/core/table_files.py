"""Splitting delimited text and workbooks into columns of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gazeway.core.arrays import Ints
from gazeway.core.decoding import as_utf8, check_size
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.numerals import readings
from gazeway.core.text import folded

MAX_WORKBOOK_BYTES = 200_000_000
MAX_LINES = 12_000_000
TEXT = pa.large_string()
# Stands for a formula with no value, as in a workbook that a script wrote and no spreadsheet has saved.
UNCALCULATED = "#UNCALCULATED!"
_UNCALCULATED_CELL = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED_CELLS = re.compile(rb'<mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_HEADER_WITHIN_ROWS = 300
_SEPARATORS = ",;\t| "
_MOST_COLUMNS = 20_000

# How many of the sought names a row holds, and how many names of any kind.
Scorer = Callable[[Sequence[str]], tuple[int, int]]
# The value and the number format of a workbook's formatted cells, by line and header.
Formatted = dict[tuple[int, str], tuple[object, str]]


@dataclass(frozen=True, eq=False)
class Sheet:
    """What stands below a header. Short rows are filled with empty cells."""

    header: list[str]
    # By their place in the row. Places past the header hold what overlong rows have there.
    columns: dict[int, pa.ChunkedArray]
    lines: Ints  # on which each row starts
    separator: str = ","
    preamble: str = ""
    # The file has no header, so its columns are numbered from 1.
    numbered: bool = False
    empty_lines: Sequence[int] = ()
    formatted: Formatted = field(default_factory=dict)


def split_text(
    path: Path, data: bytes, score: Scorer, wanted: Callable[[str], object], most_lines: int | None
) -> Sheet:
    """The header is the line that scores best. `wanted` picks the columns to keep, by their header."""
    try:
        data = as_utf8(data)
    except UnicodeError as error:
        raise GazewayError(
            f'{path} is not a table. Save it as "CSV UTF-8" or as an .xlsx workbook.'
        ) from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if most_lines:
        data = b"".join(islice(io.BytesIO(data), _HEADER_WITHIN_ROWS + most_lines))
    if (count := data.count(b"\n")) > MAX_LINES:
        raise GazewayError(
            f"{path} has {count:,} lines, and a table may have {MAX_LINES:,}. Split it into several files."
        )
    head = list(islice(io.BytesIO(data), _HEADER_WITHIN_ROWS)) or [b""]
    texts = [line[: csv.field_size_limit() - 1].decode(errors="ignore") for line in head]
    declared = re.match(r'"?sep=([ -!#-~\t])', texts[0], re.IGNORECASE)
    split = {
        each: [_cells(text, each) for text in texts] for each in (declared[1] if declared else _SEPARATORS)
    }
    separator, start, numbered = _find_header(split, score)
    rows, first = split[separator], start + (not numbered)
    header = [str(place + 1) for place in range(len(rows[start]))] if numbered else rows[start]
    if separator == " " and header[:1] == ["#"]:
        header = header[1:]

    width = Counter(len(row) for row in rows[first:] if row).most_common(1) or [(len(header), 0)]
    if max(len(header), width[0][0]) > _MOST_COLUMNS:
        raise GazewayError(f"{path} has more than {_MOST_COLUMNS:,} columns. Remove those not needed.")
    places = [place for place, name in enumerate(header) if numbered or wanted(name)] or [0]
    data = data[sum(map(len, head[:first])) :]
    if separator == " " and b'"' not in data:
        data = re.sub(rb"  +", b" ", data).replace(b"\n ", b"\n").lstrip(b" ")
    # Arrow takes no space before a quote, and cannot tell the line of a row below a cell of several lines.
    parts = None
    if b'"' not in data or (separator != " " and f'{separator} "'.encode() not in data):
        parts = _split_by_arrow(data, separator, width[0][0], places, len(header))
    columns, lines = parts or _split_by_csv(path, data, separator, first, places, len(header))
    lines += first + 1
    preamble = "".join(texts[:start])
    return Sheet(header, columns, lines, separator, preamble, numbered, _empty_lines(data, first))


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _find_header(split: dict[str, list[list[str]]], score: Scorer) -> tuple[str, int, bool]:
    """The separator, the header's row, and whether that row holds values because there is no header."""

    def rank(at: tuple[str, int]) -> tuple[int, bool, bool, int]:
        row = split[at[0]][at[1]]
        sought, names = score(row)
        if at[0] == " " and any(len(rows[at[1]]) > 2 for each, rows in split.items() if each != " "):
            sought = 0
        # Any sentence splits at its spaces, so they separate cells only where nothing else does as well.
        return sought, at[0] != " " and len(row) > 1, not "".join(row[:1]).startswith("#"), names

    best = max(((each, at) for each, rows in split.items() for at in range(len(rows))), key=rank)
    if rank(best)[0]:
        return *best, False
    starts = [
        (start, -len(row), separator)
        # A decimal comma splits numbers too, so the comma comes last.
        for group in ("\t;|", ", ")
        for separator in split.keys() & set(group)
        for start, (row, below) in enumerate(pairwise(split[separator]))
        if len(row) == len(below) > 2 and _is_numeric(row) and _is_numeric(below)
    ]
    if not starts:
        return *best, False
    start, _, separator = min(starts, key=lambda each: (each[2] in ", ", each))
    has_header = start > 0 and len(split[separator][start - 1]) == len(split[separator][start])
    return separator, start - has_header, not has_header


def _is_numeric(row: Sequence[str]) -> bool:
    return sum(bool(cell and readings(cell)) for cell in row[:50]) >= 3


def _split_by_arrow(
    data: bytes, separator: str, width: int, places: list[int], header_width: int
) -> tuple[dict[int, pa.ChunkedArray], Ints] | None:
    """The columns, and each row's line from 0. None if a row runs over several lines."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        if "\n" in row.text or len(row.text) >= csv.field_size_limit():
            return "error"
        ragged[row.number - 1] = _cells(row.text, separator)
        return "skip"

    names = [str(place) for place in range(max(width, 1))]
    kept = [name for place, name in enumerate(names) if place in places or place >= header_width]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1_000_000),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), include_columns=kept),
        )
    except pa.ArrowInvalid:
        return None
    count = len(table) + len(ragged)
    if count != data.count(b"\n") + (not data.endswith(b"\n")):
        return None
    columns = {int(name): table[name] for name in kept}
    others = _columns_of(ragged.values(), [*places, *columns], header_width)
    is_ragged = np.zeros(count, bool)
    is_ragged[list(ragged)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"), kind="stable") if ragged else None
    for place, further in others.items():
        column = columns.get(place) or pa.chunked_array([pa.repeat(pa.scalar("", TEXT), len(table))])
        columns[place] = pa.chunked_array([*column.chunks, *further.chunks]).take(order) if ragged else column
    return columns, np.arange(count)


def _split_by_csv(
    path: Path, data: bytes, separator: str, first: int, places: list[int], header_width: int
) -> tuple[dict[int, pa.ChunkedArray], Ints]:
    """As `_split_by_arrow`, row by row."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    offsets, blocks = [0], list[dict[int, pa.ChunkedArray]]()

    def noted(row: list[str]) -> list[str]:
        offsets.append(reader.line_num)
        return row

    try:
        while not blocks or len(offsets) - 1 == len(blocks) * 20_000:
            blocks.append(
                _columns_of(map(noted, islice(reader, 20_000)), [*places, header_width], header_width)
            )
    except csv.Error as error:
        raise GazewayError(
            f"{path}, line {first + offsets[-1] + 1} cannot be split into cells ({error}). "
            "Check its quotation marks."
        ) from error
    columns = {place: pa.chunked_array([each[place].chunk(0) for each in blocks]) for place in blocks[0]}
    return columns, np.array(offsets[:-1], np.int64)


def _columns_of(
    rows: Iterable[list[str]], places: list[int], header_width: int
) -> dict[int, pa.ChunkedArray]:
    """All that stands past the header comes in the first place there."""
    fitted = [
        [*row[:header_width], "".join(row[header_width:])] if len(row) > header_width else row for row in rows
    ]
    overlong = any(len(row) > header_width for row in fitted)
    return {
        place: pa.chunked_array([pa.array([row[place] if place < len(row) else "" for row in fitted], TEXT)])
        for place in sorted({*places, *[header_width] * overlong})
    }


def _empty_lines(data: bytes, first: int) -> list[int]:
    if b"\n\n" not in data and not data.startswith(b"\n"):
        return []
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return list(np.flatnonzero(np.diff(ends, prepend=-1) == 1) + first + 1)


def split_workbook(path: Path, data: bytes, score: Scorer, sought: int, chosen: str | None) -> Sheet:
    """The `chosen` sheet, or else that with the best header. Only one may have all `sought` names."""
    import openpyxl

    try:
        unpacked_bytes = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        check_size(path, unpacked_bytes, MAX_WORKBOOK_BYTES)
        book, formats = {}, {}
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        if not (
            wanted := [each for each in sheets if chosen is None or folded(each.title) == folded(chosen)]
        ):
            hint = suggest(chosen or "", (each.title for each in sheets))
            raise GazewayError(f'{path} has no sheet "{chosen}". {hint}')
        for sheet in wanted:
            sheet.reset_dimensions()
            rows = book[sheet.title] = list[list[str]]()
            for line, row in enumerate(sheet.rows, 1):
                rows.append([_cell_text(cell.value) for cell in row])
                for place, cell in enumerate(row):
                    if not isinstance(cell.value, str | None) and cell.number_format != "General":
                        formats[sheet.title, line, place] = cell.value, cell.number_format
        heads = {name: rows[:_HEADER_WITHIN_ROWS] or [[]] for name, rows in book.items()}
        best = {name: max(map(score, rows)) for name, rows in heads.items()}
        name = max(best, key=best.__getitem__)
        # The reader that spares memory tells of neither merged cells nor formulas.
        with next(each for each in wanted if each.title == name)._get_source() as source:
            xml = source.read()
    except GazewayError:
        raise
    except Exception as error:  # A damaged workbook raises errors of many kinds.
        raise GazewayError(
            f'{path} is no readable .xlsx workbook. Save it again, or as "CSV UTF-8".'
        ) from error
    if len(fitting := [f'"{each}"' for each, (found, _) in best.items() if found == sought]) > 1:
        raise GazewayError(
            f"{path}: the sheets {', '.join(fitting)} all fit. Save the one you mean by itself."
        )
    _, start, numbered = _find_header({"\t": heads[name]}, score)
    rows, first = book[name] or [[]], start + (not numbered)
    places = list(range(max(map(len, rows[start:]))))
    for row in rows[first:]:
        row += [""] * (len(places) - len(row))
    for cell in _UNCALCULATED_CELL.findall(xml):
        line, place = openpyxl.utils.coordinate_to_tuple(cell.decode())
        if line > first:
            rows[line - 1][place - 1] = UNCALCULATED
    for cells in _MERGED_CELLS.findall(xml):
        left, top, right, bottom = openpyxl.utils.range_boundaries(cells.decode())
        for line in range(top + 1, min(bottom, len(rows)) + 1) if top > first and left == right else ():
            # A merged cell holds for each of its rows.
            if left <= len(places) and any(rows[line - 1]):
                rows[line - 1][left - 1] = rows[top - 1][left - 1]
                if (name, top, left - 1) in formats:
                    formats[name, line, left - 1] = formats[name, top, left - 1]
    header = (
        [str(place + 1) for place in places]
        if numbered
        else (rows[start] + [""] * len(places))[: len(places)]
    )
    lines = np.arange(first, len(rows)) + 1
    return Sheet(
        header,
        _columns_of(rows[first:], places, len(header)),
        lines,
        preamble="\n".join(map("\t".join, rows[:start])),
        numbered=numbered,
        formatted={
            (line, header[place]): cell
            for (sheet_name, line, place), cell in formats.items()
            if sheet_name == name and line > first
        },
    )


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets. Any other file, or one that cannot be read, has none."""
    import openpyxl

    try:
        with path.open("rb") as file:
            return [sheet.title for sheet in openpyxl.load_workbook(file, read_only=True).worksheets]
    except Exception:  # Reading the table says what is wrong.
        return []


def _cell_text(value: object) -> str:
    """A spreadsheet keeps 15 digits, and any further ones are rounding errors."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
