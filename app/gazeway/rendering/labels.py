"""Draw a map's placed labels: each name's outlines, bent along its curve, over a halo."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, qGray

from gazeway.core.arrays import Objects
from gazeway.core.view import View
from gazeway.rendering.canvas import font, pen
from gazeway.rendering.palette import Palette
from gazeway.rendering.shapes import elements_of, path_from
from gazeway.stimuli.labels import LINE_EM, labels_shown, on_curves, room_em
from gazeway.stimuli.maps import Layer, MapStimulus
from gazeway.stimuli.symbols import classified_by, stated_colors

# Outlines are made once, at this size.
_EM = 100
_BASELINE_EM = 0.34  # below a line's middle
_HALO_EM = 0.27
_DARK, _LIGHT = "#1b1e24", "#ffffff"


def paint_labels(painter: QPainter, stimulus: MapStimulus, view: View, palette: Palette) -> None:
    if not (labels := stimulus.labels):
        return
    shown = labels_shown(stimulus, view)
    fills = {index: _fills(stimulus.layers[index]) for index in np.unique(labels.layer)}
    for index, curve_px in zip(shown.index.tolist(), shown.curves_px, strict=True):
        layer, size_px = stimulus.layers[labels.layer[index]], float(labels.size_px[index])
        elements = _outlines(labels.texts[index], italic=layer.style == "water").copy()
        along_px, below_px = np.asarray(elements["xy"], float).T * size_px / _EM
        elements["xy"] = on_curves(curve_px[None], along_px / (labels.width_px[index] / 2), below_px[None])[0]
        if len(elements):
            ink, halo = _inks(layer, fills[labels.layer[index]][labels.row[index]], palette)
            letters = path_from(elements)
            painter.strokePath(letters, pen(halo, _HALO_EM * size_px))
            painter.fillPath(letters, QColor(ink))


def _fills(layer: Layer) -> Objects:
    """For each feature, its class's colour if it is an area whose name stands on that, or else None."""
    if not classified_by(layer, "color") or classified_by(layer, "size"):
        return np.full(len(layer), None)
    return np.where(shapely.get_dimensions(layer.geometries) == 2, stated_colors(layer), np.array(None))


def _inks(layer: Layer, fill: str | None, palette: Palette) -> tuple[str, str]:
    """The colours of a name and of its halo."""
    if fill and not layer.label_color:
        return _LIGHT if _is_dark(fill) else _DARK, fill
    ink = layer.label_color or (palette.water_ink if layer.style == "water" else palette.label_ink)
    return ink, _LIGHT if _is_dark(ink) else _DARK


def _is_dark(color: str) -> bool:
    return qGray(QColor(color).rgb()) < 128


@lru_cache(maxsize=4096)
def _outlines(text: str, *, italic: bool) -> NDArray[Any]:
    """The elements of a path about the text's middle. A font too wide for its room is narrowed."""
    lettering, lines, path = font(_EM, italic=italic), text.split("\n"), QPainterPath()
    widths = [QFontMetricsF(lettering).horizontalAdvance(line) for line in lines]
    for row, (line, width) in enumerate(zip(lines, widths, strict=True)):
        baseline = ((row - (len(lines) - 1) / 2) * LINE_EM + _BASELINE_EM) * _EM
        path.addText(QPointF(-width / 2, baseline), lettering, line)
    elements = elements_of(path)
    elements["xy"] *= min(1, max(room_em(text), 1) * _EM / max(*widths, 1)), 1
    return elements
