"""Reads a table of products and the pictures that it names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import explaining_disk_errors
from gazeway.core.tables import Table, header_key, read_table
from gazeway.core.text import folded, tidy
from gazeway.stimuli.catalogs import Item

MAX_PRODUCTS = 100
MAX_CATEGORY_DEPTH = 6
MAX_CELL_LETTERS = 2000
MAX_PICTURE_BYTES = 50_000_000
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".svg", ".tif", ".tiff", ".bmp", ".gif")

_COLUMNS = (
    "name|product|product name|item|item name|title|product title|article",
    "category|categories|product category|group|product group|department|type|product type|section",
    "caption|description|product description|short description|text|caption text",
    "picture|image|photo|photograph|img|file|file name|picture file|image file|photo file"
    "|picture name|image name|picture path|image path|product image",
)

# A number with a currency or a unit before it or behind it.
_AMOUNT = re.compile(r"([^\d\s.,+-]{0,4})\s*([+-]?\d[\d.,'’\s]*?)(?:[.,][-–—]+)?\s*([^\d\s.,][^\d\s]{0,5})?")


@dataclass(frozen=True)
class Products:
    items: tuple[Item, ...]
    pictures: tuple[bytes, ...]  # a picture file's bytes for each item
    origins: tuple[str, ...] = ()  # such as "gifts.csv, line 4"
    # For each item, the text of each further column as a spreadsheet shows it, by the attribute's name.
    texts: tuple[Mapping[str, str], ...] = ()


class FaultyRows(GazewayError):
    """Keeps the rows that can be placed, so that their captions can be checked in the same report."""

    def __init__(self, faults: Sequence[str], placeable: Products) -> None:
        super().__init__("\n".join(faults))
        self.placeable = placeable  # a picture that is missing has no bytes


def read_products(table_path: Path, pictures_folder: Path) -> Products:
    """In the table's order. One error lists every faulty row."""
    table = read_table(table_path, _COLUMNS)
    numbered = zip(table.cells.index, *map(table.shown, _COLUMNS), strict=True)
    rows = {line: cells for line, *cells in numbered if any(cells)}
    if not 0 < len(rows) <= MAX_PRODUCTS:
        raise GazewayError(
            f"{table_path} has {len(rows)} products. Give a catalog 1 to {MAX_PRODUCTS}, one in each row."
        )
    if not pictures_folder.is_dir():
        raise GazewayError(f"There is no folder {pictures_folder}. Check where the pictures are.")

    further = _further_columns(table)
    shown = {
        name: dict(zip(table.cells.index, table.shown(header), strict=True))
        for name, header in further.items()
    }
    values = {name: _attribute_values(table, header) for name, header in further.items()}

    items, pictures, origins, texts, faults = [], [], [], [], []
    lines_by_name: dict[str, int] = {}
    spellings: dict[tuple[str, ...], tuple[str, ...]] = {}
    for line, cells in rows.items():
        origin = f"{table_path.name}, line {line}"
        own_texts = {name: tidy(column[line]) for name, column in shown.items()}
        if max(map(len, cells)) > MAX_CELL_LETTERS:
            faults.append(f"{origin}: a cell has more than {MAX_CELL_LETTERS} letters. Shorten it.")
            continue
        name, category, caption, picture = cells
        item = Item(
            tidy(name),
            _category(category, spellings),
            "\n".join(filter(None, map(tidy, caption.splitlines()))),
            {name: column[line] for name, column in values.items() if line in column},
        )
        first_line = lines_by_name.setdefault(folded(item.name), line)
        if not item.name:
            faults.append(f"{origin}: the product has no name. Give it one.")
        elif first_line != line:
            faults.append(f'{origin}: line {first_line} has the name "{item.name}" too. Rename one of them.')
        try:
            data = _read_picture(picture, pictures_folder)
        except GazewayError as error:
            faults.append(f"{origin}: {error}")
            data = b""
        if not item.category:
            faults.append(f"{origin}: the product has no category. Give it one, in every row.")
        elif len(item.category) > MAX_CATEGORY_DEPTH:
            faults.append(f"{origin}: the category has more than {MAX_CATEGORY_DEPTH} levels. Use fewer.")
        else:
            items.append(item)
            pictures.append(data)
            origins.append(origin)
            texts.append(own_texts)
    products = Products(tuple(items), tuple(pictures), tuple(origins), tuple(texts))
    if faults:
        raise FaultyRows(faults, products)
    return products


def picture_files(table_path: Path, pictures_folder: Path) -> list[Path]:
    cells = read_table(table_path, _COLUMNS).shown(_COLUMNS[-1])
    return [_find_picture(cell, pictures_folder) for cell in cells if cell]


def _further_columns(table: Table) -> dict[str, str]:
    """The headers of the columns beyond the usual four, by their tidied names. Repeated ones are left out."""
    usual = {table.header(name) for name in _COLUMNS}
    keys = [header_key(header) for header in table.cells.columns]
    return {
        tidy(header): header
        for header, key in zip(table.cells.columns, keys, strict=True)
        if key and keys.count(key) == 1 and header not in usual
    }


def _attribute_values(table: Table, header: str) -> Mapping[int, float | str]:
    """A column's filled cells by line: numbers if all are amounts in one unit, and else text."""
    cells = {line: cell for line, cell in zip(table.cells.index, table.text(header), strict=True) if cell}
    amounts = [found for cell in cells.values() if (found := _AMOUNT.fullmatch(cell))]
    units = {(found[1], found[3]) for found in amounts}
    # A1 and 007 are codes.
    coded = any(
        re.match(r"0\d", found[2]) or (found[1].isalpha() and found.end(1) == found.start(2))
        for found in amounts
    )
    if len(amounts) == len(cells) and len(units) == 1 and not coded:
        bare = pd.DataFrame({header: [found[2] for found in amounts]}, list(cells), dtype=object)
        with suppress(GazewayError):
            return dict(zip(cells, replace(table, cells=bare).numbers(header)[:, 0].tolist(), strict=True))
    shown = zip(table.cells.index, table.shown(header), strict=True)
    return {line: tidy(text)[:MAX_CELL_LETTERS] for line, text in shown if text}


def _category(cell: str, spellings: dict[tuple[str, ...], tuple[str, ...]]) -> tuple[str, ...]:
    """Each level as it was first spelled, whatever its case and spaces here."""
    key: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    for level in filter(None, map(tidy, cell.split(">"))):
        key = (*key, folded(level).replace(" ", "").rstrip("."))
        category = spellings.setdefault(key, (*category, level))
    return category


def _read_picture(cell: str, folder: Path) -> bytes:
    if not cell:
        raise GazewayError("the product has no picture. Give its file's name.")
    with explaining_disk_errors(f'the picture "{cell}" cannot be read', "Check the file."):
        path = _find_picture(cell, folder)
        if (size_bytes := path.stat().st_size) > MAX_PICTURE_BYTES:
            raise GazewayError(
                f'the picture "{cell}" holds {size_bytes / 1e6:.0f} MB, and a picture may hold '
                f"{MAX_PICTURE_BYTES / 1e6:.0f} MB. Save it smaller."
            )
        if not size_bytes:
            raise GazewayError(f'the picture "{cell}" is an empty file. Save it again.')
        return path.read_bytes()


def _pictures(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in PICTURE_ENDINGS]


def _find_picture(cell: str, folder: Path) -> Path:
    """Goes by the folder's listing, so that every system finds the same file, and none outside it."""
    parts = PurePosixPath(cell.replace("\\", "/")).parts or (cell,)
    if parts[0] in ("/", "..") or ":" in parts[0]:
        raise GazewayError(f'the picture "{cell}" is outside {folder}. Put it there, and give only its name.')
    path = folder
    for depth, part in enumerate(parts, 1):
        is_wanted = Path.is_file if depth == len(parts) else Path.is_dir
        listing = list(path.iterdir())
        there = sorted(e for e in listing if folded(e.name).startswith(folded(part)) and is_wanted(e))
        found = (
            [entry for entry in there if entry.name == part]
            or [entry for entry in there if folded(entry.name) == folded(part)]
            or [entry for entry in _pictures(there) if folded(entry.stem) == folded(part)]
        )
        if len(found) > 1:
            names = " or ".join(f'"{entry.name}"' for entry in found)
            raise GazewayError(f'the picture "{cell}" could be {names}. Give its whole name.')
        if not found:
            hint = suggest(part, (entry.name for entry in _pictures(listing)))
            raise GazewayError(
                f'there is no picture "{cell}" in {folder}. '
                + (hint if hint.endswith("?") else "Put it there, or correct its name.")
            )
        path = found[0]
    return path
