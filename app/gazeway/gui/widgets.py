"""Small parts that every workspace uses. Text given to them is never read as markup."""

import html
from collections.abc import Callable
from pathlib import Path

import qtawesome
from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QDropEvent, QGuiApplication, QIcon, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QTabWidget,
    QToolButton,
    QTreeWidget,
    QWidget,
)

from gazeway.core.errors import GazewayError
from gazeway.core.log import report
from gazeway.gui import theme

Margins = tuple[int, int, int, int]
# The property of a window that a participant looks at.
FOR_PARTICIPANT = "for_participant"
_ASK_AGAIN_MS = 300


def icon(name: str, color: str = "text") -> QIcon:
    """A Material Design icon such as "play", or any full qtawesome name, in a colour of the theme."""
    return QIcon(
        qtawesome.icon(
            name if "." in name else f"mdi6.{name}",
            color=theme.color(color),
            color_disabled=theme.color("disabled"),
        )
    )


def plain_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """`role` is one of the theme's."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def show_tab(tabs: QTabWidget, index: int, visible: bool) -> None:
    # A call that changes nothing makes Qt forget to lay out the tabs that earlier calls changed.
    if tabs.isTabVisible(index) != visible:
        tabs.setTabVisible(index, visible)


def show_if_any(label: QLabel, text: str) -> None:
    """Set a label's text, and hide the label while there is none."""
    label.setText(text)
    label.setVisible(bool(text))


def plain_tooltip(text: str) -> str:
    """A tooltip that shows `text` as it is, wrapped."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def plain_title(text: str) -> str:
    """A button's or a menu's title that shows `text` as it is. Qt would take & for a shortcut."""
    return text.replace("&", "&&")


def set_role(widget: QWidget, role: str) -> None:
    """Change the look of a widget that is already shown."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def themed_frame(role: str) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    return frame


def button(
    text: str, icon_name: str, on_click: Callable[[], object], *, primary: bool = False
) -> QPushButton:
    made = QPushButton(icon(icon_name, "on_accent" if primary else "text"), f" {text}")
    made.setProperty("role", "primary" if primary else "")
    made.clicked.connect(lambda: on_click())
    return made


def action(
    parent: QWidget,
    title: str,
    icon_name: str,
    on_trigger: Callable[[], object],
    keys: str = "",
    tip: str = "",
    *,
    checkable: bool = False,
) -> QAction:
    """`keys` is such as "Ctrl+O", or several such as "+; =". The tooltip names the first."""
    made = QAction(title, parent, checkable=checkable, iconVisibleInMenu=not checkable)
    if icon_name:
        made.setIcon(icon(icon_name))
    made.setShortcuts(QKeySequence.listFromString(keys))
    key = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.iconText()) + (f" ({key})" if key else ""))
    made.triggered.connect(lambda: on_trigger())
    return made


def zoom_actions(
    parent: QWidget, zoom_by: Callable[[float], object], fit: Callable[[], object]
) -> list[QAction]:
    """Zoom in, zoom out and fit, for a view of a stimulus."""
    return [
        action(parent, "Zoom in", "magnify-plus-outline", lambda: zoom_by(1.5), "+; ="),
        action(parent, "Zoom out", "magnify-minus-outline", lambda: zoom_by(1 / 1.5), "-"),
        action(parent, "Fit the stimulus", "fit-to-screen-outline", fit, "0"),
    ]


def room_on_screen(widget: QWidget) -> QSize:
    """The size that windows may have on a widget's monitor."""
    # Not the widget's own `screen`: PySide then takes the monitor for its child, and deletes it with it.
    monitor = QGuiApplication.screenAt(widget.window().geometry().center()) or QGuiApplication.primaryScreen()
    return monitor.availableSize()


def tool_button(of: QAction, *, with_text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(18, 18))
    made.setDefaultAction(of)
    if with_text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def menu_button(parent: QWidget, text: str, icon_name: str, menu: QMenu) -> QToolButton:
    made = tool_button(action(parent, text, icon_name, lambda: None), with_text=True)
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def choice_box(name: str) -> QComboBox:
    """A click on it leaves the keyboard where it was, so that the arrow keys keep their job."""
    box = QComboBox()
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setAccessibleName(name)
    box.setToolTip(name)
    return box


def narrow(box: QComboBox, letters: int) -> QComboBox:
    """Give a box room for this many letters, however long its entries are."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(letters)
    return box


def stretch_first_column(tree: QTreeWidget) -> None:
    """Give the second of two columns just the room that it needs."""
    header = tree.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(0, header.ResizeMode.Stretch)
    header.setSectionResizeMode(1, header.ResizeMode.ResizeToContents)


def busy_bar() -> QProgressBar:
    """A small bar that shows activity. It is hidden at first."""
    bar = QProgressBar(maximum=0, textVisible=False)
    bar.setFixedSize(90, 6)
    bar.hide()
    return bar


def hbox(parent: QWidget | None = None, spacing: int = 0, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    """A row. `margins` are left, top, right and bottom."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, parent)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    return layout


def vbox(parent: QWidget | None = None, spacing: int = 0, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    layout = hbox(parent, spacing, margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def explain(error: BaseException) -> str:
    """What to tell the user. An error that is not theirs to mend is also logged, with its traceback."""
    return str(error) if isinstance(error, GazewayError) else report(error)


def is_for_participant(window: QWidget) -> bool:
    return bool(window.property(FOR_PARTICIPANT))


def message_box(parent: QWidget | None, text: str, kind: QMessageBox.Icon) -> QMessageBox:
    """A message in plain text, with an OK button unless it is given others."""
    box = QMessageBox(kind, "Gazeway", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def dialog_buttons(dialog: QDialog, verb: str) -> tuple[QDialogButtonBox, QPushButton]:
    """Cancel and a button that accepts the dialog: their box, and the second button."""
    buttons = QDialogButtonBox()
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
    confirm.setProperty("role", "primary")
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, confirm


def open_when_free(box: QMessageBox) -> None:
    """Open a message once no participant is at the screen. It would cover their window or take their keys."""
    waits = any(map(is_for_participant, QApplication.topLevelWidgets()))
    box.setProperty("waits", waits)
    if waits:
        QTimer.singleShot(_ASK_AGAIN_MS, box, lambda: open_when_free(box))
    else:
        box.open()


def waiting_messages() -> list[str]:
    boxes = (each for each in QApplication.topLevelWidgets() if isinstance(each, QMessageBox))
    return [box.text() for box in boxes if box.property("waits")]


def show_error(parent: QWidget | None, message: str) -> None:
    """Returns at once, so that timers and recordings go on while the message is read."""
    box = message_box(parent, message, QMessageBox.Icon.Warning)
    if parent is None:
        # Keeps it alive until it is closed.
        box.finished.connect(lambda: box)
    open_when_free(box)


def attempt(parent: QWidget, work: Callable[[], object]) -> bool:
    """Do the work, and show a mistake that the user can mend. True if there was none."""
    try:
        work()
    except GazewayError as error:
        show_error(parent.window(), str(error))
        return False
    return True


def accept_as_copy(event: QDropEvent) -> None:
    """A move would have the file manager delete what was dropped."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def local_paths(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]


class ShrinkingLabel(QLabel):
    """One line of plain text that ends in "…" where it lacks room, and never widens the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class EmptyPanel(QWidget):
    """Stands where there is nothing to show yet, and says what to do next."""

    def __init__(
        self, icon_name: str, title: str, text: str, *buttons: QPushButton, small: bool = False
    ) -> None:
        super().__init__()
        picture = qtawesome.IconWidget(size=QSize(40, 40) if small else QSize(72, 72))
        picture.setIcon(icon(icon_name, "disabled"))
        self.title = plain_label(title, "heading" if small else "title", wrap=True)
        self.text = plain_label(text, "muted", wrap=True)
        middle = QWidget(maximumWidth=760)
        column = vbox(middle, spacing=10)
        column.addStretch()
        for label in (picture, self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(label)
        row = QHBoxLayout()
        row.setContentsMargins(0, 10, 0, 0)
        row.addStretch()
        for each in buttons:
            row.addWidget(each)
        row.addStretch()
        column.addLayout(row)
        column.addStretch()
        centred = QHBoxLayout(self)
        centred.addStretch(1)
        centred.addWidget(middle, 1000)
        centred.addStretch(1)

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
