"""The Help menu: the manual, the keys, the log and the version."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QMainWindow,
    QMenu,
    QMessageBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from gazeway.core.bundled import manual_folder
from gazeway.core.log import about, log_path
from gazeway.gui.manual import ManualReader
from gazeway.gui.record.keyboard import OPERATOR_KEYS, key_name
from gazeway.gui.widgets import action, hbox, message_box


def help_menu(window: QMainWindow) -> QMenu:
    menu = QMenu("&Help", window)
    for title, icon_name, show, keys in (
        ("&Manual", "book-open-variant", _show_manual, "F1"),
        ("&Keys", "keyboard-outline", _show_keys, "Ctrl+/"),
        ("Open the &log folder", "folder-alert-outline", _show_log_folder, ""),
        ("&About Gazeway", "information-outline", _show_about, ""),
    ):
        menu.addAction(action(window, title, icon_name, partial(show, window), keys))
    return menu


def keyed_actions(window: QMainWindow) -> list[QAction]:
    """The actions that have a key, in the menus and in the workspaces that have been opened."""
    return [each for each in window.findChildren(QAction) if not each.shortcut().isEmpty()]


def _keys(window: QMainWindow) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    native = QKeySequence.SequenceFormat.NativeText
    groups: dict[str, list[tuple[str, str]]] = {}
    for each in keyed_actions(window):
        menus = (menu.menuAction().iconText() for menu in each.associatedObjects() if isinstance(menu, QMenu))
        keys = "  or  ".join(key.toString(native) for key in each.shortcuts())
        groups.setdefault(next(menus, "In a workspace"), []).append((each.iconText(), keys))
    yield from groups.items()
    yield "While recording", [(name.capitalize(), key_name(name)) for name in OPERATOR_KEYS]


def _show_keys(window: QMainWindow) -> None:
    tree = QTreeWidget(columnCount=2)
    tree.setHeaderHidden(True)
    for title, rows in _keys(window):
        group = QTreeWidgetItem(tree, [title])
        group.addChildren([QTreeWidgetItem(list(row)) for row in rows])
    tree.expandAll()
    tree.resizeColumnToContents(0)
    _show_beside(window, "Keys", 480, tree)


def _show_manual(window: QMainWindow) -> None:
    folder = manual_folder()
    reader = ManualReader(folder)
    _show_beside(window, f"Manual ({folder})", 1100, reader.contents, reader)


def _show_beside(window: QMainWindow, title: str, width: int, *parts: QWidget) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    row = hbox(dialog)
    for part in parts:
        row.addWidget(part)
    dialog.resize(min(width, window.width()), round(window.height() * 0.85))
    dialog.show()


def _show_log_folder(window: QMainWindow) -> None:
    folder = log_path().parent
    folder.mkdir(parents=True, exist_ok=True)
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
        _show_about(window)


def _show_about(window: QMainWindow) -> None:
    text = (
        f"Eye-tracking experiments that say what people looked at.\n\n{about()}\n\n"
        f"Manual: {manual_folder()}\nLog: {log_path()}"
    )
    message_box(window, text, QMessageBox.Icon.Information).open()
