"""What a drag does to the AOIs. Places are the screen's pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.gui.aois.document import Document, free_name
from gazeway.gui.aois.surface import Surface, box_around
from gazeway.stimuli.aois import DrawnAOI, Frame, Shape

# Where the handles of a box stand, as shares of its width and height. Corners first.
BOX_HANDLES = np.array([*product((0, 1), (0, 1)), (0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5)], float)


@dataclass(frozen=True)
class Pointer:
    xy_px: Floats
    # How near an edge must come to another to cling to it. 0 leaves it free.
    snap_px: float = 0.0
    # A square or a circle, or a move along one axis.
    constrained: bool = False


Drag = Callable[[Pointer], None]


class Guides:
    """The edges of the stimulus and of other AOIs, to which a dragged edge clings."""

    def __init__(self, surface: Surface, others: Sequence[DrawnAOI], frame: Frame) -> None:
        self._edges_px = np.concatenate([surface.content_px, *(surface.box_px([aoi]) for aoi in others)])
        self.reach_px = surface.reach_px(frame)

    def pull(self, points_px: Floats, snap_px: float) -> Floats:
        """The least shift along each axis that puts one of the points on an edge, or 0."""
        gaps = (self._edges_px[:, None] - points_px).reshape(-1, 2)
        least = gaps[np.abs(gaps).argmin(axis=0), (0, 1)]
        return np.where(np.abs(least) <= snap_px, least, 0.0)

    def point(self, pointer: Pointer) -> Floats:
        """Where the pointer puts a corner: never where nobody could look."""
        return np.asarray(
            np.clip(pointer.xy_px + self.pull(pointer.xy_px[None], pointer.snap_px), *self.reach_px)
        )


def new_name(document: Document) -> str:
    return free_name("AOI 1", {aoi.name for aoi in document.aois})


def handles_px(surface: Surface, aoi: DrawnAOI) -> Floats:
    """A box has eight. A polygon has its corners, and then the middle of each side, which adds one."""
    if aoi.shape == "polygon":
        corners = surface.outline_px(aoi)
        return np.concatenate([corners, (corners + np.roll(corners, -1, axis=0)) / 2])
    low, high = surface.box_px([aoi])
    return np.asarray(low + BOX_HANDLES * (high - low))


def drawing(document: Document, shape: Shape, frame: Frame, start: Pointer) -> Drag:
    guides, name = Guides(document.surface, document.aois, frame), new_name(document)
    first = guides.point(start)

    def drag(pointer: Pointer) -> None:
        size = guides.point(pointer) - first
        size = np.sign(size) * np.abs(size).min() if pointer.constrained else size
        aoi = document.surface.made(name, shape, np.array([first, first + size]), frame)
        document.try_out([*document.aois, aoi], [len(document.aois)])

    return drag


def moving(document: Document, start: Pointer) -> Drag:
    surface, guides = document.surface, _guides(document)
    box_px = surface.box_px(document.chosen)

    def drag(pointer: Pointer) -> None:
        by_px = pointer.xy_px - start.xy_px
        free = np.abs(by_px) == np.abs(by_px).max() if pointer.constrained else 1
        by_px = (by_px + guides.pull(box_px + by_px, pointer.snap_px)) * free
        document.try_out(moved(document, by_px))

    return drag


def moved(document: Document, by_px: Floats) -> list[DrawnAOI]:
    """All AOIs with the selected ones shifted, but no farther than leaves the middle of each in sight."""
    surface = document.surface
    for aoi in document.chosen:
        least, most = surface.reach_px(aoi.frame) - surface.box_px([aoi]).mean(axis=0)
        by_px = np.clip(by_px, np.minimum(least, 0), np.maximum(most, 0))
    return document.with_chosen(lambda aoi: surface.moved(aoi, by_px))


def reshaping(document: Document, handle: int) -> Drag:
    """Drag one of `handles_px` of the one selected shape."""
    surface, guides, (aoi,) = document.surface, _guides(document), document.chosen

    def drag(pointer: Pointer) -> None:
        xy_px = guides.point(pointer)
        if aoi.shape != "polygon":
            points_px = surface.box_px([aoi])
            for axis, side in enumerate(BOX_HANDLES[handle]):
                if side != 0.5:
                    points_px[int(side), axis] = xy_px[axis]
        elif handle < len(aoi.points):
            points_px = surface.outline_px(aoi).copy()
            points_px[handle] = xy_px
        else:
            points_px = np.insert(surface.outline_px(aoi), handle - len(aoi.points) + 1, xy_px, axis=0)
        document.try_out(document.with_chosen(lambda each: surface.placed(each, points_px)))

    return drag


def resized(surface: Surface, aoi: DrawnAOI, by_px: Floats) -> DrawnAOI:
    """Stretch a shape to the right and downwards."""
    low, high = box_px = surface.box_px([aoi])
    points_px = surface.outline_px(aoi) if aoi.shape == "polygon" else box_px
    return surface.placed(aoi, low + (points_px - low) * np.maximum(high - low + by_px, 1) / (high - low))


def enclosed(document: Document, corners_px: Floats) -> list[int]:
    """The shapes that lie wholly within a box."""
    low, high = box_around([corners_px])
    outlines = map(document.surface.outline_px, document.aois)
    return [index for index, each in enumerate(outlines) if ((each >= low) & (each <= high)).all()]


def _guides(document: Document) -> Guides:
    selected = set(document.selected)
    others = [aoi for index, aoi in enumerate(document.aois) if index not in selected]
    return Guides(document.surface, others, document.chosen[0].frame)
