"""A study's tables as one Excel workbook, with a sheet of contents and one of the columns' meanings."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import xlsxturbo
from xlsxturbo.types import SheetOptions

from gazeway.analysis.tables.columns import Column
from gazeway.core.files import saving

# The sheets that come first. They may be as large as Excel allows.
MAIN_TABLES = ("trial_summary", "contrasts")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_LETTERS = 1_048_575, 16_384, 32_767
# A larger table is slow to write and to open, and is better read from its own file.
MOST_CELLS = 100_000
_LINK = re.compile(r"\[(.*?)\]\(.*?\)")


def without_links(markdown: str) -> str:
    return _LINK.sub(r"\1", markdown)


class Workbook:
    """Keeps each table that fits. `save` writes them."""

    def __init__(self) -> None:
        # By table: its number of rows.
        self.rows: dict[str, int] = {}
        self._kept: dict[str, tuple[list[Column], list[pd.DataFrame]]] = {}

    def add(self, name: str, columns: list[Column], rows: pd.DataFrame) -> None:
        """Take the next piece of a table, which has all its columns."""
        most_rows = _EXCEL_ROWS if name in MAIN_TABLES else MOST_CELLS // len(columns)
        self.rows[name] = self.rows.get(name, 0) + len(rows)
        if self.rows[name] <= most_rows and len(columns) <= _EXCEL_COLUMNS:
            self._kept.setdefault(name, (columns, []))[1].append(rows)
        else:
            self._kept.pop(name, None)

    def save(self, path: Path, contents: Mapping[str, str]) -> None:
        """`contents` says of every table, in order, what it has a row for."""
        names = [name for name in contents if name in self._kept]
        index = pd.DataFrame(
            [
                (name, self.rows[name], "sheet" if name in names else f"{name}.csv", row)
                for name, row in contents.items()
            ],
            columns=["table", "rows", "where", "a row for each"],
        )
        meanings = pd.DataFrame(
            [
                (name, each.name, each.kind, without_links(each.meaning))
                for name in names
                for each in self._kept[name][0]
            ],
            columns=["table", "column", "type", "meaning"],
        )
        sheets = [
            *(_sheet(name, pd.concat(self._kept[name][1])) for name in names),
            _sheet("index", index, [24, 10, 24, 100]),
            _sheet("columns", meanings, [24, 28, 10, 100]),
        ]
        # It writes each cell by its type, so no text is ever taken for a formula, a link or a number.
        with saving(path):
            xlsxturbo.dfs_to_xlsx(
                sheets,
                path,
                freeze_panes=(1, 1),
                header_format={"bold": True, "border_bottom": "thin"},
                autofilter=True,
                constant_memory=True,
            )


def _sheet(name: str, rows: pd.DataFrame, widths: Sequence[int] = ()) -> tuple[object, str, SheetOptions]:
    texts = rows.select_dtypes("string")
    too_long = (column for column in texts if texts[column].str.len().gt(_EXCEL_LETTERS).any())
    rows = rows.assign(**{str(column): texts[column].str[:_EXCEL_LETTERS] for column in too_long})
    widths = widths or [min(max(len(column) + 4, 11), 40) for column in rows.columns]
    return rows, name, {"column_widths": dict(enumerate(widths))}
