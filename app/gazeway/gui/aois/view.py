"""Show a stimulus with fixations on it, and let the user zoom and pan."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from gazeway.core.arrays import Floats
from gazeway.core.view import View
from gazeway.gui import theme
from gazeway.gui.aois.surface import Surface, box_around
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain
from gazeway.rendering.canvas import SMOOTH, pen, rect
from gazeway.rendering.maps import paint_map_body
from gazeway.rendering.overlay_marks import FIXATION_COLOR, INK, PAPER, sheer, sheer_pen
from gazeway.rendering.pictures import whole_picture
from gazeway.stimuli.maps import MapStimulus

_MARGIN = 14
_MOST_ZOOM = 64.0
_ZOOM_PER_NOTCH = 1.25
_REST_MS = 150
_MOST_DOTS = 6000
_DOT = 10


class StimulusView(QWidget):
    """A place `xy_px` of the participant's screen lies at `xy_px * zoom + origin` in the widget."""

    failed = Signal(str)
    view_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 240)
        self.surface: Surface | None = None
        self.zoom, self.origin = 1.0, np.zeros(2)
        self._fitted = True
        self._picture = self._shrunk = QImage()
        self._fixations_px: Floats = np.empty((0, 2))
        # A map beyond its first view, or finer: its corners in the screen's pixels, and its picture.
        self._surround: tuple[Floats, QImage] | None = None
        self._backdrop: QPixmap | None = None
        self._drawing = Latest(self)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._draw_surround)

    def show_surface(self, surface: Surface | None, picture: QImage) -> None:
        self._drawing.cancel()
        picture = whole_picture(surface.stimulus, picture) if surface else picture
        self.surface, self._picture, self._shrunk, self._surround = surface, picture, QImage(), None
        self.fit()

    def show_fixations(self, xy_px: Floats) -> None:
        self._fixations_px = xy_px
        self._redraw()

    def on_widget(self, xy_px: Floats) -> Floats:
        return np.asarray(xy_px * self.zoom + self.origin)

    def on_screen(self, at: QPointF) -> Floats:
        return np.asarray(((at.x(), at.y()) - self.origin) / self.zoom)

    def fit(self) -> None:
        if self.surface:
            corners_px = self.surface.whole_px
            zoom = self._zoom_for(corners_px)
            self._look(zoom, self._size / 2 - corners_px.mean(axis=0) * zoom)
        self._fitted = True
        self._redraw()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        if self.surface:
            about = QRectF(self.rect()).center() if about is None else about
            least = self._zoom_for(self._reach_px(self.surface)) / 1.5
            zoom = float(np.clip(self.zoom * factor, least, _MOST_ZOOM))
            self._look(zoom, (about.x(), about.y()) - self.on_screen(about) * zoom)

    def pan_by(self, shift: QPointF) -> None:
        self._look(self.zoom, np.add(self.origin, (shift.x(), shift.y())))

    def reveal(self, box_px: Floats) -> None:
        """Bring a box to the middle, if none of it can be seen."""
        if not rect(self.on_widget(box_px)).intersects(QRectF(self.rect())):
            self._look(self.zoom, self._size / 2 - box_px.mean(axis=0) * self.zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), event.position())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._backdrop is None:
            self._backdrop = self._paint_backdrop()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHints(SMOOTH)
            if self.surface:
                self.paint_over(painter, self.surface)

    def paint_over(self, painter: QPainter, surface: Surface) -> None:
        """Paint what changes more often than the view."""

    @property
    def _size(self) -> Floats:
        return np.array([self.width(), self.height()], float)

    def _zoom_for(self, corners_px: Floats) -> float:
        return float(((self._size - 2 * _MARGIN) / np.ptp(corners_px, axis=0)).min())

    def _reach_px(self, surface: Surface) -> Floats:
        return box_around([surface.reach_px(frame) for frame in surface.frames])

    def _look(self, zoom: float, origin: Floats) -> None:
        """The middle of the widget stays on the stimulus, so that it cannot be lost from sight."""
        if self.surface:
            middle_px = np.clip((self._size / 2 - origin) / zoom, *self._reach_px(self.surface))
            self.zoom, self.origin, self._fitted = zoom, self._size / 2 - middle_px * zoom, False
            self._rest.start()
            self._redraw()
            self.view_changed.emit()

    def _redraw(self) -> None:
        self._backdrop = None
        self.update()

    def _paint_backdrop(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        backdrop = QPixmap(self.size() * ratio)
        backdrop.setDevicePixelRatio(ratio)
        backdrop.fill(theme.color("canvas"))
        if self.surface is None:
            return backdrop
        screen = rect(self.on_widget(self.surface.reach_px("screen")))
        with QPainter(backdrop) as painter:
            painter.setRenderHints(SMOOTH)
            layers = [
                (
                    rect(self.on_widget(self.surface.whole_px)),
                    self._picture_for(round(screen.width() * ratio)),
                )
            ]
            if self._surround:
                # Over the screen's own picture only once that would be blurred.
                area = rect(self.on_widget(self._surround[0]))
                layers.insert(self.zoom * ratio > 1.5, (area, self._surround[1]))
            for area, image in layers:
                painter.drawImage(area, image)
            if self.surface.stimulus.pan_zoom:
                painter.setPen(pen(INK, 1, (6, 4)))
                painter.drawRect(screen)
            self._paint_fixations(painter)
        return backdrop

    def _picture_for(self, width: int) -> QImage:
        """QPainter's own shrinking skips pixels, and with them thin lines."""
        if not 0 < width < self._picture.width():
            return self._picture
        if self._shrunk.width() != width:
            self._shrunk = self._picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        return self._shrunk

    def _paint_fixations(self, painter: QPainter) -> None:
        """The more there are, the fainter each, so that a crowd hides little and shows where it is dense."""
        xy = self.on_widget(self._fixations_px)
        xy = xy[((xy >= 0) & (xy <= self._size)).all(axis=1)]
        xy = xy[:: len(xy) // _MOST_DOTS + 1]
        ratio = self.devicePixelRatioF()
        dot = QPixmap(round(_DOT * ratio), round(_DOT * ratio))
        dot.setDevicePixelRatio(ratio)
        dot.fill(Qt.GlobalColor.transparent)
        with QPainter(dot) as stamp:
            stamp.setRenderHints(SMOOTH)
            stamp.setPen(sheer_pen(PAPER, 1, 0.9))
            stamp.setBrush(sheer(FIXATION_COLOR, 1))
            stamp.drawEllipse(QRectF(1, 1, _DOT - 2, _DOT - 2))
        painter.setOpacity(float(np.clip(12 / np.sqrt(len(xy) + 1), 0.2, 0.8)))
        for x, y in (xy - _DOT / 2).tolist():
            painter.drawPixmap(QPointF(x, y), dot)

    def _draw_surround(self) -> None:
        surface = self.surface
        if surface is None or (stimulus := surface.movable_map) is None:
            return
        corners_px = np.clip(
            (np.array([(0, 0), self._size]) - self.origin) / self.zoom, *surface.reach_px("ground")
        )
        width, height = (np.ptp(corners_px, axis=0) * self.zoom * self.devicePixelRatioF()).round().tolist()

        def draw(stimulus: MapStimulus = stimulus) -> QImage:
            xmin, ymin, xmax, ymax = box_around([stimulus.own_from_screen(corners_px)]).ravel().tolist()
            image = QImage(int(width), int(height), QImage.Format.Format_RGB32)
            with QPainter(image) as painter:
                view = View((xmin, ymin, xmax, ymax), (0, 0, width, height))
                paint_map_body(painter, stimulus, surface.screen, view)
            return image

        def keep(image: QImage) -> None:
            self._surround = corners_px, image
            self._redraw()

        if width and height:
            self._drawing.run(draw, keep, lambda error: self.failed.emit(explain(error)))
