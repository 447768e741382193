"""Draws the markers, on the screen and for print, and the validation target."""

from functools import cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPageSize, QPainter, QPainterPath, QPdfWriter, QPolygonF, QTransform

from gazeway.core.errors import GazewayError
from gazeway.core.files import writing_output
from gazeway.core.markers import MARKER_PLACES, MarkerLayout, Square
from gazeway.core.screen import Screen
from gazeway.core.view import Point
from gazeway.markers.layout import CELLS, FIRST_HELPER_ID, black_cells, drawn_layout, square
from gazeway.rendering.canvas import SMOOTH, ensure_qt, font, pen, restoring
from gazeway.rendering.pages import PAPER

_TARGET_DEG = 0.7

MIN_SIDE_MM, MAX_SIDE_MM = 15, 130
# Sheets are drawn in tenths of a millimetre, and keep within both A4 and US Letter.
_MM = 10
_SHEET = QRectF(15 * _MM, 15 * _MM, 180 * _MM, 249 * _MM)
_INSTRUCTIONS = """\
1. Print on matt paper at actual size (100%, not "fit to page"), and check the ruler.
2. Cut along the dashed lines. The white margin is part of the marker.
3. Stick each beside the corner of the screen that it names, on card, level with the screen's surface.
4. Have Gazeway learn their places, and do so again whenever one has moved."""


def paint_markers(painter: QPainter, layout: MarkerLayout, first_id: int = 0) -> None:
    """Each with its white margin, in screen pixels. Printed ones fall outside the screen."""
    for tag_id, square_px in enumerate(layout.squares_px, first_id):
        paint_marker(painter, tag_id, square_px)


def paint_learning_markers(painter: QPainter, screen: Screen) -> None:
    """Fills the screen, and puts in its corners the helpers against which printed markers are measured."""
    painter.fillRect(QRectF(0, 0, *screen.size_px), QColor(PAPER))
    paint_markers(painter, drawn_layout(screen), FIRST_HELPER_ID)


def paint_marker(painter: QPainter, tag_id: int, corners: Square) -> None:
    from_cells = QTransform()
    in_cells, placed = (QPolygonF([QPointF(*xy) for xy in each]) for each in (square(0, 0, CELLS), corners))
    QTransform.quadToQuad(in_cells, placed, from_cells)
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.setTransform(from_cells, combine=True)
        painter.fillRect(QRectF(-1, -1, CELLS + 2, CELLS + 2), Qt.GlobalColor.white)
        painter.fillPath(_pattern(tag_id), Qt.GlobalColor.black)


def paint_target(painter: QPainter, xy_px: Point, screen: Screen) -> None:
    """A disc, a cross and a dot: the shape that held the eyes stillest in Thaler et al. (2013)."""
    radius_px = max(_TARGET_DEG * screen.px_per_deg / 2, 10)
    bar_px = radius_px / 2
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.translate(*xy_px)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.black)
        painter.drawEllipse(QPointF(), radius_px, radius_px)
        for width_px, height_px in ((2 * radius_px + 2, bar_px), (bar_px, 2 * radius_px + 2)):
            painter.fillRect(QRectF(-width_px / 2, -height_px / 2, width_px, height_px), QColor(PAPER))
        painter.drawEllipse(QPointF(), bar_px / 2, bar_px / 2)


def save_marker_pdf(out: Path, side_mm: float) -> None:
    """The four markers, with black squares of `side_mm`, on as many A4 pages as they need."""
    if not MIN_SIDE_MM <= side_mm <= MAX_SIDE_MM:
        raise GazewayError(
            f"Markers of {side_mm:g} mm cannot be printed. "
            f"Give the black square's side in millimetres, from {MIN_SIDE_MM} to {MAX_SIDE_MM}."
        )
    ensure_qt()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setTitle("Gazeway screen markers")
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF())
    pdf.setResolution(round(25.4 * _MM))
    side = side_mm * _MM
    tile = side * (CELLS + 2) / CELLS
    together = 2 * tile + 8 * _MM <= _SHEET.width()
    with QPainter(pdf) as painter:
        for tag_id, (column, row) in enumerate(
            [(0, 0), (1, 0), (1, 1), (0, 1)] if together else [(0, 0)] * 4
        ):
            if tag_id and not together:
                pdf.newPage()
            if not (tag_id and together):
                _paint_heading(painter, side_mm)
            left, top = _SHEET.left() + column * (tile + 8 * _MM), 72 * _MM + row * (tile + 12 * _MM)
            _paint_cutout(painter, tag_id, QRectF(left, top, tile, tile), side)
    with writing_output(out) as draft:
        draft.write_bytes(bytes(buffer.data().data()))


def _paint_heading(painter: QPainter, side_mm: float) -> None:
    left = _SHEET.left()
    painter.setPen(pen("#000000", 0.2 * _MM))
    painter.setFont(font(5.5 * _MM, bold=True))
    painter.drawText(QPointF(left, 20 * _MM), f"Gazeway screen markers, {side_mm:g} mm")
    painter.setFont(font(3.3 * _MM))
    for number, line in enumerate(_INSTRUCTIONS.splitlines()):
        painter.drawText(QPointF(left, (29 + 5.5 * number) * _MM), line)
    painter.drawLine(QPointF(left, 58 * _MM), QPointF(left + 100 * _MM, 58 * _MM))
    for mm in range(101):
        length_mm = 4 if mm % 10 == 0 else 2.7 if mm % 5 == 0 else 1.5
        painter.drawLine(QPointF(left + mm * _MM, 58 * _MM), QPointF(left + mm * _MM, (58 - length_mm) * _MM))
    painter.drawText(QPointF(left + 104 * _MM, 58 * _MM), "This ruler is 100 mm long.")


def _paint_cutout(painter: QPainter, tag_id: int, tile: QRectF, side: float) -> None:
    paint_marker(painter, tag_id, square(tile.left() + side / CELLS, tile.top() + side / CELLS, side))
    painter.setPen(pen("#808080", 0.2 * _MM, (2 * _MM, 2 * _MM)))
    painter.drawRect(tile.adjusted(-_MM, -_MM, _MM, 6 * _MM))
    painter.setPen(QColor("#505050"))
    painter.setFont(font(min(3.3 * _MM, tile.width() / 9)))
    label = QRectF(tile.left(), tile.bottom(), tile.width(), 5 * _MM)
    painter.drawText(label, Qt.AlignmentFlag.AlignCenter, f"{tag_id}: {MARKER_PLACES[tag_id]}")


@cache
def _pattern(tag_id: int) -> QPainterPath:
    """One outline, so that no hairline shows between cells."""
    path = QPainterPath()
    for row, column in np.argwhere(black_cells(tag_id)).tolist():
        path.addRect(column, row, 1, 1)
    return path.simplified()
