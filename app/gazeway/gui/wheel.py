"""Keep the mouse wheel from changing any field of the application. It only scrolls."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QProxyStyle, QSlider, QTabBar


class WheelSafeStyle(QProxyStyle):
    """A style meets each widget once before it is shown, so no form can forget the guard.

    A filter on the whole application would do too, but would take every event through Python.
    """

    def polish(self, target: Any, /) -> Any:
        if isinstance(target, QAbstractSpinBox | QComboBox | QSlider | QTabBar):
            target.installEventFilter(self)
            if target.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                target.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        return super().polish(target)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        # Qt then offers it to what lies around the field.
        event.ignore()
        return True
