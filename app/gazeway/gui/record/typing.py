"""The field into which a participant types. It is a real one, so that input methods work."""

from PySide6.QtCore import QLocale, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from gazeway.core.screen import Screen
from gazeway.gui.keys import ENTER_KEYS
from gazeway.rendering.canvas import rect
from gazeway.rendering.pages import FIELD_PAPER, INK, letter_size_px, page_font
from gazeway.stimuli.questions import MAX_TYPED_LETTERS, TypingDisplay


class AnswerField(QLineEdit):
    """It lies over the field that the page has painted."""

    # Enter was pressed: the key's time stamp.
    entered = Signal(object)

    def __init__(self, window: QWidget, screen: Screen) -> None:
        super().__init__(window, maxLength=MAX_TYPED_LETTERS)
        self._window, self._screen = window, screen
        self.page: TypingDisplay | None = None
        # What was typed stays through a pause.
        self._typed_for: object = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAccessibleName("The participant's answer")
        self.hide()

    def open(self, page: TypingDisplay, step: object) -> None:
        if step is not self._typed_for:
            self.clear()
        self.page, self._typed_for, scale = page, step, self._window.devicePixelRatioF()
        box = rect(page.field_px).adjusted(8, 4, -8, -4)
        self.setGeometry(QRectF(box.topLeft() / scale, box.size() / scale).toRect())
        size = round(letter_size_px(self._screen) / scale)
        self.setStyleSheet(f"background: {FIELD_PAPER}; color: {INK}; border: none; font-size: {size}px")
        self.setFont(page_font(size, page.wording.language))
        self.setLocale(QLocale(page.wording.language))
        is_number = page.question.kind == "number"
        self.setAlignment(
            Qt.AlignmentFlag.AlignCenter
            if is_number
            else Qt.AlignmentFlag.AlignLeading | Qt.AlignmentFlag.AlignVCenter
        )
        self.show()
        self.take_keyboard()

    def take_keyboard(self) -> None:
        self._window.activateWindow()
        self.setFocus()

    def put_away(self) -> None:
        self.page = None
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        # A key that is held would answer the next question too.
        elif not event.isAutoRepeat():
            self.entered.emit(event.timestamp())
        event.accept()
