"""The preview under the hand: the map pans and zooms, and a route's waypoints are set, moved and removed."""

from contextlib import suppress

import numpy as np
import shapely
from pyproj import CRS
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QApplication

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.gui.design.maps.drawing import MapDrawing, MapGround
from gazeway.gui.design.preview import Drawing, ScreenCanvas
from gazeway.gui.keys import ARROWS, ZOOMS
from gazeway.rendering.canvas import font, pen, rect
from gazeway.rendering.maps import backdrop
from gazeway.stimuli.extents import with_margin
from gazeway.stimuli.maps import MapStimulus

Waypoints = list[list[float]]

# In the widget's pixels.
_HANDLE_RADIUS, _ROAD_REACH, _LINE_REACH = 9, 24, 6
_INK = "#1c64d1"
_ZOOM_STEP = 2 ** (1 / 3)
# Notches of the wheel and presses of a key are one gesture until they rest for this long.
_REST_MS = 250
_SCALES = 100, 2e8


class MapCanvas(ScreenCanvas):
    """Answers at once from the last picture, and reports each gesture when it has ended."""

    moving = Signal()
    moved = Signal(object)  # the view
    routed = Signal(object)  # the waypoints, as they are to be written
    refused = Signal(str)
    boxed = Signal(str, object)  # the key, and two corners on the map or None

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.ground: MapGround | None = None
        # Of the file's coordinates. It outlasts a mistake that leaves no map to show.
        self.user_crs: CRS | None = None
        self.view: View | None = None
        # The whole map, for what a drag uncovers.
        self.overview = Drawing()
        self.marking = False
        # The key of the part of a page that is being marked, and the corners so far, on the screen.
        self.boxing: str | None = None
        self._box_px: list[Floats] = []
        self.waypoints: Waypoints = []
        self._way_map: Floats | None = None
        self._pressed: QPointF | None = None
        self._dragging = False
        # The waypoint in hand, and all of them as they would be if it were let go.
        self._held: int | None = None
        self._trial: Waypoints = []
        self._selected: int | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(lambda: self.moved.emit(self.view))

    @property
    def in_gesture(self) -> bool:
        return self._rest.isActive() or (self._dragging and self._held is None)

    def take(self, drawing: Drawing) -> None:
        before, self.ground = self.ground, drawing.ground if isinstance(drawing, MapDrawing) else None
        if not (self.ground and before and self.ground.stimulus.crs_wkt == before.stimulus.crs_wkt):
            self.drop_gesture()
        self.user_crs = self.ground.user if self.ground else self.user_crs
        if not self.in_gesture:
            self.view = self.ground.stimulus.view if self.ground else None
        if self._held is None:
            self._way_map = None
        super().take(drawing)

    def drop_gesture(self) -> None:
        if self.in_gesture and self.ground:
            self.view = self.ground.stimulus.view
        self._rest.stop()
        self._pressed = self._held = self._way_map = None
        self._dragging = False
        self.update()

    def end_gesture(self) -> None:
        if self._rest.isActive():
            self._rest.stop()
            self.moved.emit(self.view)

    def begin_box(self, key: str) -> None:
        self.boxing, self._box_px = key, []
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocus()

    def end_box(self, corners_map: Floats | None = None) -> None:
        if key := self.boxing:
            self.boxing, self._box_px = None, []
            self.boxed.emit(key, corners_map)
            self.update()

    def zoom(self, steps: float, about_px: Floats | None = None) -> None:
        self._move(np.zeros(2), _ZOOM_STEP**steps, about_px)

    def place_of(self, xy_map: Floats) -> Floats:
        """Where points (n, 2) of the map are in the widget."""
        assert self.view
        to_widget = self.from_screen
        return np.asarray(
            self.view.screen_from_map(xy_map) * to_widget.m11() + (to_widget.dx(), to_widget.dy())
        )

    @property
    def is_as_drawn(self) -> bool:
        return self.ground is not None and self.view == self.ground.stimulus.view

    def paint_screen(self, painter: QPainter) -> None:
        super().paint_screen(painter)
        if not (self.ground and self.view):
            return
        painter.setClipRect(self._rect_of(self.view))
        if self.view != self.ground.stimulus.view:
            painter.fillRect(self._rect_of(self.view), QColor(backdrop(self.ground.stimulus)))
            for drawing in (self.overview, self.drawing):
                if (
                    isinstance(shown := drawing.stimulus, MapStimulus)
                    and shown.crs_wkt == self.ground.stimulus.crs_wkt
                ):
                    image = self.shrunk(drawing.picture) if drawing is self.drawing else drawing.picture
                    part = np.multiply(shown.view.viewport_px, image.width() / drawing.picture.width())
                    painter.drawImage(self._rect_of(shown.view), image, rect(part))
        painter.resetTransform()
        self._paint_parts(painter, self.ground.stimulus)
        if self.marking:
            self._paint_route(painter, self.ground)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.ground:
            return
        at = event.position()
        if self.boxing:
            self._box_px = [self.screen_px(at)] * 2
        elif event.button() == Qt.MouseButton.RightButton and self._pressed is None:
            self._remove(self._handle_at(at))
        elif event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._trial = at, list(self.waypoints)
            self._selected = self._held = self._handle_at(at)
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its first click has set a point. The second is for those who click quickly from one to the next."""
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self.boxing:
            self._box_px[1:] = [self.screen_px(at)] * bool(self._box_px)
            self.update()
            return
        if self._pressed is not None and not self._dragging:
            self._dragging = (at - self._pressed).manhattanLength() >= QApplication.startDragDistance() / 2
            if self._dragging and self._held is None and (leg := self._leg_at(self._pressed)) is not None:
                self._selected = self._held = leg + 1
                self._trial.insert(self._held, self._trial[leg])
        if self._pressed is not None and self._dragging:
            if self._held is None:
                self._move(self.screen_px(at) - self.screen_px(self._pressed))
                self._pressed = at
            else:
                with suppress(GazewayError):  # the last place that worked stays on show
                    self._try(self._held, at)
        shapes = Qt.CursorShape
        if self._dragging or not self.marking:
            self.setCursor(shapes.ClosedHandCursor if self._dragging else shapes.OpenHandCursor)
        else:
            self.setCursor(shapes.CrossCursor if self._handle_at(at) is None else shapes.SizeAllCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._box_px and self.view:
            self.end_box(
                self.view.map_from_screen(np.array([self._box_px[0], self.screen_px(event.position())]))
            )
        if event.button() != Qt.MouseButton.LeftButton or self._pressed is None or not self.view:
            return
        at, held, dragged = event.position(), self._held, self._dragging
        self._pressed, self._held, self._dragging = None, None, False
        if dragged and held is None:
            self._rest.stop()
            self.moved.emit(self.view)
        elif dragged or (self.marking and held is None and self.view.holds(self.screen_px(at))):
            try:
                self._try(len(self._trial) if held is None else held, at)
            except GazewayError as error:
                self._way_map = None
                self.refused.emit(str(error))
            else:
                self._selected = len(self._trial) - 1 if held is None else held
                self.routed.emit(self._trial)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._held is None and event.angleDelta().y():
            self.zoom(event.angleDelta().y() / 120, self.screen_px(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape and self.boxing:
            self.end_box()
        elif key == Qt.Key.Key_Escape and self._pressed is not None:
            self.drop_gesture()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            is_selected = self._selected is not None and self._selected < len(self.waypoints)
            if self.marking and self.waypoints and self._pressed is None:
                self._remove(self._selected if is_selected else len(self.waypoints) - 1)
        elif key in ARROWS:
            self._move(np.multiply(ARROWS[key], -self.setup.screen.height_px / 20))
        elif key in ZOOMS:
            self.zoom(ZOOMS[key])
        else:
            super().keyPressEvent(event)

    def _move(self, by_px: Floats, factor: float = 1.0, about_px: Floats | None = None) -> None:
        if not (self.ground and self.view) or self.ground.stimulus.print_layout:
            return
        scale = self.ground.scale_of(self.view)
        limits = PanZoom(
            with_margin(self.view.bounds_map, 100), min(1, scale / _SCALES[1]), max(1, scale / _SCALES[0])
        )
        self.view = limits.moved(self.view, self.view, by_px, factor, about_px)
        if not self._dragging:
            self._rest.start()
        self.moving.emit()
        self.update()

    def _try(self, index: int, at: QPointF) -> None:
        assert self.ground and self.view
        reach_map = _ROAD_REACH / self.from_screen.m11() / self.view.px_per_map_unit[0]
        xy_map = self.ground.on_road(self.view.map_from_screen(self.screen_px(at)), reach_map)
        trial = [*self._trial[:index], self.ground.written(xy_map, self.view), *self._trial[index + 1 :]]
        self._way_map, self._trial = self.ground.way(trial), trial
        self.update()

    def _remove(self, index: int | None) -> None:
        if index is not None:
            self._selected = None
            self.routed.emit(self.waypoints[:index] + self.waypoints[index + 1 :])

    def _handle_at(self, at: QPointF) -> int | None:
        if not (self.marking and self.ground and self.waypoints):
            return None
        apart = np.hypot(*(self.place_of(self.ground.to_map(self.waypoints)) - (at.x(), at.y())).T)
        return int(apart.argmin()) if apart.min() <= _HANDLE_RADIUS + 2 else None

    def _leg_at(self, at: QPointF) -> int | None:
        if self.marking and self.ground:
            for index in range(len(self.waypoints) - 1):
                with suppress(GazewayError):
                    leg = shapely.LineString(
                        self.place_of(self.ground.way(self.waypoints[index : index + 2]))
                    )
                    if leg.distance(shapely.Point(at.x(), at.y())) <= _LINE_REACH:
                        return index
        return None

    def _rect_of(self, other: View) -> QRectF:
        assert self.view
        return rect(self.view.box_on_screen(other.bounds_map))

    def _paint_parts(self, painter: QPainter, stimulus: MapStimulus) -> None:
        """Outline the parts of a page, for the designer alone."""
        if not (page := stimulus.print_layout):
            return
        frame_map = (
            page.frame_map if stimulus.raster and page.frame_map != stimulus.raster.bounds_map else None
        )
        boxes_map: dict[str, Box | Floats | None] = {
            "map": frame_map,
            "legend": page.legend_map,
            "title": page.title_map,
        }
        if self._box_px:
            boxes_map[""] = stimulus.view.map_from_screen(np.array(self._box_px))
        painter.setFont(font(11, bold=True))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for name, box_map in boxes_map.items():
            if box_map is not None:
                box = rect(self.place_of(np.reshape(box_map, (2, 2)))).normalized()
                painter.setPen(pen(_INK, 1.5, (5, 3)))
                painter.drawRect(box)
                tag = QRectF(box.right() - 48, box.bottom() - 8, 48, 16)
                if name:
                    painter.fillRect(tag, QColor(_INK))
                    painter.setPen(QColor("#ffffff"))
                    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, name)

    def _paint_route(self, painter: QPainter, ground: MapGround) -> None:
        route = ground.stimulus.route
        lines = [shapely.get_coordinates(line) for line in route.lines] if route else []
        # A thin route is hard to see on a shrunken screen, and one that is not drawn cannot be seen at all.
        color = route.color if route and self._way_map is None else _INK
        for xy_map in lines if self._way_map is None else [self._way_map]:
            line = QPolygonF([QPointF(*xy) for xy in self.place_of(xy_map)])
            painter.setPen(pen(color, 2.5, (5, 4) if route and not route.visible else ()))
            painter.drawPolyline(line)
        waypoints = self.waypoints if self._held is None else self._trial
        painter.setFont(font(11, bold=True))
        for index, (x, y) in enumerate(self.place_of(ground.to_map(waypoints))):
            box = QRectF(x - _HANDLE_RADIUS, y - _HANDLE_RADIUS, 2 * _HANDLE_RADIUS, 2 * _HANDLE_RADIUS)
            ink, fill = ("#ffffff", _INK) if index == self._selected else (_INK, "#ffffff")
            painter.setPen(pen(ink, 1.5))
            painter.setBrush(QColor(fill))
            painter.drawEllipse(box)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(index + 1))
