"""Draws a map stimulus, through the same view that gaze is matched with."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.view import View
from gazeway.rendering.canvas import SMOOTH, rect, restoring
from gazeway.rendering.fittings import paint_fittings
from gazeway.rendering.labels import paint_labels
from gazeway.rendering.layers import LayerPainter
from gazeway.rendering.margins import paint_credit, paint_scale_bar
from gazeway.rendering.palette import THEMES, Palette
from gazeway.rendering.routes import paint_route
from gazeway.stimuli.furniture import fittings_of, ground_metres_per_px, lay_out_scale_bar
from gazeway.stimuli.maps import MapStimulus, Raster

_AROUND_A_PAGE = "#d6d6d6"


def paint_map(
    painter: QPainter,
    stimulus: MapStimulus,
    screen: Screen,
    view: View | None = None,
    *,
    palette: Palette | None = None,
) -> None:
    """Fills the viewport, in screen pixels. `view` takes the place of the stimulus's own.

    A QSvgGenerator honours the clip only if it was made for SVG 1.1.
    """
    paint_map_body(painter, stimulus, screen, view or stimulus.view, palette)
    paint_map_margins(painter, stimulus, screen, view or stimulus.view)


def paint_map_body(
    painter: QPainter, stimulus: MapStimulus, screen: Screen, view: View, palette: Palette | None = None
) -> None:
    """All that moves when the map is panned."""
    scale, metres_per_px = symbol_scale(screen), ground_metres_per_px(stimulus.crs_wkt, view)
    palette = palette or THEMES[stimulus.theme]
    with _in_viewport(painter, view) as viewport:
        painter.fillRect(viewport, QColor(backdrop(stimulus, palette)))
        if stimulus.raster is not None:
            _paint_raster(painter, stimulus.raster, view)
        if stimulus.print_layout:
            frame = rect(view.box_on_screen(stimulus.print_layout.frame_map))
            painter.setClipRect(frame, Qt.ClipOperation.IntersectClip)
        LayerPainter(painter, view, palette, metres_per_px, scale).paint(stimulus.layers)
        if stimulus.route is not None:
            paint_route(painter, stimulus.route, view, scale)
        paint_labels(painter, stimulus, view, palette)


def backdrop(stimulus: MapStimulus, palette: Palette | None = None) -> str:
    """The colour where a map shows nothing."""
    return _AROUND_A_PAGE if stimulus.print_layout else (palette or THEMES[stimulus.theme]).land


def paint_map_margins(painter: QPainter, stimulus: MapStimulus, screen: Screen, view: View) -> None:
    """All that stays in its place when the map is panned."""
    scale, palette = symbol_scale(screen), THEMES[stimulus.theme]
    with _in_viewport(painter, view):
        if stimulus.scale_bar:
            paint_scale_bar(painter, lay_out_scale_bar(stimulus.crs_wkt, view, scale), scale, palette)
        if stimulus.credit:
            paint_credit(painter, view.viewport_px, stimulus.credit, scale, palette)
        paint_fittings(painter, fittings_of(stimulus, scale), palette, scale)


@contextmanager
def _in_viewport(painter: QPainter, view: View) -> Iterator[QRectF]:
    viewport = rect(view.viewport_px)
    with restoring(painter):
        painter.setClipRect(viewport, Qt.ClipOperation.IntersectClip)
        painter.setRenderHints(SMOOTH)
        yield viewport


def _paint_raster(painter: QPainter, raster: Raster, view: View) -> None:
    height, width = raster.rgba.shape[:2]
    cells = View(raster.bounds_map, (0, 0, width, height))
    # Only the cells in view, and two more for smoothing.
    seen = cells.screen_from_map(view.map_from_screen(np.reshape(view.viewport_px, (2, 2))))
    corners = np.clip([np.floor(seen[0]) - 2, np.ceil(seen[1]) + 2], 0, (width, height))
    (left, top), (right, bottom) = corners.astype(int).tolist()
    if left == right or top == bottom:
        return
    rgba = np.ascontiguousarray(raster.rgba[top:bottom, left:right])
    image = QImage(rgba.data, right - left, bottom - top, 4 * (right - left), QImage.Format.Format_RGBA8888)
    # Converting also copies: a painter that records may outlive the array.
    image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    target = rect(view.screen_from_map(cells.map_from_screen(corners)))
    on_device = painter.deviceTransform().mapRect(target)
    if on_device.width() < image.width():
        # A painter that shrinks a picture skips cells, which breaks thin lines; this averages them.
        image = image.scaled(
            on_device.size().toSize().expandedTo(QSize(1, 1)),
            Qt.AspectRatioMode.IgnoreAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
    painter.drawImage(target, image)
