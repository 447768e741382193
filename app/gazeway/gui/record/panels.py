"""Parts that the pages with a connected tracker share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QPushButton, QWidget

from gazeway.gui import theme
from gazeway.gui.record.mirror import Mirror
from gazeway.gui.record.scene_view import ScenePicture
from gazeway.gui.widgets import button, hbox, icon, plain_label, set_role, themed_frame, vbox
from gazeway.recording.connection import Connection


def simulated_badge() -> QLabel:
    badge = plain_label("SIMULATED", "banner")
    badge.setStyleSheet("QLabel { border-radius: 4px; font-weight: 700; padding: 3px 6px; }")
    badge.setToolTip("This gaze does not come from an eye tracker, and the session says so.")
    return badge


def quiet_button(text: str, icon_name: str, on_click: Callable[[], object]) -> QPushButton:
    """A button that never takes the focus, so that no key of the participant's can press it."""
    made = button(text, icon_name, on_click)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


def make_primary(made: QPushButton, icon_name: str, primary: bool) -> None:
    if made.property("look") != (look := f"{icon_name} {primary}"):
        made.setProperty("look", look)
        set_role(made, "primary" if primary else "")
        made.setIcon(icon(icon_name, "on_accent" if primary else "text"))


def side_bar(width: int, title: str, about: str, *, simulated: bool) -> tuple[QFrame, QBoxLayout]:
    """A page's left side, and the column in which to go on."""
    side = themed_frame("bar")
    side.setFixedWidth(width)
    column = vbox(side, spacing=6, margins=(16, 14, 16, 10))
    top = hbox()
    top.addWidget(plain_label(title, "title", wrap=True), 1)
    if simulated:
        top.addWidget(simulated_badge(), 0, Qt.AlignmentFlag.AlignVCenter)
    column.addLayout(top)
    column.addWidget(plain_label(about, "muted", wrap=True))
    column.addSpacing(8)
    return side, column


class Notice(QFrame):
    """A band in a full colour, to be seen from across the room."""

    def __init__(self) -> None:
        super().__init__()
        self.hide()
        self.title, self.text = plain_label("", "title", wrap=True), plain_label(wrap=True)
        self.color = ""
        column = vbox(self, spacing=4, margins=(20, 14, 20, 14))
        column.addWidget(self.title)
        column.addWidget(self.text)

    def say(self, title: str, text: str = "", color: str = "danger") -> None:
        """Show a title and a text in the band, or with no title hide it."""
        self.title.setText(title)
        self.text.setText(text)
        if color != self.color:
            self.color = color
            fill, ink = theme.color(color).name(), theme.color("on_accent").name()
            self.setStyleSheet(f"QFrame {{ background: {fill}; color: {ink}; }}")
        self.setVisible(bool(title))


class LiveViews(QWidget):
    """The participant's screen and, for a head-mounted tracker, the scene video."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self.mirror, self.scene = Mirror(connection.markers), ScenePicture()
        self._box = hbox(self)
        self._box.addWidget(self.mirror, 1)
        self._box.addWidget(self.scene, 1)
        self.scene.setVisible(connection.scene is not None)

    def refresh(self, picture: QImage) -> None:
        # By the window's height, so that a notice does not make the two change places.
        wide = self.width() > 1.7 * self.window().height()
        self._box.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
        gaze = self._connection.live()
        self.mirror.show_frame(picture, gaze)
        if scene := self._connection.scene:
            self.scene.show_view(scene.view, gaze.scene_xy_px)
