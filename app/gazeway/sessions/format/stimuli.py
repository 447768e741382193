"""Stimuli in the file, each in a numbered group that needs no other file."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from itertools import zip_longest
from typing import Any, NamedTuple

import h5py
import numpy as np

from gazeway.core.errors import GazewayError
from gazeway.sessions.format.datasets import (
    read_json,
    read_records,
    rows_of,
    text_array,
    write_array,
    write_text,
)
from gazeway.sessions.format.layout import BOX_COLUMNS
from gazeway.sessions.format.maps import read_map, write_map
from gazeway.sessions.format.values import Record, fields_of, restore, to_json
from gazeway.sessions.model import ShownStimulus
from gazeway.stimuli.catalogs import CatalogStimulus, Item, Region
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus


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
        **dict(zip(BOX_COLUMNS, catalog.boxes_px.T, strict=True)),
    }
    write_array(group, "items", rows_of(item_columns))
    write_array(group, "regions", rows_of(region_columns))
    attributes = [dict(item.attributes) for item in items]
    apart = "items", "regions", "pictures", "origins", "by_condition"
    return fields_of(catalog, *apart) | {"item_attributes": attributes}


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
        restore(Region, row | {"item": row["item"] - 1, "box_px": [row[side] for side in BOX_COLUMNS]})
        for row in read_records(group, "regions")
    )
    if not items or {region.item for region in regions} != set(range(len(items))):
        raise ValueError("a catalog's regions are not those of its items")
    return restore(CatalogStimulus, description, items=items, regions=regions, by_condition={})


def _write_picture(group: h5py.Group, picture: PictureStimulus) -> Record:
    if picture.page_png:
        write_array(group, "page_png", np.frombuffer(picture.page_png, np.uint8))
    return fields_of(picture, "picture", "page_png")


def _read_picture(group: h5py.Group, description: Record) -> PictureStimulus:
    page_png = _png(group["page_png"]) if "page_png" in group else b""
    picture = restore(PictureStimulus, description, picture=b"", page_png=page_png)
    if picture.hidden_px and not page_png:
        raise ValueError("a picture scrolls, and its page is missing")
    picture.check_page()
    return picture


def _png(dataset: h5py.Dataset) -> bytes:
    # Qt goes by a picture's content, and an SVG can show other files.
    if not (png := bytes(dataset[()].tobytes())).startswith(b"\x89PNG\r\n\x1a\n"):
        raise ValueError("a stimulus's picture is no PNG")
    return png


class _Kind(NamedTuple):
    stimulus_type: type
    # Writes the arrays, and returns the rest for description_json.
    write: Callable[[h5py.Group, Any], Record]
    read: Callable[[h5py.Group, Record], Stimulus]


KINDS = {
    "map": _Kind(MapStimulus, write_map, read_map),
    "catalog": _Kind(CatalogStimulus, _write_catalog, _read_catalog),
    "picture": _Kind(PictureStimulus, _write_picture, _read_picture),
}


def write_stimuli(file: h5py.File, stimuli: Mapping[str, ShownStimulus]) -> None:
    kind_of = {kind.stimulus_type: name for name, kind in KINDS.items()}
    kinds = [kind_of[type(shown.stimulus)] for shown in stimuli.values()]
    for number, (shown, kind) in enumerate(zip(stimuli.values(), kinds, strict=True), 1):
        group = file.create_group(f"stimuli/{number}")
        write_array(group, "picture_png", np.frombuffer(shown.picture_png, np.uint8))
        write_text(group, "description_json", to_json(KINDS[kind].write(group, shown.stimulus)))
    index = {"number": np.arange(1, len(kinds) + 1), "name": text_array(stimuli), "kind": text_array(kinds)}
    write_array(file, "stimuli/index", rows_of(index))


def read_stimulus(file: h5py.File, entry: Record) -> ShownStimulus:
    """`entry` is a row of stimuli/index."""
    if entry["kind"] not in KINDS:
        raise GazewayError(
            f'The stimulus "{entry["name"]}" is of the kind "{entry["kind"]}", which this Gazeway does not '
            "know. Update Gazeway to open it."
        )
    group = file[f"stimuli/{int(entry['number'])}"]
    stimulus = KINDS[entry["kind"]].read(group, read_json(group["description_json"]))
    return ShownStimulus(stimulus, _png(group["picture_png"]))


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
