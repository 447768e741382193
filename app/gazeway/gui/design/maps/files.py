"""From the files that a user drops to a map's keys, and what its layers' files hold. No Qt."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.experiment.draft import Draft
from gazeway.experiment.restyling import EXTENT, in_effect
from gazeway.stimuli.files import is_companion, keeping_files, kept, local_path
from gazeway.stimuli.maps import BOTTOM_FIRST, Style

if TYPE_CHECKING:
    from gazeway.stimuli.sources import Source

Values = dict[str, Any]

RASTER_ENDINGS = (
    ".tif",
    ".tiff",
    ".png",
    ".jpg",
    ".jpeg",
    ".jp2",
    ".webp",
    ".gif",
    ".bmp",
    ".mbtiles",
    ".img",
)
VECTOR_ENDINGS = (
    *(".gpkg", ".shp", ".geojson", ".json", ".kml", ".kmz", ".gpx", ".gml"),
    *(".osm", ".pbf", ".fgb", ".tab", ".zip"),
)
PAGE_ENDINGS = ".pdf", ".svg"
# A map has at most one of these.
PICTURE_KEYS = "raster", "print_layout"
_MOST_VALUES = 200
_GIS_SETTINGS = ".qmd", ".qml", ".lyr", ".lyrx", ".sld"


@dataclass(frozen=True)
class AttributeColumn:
    """An attribute that a layer can be styled by."""

    name: str
    is_number: bool
    values: tuple[str, ...]  # the commonest, by the alphabet


@dataclass(frozen=True)
class Content:
    """One layer of a file, with what Gazeway takes it for where the keys do not say."""

    name: str
    count: int
    style: Style
    fields: tuple[str, ...]
    id_field: str | None
    name_field: str | None
    crs_wkt: str | None
    columns: tuple[AttributeColumn, ...] = ()
    dimensions: frozenset[int] = frozenset()


def map_keys(draft: Draft, name: str) -> Values:
    """All that holds for a map, also from one that it is like. Empty if there is no such map."""
    maps = draft.get("maps")
    if not isinstance(maps, dict) or not isinstance(keys := maps.get(name), dict):
        return {}
    with suppress(GazewayError):
        keys = in_effect(maps, name)
    is_short = isinstance(keys.get("print_layout"), str)
    return dict(keys | {"print_layout": {"path": keys["print_layout"]}} if is_short else keys)


def layer_entries(keys: Values) -> list[Values]:
    """Whatever was typed into the file."""
    layers = keys.get("layers")
    return [each if isinstance(each, dict) else {} for each in layers] if isinstance(layers, list) else []


def contents(draft: Draft, entry: Values) -> list[Content]:
    """The layers in an entry's file, bottom first; none if it cannot be read. Slow, for a worker."""
    from gazeway.stimuli import guessing
    from gazeway.stimuli.vectors import choose_sources

    with suppress(GazewayError), keeping_files():
        path = local_path(draft.file_at(str(entry.get("path"))))
        sources = choose_sources(path, entry.get("layer"))
        found = [
            Content(
                each.name,
                len(each.geometries),
                guessing.guess_style(each),
                tuple(each.fields),
                guessing.guess_id_field(each),
                guessing.guess_name_field(each),
                each.crs.to_wkt() if each.crs else None,
                kept(path, ("columns", each.name), partial(_columns, each)),
                frozenset(shapely.get_dimensions(each.geometries).tolist()),
            )
            for each in sources
        ]
        return sorted(found, key=lambda each: BOTTOM_FIRST.index(each.style))
    return []


def _columns(source: "Source") -> tuple[AttributeColumn, ...]:
    from gazeway.stimuli import guessing
    from gazeway.stimuli.attributes import read_attributes

    name_field = guessing.guess_name_field(source)
    columns: dict[str, Floats | Objects] = {"name": source.fields[name_field]} if name_field else {}
    columns |= read_attributes(source, (guessing.guess_id_field(source), name_field))
    return tuple(
        AttributeColumn(name, True, ())
        if values.dtype.kind == "f"
        else AttributeColumn(
            name,
            False,
            tuple(sorted((text for text, _ in Counter(values).most_common(_MOST_VALUES)), key=str.casefold)),
        )
        for name, values in columns.items()
    )


def is_map_picture(path: Path) -> bool:
    """Whether a picture says where on Earth it lies, or is a PDF, which only a map can show."""
    from gazeway.stimuli.georeference import beside_or_in_tags

    with suppress(GazewayError, OSError):
        return path.suffix.casefold() == ".pdf" or beside_or_in_tags(path) is not None
    return False


def _picture_key(path: Path) -> str:
    from gazeway.stimuli.print_layouts import has_paper_margin

    ending = path.suffix.casefold()
    is_loose = ending in (".png", ".jpg", ".jpeg", ".tif", ".tiff") and not is_map_picture(path)
    return "print_layout" if ending in PAGE_ENDINGS or is_loose or has_paper_margin(path) else "raster"


def with_files(draft: Draft, keys: Values, paths: Sequence[Path]) -> Values:
    """`keys` with these files as further layers, areas under lines, and as the raster or the print layout."""
    files = _main_files(paths)
    rasters = [file for file in files if file.suffix.casefold() in RASTER_ENDINGS + PAGE_ENDINGS]
    if len(rasters) > 1:
        raise GazewayError("A map has one raster or print layout. Choose one, or merge them in a GIS.")
    new = [{"path": draft.path_text(file)} for file in files if file not in rasters]
    layers = layer_entries(keys)

    def height(entry: Values) -> int:
        styles = [entry["style"]] if "style" in entry else [each.style for each in contents(draft, entry)]
        return max((BOTTOM_FIRST.index(style) for style in styles if style in BOTTOM_FIRST), default=99)

    for entry in new:
        if entry not in layers:
            above = (index for index, other in enumerate(layers) if height(other) > height(entry))
            layers.insert(next(above, len(layers)), entry)
    if rasters:
        key = _picture_key(rasters[0])
        gone = PICTURE_KEYS + (EXTENT if key == "print_layout" else ())
        keys = keys | dict.fromkeys(keys.keys() & gone) | {key: {"path": draft.path_text(rasters[0])}}
    return keys | {"layers": layers}


def _main_files(paths: Sequence[Path]) -> list[Path]:
    """People drop all of a shapefile's parts, or the wrong one."""
    files = []
    for path in paths:
        if is_companion(path):
            files += [file for ending in (".shp", ".SHP") if (file := path.with_suffix(ending)).is_file()][:1]
        elif path.suffix.casefold() not in _GIS_SETTINGS:
            files.append(local_path(path))
    if not files:
        raise GazewayError("These files only accompany a map. Choose the map itself, such as the .shp file.")
    return list(dict.fromkeys(files))
