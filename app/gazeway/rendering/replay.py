"""The steps that paint one moment of a trial, for the window, for pictures and for videos alike.

`on_screen` places the participant's screen. `place` is that of the overlay, which moves with a panned map.
"""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.view import View
from gazeway.rendering.aois import paint_aois
from gazeway.rendering.canvas import restoring
from gazeway.rendering.overlay import (
    Layers,
    Moving,
    Overlay,
    Placement,
    Span,
    paint_gaze_cursor,
    paint_scanpath,
)

FADE = QColor(255, 255, 255, 160)


def paint_image(painter: QPainter, target: QRectF, image: QImage, *, fine: bool = True) -> None:
    """QPainter's own shrinking is quicker than the `fine` one, but skips pixels, and with them thin roads."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    width = max(1, round(painter.deviceTransform().mapRect(target).width()))
    if fine and width < image.width():
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
    painter.drawImage(target, image)


def paint_view(
    painter: QPainter,
    moving: Moving,
    on_screen: Placement,
    view: View,
    drawn: tuple[View, QImage] | None,
    *,
    fine: bool = True,
) -> None:
    """Fill a moving stimulus's viewport with `view`, from a picture that may be of another."""
    viewport = on_screen.box(moving.area_px(view, view))
    with restoring(painter):
        painter.setClipRect(viewport.toAlignedRect(), Qt.ClipOperation.IntersectClip)
        painter.fillRect(viewport, Qt.GlobalColor.white)
        if drawn:
            paint_image(painter, on_screen.box(moving.area_px(drawn[0], view)), drawn[1], fine=fine)


def paint_under(
    painter: QPainter,
    overlay: Overlay,
    on_screen: Placement,
    place: Placement,
    layers: Layers,
    span_ms: Span,
    sight: QRectF,
) -> None:
    """What lies still under the gaze: a route or the dwell, and the drawn AOIs, named within `sight`."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    overlay.paint_ground(painter, place, layers, span_ms)
    if Layers.AOIS in layers and overlay.drawn:
        outlines = [(on_screen if aoi.frame == "screen" else place)(xy) for aoi, xy in overlay.drawn]
        paint_aois(painter, [aoi for aoi, _ in overlay.drawn], outlines, sight=sight)


def paint_responses(
    painter: QPainter, overlay: Overlay, place: Placement, layers: Layers, span_ms: Span, t_ms: float | None
) -> None:
    """The clicks and the drawn way up to a moment, or else all of the span's."""
    if Layers.RESPONSES in layers:
        overlay.responses.paint(painter, place, span_ms[0], span_ms[1] if t_ms is None else t_ms)


def paint_over(
    painter: QPainter, overlay: Overlay, place: Placement, layers: Layers, span_ms: Span, t_ms: float | None
) -> None:
    """What lies over the fixations: labels, and in a replay the eyes' place."""
    overlay.paint_labels(painter, place, layers, span_ms)
    if t_ms is not None:
        paint_gaze_cursor(painter, overlay, place, t_ms)


def paint_moment(
    painter: QPainter,
    overlay: Overlay,
    place: Placement,
    layers: Layers,
    span_ms: Span,
    t_ms: float | None = None,
    trail_ms: float = 0,
) -> None:
    """All that lies on `paint_under`: the trail up to `t_ms`, or with no moment the whole span."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    paint_scanpath(painter, overlay, place, layers, trail_span(span_ms, t_ms, trail_ms))
    paint_responses(painter, overlay, place, layers, span_ms, t_ms)
    paint_over(painter, overlay, place, layers, span_ms, t_ms)


def trail_span(span_ms: Span, t_ms: float | None, trail_ms: float) -> Span:
    return span_ms if t_ms is None else (max(span_ms[0], t_ms - trail_ms), t_ms)
