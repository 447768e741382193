"""The features of a vector file, as the file holds them."""

import logging
import math
import re
import sqlite3
import threading
import warnings
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from logging.handlers import BufferingHandler
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape

import fiona
import numpy as np
import shapely
from fiona.errors import FionaError
from pyproj import CRS
from shapely.errors import ShapelyError
from shapely.geometry import shape

from gazeway.core.arrays import Bools, Objects
from gazeway.core.decoding import as_utf8
from gazeway.core.errors import GazewayError
from gazeway.stimuli.files import OFFLINE_GDAL, kept
from gazeway.stimuli.kml import extended_data
from gazeway.stimuli.projections import stated_crs

MAX_FEATURES = 1_000_000
MAX_BYTES = 2_000_000_000

# These fetch their features from elsewhere or run another program.
_INDIRECT_DRIVERS = {
    *("AmigoCloud", "Carto", "CSW", "Elasticsearch", "GPSBabel", "HTTP", "MSSQLSpatial", "MySQL", "NGW"),
    *("OAPIF", "ODBC", "OGCAPI", "OGR_VRT", "PLSCENES", "PostgreSQL", "WFS"),
}
_ZIPPED_ENDINGS = {".shp", ".gpkg", ".geojson", ".kml", ".gpx", ".gml", ".tab", ".fgb"}
_SKIPPED_LAYERS = {
    "GPX": ("track_points", "route_points"),  # the vertices of the tracks and routes, over again
    "OSM": ("multilinestrings", "other_relations"),  # bus lines, turn restrictions and the like
}
_UNTYPED_DRIVERS = ("OSM", "KML", "LIBKML", "CSV")
# Where GDAL has that driver, as on Windows, it adds these for how Google Earth draws a placemark.
_LIBKML_FIELDS = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")
_QUERY = (
    '<OGRVRTDataSource><OGRVRTLayer name="query"><SrcDataSource>{dataset}</SrcDataSource>'
    "<SrcSQL>{sql}</SrcSQL></OGRVRTLayer></OGRVRTDataSource>"
)
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^{}]*\{[^{}]*"(href|url)"', re.IGNORECASE)
_CUT_IT = "Cut out the area of your study, for example in QGIS, and use that."


class _Address(NamedTuple):
    dataset: str
    name: str
    driver: str


@dataclass(frozen=True, eq=False)
class Source:
    """One layer of a file, less its features that have no geometry."""

    name: str
    driver: str
    crs: CRS | None
    geometries: Objects
    # Text by field name, "" where there is none. "fid" is each feature's number in the file.
    fields: dict[str, Objects]
    # Those that the file calls text. Any other holds numbers, or has no type.
    text_fields: frozenset[str] = frozenset()

    def subset(self, name: str, which: Bools) -> "Source":
        fields = {field: values[which] for field, values in self.fields.items()}
        return replace(self, name=name, geometries=self.geometries[which], fields=fields)


def read_sources(path: Path, only: str | None = None) -> list[Source]:
    """Every layer, or just the one named `only` in any letter case, if the file has it."""
    try:
        with fiona.Env(**OFFLINE_GDAL) as gdal, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Empty field name")
            options = {
                "enabled_drivers": sorted(gdal.drivers().keys() - _INDIRECT_DRIVERS),
                "allow_unsupported_drivers": True,
            }
            layers = kept(
                path, "", lambda: [layer for each in _datasets(path) for layer in _layers(each, options)]
            )
            named = [layer for layer in layers if only and layer.name.casefold() == only.casefold()]
            return [kept(path, layer, partial(_read, path, layer, options)) for layer in named or layers]
    except (FionaError, OSError, RuntimeError, ValueError, ParseError, zipfile.BadZipFile, sqlite3.Error):
        if path.suffix.casefold() == ".shp":
            remedy = "It must be whole, with its .shx and .dbf files beside it. Copy them all again."
        else:
            remedy = "Give a whole GeoPackage, shapefile, GeoJSON, KML, GPX or OpenStreetMap file."
        raise GazewayError(f"{path} cannot be read as a vector map. {remedy}") from None


def _datasets(path: Path) -> list[str]:
    """GDAL's names for what the file, folder or archive holds."""
    if path.suffix.casefold() not in (".zip", ".kmz"):
        _check_size(path, path.stat().st_size)
        if path.is_file():
            with path.open("rb") as file:
                _refuse_linked_crs(path, file)
        return [str(path)]
    datasets = []
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            member = PurePosixPath(name)
            if member.name.startswith("."):  # macOS adds a hidden twin of each file
                continue
            with archive.open(name) as packed:
                _refuse_linked_crs(path, packed)
            if member.suffix.casefold() in _ZIPPED_ENDINGS:
                datasets.append(f"/vsizip/{{{path}}}/{name}")
    return datasets or [f"/vsizip/{{{path}}}"]


def _check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise GazewayError(f"{path} holds more than {MAX_BYTES / 1e9:g} GB. {_CUT_IT}")


def _refuse_linked_crs(path: Path, file: IO[bytes]) -> None:
    """GDAL would fetch it, and failing that would take the coordinates for degrees."""
    head = file.read(1000)
    if head.lstrip(BOM_UTF8).lstrip().startswith(b"{") and _LINKED_CRS.search(head + file.read()):
        raise GazewayError(
            f"{path} gives its coordinate reference system (CRS) as a web link, which is not followed. "
            "Open it in a GIS and save it as a GeoPackage."
        )


def _layers(dataset: str, options: dict[str, Any]) -> Iterator[_Address]:
    # Listing would try every driver, so first see that an allowed one takes the file.
    with fiona.open(dataset, **options) as first:
        driver = first.driver
    for name in fiona.listlayers(dataset):
        if name not in _SKIPPED_LAYERS.get(driver, ()):
            yield _Address(dataset, name, driver)


@contextmanager
def _raising_gdal_errors() -> Iterator[None]:
    """Where a file breaks off, fiona only logs it and ends the layer."""
    errors = BufferingHandler(capacity=MAX_FEATURES)
    errors.setLevel(logging.ERROR)
    logging.getLogger("fiona").addHandler(errors)
    try:
        yield
    finally:
        logging.getLogger("fiona").removeHandler(errors)
    if any(record.thread == threading.get_ident() for record in errors.buffer):
        raise FionaError


def _query(address: _Address, columns: str, options: dict[str, Any]) -> fiona.Collection:
    """The layer as SQL selects it."""
    sql = f"SELECT {columns} FROM {_quoted(address.name)}"
    query = _QUERY.format(dataset=escape(address.dataset), sql=escape(sql))
    # Fiona would take a query's text to be in the system's code page.
    return fiona.open(query, encoding="utf-8", **options | {"enabled_drivers": ["OGR_VRT"]})


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '\\"') + '"'


def _open(address: _Address, options: dict[str, Any]) -> tuple[fiona.Collection, dict[str, str]]:
    """The layer, and each field's type in the file."""
    if address.driver == "OSM":
        # Read plainly, a layer ends early once 100,000 features of another have piled up. SQL skips those.
        collection = _query(address, "*", options)
    else:
        collection = fiona.open(address.dataset, layer=address.name, **options)
    types: dict[str, str] = collection.schema["properties"]
    if "json" in types.values() and "JSON" in address.driver:
        # GDAL calls a field of mixed types JSON, and Fiona then fails on the first plain word in it.
        collection.close()
        columns = [
            f"CAST({_quoted(field)} AS character(0)) AS " * (kind == "json") + _quoted(field)
            for field, kind in types.items()
        ]
        collection = _query(address, ", ".join(columns), options)
    return collection, types


def _read(path: Path, address: _Address, options: dict[str, Any]) -> Source:
    dataset, name, driver = address
    collection, types = _open(address, options)
    with collection:
        lacks_encoding = driver == "ESRI Shapefile" and not collection.get_tag_item(
            "SOURCE_ENCODING", "SHAPEFILE"
        )
        crs, too_many = stated_crs(collection.crs_wkt), False
        with suppress(TypeError):  # some formats cannot be counted without reading them
            too_many = len(collection) > MAX_FEATURES
        columns: dict[str, list[str]] = {field: [] for field in types}
        fids, shapes = [], []
        with _raising_gdal_errors():
            for feature in () if too_many else islice(collection, MAX_FEATURES + 1):
                fids.append(feature.id)
                shapes.append(_shape(feature.geometry))
                for field, column in columns.items():
                    column.append(_text(feature.properties.get(field)))
    if too_many or len(fids) > MAX_FEATURES:
        raise GazewayError(f'{path}: the layer "{name}" has more than {MAX_FEATURES:,} features. {_CUT_IT}')

    for field in (field for field, kind in types.items() if kind == "json"):
        columns[field] = ["" if text.startswith(("{", "[ ]")) else text for text in columns[field]]
    if lacks_encoding:
        columns = _decoded(columns)
    # GDAL hides the field that it takes the features' numbers from.
    if driver == "GPKG" and dataset == str(path):
        # Not as_uri(): SQLite refuses an address with a host, as that of a Windows network drive has.
        with closing(sqlite3.connect(f"file:{quote(str(path), safe='')}?immutable=1", uri=True)) as database:
            for (key,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (name,)):
                columns.setdefault(key, fids)
    elif driver == "GeoJSON" and fids != [str(number) for number in range(len(fids))]:
        columns.setdefault("id", fids)
    columns.setdefault("fid", fids)

    geometries = shapely.force_2d(np.array(shapes, object))
    fields = {field: np.array([text.strip() for text in column], object) for field, column in columns.items()}
    if driver == "KML":
        with _open_bytes(path, dataset) as file:
            fields = extended_data(file, fields["Name"], geometries) | fields
    elif driver == "LIBKML":
        fields = {field: values for field, values in fields.items() if field not in _LIBKML_FIELDS}
    is_text = (field for field, kind in types.items() if not kind.startswith(("int", "float", "json")))
    text_fields = frozenset(() if driver in _UNTYPED_DRIVERS else is_text)
    return Source(name, driver, crs, geometries, fields, text_fields).subset(name, has_place(geometries))


def _open_bytes(path: Path, dataset: str) -> IO[bytes]:
    if dataset == str(path):
        return path.open("rb")
    with zipfile.ZipFile(path) as archive:
        return archive.open(dataset.removeprefix(f"/vsizip/{{{path}}}/"))


def _decoded(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """The true letters of a shapefile that names no encoding, which Fiona has read as Latin-1."""
    texts = list(dict.fromkeys(text for text in chain(columns, *columns.values()) if not text.isascii()))
    if not texts:
        return columns
    lines = as_utf8("\n".join(text.replace("\n", " ") for text in texts).encode("latin-1")).decode()
    true = dict(zip(texts, lines.split("\n"), strict=True))
    return {
        true.get(field, field): [true.get(text, text) for text in each] for field, each in columns.items()
    }


def has_place(geometries: Objects) -> Bools:
    """False for a geometry that is missing or empty, or has a coordinate that is not finite."""
    xy, owner = shapely.get_coordinates(geometries, return_index=True)
    placed = np.zeros(len(geometries), bool)
    placed[owner] = True
    placed[owner[~np.isfinite(xy).all(axis=1)]] = False
    return placed


def _shape(geometry: Any) -> Any:
    if geometry is None:
        return None
    try:
        if geometry.type == "LineString":  # three times as quick, for the commonest kind
            return shapely.linestrings(geometry.coordinates)
        return shape(geometry)
    except (ShapelyError, ValueError):  # such as a line of one point
        return None


def _text(value: object) -> str:
    if isinstance(value, list) and len(value) < 2:  # GDAL makes lists of a whole field if one value is
        value = next(iter(value), None)
    if isinstance(value, float) and not math.isfinite(value):
        value = None
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # shapefiles often hold ids as decimals
    return "" if value is None or isinstance(value, dict | bytes) else str(value)
