"""Put a print layout on the screen, and on the ground if it is georeferenced."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS

from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.experiment.map_config import PanZoomConfig, PrintLayoutConfig
from gazeway.experiment.mistakes import Mistake
from gazeway.stimuli.extents import around, overlap
from gazeway.stimuli.georeference import squared_up
from gazeway.stimuli.maps import PrintLayout, Raster
from gazeway.stimuli.print_layouts import read_page
from gazeway.stimuli.projections import parse_crs
from gazeway.stimuli.rasters import MAX_KEPT_PIXELS

# For a page that lies nowhere. Its name tells it from any other page.
_PAGE_CRS = (
    'ENGCRS["Page {digest}",EDATUM["Paper"],CS[Cartesian,2],'
    'AXIS["x",east],AXIS["y",north],LENGTHUNIT["metre",1]]'
)


@dataclass(frozen=True)
class PlacedPage:
    crs: CRS
    # The CRS that the file is in, which is None if it lies nowhere.
    own_crs: CRS | None
    view: View
    pan_zoom: PanZoom | None
    raster: Raster
    parts: PrintLayout


def place_page(
    keys: PrintLayoutConfig, folder: Path, viewport_px: Box, moves: PanZoomConfig | None, *, has_layers: bool
) -> PlacedPage:
    page = read_page(folder / keys.path, keys.page)
    (width_px, height_px), found = page.size_px, page.georeference
    own_crs = None if found is None else parse_crs(keys.crs) if keys.crs else found.crs
    if found and own_crs:
        crs, page_map = squared_up(own_crs, found.transform, page.size_px)
    elif has_layers:
        lacks = (
            'its .prj file beside it, or name its "crs", such as "EPSG:2056"'
            if found
            else "its world file beside it, or export it as a GeoPDF or a GeoTIFF"
        )
        raise GazewayError(
            f"{page.path} does not say where on Earth it lies, so no features can be matched beneath it. "
            f"Put {lacks}. Or remove the layers."
        )
    else:
        crs, page_map = CRS(_PAGE_CRS.format(digest=page.digest[:12])), (0, -height_px, width_px, 0)
    on_page = View(page_map, (0, 0, width_px, height_px))

    def box_map(key: str, box_px: Box | None) -> Box | None:
        if box_px is None:
            return None
        if not (cut := overlap(box_px, on_page.viewport_px)) or cut[0] == cut[2] or cut[1] == cut[3]:
            raise Mistake(
                (key,),
                f"This lies off the page, which has {width_px:.0f} × {height_px:.0f} px. Give [left, top, "
                f"right, bottom] in those.",
            )
        return on_page.box_on_map(cut)

    frame_map = box_map("map_box", keys.map_box or (found.frame_px if found else None))
    if has_layers and not frame_map:
        raise GazewayError(
            "Say where this page shows the map, or a look at its margin would be matched to the features "
            'that lie there. Mark the map in Design, or give "map_box", '
            f"within [0, 0, {width_px:.0f}, {height_px:.0f}]."
        )
    parts = PrintLayout(
        frame_map or page_map, box_map("legend_box", keys.legend_box), box_map("title_box", keys.title_box)
    )

    low, high = np.reshape(viewport_px, (2, 2))
    zoom = 1.0 if keys.fit == "pixels" else float(((high - low) / page.size_px).min())
    shown_px = np.maximum(np.round(np.multiply(page.size_px, zoom)), 1)
    if not moves and (shown_px > np.ceil(high - low)).any():
        raise Mistake(
            ("fit",),
            f"Pixel for pixel, this page takes {shown_px[0]:.0f} × {shown_px[1]:.0f} px, and the screen has "
            f"room for {high[0] - low[0]:.0f} × {high[1] - low[1]:.0f}. "
            "Show it whole, export it smaller, or let the participant pan.",
        )
    # On whole pixels, so that it is not blurred.
    corner_px = np.floor((low + high - shown_px) / 2)
    placed = View(page_map, (*corner_px.tolist(), *(corner_px + shown_px).tolist()))
    view, pan_zoom, detail = placed.through(viewport_px), None, 1.0
    if moves:
        reach_map = around(view.bounds_map, View.fitting(page_map, viewport_px).bounds_map)
        pan_zoom = PanZoom(reach_map, 1 / moves.zoom_out, moves.zoom_in)
        finest = math.inf if page.path.suffix.casefold() in (".pdf", ".svg") else max(1, 1 / zoom)
        detail = min(moves.zoom_in, finest, math.sqrt(MAX_KEPT_PIXELS / shown_px.prod()))
        if detail < 1:
            raise GazewayError(
                f"A session keeps at most {MAX_KEPT_PIXELS:,} pixels of a page. Export it smaller, or show "
                f"it whole."
            )
    raster = Raster(page.rgba(*np.round(shown_px * detail).astype(int).tolist()), page_map)
    return PlacedPage(crs, own_crs, view, pan_zoom, raster, parts)
