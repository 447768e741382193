"""Where a map's scale bar and credit lie on the screen. The painter and the analysis both ask here."""

import math
from dataclasses import dataclass

import pyproj

from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.view import Box, View
from gazeway.stimuli.extents import centre
from gazeway.stimuli.labels import width_em
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.projections import ground_m_per_unit

SCALE_LETTERING_PX, CREDIT_LETTERING_PX = 13, 12
_LONGEST_BAR_PX = 200
_LINE_EM = 1.2


@dataclass(frozen=True)
class ScaleBar:
    label: str
    bar_px: Box
    # Behind the bar and its label.
    paper_px: Box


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


def furniture_px(stimulus: MapStimulus, view: View, screen: Screen) -> dict[str, Box]:
    """By name, the box of each thing that covers the map in this view."""
    scale, boxes_px = symbol_scale(screen), {}
    if stimulus.scale_bar:
        boxes_px["scale bar"] = lay_out_scale_bar(stimulus.crs_wkt, view, scale).paper_px
    if stimulus.credit:
        left, _, right, bottom = credit_room_px(view.viewport_px, scale)
        size_px = CREDIT_LETTERING_PX * scale
        width_px = width_em(stimulus.credit) * size_px
        height_px = math.ceil(width_px / (right - left)) * _LINE_EM * size_px
        corner_px = max(left, right - width_px) - 7 * scale, bottom - height_px - 3 * scale
        boxes_px["credit"] = *corner_px, *view.viewport_px[2:]
    return boxes_px
