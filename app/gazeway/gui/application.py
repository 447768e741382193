"""The one QApplication, and its theme."""

import os
import sys

from PySide6.QtCore import Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from gazeway.core.errors import GazewayError
from gazeway.core.log import catching
from gazeway.core.system_libraries import missing_libraries_message
from gazeway.gui import mishaps, theme
from gazeway.gui.jobs import favour_gui_thread
from gazeway.gui.memory import settings
from gazeway.gui.wheel import WheelSafeStyle
from gazeway.gui.widgets import icon

_UNSEEN_PLATFORMS = ("offscreen", "minimal")
THEMES = {"System": Qt.ColorScheme.Unknown, "Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}


def has_display() -> bool:
    """Whether a person could see a window."""
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(_UNSEEN_PLATFORMS):
        return False
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def application() -> QApplication:
    """Call it before anything is rendered, since a process has only one Qt application."""
    app = QApplication.instance()
    if app is None:
        # Qt would abort the process.
        if not has_display() and not os.environ.get("QT_QPA_PLATFORM", "").startswith(_UNSEEN_PLATFORMS):
            raise no_display()
        app = _start_qt()
    if not isinstance(app, QApplication):
        raise RuntimeError("Qt was started without widgets. Call application() before rendering.")
    if not app.property("themed"):
        _dress(app)
    return app


def run_windows() -> None:
    """Until the last one is closed."""
    # This also lays the way to the GUI thread, before another thread needs it.
    favour_gui_thread()
    with catching(mishaps.tell):
        application().exec()


def chosen_theme() -> str:
    name = str(settings("window").value("theme"))
    return name if name in THEMES else "System"


def choose_theme(name: str) -> None:
    settings("window").setValue("theme", name)
    _ask_for_theme(application())


def _ask_for_theme(app: QApplication) -> None:
    # Where the system allows it, title bars and native dialogs follow.
    app.styleHints().setColorScheme(THEMES[chosen_theme()])
    _paint(app, app.styleHints().colorScheme())


def _paint(app: QApplication, system: Qt.ColorScheme) -> None:
    scheme = system if chosen_theme() == "System" else THEMES[chosen_theme()]
    theme.apply_colors(app, theme.DARK if scheme == Qt.ColorScheme.Dark else theme.LIGHT)


def no_display() -> GazewayError:
    return GazewayError(
        "There is no display to open a window on. Run this on a desktop, or use a command that needs none, "
        "such as: gazeway export SESSION overlay --out overlay.png"
    )


def _start_qt() -> QApplication:
    """If Qt cannot start, end with the cause. Its own messages blame libxcb-cursor0 whatever is missing."""
    said: list[str] = []

    def hear(kind: QtMsgType, _context: object, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            # Qt aborts as soon as this returns.
            print(missing_libraries_message() or no_display(), file=sys.stderr, flush=True)
            os._exit(1)
        said.append(text)

    previous = qInstallMessageHandler(hear)
    app = QApplication(["gazeway"])
    qInstallMessageHandler(previous)
    for text in said:
        print(text, file=sys.stderr)
    return app


def _dress(app: QApplication) -> None:
    app.setProperty("themed", True)
    app.setApplicationName("Gazeway")
    app.setStyle(WheelSafeStyle("Fusion"))
    _ask_for_theme(app)
    app.styleHints().colorSchemeChanged.connect(lambda scheme: _paint(app, scheme))
    app.setWindowIcon(icon("eye-circle", "accent"))
