"""Paint drawn AOIs over a stimulus, in windows and exported pictures. A participant never sees them."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPolygonF

from gazeway.core.arrays import Floats
from gazeway.rendering.canvas import font, pen, restoring
from gazeway.rendering.overlay_marks import PAPER, polyline, sheer, sheer_pen
from gazeway.stimuli.aois import DrawnAOI

# Dark enough to carry white text, and none is the blue of fixations.
_COLORS = "#c24e00", "#00795a", "#7b3fb5", "#b0306f", "#7a6400", "#3d4f66", "#8a3b22", "#007585"
_LONGEST_LABEL = 220


def aoi_colors(aois: Sequence[DrawnAOI]) -> list[str]:
    """Give each shape the colour of its group. Those of no group share the first."""
    groups = {group: index for index, group in enumerate(dict.fromkeys(a.group for a in aois if a.group))}
    return [_COLORS[1 + groups[a.group] % (len(_COLORS) - 1) if a.group else 0] for a in aois]


def paint_aois(
    painter: QPainter,
    aois: Sequence[DrawnAOI],
    outlines: Sequence[Floats],
    strong: Collection[int] = (),
    *,
    sight: QRectF,
) -> None:
    """Outline and name the shapes. Those with an index in `strong` stand out.

    `outlines` are in the painter's coordinates, as is `sight`, within which the names are kept.
    """
    with restoring(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shapes = [
            (aoi, polygon, color, index in strong)
            for index, (aoi, outline, color) in enumerate(zip(aois, outlines, aoi_colors(aois), strict=True))
            if (polygon := polyline(outline)).boundingRect().intersects(sight)
        ]
        for _, polygon, color, is_strong in shapes:
            width = 2.5 if is_strong else 1.5
            painter.setBrush(sheer(color, 0.16 if is_strong else 0.05))
            painter.setPen(sheer_pen(PAPER, width + 2, 0.8))
            painter.drawPolygon(polygon, Qt.FillRule.WindingFill)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(pen(color, width))
            painter.drawPolygon(polygon)
        painter.setFont(font(11, bold=True))
        # An AOI of many parts is named once, on its tallest, or the names would bury the gaze.
        tallest = {each[0].name: each for each in sorted(shapes, key=lambda s: s[1].boundingRect().height())}
        for aoi, polygon, color, _ in tallest.values():
            _paint_name(painter, aoi, polygon, sight, color)


def _paint_name(painter: QPainter, aoi: DrawnAOI, outline: QPolygonF, sight: QRectF, color: str) -> None:
    """In a rectangle's corner, and else in the middle. A name with no room appears on zooming in."""
    metrics, box = QFontMetricsF(painter.font()), outline.boundingRect() & sight
    text = metrics.elidedText(aoi.name, Qt.TextElideMode.ElideRight, min(box.width() - 8, _LONGEST_LABEL))
    label = QRectF(box.topLeft(), QSizeF(metrics.horizontalAdvance(text) + 10, metrics.height() + 2))
    if not text.strip("…") or box.height() < label.height() / 2:
        return
    if aoi.shape != "rectangle":
        is_inside = outline.containsPoint(box.center(), Qt.FillRule.WindingFill)
        label.moveCenter(box.center() if is_inside else outline.at(0))
    painter.fillRect(label, sheer(color, 0.9))
    painter.setPen(QColor(PAPER))
    painter.drawText(label, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
