"""Draws the scale bar and the data's credit, in a map's bottom corners."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from gazeway.core.view import Box
from gazeway.rendering.canvas import font, pen, rect
from gazeway.rendering.overlay_marks import sheer
from gazeway.rendering.palette import Palette
from gazeway.stimuli.furniture import CREDIT_LETTERING_PX, SCALE_LETTERING_PX, ScaleBar, credit_room_px

_OPACITY = 205 / 255


def paint_scale_bar(painter: QPainter, scale_bar: ScaleBar, scale: float, palette: Palette) -> None:
    bar = rect(scale_bar.bar_px)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(sheer(palette.paper, _OPACITY))
    # The layout only estimates the label's width.
    paper, lettering = rect(scale_bar.paper_px), font(SCALE_LETTERING_PX * scale)
    paper.setRight(bar.right() + 17 * scale + QFontMetricsF(lettering).horizontalAdvance(scale_bar.label))
    painter.drawRoundedRect(paper, 3 * scale, 3 * scale)
    painter.fillRect(bar, QColor(palette.ink))
    painter.fillRect(bar.adjusted(bar.width() / 2, scale, -scale, -scale), QColor(palette.paper))
    painter.setPen(pen(palette.ink, 1))
    painter.setFont(lettering)
    painter.drawText(QPointF(bar.right() + 8 * scale, bar.bottom() + 1.5 * scale), scale_bar.label)


def paint_credit(painter: QPainter, viewport_px: Box, credit: str, scale: float, palette: Palette) -> None:
    flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
    painter.setFont(font(CREDIT_LETTERING_PX * scale))
    room = rect(credit_room_px(viewport_px, scale))
    text = painter.boundingRect(room, flags, credit)
    painter.fillRect(
        text.adjusted(-7 * scale, -3 * scale, 7 * scale, 3 * scale), sheer(palette.paper, _OPACITY)
    )
    painter.setPen(pen(palette.ink, 1))
    painter.drawText(room, flags, credit)
