"""A map's own AOIs: its features, streets and layers, and the values of its attributes."""

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.model import Level, attribute_frame
from gazeway.stimuli.maps import Layer, MapStimulus
from gazeway.stimuli.network import Network

_KEYS = ["layer", "feature_id"]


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
    return [streets, features, by_layer, *features.by_attributes()]


def _in_reach(layer: Layer, reach: shapely.Geometry) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The names of a layer's features, and their attributes."""
    rows = np.flatnonzero(shapely.intersects(reach, layer.geometries))
    # Several rows of a map's file may share an id. The first speaks for the feature.
    rows = rows[~pd.Index(layer.ids[rows]).duplicated()]
    names = {"layer": layer.name, "feature_id": layer.ids[rows], "feature_name": layer.names[rows]}
    attributes = {name: values[rows] for name, values in {"class": layer.classes, **layer.attributes}.items()}
    return pd.DataFrame(names, dtype=str), pd.DataFrame(attributes)
