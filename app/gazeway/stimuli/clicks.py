"""What a participant's click hit, and where a trial's target lies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from gazeway.core.arrays import Floats, Objects
from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.text import folded
from gazeway.core.view import View
from gazeway.stimuli.aois import areas_px, distances_to
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.features import features_named, present_layers
from gazeway.stimuli.furniture import furniture_px
from gazeway.stimuli.labels import feature_named_at, label_sizes_px, lay_out_labels
from gazeway.stimuli.maps import Layer, MapStimulus

# As a share of the screen's height: 15 px of 1080.
_REACH = 0.014
# An area up to this many reaches across counts as a house.
_HOUSE_REACHES = 8


@dataclass(frozen=True)
class Hit:
    """A drawn AOI, a catalog's item, or a map's feature or furniture."""

    name: str  # a feature's id if it has no name
    feature_id: str = ""
    # The wider AOIs that it is part of: its group, categories or layer. A feature is "LAYER ID" too.
    parents: tuple[str, ...] = ()

    def is_target(self, target: str) -> bool:
        return bool(target) and folded(target) in map(folded, (self.name, self.feature_id, *self.parents))


def reach_px(screen: Screen) -> float:
    """How far beside a point or a line a click still hits it."""
    return _REACH * screen.height_px


def hits_at(stimulus: Stimulus, xy_px: Floats, screen: Screen, view: View | None = None) -> list[Hit]:
    """All that lies under a click, the most particular first. `view` is given if the stimulus has moved."""
    first_px = stimulus.view.screen_from_map(view.map_from_screen(xy_px)) if view else xy_px
    areas = areas_px(stimulus.drawn, stimulus, screen)
    fixed = np.array([aoi.frame == "screen" for aoi in stimulus.drawn], bool)
    on_screen, on_stimulus = distances_to(areas, np.array([xy_px, first_px])) == 0
    inside = np.where(fixed, on_screen, on_stimulus)
    drawn = (
        stimulus.drawn[index] for index in np.argsort(shapely.area(areas), kind="stable") if inside[index]
    )
    hits = [Hit(aoi.name, parents=(aoi.group,)) for aoi in drawn]
    if isinstance(stimulus, CatalogStimulus) and (item := stimulus.item_at((xy_px[0], xy_px[1]))):
        hits.append(Hit(item.name, parents=item.category))
    if isinstance(stimulus, MapStimulus):
        view = view or stimulus.view
        covers = [
            Hit(name)
            for name, box in _furniture(stimulus, view, screen)
            if shapely.intersects_xy(box, *xy_px)
        ]
        hits += covers or [
            *_labelled_at(stimulus, xy_px, screen, view),
            *_features_at(stimulus, xy_px, screen, view),
        ]
    return hits


def target_shapes_px(stimulus: Stimulus, target: str, screen: Screen) -> Objects:
    """The geometries of all that goes by a name or id, in the first view."""
    drawn = [aoi for aoi in stimulus.drawn if Hit(aoi.name, parents=(aoi.group,)).is_target(target)]
    found = list(areas_px(drawn, stimulus, screen))
    if isinstance(stimulus, CatalogStimulus):
        wanted = [Hit(item.name, parents=item.category).is_target(target) for item in stimulus.items]
        found += [shapely.box(*region.box_px) for region in stimulus.regions if wanted[region.item]]
    if isinstance(stimulus, MapStimulus):
        found += list(shapely.transform(features_named(stimulus, target), stimulus.view.screen_from_map))
        found += [
            box for name, box in _furniture(stimulus, stimulus.view, screen) if Hit(name).is_target(target)
        ]
    return np.array(found, object)


def name_for_target(stimulus: Stimulus, hit: Hit) -> str:
    """The plainest name that means this alone. A street's stands for all of the street."""
    if not (hit.feature_id and isinstance(stimulus, MapStimulus)):
        return hit.name
    named = features_named(stimulus, hit.name)
    if len(named) == 1 or (hit.name != hit.feature_id and (shapely.get_dimensions(named) == 1).all()):
        return hit.name
    return hit.feature_id if len(features_named(stimulus, hit.feature_id)) == 1 else hit.parents[-1]


def names_on(stimulus: Stimulus) -> list[str]:
    """The names that a target may have."""
    names = [aoi.name for aoi in stimulus.drawn]
    if isinstance(stimulus, CatalogStimulus):
        names += [item.name for item in stimulus.items]
    if isinstance(stimulus, MapStimulus):
        names += [name for layer in present_layers(stimulus) for name in layer.names if name]
    return list(dict.fromkeys(names))


def _furniture(stimulus: MapStimulus, view: View, screen: Screen) -> list[tuple[str, shapely.Polygon]]:
    return [(name, shapely.box(*box_px)) for name, box_px in furniture_px(stimulus, view, screen)]


def _hit_on(layer: Layer, row: int) -> Hit:
    own_id = layer.ids[row]
    return Hit(layer.names[row] or own_id, own_id, (layer.name, f"{layer.name} {own_id}"))


def _labelled_at(stimulus: MapStimulus, xy_px: Floats, screen: Screen, view: View) -> Iterator[Hit]:
    """The features whose names lie under a click."""
    if placed := feature_named_at(stimulus, view, xy_px):
        yield _hit_on(*placed)
    for layer in stimulus.layers:
        if (sizes_px := label_sizes_px(layer)).any():
            marks_px = view.screen_from_map(
                shapely.get_coordinates(shapely.point_on_surface(layer.geometries))
            )
            rows, boxes = lay_out_labels(
                marks_px, layer.names, sizes_px, view.viewport_px, symbol_scale(screen)
            )
            under = ((boxes[:, :2] <= xy_px) & (xy_px <= boxes[:, 2:])).all(axis=1)
            yield from (_hit_on(layer, row) for row in rows[under])


def _features_at(stimulus: MapStimulus, xy_px: Floats, screen: Screen, view: View) -> list[Hit]:
    """The nearest point and the nearest line within reach, and the areas that hold the click."""
    point, map_per_px = shapely.Point(view.map_from_screen(xy_px)), 1 / view.px_per_map_unit[0]
    reach_map = reach_px(screen) * map_per_px
    around = point.buffer(reach_map)
    shapely.prepare(around)
    near = [
        (layer.geometries[row], _hit_on(layer, int(row)))
        for layer in present_layers(stimulus)
        for row in np.flatnonzero(shapely.intersects(around, layer.geometries))
    ]
    shapes = np.array([shape for shape, _ in near], object)
    dimension, apart, area = (
        shapely.get_dimensions(shapes),
        shapely.distance(shapes, point),
        shapely.area(shapes),
    )
    nearest = np.array([apart[dimension == each].min(initial=np.inf) for each in range(3)])[dimension]
    # A click inside a house is on the house, though a street runs within reach.
    rank = np.where(
        (dimension == 2) & (apart == 0) & (area < (_HOUSE_REACHES * reach_map) ** 2), 0.5, dimension
    )
    # Within a pixel of each other, as two streets are at their crossing, both are hit.
    return [
        near[each][1] for each in np.lexsort((area, apart, rank)) if apart[each] <= nearest[each] + map_per_px
    ]
