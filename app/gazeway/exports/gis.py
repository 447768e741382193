"""Layers for a GIS: tables with a `geometry` column, each row in the system that its `crs` names."""

import math
import pickle
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeVar

import numpy as np
import orjson
import pandas as pd
import shapely
from numpy.typing import NDArray

from gazeway.analysis.tables.columns import Column, describe, distinct_names, typed
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, rounded_times
from gazeway.core.arrays import Floats, Objects
from gazeway.core.files import draft_folder, writing_output
from gazeway.core.held_files import when_free
from gazeway.exports.descriptions import reserve_table, write_descriptions
from gazeway.exports.formats import ending_of
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.projections import LON_LAT, crs_code, own_degrees, parse_crs, project_points, stated_crs

Shape = TypeVar("Shape")

GIS_ENDINGS = (".gpkg", ".geojson")
_FIELD_TYPES = {"text": "str", "integer": "int", "number": "float", "boolean": "bool"}
# What tells one scan path from another, where the table has it.
_OF_PATH = ("participant", "session", "group", "condition", "simulated", *TRIAL_COLUMNS, "phase", "crs")
# Some world projections are inverted only roughly. This is under a pixel of a map of the world.
_ROUND_TRIP_M = 5000
# Mercator has no edge of its own, so its maps end where the world is square.
_MERCATOR_EDGE_DEG = 85.06


@lru_cache(maxsize=32)
def _earth_of(crs: str) -> tuple[str, float, float]:
    """The system's own longitude and latitude, its highest latitude, and _ROUND_TRIP_M in its units."""
    parsed = parse_crs(crs)
    method = parsed.coordinate_operation.method_name if parsed.coordinate_operation else ""
    mercator = method.startswith(("Mercator", "Popular Visualisation"))
    tolerance = _ROUND_TRIP_M / parsed.axis_info[0].unit_conversion_factor
    return own_degrees(parsed).to_wkt(), _MERCATOR_EDGE_DEG if mercator else 90, tolerance


def _on_earth(rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Whether each row's `x_map` and `y_map` are a place. Beside a world map, PROJ clamps or wraps them."""
    xy_map: Floats = rows[["x_map", "y_map"]].to_numpy(float)
    found = np.zeros(len(rows), bool)
    for crs, at in rows.groupby("crs").indices.items():
        degrees, most_deg, tolerance = _earth_of(str(crs))
        lon_lat = project_points(xy_map[at], str(crs), degrees)
        missed = np.hypot(*(project_points(lon_lat, degrees, str(crs)) - xy_map[at]).T)
        found[at] = (missed <= tolerance) & (np.abs(lon_lat[:, 1]) <= most_deg)
    return found


def _georeferenced(fixations: pd.DataFrame) -> pd.DataFrame:
    """The rows with map coordinates, less those of a print layout that lies nowhere."""
    rows = fixations.dropna(subset=["x_map", "y_map"])
    return rows[rows["crs"].isin([crs for crs in rows["crs"].unique() if stated_crs(crs)])]


def fixation_points(fixations: pd.DataFrame) -> pd.DataFrame:
    """The fixations or matches that are on a map. Beside the Earth they have no geometry."""
    rows = _georeferenced(fixations).drop(columns=["category", "item", "region"], errors="ignore")
    points = np.asarray(shapely.points(rows[["x_map", "y_map"]].to_numpy(float)))
    points[~_on_earth(rows)] = None
    return rows.assign(geometry=points)


def scan_paths(fixations: pd.DataFrame) -> pd.DataFrame:
    """A line for each phase with two fixations or more on a map. It passes over those beside the Earth."""
    keys = [name for name in _OF_PATH if name in fixations]
    points = _georeferenced(fixations).drop_duplicates([*keys, "fixation"])
    points, paths = points[_on_earth(points)], []
    which = points[keys].to_numpy(object)
    numbers = points[["start_ms", "duration_ms", "x_px", "y_px", "x_map", "y_map"]].to_numpy(float)
    path_of = points.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    for path in np.flatnonzero(np.bincount(path_of) > 1):
        rows = np.flatnonzero(path_of == path)
        start_ms, duration_ms, x_px, y_px = numbers[rows, :4].T
        span_ms = (start_ms + duration_ms).max() - start_ms.min()
        length_px, line = np.hypot(np.diff(x_px), np.diff(y_px)).sum(), shapely.LineString(numbers[rows, 4:])
        paths.append((*which[rows[0]], start_ms.min(), span_ms, len(rows), length_px, line))
    figures = ["start_ms", "duration_ms", "fixations", "length_px", "geometry"]
    return rounded_times(pd.DataFrame(paths, columns=[*keys, *figures]))


def feature_shapes(rows: pd.DataFrame, stimuli: Mapping[str, object]) -> pd.DataFrame:
    """The rows whose `stimulus`, `layer` and `feature_id` name a feature of a map, each with its shape."""
    shapes = []
    for name in rows["stimulus"].unique():
        if isinstance(stimulus := stimuli.get(name), MapStimulus):
            for layer in stimulus.layers:
                parts: dict[str, list[shapely.Geometry]] = {}
                for feature_id, geometry in zip(layer.ids, layer.geometries, strict=True):
                    parts.setdefault(feature_id, []).append(geometry)
                crs = crs_code(stimulus.crs_wkt)
                shapes += [(name, layer.name, key, crs, _as_one(each)) for key, each in parts.items()]
    keys = ["stimulus", "layer", "feature_id"]
    known = pd.DataFrame(shapes, columns=[*keys, "crs", "geometry"], dtype=object)
    rows = rows.drop(columns="crs", errors="ignore").astype(dict.fromkeys(keys, object))
    return rows.merge(known, on=keys)


def _as_one(geometries: list[shapely.Geometry]) -> shapely.Geometry:
    """Several rows of a map's file may share an id."""
    return geometries[0] if len(geometries) == 1 else shapely.union_all(shapely.make_valid(geometries))


@dataclass
class _Spool:
    """A layer's rows wait on the disk until its system and its kind of geometry are known."""

    file: IO[bytes]
    columns: list[Column]
    parts: int = 0
    systems: set[str] = field(default_factory=set)
    shapes: set[str] = field(default_factory=set)

    def add(self, rows: pd.DataFrame) -> None:
        if len(rows):
            # A feature has a row for each phase and group, and its shape is converted once for them all.
            all_geometries = rows["geometry"].to_numpy(object)
            keys = np.column_stack([list(map(id, all_geometries)), pd.factorize(rows["crs"])[0]])
            _, firsts, shape_of = np.unique(keys @ (1, 1j), return_index=True, return_inverse=True)
            geometries, systems = all_geometries[firsts], rows["crs"].to_numpy(object)[firsts]
            values = typed(rows.drop(columns="geometry"), self.columns).to_numpy(object, na_value=None)
            pickle.dump((values.tolist(), shape_of, shapely.to_wkb(geometries), systems), self.file)
            self.parts += 1
            self.systems.update(systems)
            kinds = np.unique(shapely.get_type_id(geometries), return_index=True)[1]
            self.shapes.update(geometry.geom_type for geometry in geometries[kinds] if geometry)

    def read(
        self, target: str, convert: Callable[[Objects], Sequence[Shape]], *, cut_at_180: bool = False
    ) -> Iterator[tuple[Shape, list[object]]]:
        """Give each row's geometry in `target`, as `convert` makes it, and its values."""
        self.file.seek(0)
        for _ in range(self.parts):
            rows, shape_of, wkb, systems = pickle.load(self.file)
            geometries = shapely.from_wkb(wkb)
            for source in set(systems) - {target}:
                own = geometries[at := np.flatnonzero(systems == source)]
                geometries[at] = moved = _projected(own, source, target)
                west, _, east, _ = shapely.bounds(moved).T
                for row in np.flatnonzero((east - west > 180) & cut_at_180):
                    geometries[at[row]] = _cut_at_180(own[row], source) or moved[row]
            yield from zip(map(convert(geometries).__getitem__, shape_of.tolist()), rows, strict=True)


def _projected(geometries: Objects, source: str, target: str) -> Objects:
    """The geometries in `target`, with None for one that it does not reach."""
    moved: Objects = shapely.transform(geometries, lambda xy: project_points(xy, source, target))
    xy, owner = shapely.get_coordinates(moved, return_index=True)
    moved[owner[~np.isfinite(xy).all(axis=1)]] = None
    return moved


def _cut_at_180(geometry: shapely.Geometry, source: str) -> shapely.Geometry | None:
    """In longitude and latitude, with a part on each side. None if it does not cross, or encloses a pole."""
    # Short steps tell a line across 180° from one that takes the long way over a map of the world.
    dense = shapely.segmentize(geometry, math.dist(geometry.bounds[:2], geometry.bounds[2:]) / 4)
    lon, lat = project_points(shapely.get_coordinates(dense), source, LON_LAT).T
    unbroken = np.unwrap(lon, period=360)
    if not np.isfinite(unbroken).all() or np.ptp(unbroken - lon) < 180:
        return None
    with suppress(shapely.errors.GEOSException):
        sides = [
            shapely.clip_by_rect(
                shapely.set_coordinates(dense, np.column_stack([unbroken + turn, lat])), -180, -91, 180, 91
            )
            for turn in (0, 360, -360)
        ]
        collect = shapely.multipoints, shapely.multilinestrings, shapely.multipolygons
        return collect[shapely.get_dimensions(geometry)](shapely.get_parts(sides))
    return None


def _write_geopackage(draft: Path, layers: Mapping[str, _Spool]) -> None:
    """A layer keeps its maps' own system. With maps in several, it is in WGS 84."""
    import fiona

    def for_fiona(geometries: Objects) -> list[object]:
        return [
            each and fiona.Geometry.from_dict(orjson.loads(each)) for each in shapely.to_geojson(geometries)
        ]

    # GDAL wants the usual ending, and leaves its journal beside the file.
    with draft_folder(draft.parent) as folder:
        path = folder / "layers.gpkg"
        for name, spool in layers.items():
            crs = next(iter(spool.systems)) if len(spool.systems) == 1 else LON_LAT
            schema = {
                "geometry": next(iter(spool.shapes)) if len(spool.shapes) == 1 else "Unknown",
                "properties": _fields(spool.columns),
            }
            # By its code, as GDAL does not recognise the definition from another release of PROJ.
            named = crs if re.fullmatch(r"EPSG:\d+", crs) else parse_crs(crs).to_wkt()
            with fiona.open(path, "w", "GPKG", schema, layer=name, crs=named) as layer:
                # Fiona would wrap a plain record's properties in a mapping that is ten times slower.
                layer.writerecords(
                    fiona.Feature(geometry, properties=dict(zip(schema["properties"], row, strict=True)))
                    for geometry, row in spool.read(crs, for_fiona)
                )
        when_free(lambda: path.replace(draft))


def _fields(columns: list[Column]) -> dict[str, str]:
    """A GeoPackage takes names that differ only in case for one, and two maps' attributes may differ so."""
    names = distinct_names(column.name for column in columns)
    return {name: _FIELD_TYPES[column.kind] for name, column in zip(names, columns, strict=True)}


def _write_geojson(draft: Path, layers: Mapping[str, _Spool]) -> None:
    """As RFC 7946 has it: longitude and latitude in WGS 84, cut at 180°, and outer rings anticlockwise."""
    (spool,) = layers.values()
    names = [column.name for column in spool.columns]

    def as_json(geometries: Objects) -> list[object]:
        rounded = shapely.transform(shapely.orient_polygons(geometries), lambda xy: xy.round(9))
        return [each and orjson.Fragment(each) for each in shapely.to_geojson(rounded)]

    with draft.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        for number, (shape, row) in enumerate(spool.read(LON_LAT, as_json, cut_at_180=True)):
            feature = {"type": "Feature", "geometry": shape, "properties": dict(zip(names, row, strict=True))}
            file.write((b",\n" if number else b"\n") + orjson.dumps(feature))
        file.write(b"\n]}\n")


_WRITERS = {".gpkg": _write_geopackage, ".geojson": _write_geojson}


@contextmanager
def appending_layers(files: Mapping[Path, Sequence[str]]) -> Iterator[Callable[[str, pd.DataFrame], None]]:
    """Yields a function that adds rows to a named layer. `files` has the names of each file's layers.

    GeoJSON holds one layer, a GeoPackage several. A file appears at the end, whole or not at all, and only
    if one of its layers was given.
    """
    writers = {path: _WRITERS[ending_of(path, GIS_ENDINGS)] for path in files}
    for path in files:
        reserve_table(path)
    layers: dict[str, _Spool] = {}
    with ExitStack() as stack:

        def append(name: str, rows: pd.DataFrame) -> None:
            if name not in layers:
                columns = describe(rows.drop(columns="geometry"), name)
                layers[name] = _Spool(stack.enter_context(TemporaryFile()), columns)
            layers[name].add(rows)

        yield append
        for path, names in files.items():
            if own := {name: layers[name] for name in names if name in layers}:
                with writing_output(path) as draft:
                    writers[path](draft, own)
                write_descriptions((column for spool in own.values() for column in spool.columns), path)


def write_layers(layers: Mapping[str, pd.DataFrame], path: Path) -> None:
    with appending_layers({path: [*layers]}) as append:
        for name, rows in layers.items():
            append(name, rows)
