"""Handing a file or a folder to the desktop's own program for it."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from gazeway.gui.widgets import show_error


def open_outside(parent: QWidget, path: Path) -> None:
    """Open `path` in a browser or a file manager, or say why that failed."""
    path = path.absolute()
    if not path.exists():
        show_error(parent, f"{path} has been moved or deleted. Export it again.")
    elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        program = "file manager" if path.is_dir() else "web browser"
        show_error(parent, f"This computer started no {program}. Start one yourself, and open {path} in it.")
