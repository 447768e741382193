"""Sorts an OpenStreetMap file by theme, where GDAL sorts it by geometry, and makes columns of its tags."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from gazeway.core.arrays import Bools, Objects
from gazeway.stimuli.sources import Source

CREDIT = "© OpenStreetMap contributors"
# The names of all shops and cafés would bury a town.
ON_REQUEST = "pois"

_SETTLEMENTS = ("city", "town", "suburb", "quarter", "neighbourhood", "village", "hamlet")
_NOT_ROADS = ("", "proposed", "construction", "abandoned", "razed", "platform", "corridor", "elevator")
_RAILS = ("rail", "light_rail", "narrow_gauge", "tram", "funicular", "monorail")
_STREAMS = ("river", "stream", "canal", "ditch", "drain")
_AREA_TAGS = ("building", "waterway", "landuse", "natural", "leisure", "amenity")
_POINT_TAGS = ("place", "amenity", "tourism", "historic", "shop", "leisure")

# GDAL's column for all the tags that it gives no column of their own.
_OTHER_TAGS = "other_tags"
_TAG = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(r"\\(.)")
_COMMON_SHARE = 0.02
# Other names, references and the mappers' own notes say nothing of what is on the map.
_BOOKKEEPING = re.compile(
    r"(\w+_)?name(:|$)|(addr|contact|tiger|source|note|fixme|check_date|wikidata|wikipedia|website|phone|email)\b"
    r"|created_by|z_order|osm_(way_)?id"
)


def is_from_osm(source: Source) -> bool:
    """An OpenStreetMap file, or an export that still carries its ids."""
    return source.driver == "OSM" or any(
        field.casefold() in ("osm_id", "osmid", "@id") for field in source.fields
    )


def split_by_theme(sources: Sequence[Source]) -> list[Source]:
    """Layers with the fields osm_id, name, class, highway and ref, and GDAL's own."""
    by_name = {source.name: source for source in sources}
    points, lines, areas = by_name["points"], by_name["lines"], by_name["multipolygons"]
    building = ~_among(areas, "building", ("", "no"))
    lake = ~building & (
        _among(areas, "natural", ("water", "bay"))
        | _among(areas, "landuse", ("reservoir", "basin"))
        | _among(areas, "waterway", ("riverbank", "dock"))
    )
    land = ~building & ~lake & (_first_tag(areas, ("landuse", "natural", "leisure")) != "")
    road = ~_among(lines, "highway", _NOT_ROADS)
    above_ground = _among(lines, "tunnel", ("", "no"))
    rail = above_ground & _among(lines, "railway", _RAILS)
    stream = above_ground & _among(lines, "waterway", _STREAMS)
    named = (_first_tag(points, _POINT_TAGS) != "") & (points.fields["name"] != "")
    settlement = named & _among(points, "place", _SETTLEMENTS)
    return [
        _theme("landuse", (areas, land, _AREA_TAGS[2:])),
        _theme("water", (areas, lake, ("water", "natural", *_AREA_TAGS)), (lines, stream, ("waterway",))),
        _theme("buildings", (areas, building, ("building",))),
        _theme("railways", (lines, rail, ("railway",))),
        _theme("roads", (lines, road, ("highway",))),
        _theme("places", (points, settlement, ("place",))),
        _theme(ON_REQUEST, (points, named & ~settlement, _POINT_TAGS)),
    ]


def _theme(name: str, *parts: tuple[Source, Bools, Sequence[str]]) -> Source:
    """Each part is a layer, which of its features to take, and the tags that may give their class."""
    chosen = [(source.subset(name, which), tags) for source, which, tags in parts]
    fields = {
        "osm_id": np.concatenate([_first_tag(source, ("osm_id", "osm_way_id")) for source, _ in chosen]),
        "name": np.concatenate([source.fields["name"] for source, _ in chosen]),
        "class": np.concatenate([_first_tag(source, tags) for source, tags in chosen]),
    }
    for tag in ("highway", "ref", *(field for source, _ in chosen for field in source.fields)):
        if tag not in (*fields, "fid", "osm_way_id", "type"):
            fields[tag] = np.concatenate([_tag(source, tag) for source, _ in chosen])
    geometries = np.concatenate([source.geometries for source, _ in chosen])
    return Source(name, "OSM", parts[0][0].crs, geometries, fields)


def with_tags(source: Source, keeps: Callable[[str, int], bool]) -> dict[str, Objects]:
    """The fields, with a column for each tag that `keeps` by its key and by how many features have it."""
    fields = dict(source.fields)
    values_by_tag: dict[str, dict[int, str]] = defaultdict(dict)
    for row, tags in enumerate(fields.pop(_OTHER_TAGS, ())):
        for tag, value in _TAG.findall(tags):
            values_by_tag[tag][row] = _ESCAPE.sub(r"\1", value) if "\\" in value else value
    if source.driver == "OSM":
        fields = {tag: each for tag, each in fields.items() if keeps(tag, int(np.count_nonzero(each != "")))}
    for tag, values in values_by_tag.items():
        if tag not in source.fields and keeps(tag, len(values)):
            fields[tag] = np.full(len(source.geometries), "", object)
            fields[tag][list(values)] = list(values.values())
    return fields


def with_common_tags(source: Source) -> dict[str, Objects]:
    """The fields, less the long tail of OpenStreetMap's tags: a town has thousands, most used once."""
    fewest = _COMMON_SHARE * len(source.geometries)
    return with_tags(source, lambda tag, count: count >= fewest and not _BOOKKEEPING.match(tag))


def _tag(source: Source, tag: str) -> Objects:
    if tag in source.fields:
        return source.fields[tag]
    pattern = re.compile(f'(?:^|,)"{tag}"=>"([^"]*)"')
    found = map(pattern.search, source.fields[_OTHER_TAGS])
    return np.array([match[1] if match else "" for match in found], object)


def _first_tag(source: Source, tags: Sequence[str]) -> Objects:
    values = _tag(source, tags[0])
    for tag in tags[1:]:
        values = np.where(values == "", _tag(source, tag), values)
    return values


def _among(source: Source, tag: str, values: Sequence[str]) -> Bools:
    return np.isin(_tag(source, tag), values)
