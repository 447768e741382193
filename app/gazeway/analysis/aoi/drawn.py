"""The AOIs that any stimulus can have: drawn ones, and the furniture that covers it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.model import Level, attribute_frame, placed
from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.markers import MarkerLayout
from gazeway.markers.layout import CELLS
from gazeway.stimuli.aois import DrawnAOI

# A name, and its box on the screen: (4,), or (fixations, 4) if it changes.
Furniture = list[tuple[str, Floats]]


def drawn_levels(drawn: Sequence[DrawnAOI], areas_px: Objects) -> list[Level]:
    """The levels of drawn shapes, which are the parts: by name, by group and by each attribute."""
    if not drawn:
        return []
    level = Level.by_label("drawn", "drawn", [aoi.name for aoi in drawn])
    # A group is the shape's own, so that a product's price and brand can each be in one.
    groups = [aoi.group for aoi in drawn]
    by_aoi = pd.Series(groups).groupby(level.of_part)
    attributes = pd.DataFrame([dict(aoi.attributes) for aoi in drawn]).groupby(level.of_part).first()
    boxes_px = np.array([shapely.total_bounds(areas_px[level.of_part == row]) for row in level.aois.index])
    aois = level.aois.assign(parent=by_aoi.first().where(by_aoi.nunique() == 1, ""), **placed(boxes_px))
    level = replace(level, aois=aois, attributes=attribute_frame(attributes))
    return [level, Level.by_label("group", "drawn", groups), *level.by_attributes()]


def marker_furniture(markers: MarkerLayout | None) -> Furniture:
    """The markers that were drawn on the screen, each with its white margin."""
    if markers is None or markers.placement != "drawn":
        return []
    corners_px = np.array(markers.squares_px)
    low, high = corners_px.min(axis=1), corners_px.max(axis=1)
    margin_px = (high - low) / CELLS
    return [("markers", box_px) for box_px in np.hstack([low - margin_px, high + margin_px])]


def furniture_at(furniture: Furniture, xy_px: Floats) -> Ints:
    """For each fixation (n, 2), the first piece that holds it, or -1."""
    found = np.full(len(xy_px), -1)
    for index, (_, box_px) in reversed(list(enumerate(furniture))):
        found[((xy_px >= box_px[..., :2]) & (xy_px <= box_px[..., 2:])).all(axis=1)] = index
    return found
