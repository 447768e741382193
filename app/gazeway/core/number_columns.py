"""Whole columns of text as numbers: at Arrow's speed if a program wrote them, else cell by cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazeway.core import numerals
from gazeway.core.arrays import Bools, Floats

_MISSING = pa.array([*numerals.MISSING, "NA", "NaN", "N/A", "#N/A", "NULL", "None"], pa.large_string())
_NULL = pa.scalar(None, pa.large_string())


@dataclass
class Ambiguous(Exception):
    """A cell such as 1,234, whose decimal mark nothing else settles."""

    column: int
    cell: str
    low: float
    high: float


def column_numbers(
    columns: Sequence[pa.ChunkedArray], units: Sequence[str], usual_decimal: str | None
) -> tuple[Floats, Bools]:
    """The values (rows, columns), NaN where one is missing, and which cells are no number at all.

    A column's unit may stand behind its numbers. Columns settle each other's decimal mark.
    """
    return plain_numbers(columns, units, usual_decimal) or written_numbers(columns, units, usual_decimal)


def plain_numbers(
    columns: Sequence[pa.ChunkedArray], units: Sequence[str], usual_decimal: str | None
) -> tuple[Floats, Bools] | None:
    """As `column_numbers`, or None unless all numbers are bare and have one sure decimal mark."""
    values = np.empty((len(columns), len(columns[0])))
    unreadable = np.zeros(values.shape, bool)
    mark = "," if _any_matches([column[:5000] for column in columns], r"^ *-?\d*,\d+ *$") else "."
    for place, (column, unit) in enumerate(zip(columns, units, strict=True)):
        if mark == "." and _cast(column, values[place]):
            continue
        cells = pc.ascii_trim_whitespace(column)
        cells = pc.if_else(pc.is_in(cells, _MISSING), _NULL, cells)
        if mark != "." or not _cast(cells, values[place]):
            plain = pc.match_substring_regex(cells, rf"^-?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d\d?)?$")
            odd = pc.invert(plain).fill_null(False)
            if any(_readings(cell, unit) for cell in cells.filter(odd).unique().to_pylist()):
                return None
            unreadable[place] = odd
            if not _cast(pc.replace_substring(pc.if_else(odd, _NULL, cells), ",", "."), values[place]):
                return None
    is_sure = (
        mark == usual_decimal
        or _any_matches(columns, rf"^ *-?\d*[{mark}](\d\d?|\d{{4,}}) *$")
        or not _any_matches(columns, rf"[{mark}]\d")
    )
    return (values.T, unreadable.T) if is_sure else None


def _cast(cells: pa.ChunkedArray, into: Floats) -> bool:
    """Whether every cell is a finite number or null."""
    first = 0
    for chunk in cells.chunks:
        try:
            into[first : first + len(chunk)] = chunk.cast(pa.float64())
        except pa.ArrowInvalid:
            return False
        first += len(chunk)
    return not np.isinf(into).any()


def _any_matches(columns: Sequence[pa.ChunkedArray], pattern: str) -> bool:
    chunks = (chunk for column in columns for chunk in column.chunks)
    return any(pc.any(pc.match_substring_regex(chunk, pattern)).as_py() for chunk in chunks)


def written_numbers(
    columns: Sequence[pa.ChunkedArray], units: Sequence[str], usual_decimal: str | None
) -> tuple[Floats, Bools]:
    """As `column_numbers`, for numbers in any form that people write."""
    coded = [column.combine_chunks().dictionary_encode() for column in columns]
    read = [
        {cell: _readings(cell, unit) for cell in column.dictionary.to_pylist()}
        for column, unit in zip(coded, units, strict=True)
    ]
    proven = numerals.proven_marks(cell for cells in read for cell in cells.values())
    values, unreadable = [], []
    for place, (column, cells) in enumerate(zip(coded, read, strict=True)):
        rows = np.asarray(column.indices)
        values.append(np.array(_settled(place, cells, proven, usual_decimal), float)[rows])
        unreadable.append(np.array([not each for each in cells.values()], bool)[rows])
    return np.column_stack(values), np.column_stack(unreadable)


def _settled(
    place: int, cells: dict[str, numerals.Readings], proven: set[str], usual_decimal: str | None
) -> list[float]:
    values: list[float] = []
    marks: dict[bool, str | None] = {}
    for cell, readings in cells.items():
        if not numerals.is_ambiguous(readings):
            values.append(next(iter(readings.values()), np.nan))
            continue
        if (has_point := "." in cell) not in marks:
            numbers = [each for each in cells if cells[each]]
            marks[has_point] = numerals.decimal_mark(cell, numbers, proven, usual_decimal)
        if (mark := marks[has_point]) is None:
            raise Ambiguous(place, cell, *sorted(readings.values(), key=abs))
        values.append(readings[mark])
    return values


def _readings(cell: str, unit: str) -> numerals.Readings:
    bare = cell.rstrip()
    return numerals.readings((bare.removesuffix(unit) or cell) if bare[-1:].isalpha() else cell)
