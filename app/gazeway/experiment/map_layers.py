"""Read a map's layers, each with the look that its entry and any restyling give it."""

from dataclasses import dataclass, replace
from pathlib import Path

from pyproj import CRS

from gazeway.core.errors import GazewayError, suggest
from gazeway.experiment.map_config import LayerConfig, MapConfig, SymbologyConfig
from gazeway.experiment.map_routes import Reader
from gazeway.experiment.map_styles import check_fields, fields_named, styled
from gazeway.experiment.mistakes import Mistake, Place, at
from gazeway.stimuli.maps import Layer
from gazeway.stimuli.vectors import (
    followed_by_default,
    with_unique_names,
)


@dataclass(frozen=True)
class ReadLayer:
    layer: Layer  # in its file's CRS
    crs: CRS
    look: LayerConfig


def build_layers(keys: MapConfig, folder: Path, read: Reader, scale: float, language: str) -> list[ReadLayer]:
    """Bottom first."""
    found = [
        (index, *each) for index in range(len(keys.layers)) for each in _read_entry(keys, index, folder, read)
    ]
    layers = with_unique_names(layer for _, layer, _ in found)
    looks = [keys.layers[index] for index, _, _ in found]
    for index, entry in enumerate(keys.layers):
        with at("layers", index):
            check_fields(entry, [layer for layer, look in zip(layers, looks, strict=True) if look is entry])
    places: list[Place] = [("layers", index) for index, _, _ in found]
    names = [layer.name.casefold() for layer in layers]
    for index, change in enumerate(keys.restyle):
        with at("restyle", index):
            if change.layer.casefold() not in names:
                raise GazewayError(
                    f'This map has no layer "{change.layer}". '
                    f"{suggest(change.layer, [each.name for each in layers])}"
                )
            row = names.index(change.layer.casefold())
            check_fields(change, [layers[row]])
        stated = change.model_fields_set & SymbologyConfig.model_fields.keys()
        looks[row] = looks[row].model_copy(update={key: getattr(change, key) for key in stated})
        places[row] = "restyle", index

    is_pictured = bool(keys.raster or keys.print_layout)
    for row, (look, place) in enumerate(zip(looks, places, strict=True)):
        # A print layout shows its features already.
        visible = not keys.print_layout if look.visible is None else look.visible
        # Nobody looks at a hidden layer, unless a picture shows what it holds.
        matched = visible or is_pictured if look.matched is None else look.matched
        with at(*place):
            layers[row] = replace(
                styled(layers[row], look, scale, language), visible=visible, matched=matched
            )
            if not any(
                each for each, (index, _, _) in zip(layers, found, strict=True) if index == found[row][0]
            ):
                raise Mistake(("filter",), "No feature passes this filter. Widen it, or remove the layer.")
    present = [layer for layer in layers if layer.visible or layer.matched]
    layers = [
        replace(layer, followed=layer.matched and (look.matched or followed_by_default(layer, present)))
        for layer, look in zip(layers, looks, strict=True)
    ]
    if keys.route and not any(layer.followed for layer in layers):
        for layer, look, place in zip(layers, looks, places, strict=True):
            if look.matched is None and not layer.matched:
                raise Mistake(
                    place,
                    "This layer is hidden and no raster shows it, so gaze on the route would be matched "
                    "to nothing. Show the layer, or give it matched = true.",
                )
    return [
        ReadLayer(layer, crs, look)
        for layer, look, (_, _, crs) in zip(layers, looks, found, strict=True)
        if layer
    ]


def _read_entry(keys: MapConfig, index: int, folder: Path, read: Reader) -> list[tuple[Layer, CRS]]:
    entry = keys.layers[index]
    # Any layer can be restyled, and its name is not known before it is read.
    needed = {field for look in (entry, *keys.restyle) for _, field in fields_named(look)}
    with at("layers", index):
        layers, wkt = read(
            folder / entry.path,
            layer=entry.layer,
            id_field=entry.id_field,
            name_field=entry.name_field,
            class_field=entry.class_field,
            attributes=None if entry.attributes is None else tuple(entry.attributes),
            needed=tuple(sorted(field for field in needed if field.casefold() not in ("name", "id"))),
            style=entry.style,
            source_crs=entry.crs,
        )
    if keys.route and keys.route.path == entry.path and not entry.layer:
        # A route that is kept in the map's own file is not one more road.
        own = {name.casefold() for name in (keys.route.layer, keys.route.also_right_layer) if name}
        layers = [layer for layer in layers if layer.name.casefold() not in own] or layers
    return [(layer, CRS(wkt)) for layer in layers]
