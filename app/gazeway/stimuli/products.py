"""Reads a table of products and the pictures that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import explaining_disk_errors
from gazeway.core.text import folded, tidy
from gazeway.stimuli.aois import Attributes
from gazeway.stimuli.catalogs import Item, ShownColumn
from gazeway.stimuli.product_columns import shown_columns, tidy_lines, told_apart
from gazeway.stimuli.product_table import MAX_CELL_LETTERS, ProductSelection, ProductTable, open_products

MAX_PRODUCTS = 100
MAX_CATEGORY_DEPTH = 6
MAX_PICTURE_BYTES = 50_000_000
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".svg", ".tif", ".tiff", ".bmp", ".gif")

_WHOLE_TABLE = ProductSelection()
# If more are absent and none is there, the mistake is the folder's and not each row's.
_MOST_ABSENT_LISTED = 3


@dataclass(frozen=True)
class Products:
    items: tuple[Item, ...]
    pictures: tuple[bytes, ...]  # a picture file's bytes for each item, if pictures are shown
    origins: tuple[str, ...] = ()  # such as "gifts.csv, line 4"
    # For each item, the text of each further column as a spreadsheet shows it, by the attribute's name.
    texts: tuple[Mapping[str, str], ...] = ()
    # Those that are each a region. With none, an item has a picture, and a caption that begins with its name.
    columns: tuple[ShownColumn, ...] = ()


class FaultyRows(GazewayError):
    """Keeps the rows that can be placed, so that their captions can be checked in the same report."""

    def __init__(self, faults: Sequence[str], placeable: Products) -> None:
        super().__init__("\n".join(faults))
        self.placeable = placeable  # a picture that is missing has no bytes


class _AbsentPicture(GazewayError):
    pass


def read_products(
    table_path: Path, pictures_folder: Path, selection: ProductSelection = _WHOLE_TABLE
) -> Products:
    """Read the products in the table's order. One error lists every faulty row."""
    written = open_products(table_path, selection.sheet)
    table, lines = written.substituted(selection.substitutes), list(written.table.cells.index)
    if not 0 < len(lines) <= MAX_PRODUCTS:
        raise GazewayError(
            f"{table_path} has {len(lines)} products. Give a catalog 1 to {MAX_PRODUCTS}, one in each row."
        )
    if not pictures_folder.is_dir():
        raise GazewayError(f"There is no folder {pictures_folder}. Check where the pictures are.")

    names = _names(table, selection)[0]
    columns = shown_columns(table, selection.show or usual_columns(table, selection), selection)
    called = {table.header(column.name): column.name for column in columns}
    further = {called.get(header, tidy(header)): header for header in table.further}
    values = {name: table.values(header) for name, header in further.items()}
    varied = set(map(table.header, selection.varied))
    values |= {
        f"usual_{name}": written.values(header) for name, header in further.items() if header in varied
    }
    if columns and "caption" in table.known:
        values[called.get(table.known["caption"], "caption")] = table.values(table.known["caption"])
    texts = {name: table.texts(each, decimal_comma=selection.decimal_comma) for name, each in further.items()}
    has_pictures = not columns or any(column.role == "picture" for column in columns)
    has_categories = any(table.cells("category"))

    items, pictures, origins, faults = {}, [], [], []
    absent: list[str] = []
    lines_by_name: dict[str, int] = {}
    spellings: dict[tuple[str, ...], tuple[str, ...]] = {}
    rows = zip(names, *map(table.cells, ("category", "caption", "picture")), strict=True)
    for row, (line, cells) in enumerate(zip(lines, rows, strict=True)):
        origin = f"{table_path.name}, line {line}"
        if max(map(len, [*cells, *(column.texts[row] for column in columns)])) > MAX_CELL_LETTERS:
            faults.append(f"{origin}: a cell has more than {MAX_CELL_LETTERS} letters. Shorten it.")
            continue
        name, category, caption, picture = cells
        attributes: Attributes = {key: column[line] for key, column in values.items() if line in column}
        item = Item(name, _category(category, spellings), tidy_lines(caption), attributes)
        first_line = lines_by_name.setdefault(folded(name), line)
        if not name:
            faults.append(f"{origin}: the product has no name. Give it one.")
        elif first_line != line:
            faults.append(
                f'{origin}: line {first_line} has the name "{name}" too. '
                "Rename one of them, or add a column that tells them apart, such as their brands."
            )
        try:
            data = _read_picture(picture, pictures_folder) if has_pictures else b""
        except GazewayError as error:
            faults.append(f"{origin}: {error}")
            absent += faults[-1:] * isinstance(error, _AbsentPicture)
            data = b""
        if has_categories and not item.category:
            faults.append(f"{origin}: the product has no category. Give it one, in every row.")
        elif len(item.category) > MAX_CATEGORY_DEPTH:
            faults.append(f"{origin}: the category has more than {MAX_CATEGORY_DEPTH} levels. Use fewer.")
        else:
            items[row] = item
            pictures.append(data)
            origins.append(origin)
    products = Products(
        tuple(items.values()),
        tuple(pictures) if has_pictures else (),
        tuple(origins),
        tuple({name: column[row] for name, column in texts.items()} for row in items),
        tuple(ShownColumn(each.name, each.role, tuple(each.texts[row] for row in items)) for each in columns),
    )
    if len(absent) == len(lines) > _MOST_ABSENT_LISTED:
        faults = [
            f'None of the {len(lines)} pictures, such as "{table.cells("picture")[0]}", is in '
            f"{pictures_folder.resolve()}. Give the folder that holds the pictures.",
            *(each for each in faults if each not in absent),
        ]
    if faults:
        raise FaultyRows(faults, products)
    return products


def picture_files(
    table_path: Path, pictures_folder: Path, selection: ProductSelection = _WHOLE_TABLE
) -> list[Path]:
    """The files of the pictures that a page shows."""
    table = open_products(table_path, selection.sheet).substituted(selection.substitutes)
    if selection.show and table.known.get("picture") not in set(map(table.header, selection.show)):
        return []
    return [_find_picture(cell, pictures_folder) for cell in table.cells("picture") if cell]


def _names(table: ProductTable, selection: ProductSelection) -> tuple[list[str], list[str]]:
    """Each row's name in results, and the columns that tell namesakes apart.

    Words are tried before numbers, and no column that depends on the condition.
    """
    varied = set(map(table.header, selection.varied))
    headers = [each for each in (*table.further, table.known.get("category")) if each and each not in varied]
    headers.sort(key=lambda header: any(isinstance(each, float) for each in table.values(header).values()))
    return told_apart(list(map(tidy, table.cells("name"))), {each: table.texts(each) for each in headers})


def usual_columns(table: ProductTable, selection: ProductSelection) -> list[str]:
    """What is shown where the user does not say. None, if a picture and a caption can say it all."""
    telling = _names(table, selection)[1]
    there = [name for name in ("picture", "name") if any(table.cells(name))]
    headers = dict.fromkeys([*telling, *map(table.header, selection.stars)])
    added = [header for header in headers if header in table.further]
    if "picture" in there and len(table.known) == 4 and not (telling or added):
        return []
    return [*(there or ["name"]), *added, *["caption"] * any(table.cells("caption"))]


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
            raise _AbsentPicture(
                f'there is no picture "{cell}" in {folder}. '
                + (hint if hint.endswith("?") else "Put it there, or correct its name.")
            )
        path = found[0]
    return path
