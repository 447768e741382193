"""The keys that several parts of the windows treat alike."""

from PySide6.QtCore import Qt

# Steps to the right and down.
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
# Steps inwards. On many keyboards, + is = with the shift key.
ZOOMS: dict[int, int] = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
