"""The scene camera's picture, with the markers, the screen's outline and the gaze on it."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gazeway.core.markers import MARKER_PLACES
from gazeway.core.view import Point
from gazeway.gui import theme
from gazeway.gui.record.mirror import largest_fit
from gazeway.rendering.canvas import gray_image
from gazeway.rendering.scene import paint_findings

if TYPE_CHECKING:
    from gazeway.recording.scene import SceneView

# On a grey picture, whatever the window's scheme.
_MISSING = QColor("#ff4b3e")


class ScenePicture(QWidget):
    """The scene camera's newest frame.

    Found markers are painted over, or the scene camera might find them here too.
    """

    def __init__(self, *, outlined: bool = True) -> None:
        super().__init__()
        self._outlined = outlined
        self.setMinimumSize(240, 160)
        self.view: SceneView | None = None
        self._gaze_px: Point | None = None

    @property
    def missing(self) -> list[str]:
        """The places of the markers that the picture lacks."""
        corners_px = self.view.corners_scene_px if self.view else np.full(4, np.nan)
        return [place for place, each in zip(MARKER_PLACES, corners_px, strict=True) if np.isnan(each).any()]

    def show_view(self, view: "SceneView | None", gaze_scene_px: Point | None) -> None:
        if view is not self.view:
            self.view, self._gaze_px = view, gaze_scene_px
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            if self.view is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No scene video")
                return
            gray = np.ascontiguousarray(self.view.frame.gray)
            image = gray_image(gray)
            rect = largest_fit(image.size(), self)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.drawImage(rect, image)
            painter.setClipRect(rect)
            self._paint_findings(painter, self.view, rect)

    def _paint_findings(self, painter: QPainter, view: "SceneView", rect: QRectF) -> None:
        outline_px = view.outline_scene_px if self._outlined else None
        gaze_px = np.array(self._gaze_px) if self._gaze_px else None
        paint_findings(painter, rect, view.frame.gray.shape[1], view.corners_scene_px, outline_px, gaze_px)
        for place in self.missing:
            # In the picture's corner, since nobody knows where a missing marker is.
            text = f"{place.capitalize()} missing"
            label = QRectF(
                0, 0, self.fontMetrics().horizontalAdvance(text) + 12, self.fontMetrics().height() + 6
            )
            label.moveLeft(rect.left() if "left" in place else rect.right() - label.width())
            label.moveTop(rect.top() if "top" in place else rect.bottom() - label.height())
            painter.fillRect(label, _MISSING)
            painter.setPen(Qt.GlobalColor.black)
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)
