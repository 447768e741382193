"""Lanes over the trial's time, with a playhead to drag."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    qGray,
)
from PySide6.QtWidgets import QToolTip

from gazeway.gui import theme
from gazeway.gui.analyze.drafts import ShiftDraft
from gazeway.gui.analyze.kinds import kind_on_show
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.replay.lanes import Lane, Stretch, trial_lanes
from gazeway.gui.widgets import plain_tooltip
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay_marks import EDIT_COLOR, INK, PAPER, SELECTION_COLOR, sheer

_AXIS_HEIGHT = 20
_PADDING = 12
# A label that must be cut shorter than this says nothing.
_LEAST_LABEL_WIDTH = 56
_LEFT = Qt.MouseButton.LeftButton


class _TimeBox(pg.ViewBox):  # type: ignore[misc]
    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        """The left button scrubs, so the others pan."""
        event.accept()
        self.translateBy(x=(self.mapToView(event.lastPos()) - self.mapToView(event.pos())).x())


class LaneView(pg.GraphicsView):  # type: ignore[misc]
    """Its axis counts seconds from the trial's start. Lanes are painted once for each zoom, and kept."""

    filled = Signal()

    def __init__(self, model: Model) -> None:
        super().__init__(background=None)
        self._model = model
        self.lanes: list[Lane] = []
        # Of each lane, and last the foot of the lowest.
        self._tops = [0]
        self._picking = False
        self._trial: object = None
        self._start_ms = 0.0
        self._kept: tuple[object, QPixmap] = None, QPixmap()
        self.box = _TimeBox(enableMenu=False, defaultPadding=0)
        self.box.setMouseEnabled(y=False)
        self.box.disableAutoRange()
        self.addItem(self.box)
        self._axis = pg.AxisItem("bottom")
        self.box.sigRangeChanged.connect(self._redraw)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setAccessibleName("Timeline")
        model.watch("inspection learned intervals", self._fill)
        model.watch("playhead_ms selected", self._keep_in_view)
        model.watch("playhead_ms selected highlight phase trail_ms draft", self._redraw)

    def x_at(self, t_ms: float) -> float:
        (first_s, last_s), area = self.box.state["viewRange"][0], self.box.geometry()
        return float(
            area.left() + ((t_ms - self._start_ms) / 1000 - first_s) / (last_s - first_s) * area.width()
        )

    def track(self, row: int) -> QRectF:
        area = self.box.geometry()
        return QRectF(area.left(), self._tops[row] + 1, area.width(), self.lanes[row].height - 2)

    def _time_at(self, at: QPointF) -> float:
        return float(self._start_ms + 1000 * self.box.mapSceneToView(at).x())

    def _fill(self) -> None:
        state = self._model.state
        inspection = state.inspection
        listing = state.listings.get(inspection.key.path) if inspection else None
        self.lanes = []
        if inspection and listing:
            self.lanes = trial_lanes(inspection, listing, kind_on_show(state).lanes(inspection, state))
        self._tops = [0, *accumulate(lane.height for lane in self.lanes)]
        self.filled.emit()
        self._kept = None, QPixmap()
        self.setFixedHeight(self._tops[-1] + _AXIS_HEIGHT + 2)
        self._place_box()
        if inspection and inspection.key != self._trial:
            trial = inspection.result.trial
            self._trial, self._start_ms = inspection.key, trial.start_ms
            length_s = max((trial.end_ms - trial.start_ms) / 1000, 0.1)
            self.box.setLimits(xMin=0, xMax=length_s, minXRange=0.1)
            self.box.setXRange(0, length_s)
        self._redraw()

    def _place_box(self) -> None:
        widths = (self.fontMetrics().horizontalAdvance(lane.title) for lane in self.lanes)
        left = max(widths, default=0) + 2 * _PADDING
        self.box.setGeometry(QRectF(left, 0, max(self.width() - left - _PADDING, 1), self.height()))

    def _keep_in_view(self) -> None:
        state = self._model.state
        t_ms = state.playhead_ms
        if t_ms is None and state.inspection and state.selected is not None:
            t_ms = state.inspection.result.fixations.start_ms[state.selected]
        first_s, last_s = self.box.state["viewRange"][0]
        if t_ms is not None and not first_s <= (t_s := (t_ms - self._start_ms) / 1000) <= last_s:
            # A replay turns a page; a drag past the edge creeps.
            self.box.translateBy(x=t_s - (first_s if state.playing or t_s < first_s else last_s))

    def _redraw(self, *_: object) -> None:
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event:
            self._place_box()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != _LEFT:
            super().mousePressEvent(event)
        elif event.position().x() >= self.box.geometry().left() - _PADDING:
            # A drag that begins on an interval goes on picking intervals; any other scrubs.
            self._picking = self._pick(event.position())
            if self._picking:
                return
            stretch = self._stretch_at(event.position())
            if stretch and stretch.fixation in self._model.state.fixations():
                if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and stretch.fixation is not None:
                    self._picking = True
                    self._model.stretch_to(stretch.fixation)
                    return
                self._model.change(selected=stretch.fixation)
            self._model.seek(self._time_at(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & _LEFT:
            super().mouseMoveEvent(event)
        elif self._picking:
            self._pick(event.position())
        else:
            self._model.seek(self._time_at(event.position()))

    def _pick(self, at: QPointF) -> bool:
        stretch, (start_ms, end_ms) = self._stretch_at(at), self._model.state.span_ms
        if not (stretch and stretch.highlight and stretch.end_ms > start_ms and stretch.start_ms < end_ms):
            return False
        self._model.change(selected=None)
        self._model.light(stretch.highlight)
        return True

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        stretch = self._stretch_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), plain_tooltip(stretch.tip if stretch else ""), self)
        return True

    def _stretch_at(self, at: QPointF) -> Stretch | None:
        row = bisect_right(self._tops, at.y()) - 1
        for stretch in reversed(self.lanes[row].stretches if 0 <= row < len(self.lanes) else []):
            reach = 5 if stretch.start_ms == stretch.end_ms else 0
            if self.x_at(stretch.start_ms) - reach <= at.x() <= self.x_at(stretch.end_ms) + reach:
                return stretch
        return None

    def _band(self, start_ms: float, end_ms: float) -> QRectF:
        left = self.x_at(start_ms)
        return QRectF(left, 0, max(self.x_at(end_ms) - left, 1), self._tops[-1])

    def paintEvent(self, event: QPaintEvent) -> None:
        # Brings up to date the transform through which pyqtgraph reads the mouse.
        self.box.prepareForPaint()
        state = self._model.state
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._lanes_picture())
            if state.inspection is None:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self.box.geometry().adjusted(-5, 0, 5, 0))
            trial, (start_ms, end_ms) = state.inspection.result.trial, state.playable_ms
            for outside_ms in ((trial.start_ms, start_ms), (end_ms, trial.end_ms)):
                if outside_ms[0] < outside_ms[1]:
                    painter.fillRect(self._band(*outside_ms), sheer(theme.color("panel"), 0.7))
            if state.selected is not None:
                fixations = state.inspection.result.fixations
                painter.setPen(pen(theme.color("text").name(), 1.5))
                band = self._band(fixations.start_ms[state.selected], fixations.end_ms[state.selected])
                painter.drawRect(band.adjusted(-1, 1, 1, 0))
            if isinstance(draft := state.draft, ShiftDraft):
                fixations = state.inspection.result.fixations
                band = self._band(fixations.start_ms[draft.first], fixations.end_ms[draft.last])
                painter.fillRect(band, sheer(EDIT_COLOR, 0.22))
            if state.highlight and state.highlight.span_ms:
                self._paint_highlight(painter, self._band(*state.highlight.span_ms))
            if state.playhead_ms is not None:
                band = self._band(*state.trail_span_ms)
                painter.fillRect(band, sheer(theme.color("accent"), 0.16))
                painter.setPen(pen(theme.color("danger").name(), 2))
                painter.setBrush(theme.color("danger"))
                painter.drawLine(band.topRight(), band.bottomRight())
                painter.drawEllipse(band.bottomRight(), 3.5, 3.5)

    def _paint_highlight(self, painter: QPainter, band: QRectF) -> None:
        """Its time across all lanes, which shows what it holds and what holds it, and a frame in its own."""
        painter.setPen(pen(theme.color("text").name(), 1))
        painter.drawRect(band)
        for row, lane in enumerate(self.lanes):
            if any(stretch.highlight is self._model.state.highlight for stretch in lane.stretches):
                for stroke in (pen(INK, 4), pen(SELECTION_COLOR, 2)):
                    painter.setPen(stroke)
                    painter.drawRect(QRectF(band.left(), self._tops[row], band.width(), lane.height))

    def _lanes_picture(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        key = self.size(), ratio, tuple(self.box.state["viewRange"][0]), theme.color("panel").rgb()
        if key != self._kept[0]:
            picture = QPixmap(self.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(theme.color("panel"))
            with QPainter(picture) as painter:
                painter.setFont(self.font())
                self._paint_axis(painter)
                for row, lane in enumerate(self.lanes):
                    self._paint_lane(painter, lane, self.track(row))
            self._kept = key, picture
        return self._kept[1]

    def _paint_axis(self, painter: QPainter) -> None:
        top = self._tops[-1]
        first_s, last_s = self.box.state["viewRange"][0]
        for t_s in self._axis.tickValues(first_s, last_s, self.box.width())[0][1]:
            x = self.x_at(self._start_ms + 1000 * t_s)
            painter.setPen(theme.color("muted"))
            painter.drawLine(QPointF(x, top), QPointF(x, top + 3))
            text = f"{round(t_s, 3):g} s"
            width = self.fontMetrics().horizontalAdvance(text)
            painter.drawText(
                QPointF(min(x - width / 2, self.width() - width - 2), top + _AXIS_HEIGHT - 3), text
            )

    def _paint_lane(self, painter: QPainter, lane: Lane, track: QRectF) -> None:
        middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
        painter.setPen(theme.color("muted"))
        painter.drawText(QRectF(_PADDING, track.top(), track.left(), track.height()), middle, lane.title)
        painter.fillRect(track, theme.color("window"))
        remark = self.fontMetrics().elidedText(
            lane.remark, Qt.TextElideMode.ElideRight, int(track.width()) - 5
        )
        painter.drawText(track.adjusted(5, 0, 0, 0), middle, remark)
        written = QRectF()
        for stretch in lane.stretches:
            left, right = self.x_at(stretch.start_ms), self.x_at(stretch.end_ms)
            if right < track.left() - 1 or left > track.right() + 1:
                continue
            color = QColor(stretch.color) if stretch.color.startswith("#") else theme.color(stretch.color)
            top, foot = (
                track.bottom() - track.height() * up for up in (stretch.base + stretch.height, stretch.base)
            )
            # Where stretches crowd, a gap between them would leave more gap than colour.
            gap = 1 if right - left > 4 else 0
            bar = QRectF(QPointF(left, top), QPointF(max(right - gap, left + 1), foot)) & track
            room = bar.adjusted(5, 0, 0, 0)
            side = Qt.AlignmentFlag.AlignLeft
            if stretch.start_ms == stretch.end_ms:
                bar = QRectF(left - 1.5, track.top(), 3, track.height())
                room = QRectF(left + 5, track.top(), 180, track.height())
                if room.right() > track.right():
                    room.moveRight(left - 5)
                    side = Qt.AlignmentFlag.AlignRight
            painter.fillRect(bar, color)
            needed = min(self.fontMetrics().horizontalAdvance(stretch.label), _LEAST_LABEL_WIDTH)
            is_taken = stretch.start_ms == stretch.end_ms and room.intersects(written)
            if stretch.label and room.width() > needed and not is_taken:
                ink = QColor(INK if qGray(color.rgb()) > 125 else PAPER)
                painter.setPen(ink if stretch.color.startswith("#") else theme.color("text"))
                text = self.fontMetrics().elidedText(
                    stretch.label, Qt.TextElideMode.ElideRight, int(room.width())
                )
                written = painter.boundingRect(room, middle | side, text)
                painter.drawText(room, middle | side, text)
