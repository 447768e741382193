"""Where many fixations fell: heat over a stimulus, and features coloured by their dwell.

Both are drawn on a grey copy of the stimulus, so that colour means attention and nothing else.
"""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.screen import Screen
from gazeway.core.view import Box, View
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay_marks import INK, PAPER, sheer, sheer_pen
from gazeway.rendering.shapes import LINES, POINTS, area_paths, line_paths, parts_on_screen, point_positions

# Heat fades in up to this share of the peak.
_FADE = 0.22
_OPACITY = 0.72
_STEPS = 32


@cache
def _ramp_rgba(fading: bool) -> NDArray[np.uint8]:
    """Inferno, reversed: it darkens evenly, so its order holds for colour-blind readers and in grey."""
    levels = np.linspace(238, 30, 256).astype(np.uint8)
    alpha = _OPACITY * np.minimum(np.linspace(0, 1, 256) / _FADE, 1) if fading else np.ones(256)
    rgb = cv2.applyColorMap(levels[None], cv2.COLORMAP_INFERNO)[0, :, ::-1]
    return np.column_stack([rgb, 255 * alpha]).astype(np.uint8)


def ramp(share: float, *, fading: bool = False) -> QColor:
    """The colour of a share of the greatest value. `fading` gives heat's colours, which start clear."""
    return QColor(*_ramp_rgba(fading)[round(min(max(share, 0), 1) * 255)].tolist())


def density(sums: Floats, box_px: Box, screen: Screen, sigma_deg: float) -> Floats:
    """Smoothed, and per square degree. `sums` (rows, columns) are of cells that tile `box_px`."""
    # Pixels need not be square.
    mm_per_px = np.divide((screen.width_mm, screen.height_mm), screen.size_px)
    size_deg = np.subtract(box_px[2:], box_px[:2]) * mm_per_px / (screen.px_per_deg * screen.mm_per_px)
    cell_deg = size_deg / sums.shape[::-1]
    across, down = (sigma_deg / cell_deg).tolist()
    smooth = cv2.GaussianBlur(sums, (0, 0), sigmaX=across, sigmaY=down, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(smooth / math.prod(cell_deg), float)


def muted(picture: QImage, veil: float) -> QImage:
    """Turn a picture grey, under this share of white."""
    grey = picture.convertToFormat(QImage.Format.Format_Grayscale8)
    levels = np.frombuffer(grey.bits(), np.uint8)
    levels[:] = cv2.convertScaleAbs(levels, alpha=1 - veil, beta=255 * veil).ravel()
    return grey


def paint_heat(painter: QPainter, area: QRectF, shares: Floats) -> None:
    """`shares` (rows, columns), from 0 to 1, are stretched over `area`."""
    steps, (rows, columns) = np.rint(np.clip(shares, 0, 1) * 255).astype(np.uint8, order="C"), shares.shape
    # With a palette, an SVG's copy is small and quickly packed.
    image = QImage(steps.data, columns, rows, columns, QImage.Format.Format_Indexed8).copy()
    image.setColorTable((_ramp_rgba(fading=True) @ (1 << 16, 1 << 8, 1, 1 << 24)).tolist())
    painter.drawImage(area, image)


def feature_painting(
    geometries_map: Objects, shares: Floats, view: View, unit: float
) -> Callable[[QPainter], None]:
    """Give what paints features darker and wider for a greater share.

    Small areas lie on large ones, and strong lines on weak ones. Widths are multiples of `unit`, in the
    screen's pixels.
    """
    parts, feature = parts_on_screen(geometries_map, view)
    step: Ints = np.rint(shares[feature] * _STEPS).astype(int)
    size, dimensions = shapely.area(parts), shapely.get_dimensions(parts)
    areas = [
        (ramp(shares[feature[row]]), area_paths(parts[[row]]))
        for row in np.argsort(-size)[: np.count_nonzero(size)]
    ]

    def by_share(dimension: int) -> list[tuple[float, Objects]]:
        own = dimensions == dimension
        return [(each / _STEPS, parts[own & (step == each)]) for each in np.unique(step[own]).tolist()]

    lines = [(share, line_paths(own)) for share, own in by_share(LINES)]

    def paint(painter: QPainter) -> None:
        for color, paths in areas:
            painter.setPen(sheer_pen(color.darker(140).name(), 0.8 * unit, 0.8))
            painter.setBrush(color)
            for path in paths:
                painter.drawPath(path)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        # The casing keeps pale yellow apart from pale grey.
        for cased in (True, False):
            for share, paths in lines:
                width = (2.5 + 6 * share + 1.2 * cased) * unit
                painter.setPen(pen("#7b7466" if cased else ramp(share).name(), width))
                for path in paths:
                    painter.drawPath(path)
        for share, own in by_share(POINTS):
            painter.setPen(pen(INK, 0.8 * unit))
            painter.setBrush(ramp(share))
            radius = (3.5 + 5 * share) * unit
            for x, y in point_positions(own):
                painter.drawEllipse(QPointF(x, y), radius, radius)

    return paint


def paint_areas(painter: QPainter, areas: Objects, shares: Floats) -> None:
    """Frame each area, and tint it by its share. Small ones lie on large ones."""
    for row in np.argsort(-shapely.area(areas), kind="stable"):
        seen = shares[row] > 0
        painter.setPen(pen(ramp(shares[row]).name(), 4) if seen else sheer_pen(INK, 1.5, 0.5))
        painter.setBrush(sheer(ramp(shares[row]), 0.42 * seen))
        for path in area_paths(shapely.get_parts(areas[row])):
            painter.drawPath(path)


def ink_on(fill: QColor) -> str:
    return INK if 0.3 * fill.redF() + 0.59 * fill.greenF() + 0.11 * fill.blueF() > 0.52 else PAPER
