"""Open a table of products: find its sheet and its columns, and put one column in another's place."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from gazeway.core.errors import GazewayError, suggest
from gazeway.core.numerals import MISSING
from gazeway.core.tables import Table, header_key, read_table
from gazeway.core.text import is_code, tidy

MAX_CELL_LETTERS = 2000

# The columns that Gazeway knows, with the headers that stand for each. Only the name is needed.
_HEADERS = {
    "name": "name|product|product name|item|item name|title|product title|article",
    "category": "category|categories|product category|group|product group|department|type|product type"
    "|section",
    "caption": "caption|description|product description|short description|text|caption text",
    "picture": "picture|image|photo|photograph|img|file|file name|picture file|image file|photo file"
    "|picture name|image name|picture path|image path|product image",
}
# These count where no English one is there.
_OTHER_HEADERS = {
    "name": "Produkt|Produktname|Artikel|Bezeichnung|nom|produit|nombre|producto|名称|产品|商品|商品名",
    "category": "Kategorie|Warengruppe|catégorie|categoría|类别|カテゴリ|カテゴリー",
    "caption": "Beschreibung|légende|descripción|描述|説明",
    "picture": "Bild|Bilddatei|Foto|imagen|图片|画像",
}

# A number with a currency or a unit before it or behind it.
_AMOUNT = re.compile(r"([^\d\s.,+-]{0,4})\s*([+-]?\d[\d.,'’\s]*?)(?:[.,][-–—]+)?\s*([^\d\s.,][^\d\s]{0,5})?")
_SWAPPED_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class ProductSelection:
    """Which parts of a product table make a page."""

    sheet: str | None = None
    # The columns to show, each as its own region. With none, the picture and the name with its caption.
    show: Sequence[str] = ()
    stars: Sequence[str] = ()
    # For a column, the one whose filled cells are shown in its place.
    substitutes: Mapping[str, str] = field(default_factory=dict)
    # The columns that have a substitute in any condition.
    varied: Sequence[str] = ()
    decimal_comma: bool = False


@dataclass(frozen=True, eq=False)
class ProductTable:
    table: Table
    # The header of the name, and of the category, the caption and the picture where there is one.
    known: Mapping[str, str]

    @property
    def further(self) -> list[str]:
        """The headers of all other columns. Repeated ones are left out."""
        headers = list(self.table.cells.columns)
        keys = list(map(header_key, headers))
        return [
            header
            for header, key in zip(headers, keys, strict=True)
            if key and keys.count(key) == 1 and header not in self.known.values()
        ]

    def header(self, name: str) -> str:
        """Find the column that a user means, by its header or by what Gazeway calls it."""
        headers = [*self.known.values(), *self.further]
        by_key = dict(self.known) | {header_key(header): header for header in headers}
        if header_key(name) not in by_key:
            raise GazewayError(
                f'{self.table.path.name} has no column "{name}". {suggest(name, map(tidy, headers))}'
            )
        return by_key[header_key(name)]

    def cells(self, known: str) -> list[str]:
        """Those of a column that Gazeway knows, as they are formatted. All are empty if it is not there."""
        return list(self.table.shown(self.known[known])) if known in self.known else [""] * len(self.table)

    def texts(self, header: str, *, decimal_comma: bool = False) -> list[str]:
        """A column as a spreadsheet shows it. A workbook does not say which decimal mark its numbers have."""
        table, texts = self.table, [tidy(text) for text in self.table.shown(header)]
        if decimal_comma and table.path.suffix.lower() == ".xlsx":
            for row, line in enumerate(table.cells.index):
                value = table.formatted.get((line, header), (None,))[0]
                if isinstance(value, int | float) or re.fullmatch(r"-?\d+\.\d+", texts[row]):
                    texts[row] = re.sub(
                        r"\d[\d.,]*\d", lambda number: number[0].translate(_SWAPPED_MARKS), texts[row]
                    )
        return texts

    def values(self, header: str) -> Mapping[int, float | str]:
        """A column's filled cells by line: numbers if all are amounts in one unit, and else text."""
        table = self.table
        texts = zip(table.cells.index, table.text(header), strict=True)
        cells = {line: cell for line, cell in texts if cell and cell.lower() not in MISSING}
        amounts = [found for cell in cells.values() if (found := _AMOUNT.fullmatch(cell))]
        # A1 and 007 are codes.
        coded = any(
            is_code(found[2]) or (found[1].isalpha() and found.end(1) == found.start(2)) for found in amounts
        )
        readings = [list(cells.values())]
        if len(amounts) == len(cells) and len({(found[1], found[3]) for found in amounts}) == 1:
            readings.insert(0, [found[2] for found in amounts])
        for reading in readings if cells and not coded else ():
            with suppress(GazewayError):
                bare = replace(table, cells=pd.DataFrame({header: reading}, list(cells), dtype=object))
                return dict(zip(cells, bare.numbers(header)[:, 0].tolist(), strict=True))
        shown = zip(table.cells.index, table.shown(header), strict=True)
        return {line: tidy(text)[:MAX_CELL_LETTERS] for line, text in shown if text}

    def substituted(self, substitutes: Mapping[str, str]) -> "ProductTable":
        """Give columns the filled cells of others, with their formats."""
        table = self.table
        cells, formatted = table.cells.copy(), dict(table.formatted)
        for name, other in substitutes.items():
            target, source = self.header(name), self.header(other)
            for line in table.cells.index[table.filled(source)]:
                cells.loc[line, target] = table.cells.loc[line, source]
                formatted.pop((line, target), None)
                if cell := table.formatted.get((line, source)):
                    formatted[line, target] = cell
        return replace(self, table=replace(table, cells=cells, formatted=formatted))


def open_products(path: Path, sheet: str | None = None) -> ProductTable:
    """Read a product table, without its empty rows."""
    sought = [f"{english}|{_OTHER_HEADERS[name]}" for name, english in _HEADERS.items()]
    table = read_table(path, sought, may_lack=True, sheet=sheet)
    known = {
        name: table.header(headers)
        for name in _HEADERS
        for headers in [next((each for each in (_HEADERS[name], _OTHER_HEADERS[name]) if each in table), "")]
        if headers
    }
    if len(known) < len(sought):
        # Refuses a table with no names, and a workbook in which another sheet fits as well.
        read_table(path, list({"name": _HEADERS["name"], **known}.values()), sheet=sheet)
        return ProductTable(table.rows((table.cells.map(str.strip) != "").any(axis=1).to_numpy()), known)
    # With all four columns, a row that fills none of them is a remark.
    filled = {name: table.filled(header) for name, header in known.items()}
    return ProductTable(table.rows(pd.DataFrame(filled).any(axis=1).to_numpy()), known)
