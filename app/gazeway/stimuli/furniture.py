"""Where a map's title, legend, north arrow, scale bar and credit lie. Painter and analysis both ask here."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pyproj

from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.view import Box, View
from gazeway.stimuli.extents import centre
from gazeway.stimuli.labels import LINE_EM, room_em, width_em, wrapped
from gazeway.stimuli.legend import BOLD_WIDER, Legend, lay_out_legend
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.projections import LON_LAT, ground_m_per_unit, project_points

SCALE_LETTERING_PX, CREDIT_LETTERING_PX = 13, 12
TITLE_LETTERING_PX = 22
_LONGEST_BAR_PX = 200
# From the edge of the map, and the height that is left free for the scale bar or a line of credit.
_INSET_PX, _FOOT_PX = 14, 44
_ARROW_PX = 44, 62
# What lies around the map on a print layout.
MARGIN = "margin"


@dataclass(frozen=True)
class ScaleBar:
    label: str
    bar_px: Box
    # Behind the bar and its label.
    paper_px: Box


@dataclass(frozen=True)
class Fittings:
    """The furniture that stays as it is while the map moves."""

    # By name, on the screen.
    boxes_px: dict[str, Box]
    title: str  # in its lines
    legend: Legend | None
    north_deg: float  # clockwise from the top of the screen


def ground_metres_per_px(crs_wkt: str, view: View) -> float:
    """The map's scale from west to east, at the view's centre."""
    m_per_unit = ground_m_per_unit(crs_wkt, centre(view.bounds_map))
    if not 0 < m_per_unit < math.inf:  # a plan that lies nowhere on Earth
        m_per_unit = pyproj.CRS(crs_wkt).axis_info[0].unit_conversion_factor
    return m_per_unit / float(view.px_per_map_unit[0])


def round_length_m(longest_m: float) -> float:
    """The longest of 1, 2, 5, 10, 20, ... that fits."""
    decade = 10.0 ** math.floor(math.log10(longest_m))
    return decade * next((step for step in (5, 2) if step * decade <= longest_m), 1)


def lay_out_scale_bar(crs_wkt: str, view: View, scale: float) -> ScaleBar:
    left, _, right, bottom = view.viewport_px
    metres_per_px = ground_metres_per_px(crs_wkt, view)
    length_m = round_length_m(min(_LONGEST_BAR_PX * scale, (right - left) / 4) * metres_per_px)
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    start, top = left + 20 * scale, bottom - 26 * scale
    end, label_px = start + length_m / metres_per_px, width_em(label) * SCALE_LETTERING_PX * scale
    paper_px = start - 9 * scale, top - 9 * scale, end + 20 * scale + label_px, top + 15 * scale
    return ScaleBar(label, (start, top, end, top + 6 * scale), paper_px)


def credit_room_px(viewport_px: Box, scale: float) -> Box:
    """Where the credit may stand, at the bottom right. A long one wraps, and keeps clear of the scale bar."""
    left, top, right, bottom = viewport_px
    return left + (right - left) * 0.4, top, right - 7 * scale, bottom - 3 * scale


def _credit_px(stimulus: MapStimulus, scale: float) -> Box:
    left, _, right, bottom = credit_room_px(stimulus.view.viewport_px, scale)
    size_px = CREDIT_LETTERING_PX * scale
    width_px = width_em(stimulus.credit) * size_px
    height_px = math.ceil(width_px / (right - left)) * LINE_EM * size_px
    corner_px = max(left, right - width_px) - 7 * scale, bottom - height_px - 3 * scale
    return *corner_px, *stimulus.view.viewport_px[2:]


_fittings: WeakKeyDictionary[MapStimulus, tuple[float, Fittings]] = WeakKeyDictionary()


def fittings_of(stimulus: MapStimulus, scale: float) -> Fittings:
    """Laid out once, since every frame of a moving map asks."""
    if (kept := _fittings.get(stimulus)) is None or kept[0] != scale:
        kept = _fittings[stimulus] = scale, _lay_out_fittings(stimulus, scale)
    return kept[1]


def _lay_out_fittings(stimulus: MapStimulus, scale: float) -> Fittings:
    inset_px = _INSET_PX * scale
    left, top, right, bottom = np.add(stimulus.view.viewport_px, inset_px * np.array([1, 1, -1, -1])).tolist()

    def in_corner(corner: str, width_px: float, height_px: float) -> Box:
        x = round(left if corner.endswith("left") else right - width_px)
        y = round(top if corner.startswith("top") else bottom - height_px)
        return x, y, x + width_px, y + height_px

    boxes_px, legend, title = {}, None, ""
    if corner := stimulus.legend:
        if corner.endswith("left") and stimulus.scale_bar:
            bottom += inset_px - _FOOT_PX * scale
        elif corner.endswith("right") and stimulus.credit:
            bottom = _credit_px(stimulus, scale)[1] - inset_px / 2
        if legend := lay_out_legend(stimulus.layers, 0.8 * (bottom - top), scale):
            boxes_px["legend"] = in_corner(corner, *legend.size_px)
    if stimulus.north_arrow:
        free = "top-left" if legend and corner == "top-right" else "top-right"
        boxes_px["north arrow"] = in_corner(free, _ARROW_PX[0] * scale, _ARROW_PX[1] * scale)
    if stimulus.title:
        size_px = TITLE_LETTERING_PX * scale
        beside_px = max(
            (box[2] - box[0] + inset_px for box in boxes_px.values() if box[1] == round(top)), default=0
        )
        widest_px = max(min(0.8 * (right - left), right - left - 2 * beside_px) - 1.6 * size_px, 4 * size_px)
        title = wrapped(stimulus.title, widest_px / size_px / BOLD_WIDER)
        half_px = math.ceil(min(room_em(title) * BOLD_WIDER * size_px, widest_px) / 2 + 0.8 * size_px)
        middle, height_px = round((left + right) / 2), (LINE_EM * (title.count("\n") + 1) + 0.8) * size_px
        boxes_px["title"] = middle - half_px, round(top), middle + half_px, round(top + height_px)
    return Fittings(boxes_px, title, legend, _north_deg(stimulus) if stimulus.north_arrow else 0.0)


def _north_deg(stimulus: MapStimulus) -> float:
    """True north, at the centre of the first view."""
    here_deg = project_points(np.array([centre(stimulus.view.bounds_map)]), stimulus.crs_wkt, LON_LAT)
    start, end = project_points(np.add(here_deg, [(0, -1e-4), (0, 0)]), LON_LAT, stimulus.crs_wkt)
    return math.degrees(math.atan2(*(end - start))) if np.isfinite([start, end]).all() else 0.0


def furniture_px(stimulus: MapStimulus, view: View, screen: Screen) -> list[tuple[str, Box]]:
    """The name and the box of each thing that covers the map in this view. Every view lists the same."""
    scale, boxes_px = symbol_scale(screen), []
    if stimulus.scale_bar:
        boxes_px.append(("scale bar", lay_out_scale_bar(stimulus.crs_wkt, view, scale).paper_px))
    if stimulus.credit:
        boxes_px.append(("credit", _credit_px(stimulus, scale)))
    boxes_px += fittings_of(stimulus, scale).boxes_px.items()
    if layout := stimulus.print_layout:
        parts = [("legend", layout.legend_map), ("title", layout.title_map)]
        if stimulus.layers:
            (west, south, east, north), (xmin, ymin, xmax, ymax) = stimulus.reach_map, layout.frame_map
            sides = (
                (west, ymax, east, north),
                (west, south, east, ymin),
                (west, ymin, xmin, ymax),
                (xmax, ymin, east, ymax),
            )
            parts += [(MARGIN, box) for box in sides if box[0] < box[2] and box[1] < box[3]]
        boxes_px += [(name, view.box_on_screen(box)) for name, box in parts if box]
    return boxes_px
