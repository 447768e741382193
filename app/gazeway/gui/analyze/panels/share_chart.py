"""The share of gaze on the chosen item over time, as a small chart."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gazeway.gui import theme
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay_marks import sheer


class ShareChart(QWidget):
    """A bar for each bin, over seconds that count up to the choice at 0."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(120)
        self.setAccessibleName("Share of gaze on the chosen item")
        self.bins = pd.DataFrame()
        self._even_share = 0.0
        self._axis = pg.AxisItem("bottom")

    def show_bins(self, bins: pd.DataFrame, items: int) -> None:
        """`bins` as `share_on_item` gives them."""
        self.bins, self._even_share = bins, 1 / items
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.bins.empty:
            return
        line, left = self.fontMetrics().height(), self.fontMetrics().horizontalAdvance("100 %") + 6
        area = QRectF(left, line / 2, self.width() - left - 12, self.height() - 1.5 * line - 4)
        edges_s = (self.bins[["start_ms", "end_ms"]].to_numpy() - self.bins["end_ms"].max()) / 1000
        first_s = edges_s.min()

        def at(t_s: float, share: float) -> QPointF:
            return QPointF(area.right() - area.width() * t_s / first_s, area.bottom() - area.height() * share)

        with QPainter(self) as painter:
            for share in (0, 0.5, 1):
                painter.setPen(theme.color("border"))
                painter.drawLine(at(first_s, share), at(0, share))
                painter.setPen(theme.color("muted"))
                box = QRectF(0, at(0, share).y() - line / 2, left - 5, line)
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{100 * share:.0f} %")
            for t_s in self._axis.tickValues(first_s, 0, area.width() / 2)[0][1]:
                if first_s <= t_s <= 0:
                    box = QRectF(at(t_s, 0) + QPointF(-30, 3), at(t_s, 0) + QPointF(30, 3 + line))
                    text = f"{round(t_s, 3) + 0:g} s".replace("-", "−")
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
            for (start_s, end_s), share in zip(edges_s, np.nan_to_num(self.bins["share"]), strict=True):
                bar = QRectF(at(start_s, share), at(end_s, 0)).adjusted(0, 0, -1, 0)
                painter.fillRect(bar, sheer(theme.color("good"), 0.85))
            painter.setPen(pen(theme.color("text").name(), 1, (3, 3)))
            painter.drawLine(at(first_s, self._even_share), at(0, self._even_share))
