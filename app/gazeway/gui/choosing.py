"""File dialogs. Each opens at once and calls back, so that timers and jobs go on meanwhile."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

Take = Callable[[Path], object]


def is_temporary(path: Path) -> bool:
    """True within the demo's or a pilot's folder, which is deleted when Gazeway closes."""
    return any(part.startswith(("gazeway-demo-", "gazeway-pilot-")) for part in path.parts)


def choose_file(parent: QWidget, title: str, start: Path, take: Take, name_filter: str = "") -> None:
    dialog = _dialog(parent, title, start, lambda paths: take(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    if name_filter:
        dialog.setNameFilter(name_filter)
    dialog.open()


def choose_files(
    parent: QWidget, title: str, start: Path, take: Callable[[list[Path]], object], name_filter: str = ""
) -> None:
    dialog = _dialog(parent, title, start, take)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    if name_filter:
        dialog.setNameFilters([name_filter, "All files (*)"])
    dialog.open()


def choose_folder(parent: QWidget, title: str, start: Path, take: Take) -> None:
    dialog = _dialog(parent, title, start, lambda paths: take(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_destination(
    parent: QWidget, title: str, offered: Path, take: Take, formats: Mapping[str, str]
) -> None:
    """`formats` names each ending, such as {".csv": "CSV"}. The first is that of `offered`."""
    endings = {f"{name} (*{ending})": ending for ending, name in formats.items()}
    dialog = _dialog(parent, title, offered.parent, lambda paths: take(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(endings))
    dialog.setDefaultSuffix(offered.suffix)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(endings[chosen]))
    dialog.selectFile(offered.name)
    dialog.open()


def _dialog(parent: QWidget, title: str, start: Path, take: Callable[[list[Path]], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start))
    dialog.accepted.connect(lambda: take([Path(name) for name in dialog.selectedFiles()]))
    dialog.finished.connect(dialog.deleteLater)
    return dialog
