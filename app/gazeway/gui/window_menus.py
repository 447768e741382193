"""The main window's File, Window and Help menus, with the file dialogs behind them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from gazeway.gui.application import THEMES, choose_theme, chosen_theme
from gazeway.gui.choosing import choose_files, choose_folder
from gazeway.gui.help import help_menu
from gazeway.gui.memory import recent_paths, set_recent_paths
from gazeway.gui.widgets import action, icon, plain_title

WORKSPACES = {
    "Start": "home-outline",
    "Design": "pencil-ruler",
    "Record": "record-circle-outline",
    "Analyze": "map-search-outline",
}


class WindowMenus(QObject):
    """Says what the user asks for, and leaves the doing to the window."""

    # Each with a list of paths.
    open_wanted = Signal(object)
    import_wanted = Signal(object)
    workspace_wanted = Signal(str)
    study_wanted = Signal()
    demo_wanted = Signal()
    closing_wanted = Signal()
    recent_cleared = Signal()

    def __init__(self, window: QMainWindow, folder: Path) -> None:
        super().__init__(window)
        self._window = window
        # Where the next file dialog starts.
        self.folder = folder
        self.new_study = action(window, "&New study", "pencil-ruler", self.study_wanted.emit, "Ctrl+N")
        self.open_files = action(window, "&Open…", "file-outline", self._choose_files, "Ctrl+O")
        self.open_files.setToolTip("Open sessions or an experiment")
        self.open_folder = action(
            window, "Open a &folder…", "folder-open-outline", self._choose_folder, "Ctrl+Shift+O"
        )
        importing = "Import another tracker's recordings"
        self.import_files = action(
            window, "&Import…", "tray-arrow-down", self._choose_foreign, "Ctrl+I", importing
        )
        self.run_demo = action(window, "Run the &demo", "play-circle-outline", self.demo_wanted.emit)
        self.close_all = action(window, "&Close all sessions", "close", self.closing_wanted.emit, "Ctrl+W")
        self.workspaces = {
            name: action(
                window, f"&{name}", icon_name, partial(self.workspace_wanted.emit, name), f"Ctrl+{number}"
            )
            for number, (name, icon_name) in enumerate(WORKSPACES.items())
        }
        self._menus = self._file_menu(), self._window_menu(), help_menu(window)
        for menu in self._menus:
            window.menuBar().addMenu(menu)

    def insert(self, menu: QMenu) -> None:
        """Add a workspace's own menu."""
        self._window.menuBar().insertMenu(self._menus[1].menuAction(), menu)

    def set_enabled(self, enabled: bool) -> None:
        for menu in self._menus:
            menu.menuAction().setEnabled(enabled)

    def _file_menu(self) -> QMenu:
        window = self._window
        menu, recent = QMenu("&File", window), QMenu("Open &recent", window)
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        import_folder = action(
            window, "Import a fo&lder…", "folder-download-outline", partial(self._choose_foreign, folder=True)
        )
        for group in (
            [self.new_study, self.open_files, self.open_folder, recent.menuAction()],
            [self.import_files, import_folder],
            [self.run_demo, self.close_all],
        ):
            menu.addActions(group)
            menu.addSeparator()
        menu.addAction(action(window, "&Quit", "", window.close, "Ctrl+Q"))
        return menu

    def _window_menu(self) -> QMenu:
        menu = QMenu("&Window", self._window)
        menu.addActions(list(self.workspaces.values()))
        menu.addSeparator()
        themes, one_of = menu.addMenu(icon("theme-light-dark"), "&Theme"), QActionGroup(self)
        for name in THEMES:
            choice = action(menu, f"&{name}", "", partial(choose_theme, name), checkable=True)
            one_of.addAction(choice).setChecked(name == chosen_theme())
        themes.addActions(one_of.actions())
        return menu

    def _list_recent(self, menu: QMenu) -> None:
        def forget() -> None:
            set_recent_paths([])
            self.recent_cleared.emit()

        menu.clear()
        for path in recent_paths():
            menu.addAction(action(menu, plain_title(str(path)), "", partial(self.open_wanted.emit, [path])))
        menu.addSeparator()
        menu.addAction(action(menu, "&Clear this list", "", forget))
        menu.actions()[-1].setEnabled(bool(recent_paths()))

    def _choose_files(self) -> None:
        own = "Sessions and experiments (*.h5 *.hdf5 *.toml)"
        choose_files(self._window, "Open sessions or an experiment", self.folder, self.open_wanted.emit, own)

    def _choose_folder(self) -> None:
        title = "Open a folder of sessions"
        choose_folder(self._window, title, self.folder, lambda path: self.open_wanted.emit([path]))

    def _choose_foreign(self, *, folder: bool = False) -> None:
        title = "Import another tracker's recordings"
        if folder:
            choose_folder(self._window, title, self.folder, lambda path: self.import_wanted.emit([path]))
        else:
            choose_files(self._window, title, self.folder, self.import_wanted.emit)
