"""A legend that wraps to its width."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gazeway.gui import theme
from gazeway.rendering.overlay_marks import LegendEntry, layout_legend, paint_legend


class LegendView(QWidget):
    def __init__(self, entries: Callable[[], list[LegendEntry]]) -> None:
        super().__init__()
        self.entries = entries
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def refresh(self) -> None:
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        boxes = layout_legend(self.entries(), self.font(), width)
        return round(boxes[-1].bottom()) if boxes else self.fontMetrics().height() + 6

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_legend(painter, self.entries(), self.width(), theme.color("text"))
