"""A catalog page in memory. It needs none of the files that it was read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.view import Box, View, distances_to_boxes
from gazeway.stimuli.aois import Attributes, DrawnAOI, Frame

MAX_SHOWN_COLUMNS = 12
MOST_STARS = 5
# Further than this share of the page's shorter side from every region, a look is at no product.
_BESIDE_REGION = 0.02

CatalogStyle = Literal["grid", "panels"]
Role = Literal["picture", "name", "text", "amount", "stars"]


@dataclass(frozen=True)
class Item:
    name: str  # unique in its catalog: namesakes are such as "Cola (Alpquell)"
    # From the widest to the narrowest, such as ("Toys",) or ("Toys", "Puzzles"). It may be empty.
    category: tuple[str, ...]
    caption: str
    # The product table's other columns.
    attributes: Attributes = field(default_factory=dict, hash=False)

    @property
    def widest_category(self) -> str:
        return self.category[0] if self.category else ""


@dataclass(frozen=True)
class ShownColumn:
    """A column of the product table that is a region of every item."""

    name: str
    role: Role
    texts: tuple[str, ...]  # for each item


@dataclass(frozen=True)
class Region:
    """A unit region of the content graph."""

    item: int  # an index into the catalog's items
    kind: str  # the name of a shown column, or else "picture" or "caption"
    box_px: Box  # (left, top, right, bottom) on the screen


@dataclass(frozen=True, eq=False)
class CatalogStimulus:
    name: str
    items: tuple[Item, ...]
    regions: tuple[Region, ...]  # no two overlap
    viewport_px: Box
    # Where each widest category's items stand together. A neutral grid has none.
    panels_px: Mapping[str, Box]
    # A picture file's bytes for each item. A session keeps only the finished page, so it has none.
    pictures: tuple[bytes, ...] = ()
    title: str = ""
    # Where each item came from, such as "gifts.csv, line 4", for messages.
    origins: tuple[str, ...] = ()
    drawn: tuple[DrawnAOI, ...] = ()
    # With none, an item has a picture, and a caption that begins with its name.
    columns: tuple[ShownColumn, ...] = ()
    # Only on a page that is shuffled: equal for all its arrangements.
    design_sha256: str = ""
    # The pages of the conditions that have their own. A session keeps only the one that it showed.
    by_condition: Mapping[str, "CatalogStimulus"] = field(default_factory=dict)

    own_frame: ClassVar[Frame] = "screen"
    pan_zoom: ClassVar[None] = None

    @property
    def view(self) -> View:
        return View.of_page(self.viewport_px)

    @property
    def picture_kind(self) -> str | None:
        """The kind of the regions that hold the pictures, if any do."""
        kinds = (column.name for column in self.columns if column.role == "picture")
        return next(kinds, None) if self.columns else "picture"

    def moved(self, places: Sequence[int]) -> "CatalogStimulus":
        """Put each item in the place of the item that `places` names. The items keep their order."""
        boxes_px = {(region.item, region.kind): region.box_px for region in self.regions}
        regions = (replace(each, box_px=boxes_px[places[each.item], each.kind]) for each in self.regions)
        return replace(self, regions=tuple(regions))

    def screen_from_own(self, xy: Floats) -> Floats:
        return xy

    def own_from_screen(self, xy_px: Floats) -> Floats:
        return xy_px

    def is_like(self, other: object) -> bool:
        """Whether that is this catalog, perhaps in another layout: it has the same products."""
        return isinstance(other, CatalogStimulus) and {item.name for item in self.items} == {
            item.name for item in other.items
        }

    def names_for(self, other: "CatalogStimulus") -> dict[str, str]:
        """By its name in another version, the name here of each product that was renamed in its row."""
        own, theirs = [item.name for item in self.items], [item.name for item in other.items]
        pairs = zip(theirs, own, strict=False)
        return {old: new for old, new in pairs if old not in own and new not in theirs}

    def carried_from(self, other: object, xy_px: Floats) -> Floats:
        """Move points from another layout of this catalog to the same place by the same region here."""
        if not isinstance(other, CatalogStimulus):
            return np.full_like(xy_px, np.nan)
        if not len(xy_px) or (other.regions == self.regions and other.items == self.items):
            return xy_px
        boxes_px = {(self.items[each.item].name, each.kind): each.box_px for each in self.regions}
        keys = ((other.items[each.item].name, each.kind) for each in other.regions)
        nearest = other.region_at(xy_px, np.inf)
        old, new = (
            other.boxes_px[nearest],
            np.array([boxes_px.get(key, (np.nan,) * 4) for key in keys])[nearest],
        )
        carried_px = new[:, :2] + (xy_px - old[:, :2]) * (new[:, 2:] - new[:, :2]) / (old[:, 2:] - old[:, :2])
        # A look at the title or the margin does not travel with the product that stood nearest.
        (low, high), (own_low, own_high) = np.reshape([other.viewport_px, self.viewport_px], (2, 2, 2))
        far = other.region_at(xy_px, _BESIDE_REGION * (high - low).min()) < 0
        carried_px[far] = own_low + (xy_px[far] - low) * (own_high - own_low) / (high - low)
        return np.asarray(carried_px)

    @property
    def reach_px(self) -> Box:
        return self.viewport_px

    @cached_property
    def boxes_px(self) -> Floats:
        return np.array([region.box_px for region in self.regions], float).reshape(-1, 4)

    @cached_property
    def item_boxes_px(self) -> Floats:
        """Around each item's regions."""
        owners = np.array([region.item for region in self.regions])
        boxes_px = [self.boxes_px[owners == item] for item in range(len(self.items))]
        return np.array([[*own[:, :2].min(axis=0), *own[:, 2:].max(axis=0)] for own in boxes_px])

    def item_at(self, xy_px: tuple[float, float]) -> Item | None:
        (region,) = self.region_at(np.array([xy_px]))
        return self.items[self.regions[region].item] if region >= 0 else None

    def region_at(self, xy_px: Floats, margin_px: float = 0.0) -> Ints:
        """For positions (n, 2), the nearest region within `margin_px`, or -1."""
        distance_px = distances_to_boxes(np.asarray(xy_px, float)[:, None], self.boxes_px)
        return np.where(distance_px.min(axis=1) <= margin_px, distance_px.argmin(axis=1), -1)
