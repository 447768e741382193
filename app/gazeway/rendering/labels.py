"""Draw a map's placed labels: each name's outlines, bent along its curve, over a halo."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath

from gazeway.core.view import View
from gazeway.rendering.canvas import font, pen
from gazeway.rendering.palette import Palette
from gazeway.rendering.shapes import elements_of, path_from
from gazeway.stimuli.labels import LINE_EM, labels_shown, on_curves, room_em
from gazeway.stimuli.maps import MapStimulus

# Outlines are made once, at this size.
_EM = 100
_BASELINE_EM = 0.34  # below a line's middle
_HALO_EM = 0.27


def paint_labels(painter: QPainter, stimulus: MapStimulus, view: View, palette: Palette) -> None:
    if not (labels := stimulus.labels):
        return
    shown = labels_shown(stimulus, view)
    for index, curve_px in zip(shown.index.tolist(), shown.curves_px, strict=True):
        layer, size_px = stimulus.layers[labels.layer[index]], float(labels.size_px[index])
        is_water = layer.style == "water"
        elements = _outlines(labels.texts[index], italic=is_water).copy()
        along_px, below_px = np.asarray(elements["xy"], float).T * size_px / _EM
        elements["xy"] = on_curves(curve_px[None], along_px / (labels.width_px[index] / 2), below_px[None])[0]
        if len(elements):
            letters = path_from(elements)
            ink = QColor(layer.label_color or (palette.water_ink if is_water else palette.label_ink))
            painter.strokePath(
                letters, pen("#1b1e24" if ink.lightnessF() > 0.6 else "#ffffff", _HALO_EM * size_px)
            )
            painter.fillPath(letters, ink)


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
