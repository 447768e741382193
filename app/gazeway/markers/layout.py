"""Where drawn markers go on a screen, and the room that they leave."""

import numpy as np

from gazeway.core.arrays import Bools
from gazeway.core.markers import MarkerLayout, Square
from gazeway.core.screen import Screen
from gazeway.core.view import Box

# Across a 36h11 marker's black square. A white margin of one more cell lies around it.
CELLS = 8
# While the places of printed markers are learnt, the screen's corners show markers with this id and the next.
FIRST_HELPER_ID = 4


def black_cells(tag_id: int) -> Bools:
    """A marker's pattern (8, 8), with its black border."""
    import cv2

    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    return np.asarray(family.generateImageMarker(tag_id, CELLS) == 0)


def square(left: float, top: float, side: float) -> Square:
    return (left, top), (left + side, top), (left + side, top + side), (left, top + side)


def drawn_layout(screen: Screen) -> MarkerLayout:
    """A marker in each corner: 176 px on a screen of 1920x1080. Whole pixels keep the cells sharp."""
    cell_px = float(max(1, round(min(min(screen.size_px) / 49, max(screen.size_px) / 71))))
    side_px = CELLS * cell_px
    right, bottom = (length_px - side_px - cell_px for length_px in screen.size_px)
    return MarkerLayout(
        "drawn",
        (
            square(cell_px, cell_px, side_px),
            square(right, cell_px, side_px),
            square(right, bottom, side_px),
            square(cell_px, bottom, side_px),
        ),
    )


def clear_viewport_px(screen: Screen, layout: MarkerLayout | None) -> Box:
    """The largest rectangle that touches neither a drawn marker nor its margin."""
    width, height = map(float, screen.size_px)
    if layout is None or layout.placement == "printed":
        return screen.box_px
    (left, _), _, (right, bottom), _ = layout.squares_px[0]
    margin_px = (right - left) / CELLS
    if width >= height:
        return right + margin_px, 0.0, width - right - margin_px, height
    return 0.0, bottom + margin_px, width, height - bottom - margin_px
