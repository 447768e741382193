"""A study's tables as one Excel workbook, with a sheet of contents and one of the columns' meanings."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from gazeway.analysis.tables.columns import Column, typed
from gazeway.core.errors import GazewayError

# The sheets that come first. They may be as large as Excel allows.
MAIN_TABLES = ("trial_summary", "contrasts")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
# A larger table is slow to write and to open, and is better read from its own file.
MOST_CELLS = 100_000
_LINK = re.compile(r"\[(.*?)\]\(.*?\)")


def without_links(markdown: str) -> str:
    return _LINK.sub(r"\1", markdown)


class Workbook:
    """Keeps each table that fits while it is on its way to other files. `save` writes them."""

    def __init__(self) -> None:
        # By table: its number of rows.
        self.rows: dict[str, int] = {}
        self._kept: dict[str, tuple[list[Column], list[pd.DataFrame]]] = {}

    def passing(
        self, name: str, columns: list[Column], parts: Iterable[pd.DataFrame]
    ) -> Iterator[pd.DataFrame]:
        most_rows = _EXCEL_ROWS if name in MAIN_TABLES else MOST_CELLS // len(columns)
        kept: list[pd.DataFrame] = []
        self.rows[name] = 0
        for rows in parts:
            self.rows[name] += len(rows)
            kept = [*kept, rows] if self.rows[name] <= most_rows else []
            yield rows
        if kept and len(columns) <= _EXCEL_COLUMNS:
            self._kept[name] = columns, kept

    def save(self, path: Path, contents: Mapping[str, str]) -> None:
        """`contents` says of every table, in order, what it has a row for."""
        import xlsxwriter

        book = xlsxwriter.Workbook(path, {"constant_memory": True})
        # So that the same results are the same bytes.
        book.set_properties({"created": datetime(1980, 1, 1)})
        bold = book.add_format({"bold": True, "bottom": 1})
        names = [name for name in contents if name in self._kept]
        for name in names:
            columns, parts = self._kept[name]
            values = (typed(part, columns).astype(object).to_numpy().tolist() for part in parts)
            _fill(
                book.add_worksheet(name),
                bold,
                [each.name for each in columns],
                (row for own in values for row in own),
            )
        index = [
            (name, self.rows[name], "sheet" if name in names else f"{name}.csv", row)
            for name, row in contents.items()
        ]
        _fill(
            book.add_worksheet("index"),
            bold,
            ["table", "rows", "where", "a row for each"],
            index,
            [24, 10, 24, 100],
        )
        meanings = (
            (name, each.name, each.kind, without_links(each.meaning))
            for name in names
            for each in self._kept[name][0]
        )
        _fill(
            book.add_worksheet("columns"),
            bold,
            ["table", "column", "type", "meaning"],
            meanings,
            [24, 28, 10, 100],
        )
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise GazewayError(
                f"Could not write {path.name}: {error}. Make room, or choose another place."
            ) from None


def _fill(
    sheet: Any, bold: Any, head: Sequence[str], rows: Iterable[Sequence[Any]], widths: Sequence[int] = ()
) -> None:
    """Each cell is written by its type, so that no text is ever taken for a formula, a link or a number."""
    for at, name in enumerate(head):
        sheet.set_column(at, at, widths[at] if widths else min(max(len(name) + 4, 11), 40))
        sheet.write_string(0, at, _as_text(name), bold)
    line = 0
    for line, row in enumerate(rows, 1):
        for at, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(line, at, _as_text(value))
            elif isinstance(value, bool):
                sheet.write_boolean(line, at, value)
            elif value is not pd.NA and math.isfinite(value):
                sheet.write_number(line, at, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, line, len(head) - 1)


def _as_text(text: str) -> str:
    """XlsxWriter would take text between these two tags for its own markup."""
    return text + " " if text.endswith("</r>") and text.startswith("<r>") else text
