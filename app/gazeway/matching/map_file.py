"""The layers of a map file that a table of fixations is matched to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.stimuli.maps import Layer
from gazeway.stimuli.network import line_parts
from gazeway.stimuli.vectors import MissingField, read_layers


def read_map_file(
    path: Path,
    names: Sequence[str],
    *,
    lines_only: bool,
    id_field: str | None,
    source_crs: str | None,
    target_crs: str | None,
) -> tuple[list[Layer], str]:
    """The layers named, or else all, or for a method of `lines_only` the roads; and their CRS as WKT."""
    read = partial(read_layers, path, source_crs=source_crs, crs_example="--map-crs EPSG:2056")
    layers: list[Layer] = []
    distinct: list[str | None] = list({name.casefold(): name for name in names}.values())
    lacks_field = []
    for name in distinct or [None]:
        try:
            found, target_crs = read(layer=name, id_field=id_field, target_crs=target_crs)
        except MissingField as error:
            # One layer's ids may be in a field that the others lack.
            lacks_field.append(error)
            found, target_crs = read(layer=name, target_crs=target_crs)
        layers += found
    if len(lacks_field) == max(len(distinct), 1):
        raise lacks_field[0]
    if lines_only and not any(len(line_parts(layer.geometries)[0]) for layer in layers):
        raise GazewayError(
            f"{path} has no lines in {listed(layers)}, only points or areas. "
            "Choose a --layer of roads, or --method nearest."
        )
    if lines_only and not names and len(layers) > 1:
        name = _choose_line_layer(path, layers).name
        # The field might be another layer's, and this one's ids a guess.
        layers = read(layer=name, id_field=id_field, target_crs=target_crs)[0]
    # Another program drew the map, so its lettering was not where Gazeway would put it.
    return [replace(layer, visible=False) for layer in layers], str(target_crs)


def _choose_line_layer(path: Path, layers: list[Layer]) -> Layer:
    """The one layer of roads, or else the one layer of lines."""
    with_lines = [layer for layer in layers if len(line_parts(layer.geometries)[0])]
    choices = [layer for layer in with_lines if layer.style == "roads"] or with_lines
    if len(choices) > 1:
        raise GazewayError(f"{path} has lines in {listed(with_lines)}. Choose one with --layer.")
    return choices[0]


def check_bounds(path: Path, layers: list[Layer], bounds: Box, crs_name: str) -> None:
    """Refuse bounds that show none of the layers, and name the likely slip."""
    geometries = np.concatenate([layer.geometries for layer in layers])

    def shows_map(box: Box) -> bool:
        ordered = np.isfinite(box).all() and box[0] < box[2] and box[1] < box[3]
        return bool(ordered and shapely.intersects(shapely.box(*box), geometries).any())

    if shows_map(bounds):
        return
    a, b, c, d = bounds
    remedy = "Give XMIN YMIN XMAX YMAX in that CRS, or name the bounds' own with --crs."
    if shows_map((b, a, d, c)):
        remedy = f"X and Y seem swapped: east comes first, as in --bounds {_spaced((b, a, d, c))}"
    elif shows_map((a, c, b, d)):
        remedy = f"The order is XMIN YMIN XMAX YMAX, as in --bounds {_spaced((a, c, b, d))}"
    elif np.abs(bounds).max() <= 180 < np.abs(shapely.total_bounds(geometries)).max():
        remedy = "If the bounds are longitudes and latitudes, add --crs EPSG:4326"
    raise GazewayError(
        f"The bounds {_spaced(bounds)} miss {listed(layers)} of {path}, which lies within "
        f"{_spaced(shapely.total_bounds(geometries))} ({crs_name}). {remedy}"
    )


def listed(layers: list[Layer]) -> str:
    return ", ".join(f'"{layer.name}"' for layer in layers)


def _spaced(box: Box) -> str:
    return " ".join(f"{side:.10g}" for side in box)
