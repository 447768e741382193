"""Draw a map's title, legend and north arrow."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from gazeway.rendering.canvas import darker, font, pen, rect, restoring
from gazeway.rendering.palette import Palette
from gazeway.stimuli.furniture import TITLE_LETTERING_PX, Fittings
from gazeway.stimuli.labels import LINE_EM
from gazeway.stimuli.legend import LETTERING_PX, Legend, Swatch
from gazeway.stimuli.symbols import usual_mark_px


def paint_fittings(painter: QPainter, fittings: Fittings, palette: Palette, scale: float) -> None:
    for name, box_px in fittings.boxes_px.items():
        box = rect(box_px)
        painter.setPen(pen(palette.rule, scale))
        painter.setBrush(QColor(palette.paper))
        painter.drawRoundedRect(box.adjusted(*(scale / 2,) * 2, *(-scale / 2,) * 2), 4 * scale, 4 * scale)
        if name == "title":
            size_px = TITLE_LETTERING_PX * scale
            room = box.adjusted(size_px / 2, 0, -size_px / 2, 0)
            _write(painter, fittings.title, room, size_px, palette, bold=True, centred=True)
        elif name == "north arrow":
            _paint_arrow(painter, box, fittings.north_deg, palette, scale)
        elif fittings.legend:
            _paint_legend(painter, fittings.legend, box.topLeft(), palette, scale)


def _write(
    painter: QPainter,
    text: str,
    box: QRectF,
    size_px: float,
    palette: Palette,
    *,
    bold: bool,
    centred: bool = False,
) -> None:
    """Set lines in a box, narrowed if the font is wider than the room that was left for it."""
    lettering, lines = font(size_px, bold=bold), text.split("\n")
    widths_px = [QFontMetricsF(lettering).horizontalAdvance(line) for line in lines]
    with restoring(painter):
        painter.setFont(lettering)
        painter.setPen(QColor(palette.label_ink))
        painter.translate(round(box.center().x() if centred else box.left()), 0)
        painter.scale(min(1, box.width() / max(*widths_px, 1)), 1)
        for row, (line, width_px) in enumerate(zip(lines, widths_px, strict=True)):
            baseline = box.center().y() + ((row - (len(lines) - 1) / 2) * LINE_EM + 0.36) * size_px
            painter.drawText(QPointF(-width_px / 2 * centred, round(baseline)), line)


def _paint_arrow(painter: QPainter, box: QRectF, north_deg: float, palette: Palette, scale: float) -> None:
    _write(
        painter,
        "N",
        QRectF(box.left(), box.top(), box.width(), 26 * scale),
        14 * scale,
        palette,
        bold=True,
        centred=True,
    )
    with restoring(painter):
        painter.translate(box.center().x(), box.bottom() - 22 * scale)
        painter.rotate(north_deg)
        painter.scale(scale, scale)
        painter.setPen(pen(palette.label_ink, 1))
        for side, fill in ((-1, palette.label_ink), (1, palette.paper)):
            painter.setBrush(QColor(fill))
            painter.drawPolygon([QPointF(0, -15), QPointF(8 * side, 14), QPointF(0, 8)])


def _paint_legend(painter: QPainter, legend: Legend, corner: QPointF, palette: Palette, scale: float) -> None:
    for text, box_px, is_heading in legend.texts:
        _write(painter, text, rect(box_px).translated(corner), LETTERING_PX * scale, palette, bold=is_heading)
    for swatch, box_px in legend.swatches:
        _paint_swatch(painter, swatch, rect(box_px).translated(corner), palette, scale)


def _paint_swatch(painter: QPainter, swatch: Swatch, box: QRectF, palette: Palette, scale: float) -> None:
    layer, middle = swatch.layer, box.center()
    color = swatch.color or layer.color or palette.usual_color(layer, swatch.dimension)
    if swatch.dimension == 2:
        half_px = math.floor(8 * scale)
        painter.setPen(pen(palette.border, 0.8 * scale))
        painter.setBrush(QColor(color))
        painter.drawRect(QRectF(box.left(), round(middle.y()) - half_px, box.width(), 2 * half_px))
    elif swatch.dimension == 1:
        width_px = swatch.size_px or layer.width_px or (6 if layer.style == "roads" else 3) * scale
        strokes = [pen(darker(color), width_px + 2 * scale)] * (
            layer.style == "roads" and width_px > 2.1 * scale
        )
        for stroke in (*strokes, pen(color, width_px)):
            stroke.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(stroke)
            painter.drawLine(QPointF(box.left(), middle.y()), QPointF(box.right(), middle.y()))
    else:
        radius_px = (swatch.size_px or usual_mark_px(layer, scale)) / 2
        painter.setPen(pen(darker(darker(color)) if layer.classifications else "#ffffff", scale))
        painter.setBrush(QColor(color))
        painter.drawEllipse(middle, radius_px, radius_px)
