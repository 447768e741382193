"""Where many fixations fell: heat over a stimulus, and features coloured by their dwell.

Both are drawn on a grey copy of the stimulus, so that colour means attention and nothing else.
"""

import math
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
from gazeway.rendering.shapes import area_paths, line_paths, parts_on_screen, point_positions

# Heat fades in up to this share of the peak.
_FADE = 0.22
_OPACITY = 0.72
_STEPS = 32


@cache
def _ramp_rgb() -> NDArray[np.uint8]:
    """Inferno, reversed: it darkens evenly, so its order holds for colour-blind readers and in grey."""
    levels = np.linspace(238, 30, 256).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels[None], cv2.COLORMAP_INFERNO)[0, :, ::-1])


def ramp(share: float, *, fading: bool = False) -> QColor:
    """For a share of the greatest value. `fading` gives heat's colours, which start clear."""
    return QColor(*_rgba(np.array([share]), fading)[0].tolist())


def _rgba(shares: Floats, fading: bool) -> NDArray[np.uint8]:
    alpha = _OPACITY * np.minimum(shares / _FADE, 1) if fading else np.ones_like(shares)
    rgb = _ramp_rgb()[np.rint(np.clip(shares, 0, 1) * 255).astype(int)]
    return np.concatenate([rgb, (255 * alpha[..., None]).astype(np.uint8)], axis=-1)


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
    """In grey, under this share of white."""
    grey = picture.convertToFormat(QImage.Format.Format_Grayscale8)
    levels = np.frombuffer(grey.bits(), np.uint8)
    levels[:] = cv2.convertScaleAbs(levels, alpha=1 - veil, beta=255 * veil).ravel()
    return grey


def paint_heat(painter: QPainter, area: QRectF, shares: Floats) -> None:
    """`shares` (rows, columns), from 0 to 1, are stretched over `area`."""
    rgba = _rgba(shares, fading=True)
    rows, columns = shares.shape
    image = QImage(rgba.data, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888)
    painter.drawImage(area, image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied))


def paint_features(
    painter: QPainter, geometries_map: Objects, shares: Floats, view: View, unit: float
) -> None:
    """Darker and wider for a greater share. Small areas lie on large ones, and strong lines on weak ones.

    Widths are multiples of `unit`, in the screen's pixels.
    """
    parts, feature = parts_on_screen(geometries_map, view)
    step: Ints = np.rint(shares[feature] * _STEPS).astype(int)
    levels = [(each / _STEPS, parts[step == each]) for each in np.unique(step).tolist()]
    size = shapely.area(parts)
    for row in np.argsort(-size)[: np.count_nonzero(size)]:
        color = ramp(shares[feature[row]])
        painter.setPen(sheer_pen(color.darker(140).name(), 0.8 * unit, 0.8))
        painter.setBrush(color)
        for path in area_paths(parts[[row]]):
            painter.drawPath(path)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # The casing keeps pale yellow apart from pale grey.
    for cased in (True, False):
        for share, own in levels:
            width = (2.5 + 6 * share) * unit
            painter.setPen(pen("#7b7466", width + 1.2 * unit) if cased else pen(ramp(share).name(), width))
            for path in line_paths(own):
                painter.drawPath(path)
    for share, own in levels:
        painter.setPen(pen(INK, 0.8 * unit))
        painter.setBrush(ramp(share))
        radius = (3.5 + 5 * share) * unit
        for x, y in point_positions(own):
            painter.drawEllipse(QPointF(x, y), radius, radius)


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
