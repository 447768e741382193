"""Each feature's colour, width and size, where a layer states them or takes them from an attribute."""

import numpy as np

from gazeway.core.arrays import Floats, Objects
from gazeway.stimuli.classes import class_of
from gazeway.stimuli.maps import Classification, Layer, Variable

# On a screen of 1080 lines. A mark must be larger where its colour has to be read.
MARK_PX, CLASSIFIED_MARK_PX = 7, 13


def classified_by(layer: Layer, variable: Variable) -> Classification | None:
    return next((each for each in layer.classifications if each.variable == variable), None)


def stated_colors(layer: Layer) -> Objects:
    """For each feature, "#rrggbb", or None for its style's."""
    if classes := classified_by(layer, "color"):
        return np.array(classes.colors, object)[class_of(layer, classes)]
    return np.full(len(layer), layer.color, object)


def stated_widths_px(layer: Layer) -> Floats:
    """For each feature, the width of its line, or 0 for its style's."""
    if classes := classified_by(layer, "width"):
        return np.array(classes.sizes_px)[class_of(layer, classes)]
    return np.full(len(layer), layer.width_px or 0.0)


def mark_diameters_px(layer: Layer, scale: float) -> Floats:
    if classes := classified_by(layer, "size"):
        return np.array(classes.sizes_px)[class_of(layer, classes)]
    return np.full(len(layer), usual_mark_px(layer, scale))


def usual_mark_px(layer: Layer, scale: float) -> float:
    return layer.width_px or (CLASSIFIED_MARK_PX if layer.classifications else MARK_PX) * scale
