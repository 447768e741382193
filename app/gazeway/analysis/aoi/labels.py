"""The names written on a map as AOIs, and the features that they name."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.model import Level
from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.view import View
from gazeway.matching.scene import Matches, Scene
from gazeway.matching.viewing import Viewing
from gazeway.stimuli.labels import (
    label_sizes_px,
    lay_out_labels,
    shown_outlines_px,
)
from gazeway.stimuli.maps import MapStimulus

# Small, or a look at a mark or at the next street would count as one at a name.
LABEL_MARGIN_DEG = 0.1


class MapLabels:
    """A part is one of the map's placed labels, or after those a place that a view may label by itself."""

    def __init__(self, stimulus: MapStimulus, screen: Screen) -> None:
        # Not the stimulus itself, which must stay free to be forgotten.
        self._stimulus, self._screen = stimulus.bare(), screen
        placed = stimulus.labels
        self._placed = len(placed or ())
        layer, row, texts = ([placed.layer], [placed.row], [placed.texts]) if placed else ([], [], [])
        self._places: list[tuple[int, Floats, Objects, Floats]] = []
        for index, each in enumerate(stimulus.layers):
            if (sizes_px := label_sizes_px(each)).any():
                xy_map = shapely.get_coordinates(shapely.point_on_surface(each.geometries))
                self._places.append((sum(map(len, row)), xy_map, each.names, sizes_px))
                layer.append(np.full(len(each), index))
                row.append(np.arange(len(each)))
                texts.append(np.where(sizes_px > 0, each.names, ""))
        self._layer, self._row = (np.concatenate([np.empty(0, np.int64), *each]) for each in (layer, row))
        self._texts: Objects = np.concatenate([np.empty(0, object), *texts])

    @cached_property
    def level(self) -> Level:
        """A street's name is one AOI, however often it is written. Two places of one name are two."""
        stimulus = self._stimulus
        layers = [stimulus.layers[index] for index in self._layer]
        ids = [
            "" if shapely.get_dimensions(layer.geometries[row]) == 1 else layer.ids[row]
            for layer, row in zip(layers, self._row, strict=True)
        ]
        texts = [" ".join(text.split()) for text in self._texts]
        parts = pd.DataFrame(
            {"aoi": texts, "layer": [layer.name for layer in layers], "feature_id": ids}, dtype=str
        )
        if not stimulus.pan_zoom:
            parts = parts.iloc[self.shown(stimulus.view)[0]]
        parts = parts[parts["aoi"] != ""]
        of_part = np.full(len(texts), -1)
        of_part[parts.index] = parts.groupby(list(parts), sort=False).ngroup()
        aois = parts.drop_duplicates(ignore_index=True)
        return Level("label", "label", aois.assign(parent=aois["layer"]), of_part)

    def shown(self, view: View) -> tuple[Ints, Objects]:
        """The parts that a view shows, and the polygon of each on the screen."""
        parts, shapes_px = ([each] for each in shown_outlines_px(self._stimulus, view))
        for first, xy_map, names, sizes_px in self._places:
            rows, boxes_px = lay_out_labels(
                view.screen_from_map(xy_map), names, sizes_px, view.viewport_px, symbol_scale(self._screen)
            )
            parts.append(first + rows)
            shapes_px.append(np.asarray(shapely.box(*boxes_px.T), object))
        return np.concatenate(parts), np.concatenate(shapes_px)

    def at(self, xy_px: Floats, views: Sequence[View]) -> Ints:
        """For screen positions (n, 2), each in its view, the part there or -1."""
        found = np.full(len(xy_px), -1)
        looks: dict[View, list[int]] = {}
        for index, view in enumerate(views if len(self._texts) else ()):
            if view.holds(xy_px[index]):
                looks.setdefault(view, []).append(index)
        for view, rows in looks.items():
            parts, shapes_px = self.shown(view)
            margin_px = LABEL_MARGIN_DEG * self._screen.px_per_deg
            look, shape = shapely.STRtree(shapes_px).query_nearest(
                shapely.points(xy_px[rows]), margin_px, all_matches=False
            )
            found[np.take(rows, look)] = parts[shape]
        return found

    def give_to_named(
        self, matches: Matches, parts: Ints, xy_px: Floats, scene: Scene, viewing: Viewing
    ) -> None:
        """Match each look at a placed label to the feature that it names, where the matcher chose another."""
        network, scene_px = scene.network, viewing.scene_from_screen(xy_px)
        looks, segments = [], []
        for look in np.flatnonzero((parts >= 0) & (parts < self._placed)):
            layer, row = self._stimulus.layers[self._layer[parts[look]]], self._row[parts[look]]
            is_street = layer.names[row] and shapely.get_dimensions(layer.geometries[row]) == 1
            is_own = network.names == layer.names[row] if is_street else network.feature_rows == row
            own = np.flatnonzero(is_own & (network.layers == layer.name))
            street = matches.street_segment[look]
            if len(own) and not (
                matches.segment[look] in own and street >= 0 and network.street[street] in network.street[own]
            ):
                looks.append(look)
                segments.append(own[scene.distances_px(scene_px[look], own).argmin()])
        if looks:
            rows = np.array(looks)
            matches.reassign(rows, scene.matches(xy_px[rows], np.array(segments), viewing[rows]))
