"""Draw, select, move and reshape AOIs with the mouse and the keyboard."""

from contextlib import suppress
from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.gui import theme
from gazeway.gui.aois import drags
from gazeway.gui.aois.document import Document
from gazeway.gui.aois.drags import Drag, Guides, Pointer
from gazeway.gui.aois.name_box import NameBox
from gazeway.gui.aois.surface import Surface, box_around
from gazeway.gui.aois.view import StimulusView
from gazeway.gui.keys import ARROWS, ENTER_KEYS
from gazeway.rendering.aois import paint_aois
from gazeway.rendering.canvas import pen, rect
from gazeway.rendering.overlay_marks import INK, PAPER, polyline, sheer
from gazeway.stimuli.aois import Frame, Shape

Tool = Shape | Literal["select"]

_Button, _Cursor, _Key, _Modifier = Qt.MouseButton, Qt.CursorShape, Qt.Key, Qt.KeyboardModifier
# In the widget's pixels.
_GRAB, _SNAP, _HANDLE = 7, 5, 3.5
# In the order of BOX_HANDLES.
_HANDLE_CURSORS = (
    *(_Cursor.SizeFDiagCursor, _Cursor.SizeBDiagCursor, _Cursor.SizeBDiagCursor, _Cursor.SizeFDiagCursor),
    *(_Cursor.SizeVerCursor, _Cursor.SizeVerCursor, _Cursor.SizeHorCursor, _Cursor.SizeHorCursor),
)


class AOICanvas(StimulusView):
    """The stimulus on which AOIs are drawn.

    With any tool, a drag on what is selected moves or reshapes it, and a click selects.
    """

    # What the hand can do next has changed.
    mode_changed = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setAccessibleName("The stimulus with its AOIs")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self._document = document
        self.tool: Tool = "rectangle"
        # What a new shape is fixed to.
        self.frame: Frame = "screen"
        # Of the polygon that is being drawn.
        self.corners_px: list[Floats] = []
        self._pointer = Pointer(np.zeros(2))
        self._hovered: int | None = None
        self._pressed: tuple[QPointF, Pointer, Qt.MouseButton] | None = None
        self._drag: Drag | None = None
        self._last_at = QPointF()
        self._panning = self._holds_space = self._is_new = False
        self._band_px: Floats | None = None
        self._naming_step: object = None
        self.name_box = NameBox(self)
        self.name_box.named.connect(self._take_name)
        self.view_changed.connect(self.name_box.finish)
        document.watch(self.update)

    def take_tool(self, tool: Tool) -> None:
        self.settle()
        self.tool = tool
        if tool != "select":
            self._document.select(())
        self.setFocus()
        self.mode_changed.emit()

    def settle(self) -> None:
        """Take a name that is being typed, and drop a shape that is half drawn."""
        self.name_box.finish()
        self.corners_px, self._pressed, self._drag, self._band_px = [], None, None, None
        self._panning = self._is_new = False
        self._hovered = None
        self._document.drop_tried()

    def ask_name(self, step: object = None) -> None:
        if self.surface and (chosen := self._document.chosen):
            self.reveal(box_px := self.surface.box_px(chosen))
            self._naming_step = step
            self.name_box.ask(chosen[0].name, rect(self.on_widget(box_px)) & QRectF(self.rect()))
            self.mode_changed.emit()

    def add_in_middle(self) -> None:
        """Make a shape without the mouse."""
        if self.surface:
            shape: Shape = "rectangle" if self.tool == "select" else self.tool
            corners = [(-1, 1), (0, -1), (1, 1)] if shape == "polygon" else [(-1, -1), (1, 1)]
            middle_px = np.clip(
                self.on_screen(QRectF(self.rect()).center()), *self.surface.reach_px(self.frame)
            )
            self._add(shape, middle_px + np.multiply(corners, (60, 40)) / self.zoom)

    def finish_polygon(self) -> None:
        if len(self.corners_px) > 2:
            self._add("polygon", np.array(self.corners_px))

    def take_back_corner(self) -> bool:
        """Remove the polygon's last corner. False if no polygon is being drawn."""
        had_corner, self.corners_px = bool(self.corners_px), self.corners_px[:-1]
        self.update()
        self.mode_changed.emit()
        return had_corner

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.name_box.finish()
        if self.surface and self._pressed is None:
            self._last_at = event.position()
            self._pressed = event.position(), self._read(event), event.button()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.surface is None:
            return
        self._pointer, at = self._read(event), event.position()
        if self._pressed is None:
            self._hover(self.surface)
            return
        start_at, start, button = self._pressed
        if not (self._drag or self._panning):
            if (at - start_at).manhattanLength() < QApplication.startDragDistance() / 2:
                return
            self._panning = button != _Button.LeftButton or self._holds_space
            self._drag = None if self._panning else self._begin_drag(self.surface, start)
        if self._panning:
            self.setCursor(_Cursor.ClosedHandCursor)
            self.pan_by(at - self._last_at)
            self._last_at = at
        elif self._drag:
            # A shape that would enclose nothing stays as it last was.
            with suppress(GazewayError):
                self._drag(self._pointer)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.surface is None or self._pressed is None or event.button() != self._pressed[2]:
            return
        was_dragged, is_new, band_px = self._drag or self._panning, self._is_new, self._band_px
        self._pressed, self._drag, self._band_px, self._panning, self._is_new = None, None, None, False, False
        self._pointer, document = self._read(event), self._document
        adds = bool(event.modifiers() & (_Modifier.ShiftModifier | _Modifier.ControlModifier))
        if band_px is not None:
            document.select([*(document.selected if adds else ()), *drags.enclosed(document, band_px)])
        elif is_new:
            if document.keep_tried(step := object()):
                self.ask_name(step)
        elif was_dragged:
            document.keep_tried()
        elif event.button() == _Button.LeftButton:
            self._click(self.surface, adds)
        elif event.button() == _Button.RightButton:
            self._right_click(self.surface, event.globalPosition().toPoint())
        self._hover(self.surface)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == _Button.LeftButton and self.corners_px:
            self.finish_polygon()
        elif event.button() == _Button.LeftButton and self._hovered in self._document.selected:
            self.ask_name()
        else:
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._holds_space = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key())
        if key == _Key.Key_Escape:
            is_busy = self.corners_px or self._drag
            self.settle()
            self._document.select(self._document.selected if is_busy else ())
        elif key == _Key.Key_Space:
            self._holds_space = True
            self.setCursor(_Cursor.OpenHandCursor)
        elif self._drag:
            return
        elif key in ENTER_KEYS:
            (self.finish_polygon if self.corners_px else self.ask_name)()
        elif key in ARROWS and self.surface:
            self._nudge(self.surface, np.array(ARROWS[key], float), event.modifiers())
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == _Key.Key_Space and not event.isAutoRepeat():
            self._holds_space = False
            self.unsetCursor()

    def paint_over(self, painter: QPainter, surface: Surface) -> None:
        aois, selected = self._document.shown
        outlines = [self.on_widget(surface.outline_px(aoi)) for aoi in aois]
        paint_aois(
            painter,
            aois,
            outlines,
            {*selected, -1 if self._hovered is None else self._hovered},
            sight=QRectF(self.rect()),
        )
        accent = theme.color("accent")
        if len(selected) == 1:
            aoi = aois[selected[0]]
            corner_count = len(aoi.points) if aoi.shape == "polygon" else None
            self._paint_handles(painter, drags.handles_px(surface, aoi), corner_count)
        elif selected:
            painter.setPen(pen(INK, 1, (4, 3)))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            around = box_around([outlines[index] for index in selected])
            painter.drawRect(rect(around).adjusted(-4, -4, 4, 4))
        painter.setPen(pen(accent.name(), 1.5))
        painter.setBrush(sheer(accent, 0.12))
        if self._band_px is not None:
            painter.drawRect(rect(self.on_widget(self._band_px)).normalized())
        if self.corners_px:
            painter.drawPolygon(polyline(self.on_widget(np.array([*self.corners_px, self._pointer.xy_px]))))
            self._paint_handles(painter, np.array(self.corners_px))

    def _paint_handles(self, painter: QPainter, handles_px: Floats, corner_count: int | None = None) -> None:
        """Those past the corners add one, and are round."""
        painter.setPen(pen(INK, 1))
        painter.setBrush(QColor(PAPER))
        handles = self.on_widget(handles_px)
        for xy in handles[:corner_count]:
            painter.drawRect(rect(np.array([xy - _HANDLE, xy + _HANDLE])))
        for x, y in handles[corner_count or len(handles) :].tolist():
            painter.drawEllipse(QPointF(x, y), 2.5, 2.5)

    def _read(self, event: QMouseEvent) -> Pointer:
        keys = event.modifiers()
        snap_px = 0 if keys & _Modifier.ControlModifier else _SNAP / self.zoom
        return Pointer(self.on_screen(event.position()), snap_px, bool(keys & _Modifier.ShiftModifier))

    def _handle_at(self, surface: Surface, xy_px: Floats) -> int | None:
        if len(chosen := self._document.chosen) != 1 or self.corners_px:
            return None
        # On a small shape the handles leave room to take hold of it.
        reach = min(_GRAB, max(2, np.ptp(surface.box_px(chosen), axis=0).max() * self.zoom / 4))
        apart = np.abs(drags.handles_px(surface, chosen[0]) - xy_px).max(axis=1) * self.zoom
        return int(apart.argmin()) if apart.min() <= reach else None

    def _shape_at(self, surface: Surface, xy_px: Floats) -> int | None:
        return surface.at(self._document.aois, xy_px, _GRAB / 2 / self.zoom)

    def _is_on_selection(self, surface: Surface, xy_px: Floats) -> bool:
        return not self.corners_px and surface.at(self._document.chosen, xy_px, 0) is not None

    def _begin_drag(self, surface: Surface, start: Pointer) -> Drag | None:
        document = self._document
        if (handle := self._handle_at(surface, start.xy_px)) is not None:
            return drags.reshaping(document, handle)
        if self._is_on_selection(surface, start.xy_px):
            return drags.moving(document, start)
        if self.tool == "polygon":
            return None  # a click that slipped
        if self.tool != "select":
            self._is_new = True
            return drags.drawing(document, self.tool, self.frame, start)
        if (index := self._shape_at(surface, start.xy_px)) is not None:
            document.select([index])
            return drags.moving(document, start)

        def stretch_band(pointer: Pointer) -> None:
            self._band_px = np.array([start.xy_px, pointer.xy_px])

        return stretch_band

    def _click(self, surface: Surface, adds: bool) -> None:
        document, xy_px = self._document, self._pointer.xy_px
        if self.tool == "polygon" and not self._is_on_selection(surface, xy_px):
            apart = [np.abs(corner_px - xy_px).max() * self.zoom for corner_px in self.corners_px]
            if len(apart) > 2 and apart[0] <= _GRAB:
                self.finish_polygon()
            elif not apart or apart[-1] > _GRAB / 2:
                self.corners_px.append(Guides(surface, document.aois, self.frame).point(self._pointer))
                document.select(())
        elif self._handle_at(surface, xy_px) is None:
            hit = set() if (index := self._shape_at(surface, xy_px)) is None else {index}
            document.select(hit ^ set(document.selected) if adds else hit)

    def _right_click(self, surface: Surface, at: QPoint) -> None:
        document, xy_px = self._document, self._pointer.xy_px
        if self.take_back_corner():
            return
        handle = self._handle_at(surface, xy_px)
        if handle is not None and len(points := document.chosen[0].points) > max(3, handle):
            points_px = np.delete(surface.outline_px(document.chosen[0]), handle % len(points), axis=0)
            with suppress(GazewayError):
                document.change(document.with_chosen(lambda aoi: surface.placed(aoi, points_px)))
            return
        if not self._is_on_selection(surface, xy_px):
            document.select(() if (index := self._shape_at(surface, xy_px)) is None else [index])
        self.menu_wanted.emit(at)

    def _hover(self, surface: Surface) -> None:
        xy_px, chosen = self._pointer.xy_px, self._document.chosen
        hovered = None if self.corners_px else self._shape_at(surface, xy_px)
        if self._holds_space:
            cursor = _Cursor.OpenHandCursor
        elif (handle := self._handle_at(surface, xy_px)) is not None:
            cursor = _Cursor.PointingHandCursor if chosen[0].shape == "polygon" else _HANDLE_CURSORS[handle]
        elif self._is_on_selection(surface, xy_px) or (self.tool == "select" and hovered is not None):
            cursor = _Cursor.SizeAllCursor
        else:
            cursor = _Cursor.ArrowCursor if self.tool == "select" else _Cursor.CrossCursor
        self.setCursor(cursor)
        if hovered != self._hovered or self.corners_px:
            self._hovered = hovered
            self.update()

    def _nudge(self, surface: Surface, direction: Floats, keys: Qt.KeyboardModifier) -> None:
        document = self._document
        if not document.selected:
            self.pan_by(QPointF(*(direction * -40)))
            return
        by_px = (
            direction
            * max(map(surface.step_px, document.chosen))
            * (10 if keys & _Modifier.ShiftModifier else 1)
        )
        with suppress(GazewayError):
            if keys & _Modifier.ControlModifier:
                document.change(
                    document.with_chosen(lambda aoi: drags.resized(surface, aoi, by_px)), step="size"
                )
            else:
                document.change(drags.moved(document, by_px), step="place")

    def _add(self, shape: Shape, points_px: Floats) -> None:
        document, step = self._document, object()
        try:
            document.add(
                [document.surface.made(drags.new_name(document), shape, points_px, self.frame)], step
            )
        except GazewayError as error:
            self.failed.emit(str(error))
        else:
            self.corners_px = []
            self.ask_name(step)

    def _take_name(self, name: str) -> None:
        self._document.rename(name, self._naming_step)
        self.mode_changed.emit()
