"""Stimuli in the file, each in a numbered group that needs no other file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import zip_longest
from typing import Any, NamedTuple

import h5py
import numpy as np
import shapely
from numpy.typing import NDArray

from gazeway.core.arrays import Objects
from gazeway.core.errors import GazewayError
from gazeway.sessions.format.datasets import (
    read_json,
    read_records,
    table_of,
    text_array,
    write_array,
    write_text,
)
from gazeway.sessions.format.values import Record, fields_of, restore, to_json
from gazeway.sessions.model import ShownStimulus
from gazeway.stimuli.catalogs import CatalogStimulus, Item, Region
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.maps import Layer, MapStimulus, Raster, Route
from gazeway.stimuli.pictures import PictureStimulus

_SIDES = "left_px", "top_px", "right_px", "bottom_px"


def _write_features(group: h5py.Group, geometries: Objects, **texts: Objects) -> None:
    wkb = shapely.to_wkb(np.asarray(geometries, object), byte_order=1)
    sizes = np.array([len(one) for one in wkb], np.int64)
    columns = {name: text_array(column) for name, column in texts.items()}
    spans = {"wkb_start": np.cumsum(sizes) - sizes, "wkb_size": sizes}
    write_array(group, "features", table_of({**columns, **spans}))
    write_array(group, "wkb", np.frombuffer(b"".join(wkb), np.uint8))


def _read_geometries(group: h5py.Group) -> Objects:
    wkb = group["wkb"][()].tobytes()
    spans = group["features"].fields(["wkb_start", "wkb_size"])[()].tolist()
    if any(start < 0 or size <= 0 for start, size in spans) or sum(size for _, size in spans) > len(wkb):
        raise ValueError("features overlap")
    pieces = np.array([wkb[start : start + size] for start, size in spans], object)
    return np.asarray(shapely.from_wkb(pieces), object)


def _read_layer(group: h5py.Group, description: Record) -> Layer:
    features = group["features"][()]
    ids, names, classes = (_texts(features[column]) for column in ("feature_id", "name", "class"))
    geometries = _read_geometries(group)
    attributes = {}
    for number, name in enumerate(description.get("attribute_names", ()), 1):
        if (values := group[f"attributes/{number}"][()]).shape != ids.shape:
            raise ValueError("an attribute is not that of its layer's features")
        attributes[str(name)] = values.astype(float) if values.dtype.kind == "f" else _texts(values)
    return restore(
        Layer,
        description,
        geometries=geometries,
        ids=ids,
        names=names,
        classes=classes,
        attributes=attributes,
    )


def _texts(stored: NDArray[np.bytes_]) -> Objects:
    return np.array([text.decode() for text in stored.tolist()], object)


def _write_map(group: h5py.Group, stimulus: MapStimulus) -> Record:
    description: Record = fields_of(stimulus) | {"layers": []}
    for number, layer in enumerate(stimulus.layers, 1):
        texts = {"feature_id": layer.ids, "name": layer.names, "class": layer.classes}
        _write_features(group.create_group(f"layers/{number}"), layer.geometries, **texts)
        for column, values in enumerate(layer.attributes.values(), 1):
            stored = values if values.dtype.kind == "f" else text_array(values)
            write_array(group, f"layers/{number}/attributes/{column}", stored)
        settings = fields_of(layer, "geometries", "ids", "names", "classes", "attributes")
        description["layers"].append(settings | {"attribute_names": list(layer.attributes)})
    if raster := stimulus.raster:
        write_array(group, "raster_rgba", raster.rgba)
        description["raster"] = fields_of(raster, "rgba")
    if route := stimulus.route:
        _write_features(group.create_group("route"), route.lines)
        _write_features(group.create_group("also_right"), route.also_right)
        description["route"] = fields_of(route, "lines", "also_right")
    return description


def _read_map(group: h5py.Group, description: Record) -> MapStimulus:
    layers = tuple(
        _read_layer(group[f"layers/{number}"], layer) for number, layer in enumerate(description["layers"], 1)
    )
    if raster := description["raster"]:
        rgba = group["raster_rgba"][()]
        # Painters hand this memory to Qt as it is.
        if rgba.dtype != np.uint8 or rgba.shape[2:] != (4,):
            raise ValueError("the raster is not RGBA")
        raster = restore(Raster, raster, rgba=rgba)
    else:
        # Early sessions call every hidden layer matched. One that the user asked for is also followed.
        layers = tuple(
            each if each.visible or each.followed else replace(each, matched=False) for each in layers
        )
    if route := description["route"]:
        lines, also_right = _read_geometries(group["route"]), _read_geometries(group["also_right"])
        route = restore(Route, route, lines=lines, also_right=also_right)
    crs_wkt = _without_paths(description["crs_wkt"])
    return restore(MapStimulus, description, crs_wkt=crs_wkt, layers=layers, raster=raster, route=route)


def _without_paths(crs: str) -> str:
    """A coordinate system can name files for PROJ to read. Only those in PROJ's own folders stay in reach."""
    names_a_file = re.search(r"[={]|file|grid[s\W]*\"\s*,\s*\"|geoidmodel", crs, re.IGNORECASE)
    return re.sub(r"\\|(?<! )/|/(?! )", "_", crs) if names_a_file else crs


def _write_catalog(group: h5py.Group, catalog: CatalogStimulus) -> Record:
    items, regions = catalog.items, catalog.regions
    levels = zip_longest(*(item.category for item in items), fillvalue="")
    item_columns = {
        "item": np.arange(1, len(items) + 1),
        "name": text_array(item.name for item in items),
        "caption": text_array(item.caption for item in items),
        **{f"category_{level}": text_array(names) for level, names in enumerate(levels, 1)},
    }
    region_columns = {
        "item": np.array([region.item + 1 for region in regions]),
        "kind": text_array(region.kind for region in regions),
        **dict(zip(_SIDES, catalog.boxes_px.T, strict=True)),
    }
    write_array(group, "items", table_of(item_columns))
    write_array(group, "regions", table_of(region_columns))
    attributes = [dict(item.attributes) for item in items]
    return fields_of(catalog, "items", "regions", "pictures", "origins") | {"item_attributes": attributes}


def _read_catalog(group: h5py.Group, description: Record) -> CatalogStimulus:
    items = tuple(
        restore(
            Item,
            row
            | {"category": [row[key] for key in row if key.startswith("category_") and row[key]]}
            | {"attributes": attributes or {}},
        )
        for row, attributes in zip_longest(
            read_records(group, "items"), description.get("item_attributes", ())
        )
    )
    regions = tuple(
        restore(Region, row | {"item": row["item"] - 1, "box_px": [row[side] for side in _SIDES]})
        for row in read_records(group, "regions")
    )
    if not items or {region.item for region in regions} != set(range(len(items))):
        raise ValueError("a catalog's regions are not those of its items")
    return restore(CatalogStimulus, description, items=items, regions=regions)


class _Kind(NamedTuple):
    stimulus_type: type
    # Writes the arrays, and returns the rest for description_json.
    write: Callable[[h5py.Group, Any], Record]
    read: Callable[[h5py.Group, Record], Stimulus]


KINDS = {
    "map": _Kind(MapStimulus, _write_map, _read_map),
    "catalog": _Kind(CatalogStimulus, _write_catalog, _read_catalog),
    "picture": _Kind(
        PictureStimulus,
        lambda _group, picture: fields_of(picture, "picture"),
        lambda _group, description: restore(PictureStimulus, description),
    ),
}


def write_stimuli(file: h5py.File, stimuli: Mapping[str, ShownStimulus]) -> None:
    kind_of = {kind.stimulus_type: name for name, kind in KINDS.items()}
    kinds = [kind_of[type(shown.stimulus)] for shown in stimuli.values()]
    for number, (shown, kind) in enumerate(zip(stimuli.values(), kinds, strict=True), 1):
        group = file.create_group(f"stimuli/{number}")
        write_array(group, "picture_png", np.frombuffer(shown.picture_png, np.uint8))
        write_text(group, "description_json", to_json(KINDS[kind].write(group, shown.stimulus)))
    index = {"number": np.arange(1, len(kinds) + 1), "name": text_array(stimuli), "kind": text_array(kinds)}
    write_array(file, "stimuli/index", table_of(index))


def read_stimulus(file: h5py.File, entry: Record) -> ShownStimulus:
    """`entry` is a row of stimuli/index."""
    if entry["kind"] not in KINDS:
        raise GazewayError(
            f'The stimulus "{entry["name"]}" is of the kind "{entry["kind"]}", which this Gazeway does not '
            "know. Update Gazeway to open it."
        )
    group = file[f"stimuli/{int(entry['number'])}"]
    stimulus = KINDS[entry["kind"]].read(group, read_json(group["description_json"]))
    # Qt goes by a picture's content, and an SVG can show other files.
    if not (png := group["picture_png"][()].tobytes()).startswith(b"\x89PNG\r\n\x1a\n"):
        raise ValueError("a stimulus's picture is no PNG")
    return ShownStimulus(stimulus, png)


def stimulus_digest(file: h5py.File, entry: Record) -> bytes:
    """Equal for stimuli that are stored alike, in whichever files."""
    digest = sha256(entry["kind"].encode())

    def take(name: str, member: h5py.HLObject) -> None:
        if not isinstance(member, h5py.Dataset):
            return
        digest.update(f"{name}{member.shape}".encode())
        if member.chunks is None:
            digest.update(np.asarray(member[()]).tobytes())
            return
        # As stored, since unpacking would take most of the time.
        member.id.chunk_iter(lambda chunk: digest.update(member.id.read_direct_chunk(chunk.chunk_offset)[1]))

    file[f"stimuli/{int(entry['number'])}"].visititems(take)
    return digest.digest()
