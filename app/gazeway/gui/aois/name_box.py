"""The field in which an AOI is named where it lies."""

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from gazeway.gui.aois.document import MAX_NAME
from gazeway.gui.keys import ENTER_KEYS


class NameBox(QLineEdit):
    """Opens above a shape. Enter, or a click elsewhere, takes the name, and Esc leaves the old one."""

    named = Signal(str)

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas, maxLength=MAX_NAME)
        self.setAccessibleName("The AOI's name")
        self._canvas = canvas
        self.hide()

    def ask(self, name: str, over: QRectF) -> None:
        self.setText(name)
        self.resize(180, self.sizeHint().height())
        room = self._canvas.size() - self.size()
        corner = np.clip((over.left(), over.top() - self.height() - 6), 0, (room.width(), room.height()))
        self.move(*corner.astype(int).tolist())
        self.show()
        self.setFocus()
        self.selectAll()

    def finish(self) -> None:
        if not self.isHidden():
            name, is_typed = self.text().strip(), self.isModified()
            self.setModified(False)
            if self.hasFocus():
                self._canvas.setFocus()
            self.hide()
            self.named.emit(name if is_typed else "")

    def event(self, event: QEvent) -> bool:
        # Until something is typed, Ctrl+Z takes back the shape.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_undo = event.key() == Qt.Key.Key_Z and event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if is_undo and not self.isModified():
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Escape):
            self.setModified(self.isModified() and event.key() in ENTER_KEYS)
            self.finish()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.finish()
