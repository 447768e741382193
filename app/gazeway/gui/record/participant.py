"""The participant's window."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QCursor,
    QGuiApplication,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QScreen,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from gazeway.core.clock import host_time_s
from gazeway.core.screen import Screen
from gazeway.gui.record.monitors import default_monitor, monitor_of
from gazeway.gui.widgets import FOR_PARTICIPANT

# A window manager takes a moment to make a window fill the screen, and some animate it.
_SETTLE_S = 0.25
_WHEEL_NOTCH = 120


class ParticipantWindow(QWidget):
    """Shows one picture, pixel for pixel. With no `monitor` there is no display, and any size will do."""

    # Of the left button. Places are in screen px.
    pressed = Signal(object, object)  # the event, and its place
    pressed_again = Signal(object)  # the second half of a double click, which is no further response
    dragged = Signal(object)
    released = Signal(object)
    wheeled = Signal(float, object)  # notches away from the user, and the place
    close_requested = Signal()

    def __init__(self, monitor: QScreen | None, screen: Screen) -> None:
        flag = Qt.WindowType
        super().__init__(None, flag.Window | flag.FramelessWindowHint | flag.WindowStaysOnTopHint)
        self.setWindowTitle("Gazeway: participant")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.setMouseTracking(True)
        self._monitor, self._size_px = monitor, screen.size_px
        self._last_move = QPointF(-1, -1)
        self._filled_s: float | None = None
        self.picture = QImage()

    @property
    def monitor(self) -> QScreen | None:
        if self._monitor is not None and not isValid(self._monitor):
            # It was unplugged. Plugged in again, it is a new object.
            return default_monitor()
        return self._monitor

    @property
    def in_place(self) -> bool:
        """Whether it has filled its monitor for a moment. Ask often while you wait for that."""
        if not self.fills_monitor():
            self._filled_s = None
            return False
        self._filled_s = self._filled_s or host_time_s()
        return host_time_s() - self._filled_s >= _SETTLE_S

    def make_way(self) -> None:
        self._filled_s = None
        self.hide()

    def dismiss(self) -> None:
        self.setProperty(FOR_PARTICIPANT, False)
        self.hide()
        self.deleteLater()

    def take_monitor(self) -> None:
        self.setProperty(FOR_PARTICIPANT, True)
        self._monitor = self.monitor
        if self._monitor is None:
            scale = self.devicePixelRatioF()
            self.setGeometry(QRect(0, 0, *(round(side / scale) for side in self._size_px)))
            self.show()
        else:
            self.setScreen(self._monitor)
            self.setGeometry(self._monitor.geometry())
            self.showFullScreen()
        self.raise_()
        self.activateWindow()

    def fills_monitor(self) -> bool:
        """Whether a picture would now be seen whole, with its corner at the monitor's."""
        handle, scale = self.windowHandle(), self.devicePixelRatioF()
        if handle is None or not self.isVisible() or not handle.isExposed():
            return False
        sides = zip((self.width(), self.height()), self._size_px, strict=True)
        return all(abs(side * scale - side_px) <= scale for side, side_px in sides) and (
            self._monitor is None or monitor_of(self) is self._monitor
        )

    def present(self, picture: QImage) -> None:
        """Show a picture. Returns when the frame has been handed to the window system."""
        self.picture = picture
        self.repaint()

    def pointer_px(self) -> tuple[float, float] | None:
        """Where the pointer is, or None while it is on another monitor."""
        monitor = monitor_of(self) or QGuiApplication.primaryScreen()
        place = QPointF(self.mapFromGlobal(QCursor.pos(monitor)))
        # On a scaled display, only move events tell the fraction of a logical pixel.
        if (place - self._last_move).manhattanLength() <= 1:
            place = self._last_move
        return self._screen_px(place) if QRectF(self.rect()).contains(place) else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture.isNull():
                painter.fillRect(self.rect(), Qt.GlobalColor.white)
            painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())
            painter.drawImage(0, 0, self.picture)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._last_move = event.position()
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged.emit(self._screen_px(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed.emit(event, self._screen_px(event.position()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed_again.emit(self._screen_px(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.released.emit(self._screen_px(event.position()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.wheeled.emit(event.angleDelta().y() / _WHEEL_NOTCH, self._screen_px(event.position()))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_requested.emit()

    def _screen_px(self, place: QPointF) -> tuple[float, float]:
        return place.x() * self.devicePixelRatioF(), place.y() * self.devicePixelRatioF()
