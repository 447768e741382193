"""Open the main window."""

import signal
from pathlib import Path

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
    window.preload()
    if path is None:
        window.offer_resuming()
    else:
        window.open_paths([path], trial)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    run_windows()
