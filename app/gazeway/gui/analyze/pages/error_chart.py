"""The tracker's error over a session, with its slips, as a chart."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from gazeway.core.text import counted, minutes_text
from gazeway.gui import theme
from gazeway.matching.route.session_error import ErrorCourse
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay_marks import sheer

_MOST_SLIPS_NAMED = 4


def course_text(course: ErrorCourse) -> str:
    """The chart in words."""
    times = ", ".join(minutes_text(round(t_ms / 1000)) for t_ms in course.slips_ms[:_MOST_SLIPS_NAMED])
    more = " and later" * (len(course.slips_ms) > _MOST_SLIPS_NAMED)
    slips = f"{counted(len(course.slips_ms), 'slip')}, at {times}{more}" if times else "No slip was found"
    return (
        f"Estimated tracker error, beyond the validations’ corrections: typically "
        f"{np.median(course.size_deg):.2f}°, at most {course.size_deg.max():.2f}°. {slips}."
    )


class ErrorChart(QWidget):
    """A dot for each piece of evidence, a band for the uncertainty, and the trial on show shaded."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(116)
        self.setAccessibleName("Tracker error over the session")
        self.course: ErrorCourse | None = None
        self._trial_ms = (0.0, 0.0)
        self._axis = pg.AxisItem("left")

    def show_course(self, course: ErrorCourse, trial_ms: tuple[float, float]) -> None:
        self.course, self._trial_ms = course, trial_ms
        self.setAccessibleDescription(course_text(course))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (course := self.course) is None:
            return
        line, left = self.fontMetrics().height(), self.fontMetrics().horizontalAdvance("10.0°") + 18
        area = QRectF(left, line / 2, self.width() - left - 24, self.height() - 1.5 * line - 12)
        last_ms = max(course.t_ms.max(), self._trial_ms[1], 1000.0)
        low_deg, high_deg = (course.size_deg - course.spread_deg).clip(0), course.size_deg + course.spread_deg
        top_deg = max(1.05 * high_deg.max(), 1.0)

        def at(t_ms: float, size_deg: float) -> QPointF:
            return area.bottomLeft() + QPointF(
                area.width() * t_ms / last_ms, -area.height() * size_deg / top_deg
            )

        with QPainter(self) as painter:
            shown = QRectF(at(self._trial_ms[0], top_deg), at(self._trial_ms[1], 0))
            painter.fillRect(shown, sheer(theme.color("muted"), 0.15))
            for size_deg in self._axis.tickValues(0, top_deg, area.height())[0][1]:
                if 0 <= size_deg <= top_deg:
                    painter.setPen(theme.color("border"))
                    painter.drawLine(at(0, size_deg), at(last_ms, size_deg))
                    painter.setPen(theme.color("muted"))
                    box = QRectF(0, at(0, size_deg).y() - line / 2, left - 6, line)
                    painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{round(size_deg, 2) + 0:g}°")
            steps_s = (5, 10, 30, 60, 120, 300, 600, 1800)
            step_s = next((each for each in steps_s if each * 1000 / last_ms * area.width() > 70), 3600)
            for t_ms in np.arange(0, last_ms, step_s * 1000):
                box = QRectF(at(t_ms, 0) + QPointF(-30, 3), at(t_ms, 0) + QPointF(30, 3 + line))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, minutes_text(t_ms / 1000))

            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            accent = theme.color("accent")
            for rows in np.split(np.arange(len(course.t_ms)), np.searchsorted(course.t_ms, course.breaks_ms)):
                low, middle, high = (
                    list(map(at, course.t_ms[rows], each[rows]))
                    for each in (low_deg, course.size_deg, high_deg)
                )
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(sheer(accent, 0.18))
                painter.drawPolygon(QPolygonF(high + low[::-1]))
                painter.setBrush(accent)
                for point in middle:
                    painter.drawEllipse(point, 2.5, 2.5)
                painter.setPen(pen(accent.name(), 1.5))
                painter.drawPolyline(QPolygonF(middle))
            painter.setPen(pen(theme.color("danger").name(), 1.5, (4, 3)))
            for t_ms in course.slips_ms:
                painter.drawLine(at(t_ms, 0), at(t_ms, top_deg))
                painter.drawText(at(t_ms, top_deg) + QPointF(5, line * 0.7), "Slip")
