"""Makes stimuli of the files that were dropped or chosen."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gazeway.core.errors import GazewayError
from gazeway.core.table_files import sheet_names
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.design.maps.files import (
    PAGE_ENDINGS,
    RASTER_ENDINGS,
    VECTOR_ENDINGS,
    is_map_picture,
    with_files,
)
from gazeway.stimuli.files import companions
from gazeway.stimuli.product_table import ProductSelection, open_products
from gazeway.stimuli.products import PICTURE_ENDINGS, picture_files

_TABLE_ENDINGS = ".csv", ".tsv", ".txt", ".xlsx"
_MOST_TRIED = 20
FILTERS = {
    "maps": f"Maps (*{' *'.join(VECTOR_ENDINGS + RASTER_ENDINGS + PAGE_ENDINGS)})",
    "catalogs": f"Product tables (*{' *'.join(_TABLE_ENDINGS)})",
    "pictures": f"Pictures (*{' *'.join(PICTURE_ENDINGS)})",
}


class NewStimulus(NamedTuple):
    kind: str
    name: str
    keys: arranging.Values


def stimuli_in(draft: Draft, paths: Sequence[Path], kind: str = "") -> list[NewStimulus]:
    """Each table and picture is a stimulus, and all map files are one. Slow, for a worker."""
    files, found = _by_kind(paths) if not kind else {kind: list(paths)}, []
    if maps := files.get("maps"):
        keys = with_files(draft, {}, maps)
        named = keys.get("print_layout") or (keys["layers"] or [keys["raster"]])[-1]
        found.append(NewStimulus("maps", Path(named["path"]).stem, keys | {"layers": keys["layers"] or None}))
    for table in files.get("catalogs", ()):
        sheet = _first_sheet(table)
        folder = _pictures_folder(table, ProductSelection(sheet))
        keys = {
            "products": draft.path_text(table),
            "sheet": sheet,
            "pictures": folder and draft.path_text(folder),
        }
        found.append(NewStimulus("catalogs", table.stem, keys))
    for path in files.get("pictures", ()):
        found.append(NewStimulus("pictures", path.stem, {"path": draft.path_text(path)}))
    return found


def add_stimuli(draft: Draft, stimuli: Sequence[NewStimulus], near: Place) -> Place:
    """Add stimuli to the draft in one step. Returns the last one's place."""
    # Several would each go straight after the same trial, and so in reverse.
    near = near[:-2] if len(stimuli) > 1 and "trials" in near[:-1] else near
    with draft.step():
        for each in stimuli:
            added = arranging.add_stimulus(draft, *each, near)
    return added


def _by_kind(paths: Sequence[Path]) -> dict[str, list[Path]]:
    tables = [path for path in paths if path.suffix.lower() in _TABLE_ENDINGS]
    pictures = [path for path in paths if path.suffix.lower() in PICTURE_ENDINGS]
    rest = [path for path in paths if path not in tables + pictures]
    # What comes with a table shows its products.
    maps = [path for path in rest if not (tables and path.is_dir())]
    rasters = [path for path in pictures if maps and (".tif" in path.suffix.lower() or companions(path))]
    # Several would each need a map, so they stay plain pictures.
    if not (maps or tables) and len(pictures) == 1 and is_map_picture(pictures[0]):
        rasters = pictures
    plain = [] if tables else [path for path in pictures if path not in rasters]
    return {"maps": maps + rasters, "catalogs": tables, "pictures": plain}


def _first_sheet(table: Path) -> str | None:
    """The first sheet that holds products, if the workbook cannot be read without naming one."""
    for sheet in [None, *sheet_names(table)[:_MOST_TRIED]]:
        with suppress(GazewayError):
            open_products(table, sheet)
            return sheet
    return None


def _pictures_folder(table: Path, selection: ProductSelection) -> Path | None:
    """The folder beside the table that has its pictures, if they are not in the table's own."""
    with suppress(OSError):
        for folder in [table.parent, *sorted(filter(Path.is_dir, table.parent.iterdir()))][:_MOST_TRIED]:
            with suppress(GazewayError):
                picture_files(table, folder, selection)
                return None if folder == table.parent else folder
    return None
