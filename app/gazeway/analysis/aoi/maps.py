"""A map's own AOIs: features, streets, layers, attributes' values and classes, and furniture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.drawn import Furniture
from gazeway.analysis.aoi.model import Level, attribute_frame
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.stimuli.classes import class_of
from gazeway.stimuli.furniture import MARGIN, furniture_px
from gazeway.stimuli.maps import Layer, MapStimulus
from gazeway.stimuli.network import Network

ROAD_CLASS = "road class"
_KEYS = ["layer", "feature_id"]
# The scale bar and the credit are thin, and the eye lands a little beside what it reads.
FURNITURE_MARGIN_DEG = 0.25


def map_furniture(stimulus: MapStimulus, views: Sequence[View], screen: Screen) -> Furniture:
    """What covers the map, with its box in each of the views."""
    by_view = {view: furniture_px(stimulus, view, screen) for view in {stimulus.view, *views}}
    margin_px = FURNITURE_MARGIN_DEG * screen.px_per_deg * np.array([-1, -1, 1, 1])
    return [
        (
            name,
            np.reshape([by_view[view][index][1] for view in views], (-1, 4)) + margin_px * (name != MARGIN),
        )
        for index, (name, _) in enumerate(by_view[stimulus.view])
    ]


def map_levels(stimulus: MapStimulus, network: Network) -> list[Level]:
    """The levels of all that can come into view. The parts are the rows of `network`."""
    reach = shapely.union_all(shapely.box(*np.transpose([stimulus.reach_map, stimulus.view.bounds_map])))
    shapely.prepare(reach)
    layers = [_in_reach(layer, reach) for layer in stimulus.layers if layer.matched]
    if not any(len(names) for names, _ in layers):
        return []
    names, attributes = (pd.concat(frames, ignore_index=True) for frames in zip(*layers, strict=True))
    of_part = pd.MultiIndex.from_frame(names[_KEYS]).get_indexer(
        pd.MultiIndex.from_arrays([network.layers, network.feature_ids])
    )
    streets = Level.by_label("street", "own", np.where(of_part >= 0, network.street_names, ""), "street")
    # A feature's segments may run beside different streets. The longest speaks for it.
    street = np.full(len(names) + 1, "", object)
    by_length = np.argsort(shapely.length(network.segments), kind="stable")
    street[of_part[by_length]] = network.street_names[by_length]
    label = names["feature_name"].mask(
        names["feature_name"] == "", names["layer"] + " " + names["feature_id"]
    )
    aois = names.assign(aoi=label, parent=names["layer"], street=street[:-1])
    features = Level("feature", "own", aois, of_part, attribute_frame(attributes))
    by_layer = features.grouped("layer", names["layer"], "layer")
    by_value = replace(features, attributes=_with_road_class(stimulus, features)).by_attributes()
    return [streets, features, by_layer, *_class_levels(stimulus, features), *by_value]


def _with_road_class(stimulus: MapStimulus, features: Level) -> pd.DataFrame:
    """The attributes, with the roads' classes apart: a residential street is no residential area."""
    if (classes := features.attributes.get("class")) is None or ROAD_CLASS in features.attributes:
        return features.attributes
    is_road = features.aois["layer"].isin([each.name for each in stimulus.layers if each.style == "roads"])
    return features.attributes.assign(**{ROAD_CLASS: classes.where(is_road), "class": classes.mask(is_road)})


def _class_levels(stimulus: MapStimulus, features: Level) -> Iterator[Level]:
    """A level such as "income class" for each attribute that the map shows, named as in the legend."""
    labels: dict[str, tuple[dict[str, None], pd.Series]] = {}
    shown: dict[tuple[str, str], tuple[str, ...]] = {}
    for layer in stimulus.layers:
        rows = features.aois.index[features.aois["layer"] == layer.name]
        for classes in layer.classifications:
            name = f"{classes.field} class"
            # A colour and a size may sort one attribute into different classes.
            if shown.setdefault((layer.name, name), classes.labels) != classes.labels:
                name = f"{name} ({classes.variable})"
            order, of_feature = labels.setdefault(name, ({}, pd.Series("", features.aois.index, object)))
            order |= dict.fromkeys(classes.labels)
            by_id = (
                pd.Series(np.take(classes.labels, class_of(layer, classes)), layer.ids)
                .groupby(level=0)
                .first()
            )
            of_feature[rows] = features.aois["feature_id"][rows].map(by_id)
    for name, (order, of_feature) in labels.items():
        present = pd.Index([label for label in order if (of_feature == label).any()])
        of_part = np.append(present.get_indexer(of_feature), -1)[features.of_part]
        yield Level(name, "own", pd.DataFrame({"aoi": present}, dtype=str), of_part)


def _in_reach(layer: Layer, reach: shapely.Geometry) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The names of a layer's features, and their attributes."""
    rows = np.flatnonzero(shapely.intersects(reach, layer.geometries))
    # Several rows of a map's file may share an id. The first speaks for the feature.
    rows = rows[~pd.Index(layer.ids[rows]).duplicated()]
    names = {"layer": layer.name, "feature_id": layer.ids[rows], "feature_name": layer.names[rows]}
    attributes = {name: values[rows] for name, values in {"class": layer.classes, **layer.attributes}.items()}
    return pd.DataFrame(names, dtype=str), pd.DataFrame(attributes)
