"""What a layer shows and which fields describe it, where the user has not said."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from gazeway.core.arrays import Objects
from gazeway.stimuli.maps import Style
from gazeway.stimuli.sources import Source

_ID_FIELDS = ("feature_id", "id", "osm_id", "osmid", "@id", "link_id", "linkid", "objectid", "gml_id")
_NAME_FIELDS = (
    *("name", "name_en", "street_name", "streetname", "st_name", "road_name", "roadname", "fullname"),
    *("street", "strassenname", "nom", "nombre", "nome", "naam", "navn", "namn", "nimi", "label", "title"),
)
_CLASS_FIELDS = ("fclass", "class", "road_class", "category", "kind", "type")
_OWN_CLASS_FIELDS: dict[Style, tuple[str, ...]] = {
    "roads": ("highway",),
    "railways": ("railway",),
    "water": ("waterway", "water", "natural"),
    "buildings": ("building",),
    "landuse": ("landuse", "natural", "leisure"),
    "places": ("place", "amenity", "tourism", "shop"),
}
_HIGHWAYS = (
    *("motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential"),
    *("living_street", "service", "pedestrian", "track", "footway", "cycleway", "path", "steps"),
)
# The start of a word in a layer's name, and the dimensions that such features can have.
_STYLE_WORDS: dict[Style, tuple[str, set[int]]] = {
    "railways": ("rail|tram|eisenbahn", {1}),
    "roads": ("road|street|highway|strasse|verkehr", {1}),
    "water": ("water|river|lake|stream|canal|hydro|ocean|sea(?![a-z])|gewaesser|gewässer", {1, 2}),
    "buildings": ("building|house|footprint|gebaeude|gebäude|batiment|bâtiment", {2}),
    "landuse": ("land|park(?!ing)|forest|wood|green|natural", {2}),
    "plain": ("boundar|border|contour|coast|grid|graticule", {1, 2}),
}


def find_field(source: Source, names: Sequence[str]) -> str | None:
    """The first of `names` that the layer has, in any letter case."""
    by_folded = {field.casefold(): field for field in source.fields}
    for name in names:
        if name in source.fields:
            return name
        if name.casefold() in by_folded:
            return by_folded[name.casefold()]
    return None


def _filled_field(source: Source, names: Sequence[str]) -> str | None:
    fields = (find_field(source, [name]) for name in names)
    return next((field for field in fields if field and any(source.fields[field])), None)


def guess_id_field(source: Source) -> str | None:
    """The first usual field that is filled in. A placemark's extended data is too free to go by."""
    for name in _ID_FIELDS if source.driver != "KML" else ():
        if field := find_field(source, [name]):
            ids = source.fields[field]
            # A road may be stored in pieces under one id, but ArcGIS adds an "Id" that is 0 throughout.
            if all(ids) and np.count_nonzero(ids == "0") <= 1:
                return field
    return find_field(source, ["fid"])


def kept_apart(ids: Objects, *descriptions: Objects) -> Objects:
    """Guessed ids, with "#" and a row's number added where one stands for features that differ."""
    if len(set(ids)) == len(ids):
        return ids
    first_rows: dict[tuple[str, ...], int] = {}
    first = [first_rows.setdefault(key, row) for row, key in enumerate(zip(ids, *descriptions, strict=True))]
    meanings = Counter(key[0] for key in first_rows)
    return np.array(
        [id if meanings[id] == 1 else f"{id}#{row + 1}" for id, row in zip(ids, first, strict=True)], object
    )


def guess_name_field(source: Source) -> str | None:
    return _filled_field(source, _NAME_FIELDS)


def guess_class_field(source: Source, style: Style) -> str | None:
    if source.driver == "OSM" and "class" in source.fields:
        return "class"
    if style == "roads":  # whatever the field is called
        for field, values in source.fields.items():
            if np.isin(values[:1000], _HIGHWAYS).mean() > 0.5:
                return field
    return _filled_field(source, (*_OWN_CLASS_FIELDS.get(style, ()), *_CLASS_FIELDS))


def guess_style(source: Source) -> Style:
    dimensions = set(shapely.get_dimensions(source.geometries).tolist())
    if dimensions == {0}:
        return "places"
    if source.driver == "GPX":
        return "plain"
    for style, (words, possible) in _STYLE_WORDS.items():
        if dimensions <= possible and re.search(f"(?<![a-z])({words})", source.name.casefold()):
            return style
    shares = {
        style: np.mean(source.fields[field] != "")
        for style, fields in _OWN_CLASS_FIELDS.items()
        if style != "places" and (field := find_field(source, fields[:1]))
    }
    if shares and max(shares.values()) > 0.5:
        return max(shares, key=shares.__getitem__)
    return "roads" if dimensions == {1} else "plain"
