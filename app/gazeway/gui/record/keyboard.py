"""One keyboard for two people. While a tracker is connected, every key of every window passes here."""

import math
from collections import deque

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from gazeway.core.clock import Clock
from gazeway.gui.keys import ARROWS, ZOOMS

# Each needs Ctrl, so that a participant does not hit it by accident.
OPERATOR_KEYS = {
    "pause": Qt.Key.Key_P,
    "repeat": Qt.Key.Key_R,
    "skip": Qt.Key.Key_K,
    "note": Qt.Key.Key_N,
    "validate": Qt.Key.Key_T,
    "calibrate": Qt.Key.Key_L,
    "go": Qt.Key.Key_G,
    "stop": Qt.Key.Key_E,
}
_PAGES: dict[int, float] = {
    Qt.Key.Key_PageUp: -1,
    Qt.Key.Key_PageDown: 1,
    Qt.Key.Key_Home: -math.inf,
    Qt.Key.Key_End: math.inf,
}
_KEY_EVENTS = (QEvent.Type.KeyPress, QEvent.Type.KeyRelease, QEvent.Type.ShortcutOverride)
_ESCAPES_WITHIN_S = 1.5
# Windows stamps input on a clock that ticks every 15.6 ms, so a shorter wait cannot be told from none.
_SHORTEST_WAIT_S = 0.02
_MOST_DRIFT = 1e-4


def key_name(action: str) -> str:
    return QKeySequence(f"Ctrl+{chr(OPERATOR_KEYS[action])}").toString(QKeySequence.SequenceFormat.NativeText)


class InputClock:
    """When an input happened, on the host clock, even if it then waited for a busy window.

    The window system stamps input on a clock of its own. The input that waited least gives the offset.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._offset_s, self._seen_s = math.inf, clock()
        self._turns_s = deque([clock()], maxlen=3)

    def note_turn(self) -> None:
        """Note a turn of the event loop. No input waits longer than a few turns."""
        self._turns_s.append(self._clock())

    def time_s(self, stamp_ms: int) -> float:
        now_s = self._clock()
        if not stamp_ms:
            return now_s
        offset_s = now_s - stamp_ms / 1000
        self._offset_s += (now_s - self._seen_s) * _MOST_DRIFT
        self._seen_s = now_s
        # A longer wait means that the stamps have wrapped around, or come from another source.
        if not 0 <= offset_s - self._offset_s <= now_s - self._turns_s[0] + _SHORTEST_WAIT_S:
            self._offset_s = offset_s
        waited_s = offset_s - self._offset_s
        return now_s - waited_s if waited_s > _SHORTEST_WAIT_S else now_s


class Keyboard(QObject):
    """An event filter for the application. It lets keys through only to a note or an answer being typed."""

    space_pressed = Signal(float)  # when, on the host clock
    digit_pressed = Signal(float, str)
    backspace_pressed = Signal(float)
    arrow_pressed = Signal(int, int)  # right and down; also while it is held
    page_pressed = Signal(float)  # pages down
    zoom_pressed = Signal(int)  # 1 is in
    commanded = Signal(str)  # a key of OPERATOR_KEYS, "cancel" or "escape"

    def __init__(self, input_clock: InputClock) -> None:
        super().__init__()
        self._input_clock = input_clock
        self._escapes_s: deque[float] = deque(maxlen=3)
        self.typing_into: QLineEdit | None = None
        # The participant's field. While it is shown, it gets the keys of whichever window has the keyboard.
        self.answer_field: QLineEdit | None = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() not in _KEY_EVENTS:
            return False
        time_s, key = self._input_clock.time_s(event.timestamp()), event.key()
        action = next((name for name, each in OPERATOR_KEYS.items() if each == key), None)
        if event.modifiers() != Qt.KeyboardModifier.ControlModifier:
            action = None
        if action is None and self._is_typing(key):
            return False
        if action is None and key != Qt.Key.Key_Escape and (field := self.answer_field) and field.isVisible():
            if watched is field:
                return False
            if event.type() == QEvent.Type.KeyPress:
                field.keyPressEvent(event)
        elif event.type() == QEvent.Type.KeyPress and key in ARROWS:
            self.arrow_pressed.emit(*ARROWS[key])
        elif event.type() == QEvent.Type.KeyPress and key in _PAGES:
            self.page_pressed.emit(_PAGES[key])
        elif event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            if action:
                self.commanded.emit(action)
            elif key == Qt.Key.Key_Space:
                self.space_pressed.emit(time_s)
            elif Qt.Key.Key_0 <= key <= Qt.Key.Key_9:
                self.digit_pressed.emit(time_s, chr(key))
            elif key == Qt.Key.Key_Backspace:
                self.backspace_pressed.emit(time_s)
            elif key in ZOOMS:
                self.zoom_pressed.emit(ZOOMS[key])
            elif key == Qt.Key.Key_Escape:
                self._escapes_s.append(time_s)
                insists = len(self._escapes_s) == 3 and time_s - self._escapes_s[0] < _ESCAPES_WITHIN_S
                self.commanded.emit("escape" if insists else "cancel")
        # Accepting a ShortcutOverride keeps the key from the window's menus.
        event.accept()
        return True

    def _is_typing(self, key: int) -> bool:
        field = self.typing_into
        if field is None or not field.hasFocus() or key == Qt.Key.Key_Escape:
            return False
        # No note starts with a space, so that one is the participant's.
        return key != Qt.Key.Key_Space or bool(field.text())
