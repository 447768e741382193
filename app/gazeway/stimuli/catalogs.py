"""A catalog page in memory. It needs none of the files that it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.view import Box
from gazeway.stimuli.aois import Attributes, DrawnAOI, Frame


@dataclass(frozen=True)
class Item:
    name: str  # unique in its catalog
    # From the widest to the narrowest, such as ("Toys",) or ("Toys", "Puzzles").
    category: tuple[str, ...]
    caption: str
    # The product table's other columns.
    attributes: Attributes = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Region:
    """A unit region of the content graph."""

    item: int  # an index into the catalog's items
    kind: Literal["picture", "caption"]
    box_px: Box  # (left, top, right, bottom) on the screen


@dataclass(frozen=True, eq=False)
class CatalogStimulus:
    name: str
    items: tuple[Item, ...]
    regions: tuple[Region, ...]  # no two overlap
    viewport_px: Box
    # Where each widest category's items stand together.
    panels_px: Mapping[str, Box]
    # A picture file's bytes for each item. A session keeps only the finished page, so it has none.
    pictures: tuple[bytes, ...] = ()
    title: str = ""
    # Where each item came from, such as "gifts.csv, line 4", for messages.
    origins: tuple[str, ...] = ()
    drawn: tuple[DrawnAOI, ...] = ()

    own_frame: ClassVar[Frame] = "screen"

    def screen_from_own(self, xy: Floats) -> Floats:
        return xy

    def own_from_screen(self, xy_px: Floats) -> Floats:
        return xy_px

    @cached_property
    def boxes_px(self) -> Floats:
        return np.array([region.box_px for region in self.regions], float).reshape(-1, 4)

    @cached_property
    def item_boxes_px(self) -> Floats:
        """Around each item's picture and caption."""
        owners = np.array([region.item for region in self.regions])
        boxes_px = [self.boxes_px[owners == item] for item in range(len(self.items))]
        return np.array([[*own[:, :2].min(axis=0), *own[:, 2:].max(axis=0)] for own in boxes_px])

    def item_at(self, xy_px: tuple[float, float]) -> Item | None:
        (region,) = self.region_at(np.array([xy_px]))
        return self.items[self.regions[region].item] if region >= 0 else None

    def region_at(self, xy_px: Floats, margin_px: float = 0.0) -> Ints:
        """For positions (n, 2), the nearest region within `margin_px`, or -1."""
        xy_px = np.asarray(xy_px, float)[:, None]
        outside_px = np.maximum(np.maximum(self.boxes_px[:, :2] - xy_px, xy_px - self.boxes_px[:, 2:]), 0)
        distance_px = np.hypot(outside_px[..., 0], outside_px[..., 1])
        return np.where(distance_px.min(axis=1) <= margin_px, distance_px.argmin(axis=1), -1)
