"""Open the main window."""

import signal
from pathlib import Path

from PySide6.QtCore import QTimer

from gazeway.gui.application import application, has_display, no_display, run_windows
from gazeway.gui.memory import settings
from gazeway.gui.window import MainWindow


def open_window(path: Path | None = None, trial: str = "") -> None:
    """Show the main window until it is closed: on a session, a folder of them or an experiment.

    `trial` names the one to show first.
    """
    if not has_display():
        raise no_display()
    application()
    window = MainWindow(settings("window"))
    window.show()
    # After the first frame, since either loads the heavy libraries.
    QTimer.singleShot(
        50, window, window.offer_resuming if path is None else lambda: window.open_paths([path], trial)
    )
    signal.signal(signal.SIGINT, lambda *_: window.close())
    run_windows()
