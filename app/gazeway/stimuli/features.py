"""Finding a map's features by what a user calls them."""

from collections.abc import Iterator

import numpy as np

from gazeway.core.arrays import Objects
from gazeway.core.text import folded
from gazeway.stimuli.maps import Layer, MapStimulus


def features_named(stimulus: MapStimulus, name: str) -> Objects:
    """The geometries, on the map, of all that has this name or id: also "LAYER ID", or a whole layer."""
    wanted, found = folded(name), [np.empty(0, object)]
    for layer in present_layers(stimulus):
        named = [
            wanted in (folded(own), folded(own_id))
            for own, own_id in zip(layer.names, layer.ids, strict=True)
        ]
        if wanted.startswith(prefix := folded(layer.name) + " "):
            named = [
                is_named or prefix + folded(own_id) == wanted
                for is_named, own_id in zip(named, layer.ids, strict=True)
            ]
        found.append(layer.geometries[np.array(named, bool) | (folded(layer.name) == wanted)])
    return np.concatenate(found)


def present_layers(stimulus: MapStimulus) -> Iterator[Layer]:
    """Those that a participant sees. A hidden layer that is matched stands for what a raster shows."""
    return (layer for layer in stimulus.layers if layer.visible or layer.matched)
