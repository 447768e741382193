"""Map layers from vector files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.arrays import Bools, Objects
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.view import Box
from gazeway.stimuli import guessing, osm
from gazeway.stimuli.attributes import read_attributes
from gazeway.stimuli.files import local_path
from gazeway.stimuli.maps import BOTTOM_FIRST, Layer, Style
from gazeway.stimuli.projections import parse_crs, project
from gazeway.stimuli.sources import Source, has_place, read_sources

_NO_NAME = ("nan", "None", "null", "NULL", "<Null>")


class MissingField(GazewayError):
    """No layer that was read has the field asked for."""


def read_layers(
    path: Path | str,
    *,
    layer: str | None = None,
    id_field: str | None = None,
    name_field: str | None = None,
    class_field: str | None = None,
    attributes: Sequence[str] | None = None,
    needed: Sequence[str] = (),
    style: Style | None = None,
    source_crs: str | None = None,
    target_crs: str | None = None,
    crs_example: str = 'crs = "EPSG:2056" beside the path in an experiment file',
) -> tuple[list[Layer], str]:
    """The layer named, or every one with features, bottom first; and their CRS as WKT.

    `attributes` chooses the columns to keep, and those in `needed` are kept too where a layer has them.
    `source_crs` replaces the CRS that the file states.
    `target_crs` defaults to the file's own.
    `crs_example` shows, in a message, how the user gives `source_crs`.
    """
    path = local_path(path)
    sources = choose_sources(path, layer)
    for field in filter(None, (id_field, name_field, class_field)):
        if not any(guessing.find_field(source, [field]) for source in sources):
            known = [name for source in sources for name in source.fields]
            raise MissingField(f'{path} has no field "{field}". {suggest(field, known)}')

    crss = [_crs_of(path, source, source_crs, crs_example) for source in sources]
    target = parse_crs(target_crs or crss[0])
    layers = [
        project_layer(
            _describe(source, style, id_field, name_field, class_field, attributes, needed), crs, target
        )
        for source, crs in zip(sources, crss, strict=True)
    ]
    found = {name.casefold() for each in layers for name in each.attributes}
    for field in (name for name in attributes or () if name.casefold() not in found):
        known = [name for source in sources for name in osm.with_common_tags(source)]
        raise MissingField(f'{path} has no field "{field}". {suggest(field, known)}')
    layers = with_unique_names(sorted(layers, key=lambda each: BOTTOM_FIRST.index(each.style)))
    return [replace(each, followed=followed_by_default(each, layers)) for each in layers], target.to_wkt()


def followed_by_default(layer: Layer, among: Iterable[Layer]) -> bool:
    """Where there are roads, the rivers, rails and the rest can be looked at, but are no ways to follow."""
    return layer.style in ("roads", "plain") or all(other.style != "roads" for other in among)


def with_unique_names(layers: Iterable[Layer]) -> list[Layer]:
    by_name: dict[str, Layer] = {}
    for layer in layers:
        name, number = layer.name, 1
        while name in by_name:
            number += 1
            name = f"{layer.name} ({number})"
        by_name[name] = replace(layer, name=name)
    return list(by_name.values())


def project_layer(layer: Layer, source: CRS, target: CRS) -> Layer:
    """Features beyond the reach of `target`, on the far side of the Earth, are left out."""
    geometries = project(layer.geometries, source, target)
    return subset_layer(replace(layer, geometries=geometries), has_place(geometries))


def crop_layer(layer: Layer, bounds: Box) -> Layer:
    """The features that touch `bounds`, whole."""
    box = shapely.box(*bounds)
    shapely.prepare(box)
    return subset_layer(layer, shapely.intersects(box, layer.geometries))


def subset_layer(layer: Layer, which: Bools) -> Layer:
    return replace(
        layer,
        geometries=layer.geometries[which],
        ids=layer.ids[which],
        names=layer.names[which],
        classes=layer.classes[which],
        attributes={name: values[which] for name, values in layer.attributes.items()},
    )


def choose_sources(path: Path, layer: str | None) -> Sequence[Source]:
    sources = read_sources(path, layer)
    if len(sources) > 1 and sources[0].driver == "OSM":
        sources = [theme for theme in osm.split_by_theme(sources) if layer or theme.name != osm.ON_REQUEST]
    if layer is not None:
        names = [source.name for source in sources]
        sources = [source for source in sources if source.name.casefold() == layer.casefold()]
        if not sources:
            raise GazewayError(f'{path} has no layer "{layer}". {suggest(layer, names)}')
    if filled := [source for source in sources if len(source.geometries)]:
        return filled
    what = f'The layer "{layer}" of {path}' if layer else str(path)
    raise GazewayError(f"{what} is empty: no feature has a geometry. Choose another, or export it again.")


def _crs_of(path: Path, source: Source, given: str | None, example: str) -> CRS:
    crs = parse_crs(given) if given else source.crs
    remedy = f"name the right one, as in {example}."
    if crs is None:
        mend = "Put its .prj file beside it" if source.driver == "ESRI Shapefile" else "Assign one in a GIS"
        raise GazewayError(
            f"{path} has no coordinate reference system (CRS), so it cannot be placed. {mend}, or {remedy}"
        )
    # GeoJSON is taken for degrees unless it says otherwise.
    if crs.is_geographic and (np.abs(shapely.total_bounds(source.geometries)) > (361, 91, 361, 91)).any():
        raise GazewayError(
            f"{path} should be in degrees, by its coordinate reference system (CRS), but its numbers are "
            f"too large for that. Assign its true CRS in a GIS, or {remedy}"
        )
    return crs


def _first_of_lists(texts: Objects) -> Objects:
    """OSMnx gives a road that it merged from several a list of values, as in ['service', 'path']."""
    first = re.compile(r"""\[ ?(['"])(.*?)\1 ?[],]""")
    return np.array([found[2] if (found := first.match(text)) else text for text in texts], object)


def _describe(
    source: Source,
    style: Style | None,
    id_field: str | None,
    name_field: str | None,
    class_field: str | None,
    attributes: Sequence[str] | None,
    needed: Sequence[str],
) -> Layer:
    def given(field: str | None) -> str | None:
        return guessing.find_field(source, [field]) if field else None

    def values(field: str | None) -> Objects:
        return np.full(len(source.geometries), "", object) if field is None else source.fields[field]

    style = style or guessing.guess_style(source)
    name_field = given(name_field) or guessing.guess_name_field(source)
    names = _first_of_lists(values(name_field))
    # Nan and None are towns, but a line so called was nameless until a script saved it.
    names[np.isin(names, _NO_NAME) & (shapely.get_dimensions(source.geometries) == 1)] = ""
    classes = _first_of_lists(values(given(class_field) or guessing.guess_class_field(source, style)))
    if id_field := given(id_field):
        ids = values(id_field).copy()
    else:
        id_field = guessing.guess_id_field(source)
        # Where no field is known to hold the names, any text may.
        texts = () if name_field or osm.is_from_osm(source) else source.text_fields
        ids = guessing.kept_apart(values(id_field), names, classes, *map(values, texts)).copy()
    # The sign keeps a stand-in apart from the real ids.
    ids[ids == ""] = [f"#{index + 1}" for index in np.flatnonzero(ids == "")]
    return Layer(
        name=source.name,
        style=style,
        geometries=source.geometries,
        ids=ids,
        names=names,
        classes=classes,
        credit=osm.CREDIT if osm.is_from_osm(source) else "",
        attributes=read_attributes(source, (id_field, name_field), attributes, needed),
    )
