"""A file's gaze on the screen, as the answers so far would place it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from gazeway.core.arrays import Bools, Floats
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.gui import theme
from gazeway.gui.widgets import ShrinkingLabel, set_role, vbox
from gazeway.importers.positions import screen_px_of_some
from gazeway.importers.preview import Preview
from gazeway.importers.recording import Imported

_MARGIN_PX = 12
_WORDS_FOR_LACK = {
    "position_unit": "Choose what the positions are in.",
    "origin": "Choose where positions count from.",
}


class _Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The gaze on the screen")
        self.setMinimumHeight(100)
        self.size_px: tuple[int, int] | None = None
        self.xy_px: Floats = np.empty((0, 2))
        self.instead = ""

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), theme.color("canvas"))
            if not self.size_px:
                painter.setPen(theme.color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(12, 0, -12, 0), flags, self.instead)
                return
            room = np.array([self.width(), self.height()])
            scale = ((room - 2 * _MARGIN_PX) / self.size_px).min()
            corner = (room - scale * np.array(self.size_px)) / 2
            painter.setPen(theme.color("muted"))
            painter.setBrush(theme.color("panel"))
            painter.drawRect(QRectF(*corner, *(room - 2 * corner)))
            # Gaze far off the screen stays in sight, at the edge.
            points = np.clip(corner + self.xy_px * scale, 3, room - 3)
            off = is_off_screen(self.xy_px, self.size_px)
            for chosen, name in ((~off, "accent"), (off, "danger")):
                color = theme.color(name)
                color.setAlpha(70 if len(points) > 500 else 160)
                painter.setPen(QPen(color, 3, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in points[chosen].tolist()]))


def is_off_screen(xy_px: Floats, size_px: tuple[int, int]) -> Bools:
    return np.asarray(((xy_px < 0) | (xy_px > size_px)).any(axis=1))


class GazePreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(300)
        self.plot, self.quality, self.people = _Plot(), ShrinkingLabel(), ShrinkingLabel(role="muted")
        column = vbox(self, spacing=3)
        column.addWidget(self.plot, 1)
        column.addWidget(self.quality)
        column.addWidget(self.people)

    def show_gaze(self, preview: Preview | None, given: Mapping[str, Any]) -> None:
        """`given` holds fields of Answers that win over the file."""
        plot = self.plot
        plot.size_px, plot.instead, off_share = None, "No gaze to show.", 0.0
        if preview:
            gaze = preview.gaze
            gaze = replace(
                gaze, unit=given.get("position_unit", gaze.unit), origin=given.get("origin", gaze.origin)
            )
            lacks = [
                words for name, words in _WORDS_FOR_LACK.items() if name in set(gaze.unsaid) - set(given)
            ]
            plot.instead = lacks[0] if lacks else "Give the screen's size to see the gaze on it."
            if not lacks and (screen := _screen(gaze, given)):
                xy_px = screen_px_of_some(gaze, screen)
                plot.size_px, plot.xy_px = screen.size_px, xy_px[np.isfinite(xy_px).all(axis=1)]
                off_share = float(is_off_screen(plot.xy_px, screen.size_px).sum() / max(len(plot.xy_px), 1))
        place = (
            "in the scene video"
            if preview and preview.gaze.scene
            else f"{off_share:.0%} off screen" * (off_share >= 0.01)
        )
        self.quality.setText(" · ".join(filter(None, [preview.quality if preview else "", place])))
        set_role(self.quality, "warning" if off_share > 0.25 else "")
        self.people.setText(preview.people if preview else "")
        plot.update()


def _screen(gaze: Imported, given: Mapping[str, Any]) -> Screen | None:
    """None until it is known as far as the positions' unit needs it."""
    if gaze.scene:
        return Screen(gaze.scene.camera.width_px, gaze.scene.camera.height_px)
    size_px, size_mm, distance_mm = (
        given.get(name) or getattr(gaze, name) for name in ("screen_px", "screen_mm", "distance_mm")
    )
    if gaze.unit not in ("mm", "cm", "deg"):
        size_mm, distance_mm = (1, 1), 1
    if not (size_px and size_mm and distance_mm):
        return None
    try:
        return Screen(size_px[0], size_px[1], size_mm[0], size_mm[1], distance_mm)
    except GazewayError:
        return None  # It is still being typed, or importing will say what is wrong.
