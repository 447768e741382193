"""From the files that a user drops to a map's keys, and what its layers' files hold. No Qt."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazeway.core.errors import GazewayError
from gazeway.experiment.draft import Draft
from gazeway.stimuli.files import is_companion, keeping_files, local_path
from gazeway.stimuli.maps import BOTTOM_FIRST, Style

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
_GIS_SETTINGS = ".qmd", ".qml", ".lyr", ".lyrx", ".sld"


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


def layer_entries(keys: Values) -> list[Values]:
    """Whatever was typed into the file."""
    layers = keys.get("layers")
    return [each if isinstance(each, dict) else {} for each in layers] if isinstance(layers, list) else []


def contents(draft: Draft, entry: Values) -> list[Content]:
    """Of an entry under "layers", bottom first; none if it cannot be read. Slow, for a worker."""
    from gazeway.stimuli import guessing
    from gazeway.stimuli.vectors import choose_sources

    with suppress(GazewayError), keeping_files():
        sources = choose_sources(local_path(draft.file_at(str(entry.get("path")))), entry.get("layer"))
        found = [
            Content(
                each.name,
                len(each.geometries),
                guessing.guess_style(each),
                tuple(each.fields),
                guessing.guess_id_field(each),
                guessing.guess_name_field(each),
                each.crs.to_wkt() if each.crs else None,
            )
            for each in sources
        ]
        return sorted(found, key=lambda each: BOTTOM_FIRST.index(each.style))
    return []


def with_files(draft: Draft, keys: Values, paths: Sequence[Path]) -> Values:
    """`keys` with these files as further layers, areas under lines, and as the raster."""
    files = _main_files(paths)
    rasters = [file for file in files if file.suffix.casefold() in RASTER_ENDINGS]
    if len(rasters) > 1:
        raise GazewayError("A map has one raster. Choose one, or merge them in a GIS.")
    new = [{"path": draft.path_text(file)} for file in files if file not in rasters]
    layers = layer_entries(keys)

    def height(entry: Values) -> int:
        styles = [entry["style"]] if "style" in entry else [each.style for each in contents(draft, entry)]
        return max((BOTTOM_FIRST.index(style) for style in styles if style in BOTTOM_FIRST), default=99)

    for entry in new:
        if entry not in layers:
            above = (index for index, other in enumerate(layers) if height(other) > height(entry))
            layers.insert(next(above, len(layers)), entry)
    raster = {"raster": {"path": draft.path_text(rasters[0])}} if rasters else {}
    return keys | {"layers": layers} | raster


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
