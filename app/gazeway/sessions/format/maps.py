"""Write a map into its group of the session file, and read it back."""

import re
from collections.abc import Sequence
from dataclasses import replace

import h5py
import numpy as np
import shapely
from numpy.typing import NDArray

from gazeway.core.arrays import Objects, Rows
from gazeway.sessions.format.datasets import (
    rows_of,
    text_array,
    write_array,
)
from gazeway.sessions.format.values import Record, fields_of, restore
from gazeway.stimuli.maps import Labels, Layer, MapStimulus, Raster, Route

_LABEL_NUMBERS = "layer", "row", "offset_px", "size_px", "width_px", "zooms"


def _write_features(group: h5py.Group, geometries: Objects, **texts: Objects) -> None:
    wkb = shapely.to_wkb(np.asarray(geometries, object), byte_order=1)
    sizes = np.array([len(one) for one in wkb], np.int64)
    columns = {name: text_array(column) for name, column in texts.items()}
    spans = {"wkb_start": np.cumsum(sizes) - sizes, "wkb_size": sizes}
    write_array(group, "features", rows_of({**columns, **spans}))
    write_array(group, "wkb", np.frombuffer(b"".join(wkb), np.uint8))


def _read_features(group: h5py.Group) -> tuple[Rows, Objects]:
    """Give the table of features, and their geometries."""
    features, wkb = group["features"][()], group["wkb"][()].tobytes()
    spans = features[["wkb_start", "wkb_size"]].tolist()
    if any(start < 0 or size <= 0 for start, size in spans) or sum(size for _, size in spans) > len(wkb):
        raise ValueError("features overlap")
    pieces = np.array([wkb[start : start + size] for start, size in spans], object)
    return features, np.asarray(shapely.from_wkb(pieces), object)


def _read_layer(group: h5py.Group, description: Record) -> Layer:
    features, geometries = _read_features(group)
    ids, names, classes = (_texts(features[column]) for column in ("feature_id", "name", "class"))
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


def write_map(group: h5py.Group, stimulus: MapStimulus) -> Record:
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
    if (labels := stimulus.labels) is not None:
        _write_features(group.create_group("labels"), labels.anchors, text=labels.texts)
        for name in _LABEL_NUMBERS:
            write_array(group, f"labels/{name}", getattr(labels, name))
        description["labels"] = len(labels)
    return description


def _read_labels(group: h5py.Group, layers: Sequence[Layer]) -> Labels:
    features, anchors = _read_features(group)
    texts = _texts(features["text"])
    labels = Labels(texts, anchors=anchors, **{name: group[name][()] for name in _LABEL_NUMBERS})
    if any(len(getattr(labels, name)) != len(texts) for name in _LABEL_NUMBERS) or not all(
        0 <= layer < len(layers) and 0 <= row < len(layers[layer])
        for layer, row in zip(labels.layer, labels.row, strict=True)
    ):
        raise ValueError("a label is not that of a feature")
    return labels


def read_map(group: h5py.Group, description: Record) -> MapStimulus:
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
        lines, also_right = (_read_features(group[name])[1] for name in ("route", "also_right"))
        route = restore(Route, route, lines=lines, also_right=also_right)
    crs_wkt = _without_paths(description["crs_wkt"])
    labels = _read_labels(group["labels"], layers) if "labels" in group else None
    return restore(
        MapStimulus, description, labels=labels, crs_wkt=crs_wkt, layers=layers, raster=raster, route=route
    )


def _without_paths(crs: str) -> str:
    """A coordinate system can name files for PROJ to read. Only those in PROJ's own folders stay in reach."""
    names_a_file = re.search(r"[={]|file|grid[s\W]*\"\s*,\s*\"|geoidmodel", crs, re.IGNORECASE)
    return re.sub(r"\\|(?<! )/|/(?! )", "_", crs) if names_a_file else crs
