"""The columns of a product table that a page shows, and the names that tell products apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from gazeway.core.errors import GazewayError
from gazeway.core.table_files import UNCALCULATED
from gazeway.core.text import folded, tidy
from gazeway.stimuli.catalogs import MOST_STARS, Role, ShownColumn
from gazeway.stimuli.product_table import ProductSelection, ProductTable

_BRANDS = {"brand", "maker", "manufacturer", "marke", "hersteller", "marque", "marca", "品牌", "ブランド"}
_MOST_TELLING_COLUMNS = 20
_ERROR_CODES = {"#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!", UNCALCULATED}


def told_apart(names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> tuple[list[str], list[str]]:
    """Name namesakes such as "Cola (Alpquell)", by the first one or two columns in which all of them differ.

    Gives all names, and the columns that were needed. Rows that nothing tells apart keep their name.
    """
    rows_by_name = defaultdict(list)
    for row, name in enumerate(names):
        rows_by_name[folded(name)].append(row)
    ranked = sorted(columns, key=lambda column: folded(column) not in _BRANDS)[:_MOST_TELLING_COLUMNS]
    unique, needed = list(names), list[str]()
    for name, rows in rows_by_name.items():
        if not name or len(rows) == 1:
            continue
        for chosen in [*combinations(ranked, 1), *combinations(ranked, 2)]:
            marks = [", ".join(filter(None, (columns[column][row] for column in chosen))) for row in rows]
            if len(set(map(folded, marks))) == len(rows):
                for row, mark in zip(rows, marks, strict=True):
                    unique[row] += f" ({mark})" * bool(mark)
                needed += chosen
                break
    return unique, list(dict.fromkeys(needed))


def shown_columns(
    table: ProductTable, names: Sequence[str], selection: ProductSelection
) -> tuple[ShownColumn, ...]:
    """Make the columns of these names, each called as the user wrote it."""
    headers, stars = [table.header(name) for name in names], set(map(table.header, selection.stars))
    if repeated := [name for at, name in enumerate(names) if headers[at] in headers[:at]]:
        raise GazewayError(f'The column "{repeated[0]}" is shown twice. Name each column once.')
    known = {header: name for name, header in table.known.items()}
    columns = []
    for name, header in zip(names, headers, strict=True):
        texts, values = table.texts(header, decimal_comma=selection.decimal_comma), table.values(header)
        for line, text in zip(table.table.cells.index, texts, strict=True):
            if text in _ERROR_CODES:
                raise GazewayError(
                    f'{table.table.path.name}, line {line}: "{header}" would be shown as {text}. Open the '
                    "table in a spreadsheet, correct the cell's formula, and save it."
                )
        role: Role = "amount" if all(isinstance(value, float) for value in values.values()) else "text"
        if header in stars:
            role = "stars"
            texts = [
                text if line in values else ""
                for line, text in zip(table.table.cells.index, texts, strict=True)
            ]
            if not suits_stars(table, header):
                raise GazewayError(
                    f'{table.table.path.name}: the column "{header}" cannot be shown as stars. '
                    f"Give it only numbers from 0 to {MOST_STARS}, or show it as text."
                )
        elif known.get(header) == "picture":
            role, texts = "picture", [""] * len(texts)
        elif known.get(header) == "name":
            role = "name"
        elif known.get(header) == "caption":
            texts = list(map(tidy_lines, table.cells("caption")))
        columns.append(ShownColumn(tidy(name), role, tuple(texts)))
    return tuple(columns)


def tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(tidy, text.splitlines())))


def suits_stars(table: ProductTable, header: str) -> bool:
    """Whether a column holds only numbers that stars can show."""
    values = table.values(header).values() if header in table.further else ()
    return bool(values) and all(isinstance(value, float) and 0 <= value <= MOST_STARS for value in values)
