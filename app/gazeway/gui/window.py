"""The main window. A workspace is imported and built when first needed, so that it appears at once."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QMessageBox,
    QScrollArea,
    QStackedLayout,
    QTabBar,
    QToolButton,
    QWidget,
)

from gazeway.core.errors import GazewayError
from gazeway.gui.application import THEMES, choose_theme, chosen_theme
from gazeway.gui.choosing import choose_files, choose_folder
from gazeway.gui.demo import FIRST_SHOWN, Demo
from gazeway.gui.help import help_menu
from gazeway.gui.jobs import run_in_background
from gazeway.gui.memory import note_recent, recent_paths, restore_layout, save_layout, set_recent_paths
from gazeway.gui.progress import ProgressRow
from gazeway.gui.start import StartPage
from gazeway.gui.widgets import (
    EmptyPanel,
    accept_as_copy,
    action,
    busy_bar,
    button,
    explain,
    hbox,
    icon,
    local_paths,
    message_box,
    show_error,
    tool_button,
    vbox,
)

if TYPE_CHECKING:
    from gazeway.gui.analyze.workspace import AnalyzeWorkspace
    from gazeway.gui.design.workspace import DesignWorkspace
    from gazeway.gui.record.workspace import RecordWorkspace

WORKSPACES = {
    "Start": "home-outline",
    "Design": "pencil-ruler",
    "Record": "record-circle-outline",
    "Analyze": "map-search-outline",
}
_NOTHING_OPEN = (
    "No sessions are open",
    "Open a study's folder, or drop sessions or another tracker's recordings here.",
)


def _is_foreign(path: Path) -> bool:
    """Whether it is another tool's file, or a folder with no session of Gazeway's but something else."""
    from gazeway.importers.formats import recognise
    from gazeway.sessions.filenames import files_in
    from gazeway.sessions.reader import find_sessions

    if not path.is_dir():
        if path.suffix.lower() in (".h5", ".hdf5"):
            return path.is_file() and recognise(path) == "iohub"
        return path.is_file()
    if not all(map(_is_foreign, find_sessions(path))):
        return False
    if _any_interrupted(path):
        raise GazewayError(f"{path} holds only interrupted recordings. Recover them in the Record workspace.")
    if not files_in(path):
        raise GazewayError(f"{path} holds no sessions, and nothing to import. Choose another folder.")
    return True


def _any_interrupted(folder: Path) -> bool:
    from gazeway.sessions.recovering.recovery import find_interrupted

    return folder.is_dir() and bool(find_interrupted(folder))


class _Pages(QWidget):
    """Scrolls only on a screen that is too small for the page on show, as Full HD at 200 % can be."""

    def minimumSizeHint(self) -> QSize:
        pages = self.layout()
        shown = pages.currentWidget() if isinstance(pages, QStackedLayout) else None
        return shown.minimumSizeHint() if shown else QSize()

    def heightForWidth(self, width: int) -> int:
        return self.minimumSizeHint().height()


class MainWindow(QMainWindow):
    """`memory` keeps the window's place, its layout and the last folder from one start to the next."""

    def __init__(self, memory: QSettings | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Gazeway")
        self.setAcceptDrops(True)
        self._memory = memory
        self._folder = Path(str(memory.value("folder", ".")) if memory else ".")
        self._design: DesignWorkspace | None = None
        self._record: RecordWorkspace | None = None
        self._analyze: AnalyzeWorkspace | None = None
        self._laid_out: list[QWidget] = []
        self._demo = Demo(self)
        self._demo.recorded.connect(self._add_demo_session)
        self._demo.ended.connect(self._end_demo)
        self._build_menus()
        self._build_frame()
        self.show_workspace("Start")
        self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)) - QSize(16, 40))
        if memory and memory.contains("geometry"):
            self.restoreGeometry(memory.value("geometry"))

    @property
    def design(self) -> "DesignWorkspace":
        if self._design is None:
            from gazeway.gui.design.workspace import DesignWorkspace

            self._design = made = DesignWorkspace()
            self._pages.addWidget(made)
            self.menuBar().insertMenu(self._workspace_menu.menuAction(), made.menu)
            made.record_wanted.connect(self._record_study)
            # As a folder of its own, or the pilot would join the sessions of a real study.
            made.analysis_wanted.connect(lambda path: self.open_paths([path.parent]))
            made.file_used.connect(note_recent)
            if self._record and (chosen := Path(self._record.form.experiment.text())).is_file():
                made.open_experiment(chosen)
        return self._design

    @property
    def record(self) -> "RecordWorkspace":
        if self._record is None:
            from gazeway.gui.record.workspace import RecordWorkspace

            self._record = RecordWorkspace()
            self._record.session_finished.connect(lambda path: self.open_paths([path]))
            self._record.recording_changed.connect(self._set_recording)
            self._pages.addWidget(self._record)
        return self._record

    @property
    def analyze(self) -> "AnalyzeWorkspace":
        if self._analyze is None:
            from gazeway.gui.analyze.workspace import AnalyzeWorkspace

            self._analyze = made = AnalyzeWorkspace()
            self._pages.addWidget(made)
            self._trial_bar.addWidget(made.title)
            self.statusBar().addPermanentWidget(made.progress)
            made.said.connect(self.statusBar().showMessage)
            self._export.setMenu(made.export_menu)
            for menu in made.menus:
                self.menuBar().insertMenu(self._workspace_menu.menuAction(), menu)
            made.model.watch("sessions unread", self._refresh)
        return self._analyze

    def show_workspace(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(WORKSPACES).index(name))
        self._refresh()

    def open_paths(self, paths: Sequence[Path], trial: str = "") -> None:
        """Sessions, which join those that are open; a study's folder; an experiment; or files to import."""
        from gazeway.analysis.study.file import is_study_file

        foreign = []
        for path in (path.resolve() for path in paths):
            self._folder = path.parent
            try:
                if not path.exists():
                    raise GazewayError(f"{path} is not there. Was it moved, or its drive unplugged?")
                own = path.parent if is_study_file(path) else path
                if own.suffix.lower() == ".toml" and not own.is_dir():
                    if self._design and self._pages.currentWidget() is self._design:
                        self._design.open_experiment(own)
                    else:
                        self._record_study(own)
                elif _is_foreign(own):
                    foreign.append(own)
                else:
                    self._open_sessions(own, trial, alone=len(paths) == 1)
                if len(paths) == 1 and not foreign:
                    self._note_recent(own)
            except GazewayError as error:
                show_error(self, str(error))
        if foreign:
            self.import_paths(foreign)

    def _record_study(self, path: Path) -> None:
        self.show_workspace("Record")
        self.record.open_experiment(path)

    def _note_recent(self, path: Path) -> None:
        # The demo's and a pilot's sessions are gone at the next start.
        if not any(part.startswith(("gazeway-demo-", "gazeway-pilot-")) for part in path.parts):
            note_recent(path)

    def _open_sessions(self, path: Path, trial: str = "", *, alone: bool = True) -> None:
        from gazeway.analysis.study.file import session_paths

        if path.is_dir() and alone:
            self.analyze.keeper.open_study(path, trial)
        else:
            found = session_paths(path) if path.is_dir() else [path]
            self.analyze.keeper.open_sessions(found, enter=True, trial=trial)
        self.show_workspace("Analyze")

    def import_paths(self, paths: Sequence[Path]) -> None:
        from gazeway.gui.importing.dialog import ImportDialog

        self._folder = paths[0].parent
        dialog = ImportDialog(self, paths)
        dialog.imported.connect(note_recent)
        dialog.imported.connect(lambda folder: self._open_sessions(folder.resolve()))
        dialog.open()

    def offer_resuming(self) -> None:
        """After a crash, start in Record, which offers to resume what was interrupted."""
        from gazeway.gui.record.monitors import settings

        def offer(found: bool) -> None:
            if found and self._pages.currentWidget() is self.welcome:
                self.show_workspace("Record")

        folder = Path(str(settings().value("folder", "recordings")))
        run_in_background(self, partial(_any_interrupted, folder), offer, explain)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_paths(event.mimeData()):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        accept_as_copy(event)
        QTimer.singleShot(0, self, partial(self.open_paths, local_paths(event.mimeData())))

    def closeEvent(self, event: QCloseEvent) -> None:
        workspaces = (each for each in (self._record, self._design) if each)
        if not all(each.may_close() for each in workspaces) or not self._may_cut_work_short():
            event.ignore()
        elif self._memory:
            self._memory.setValue("geometry", self.saveGeometry())
            self._memory.setValue("folder", str(self._folder))
            for page in self._laid_out:
                save_layout(self._memory, page)

    def _may_cut_work_short(self) -> bool:
        writing = self._analyze and self._analyze.export_menu.writing
        if not writing and not any(row.busy for row in self.findChildren(ProgressRow)):
            return True
        text = "An export, import or analysis is still running. If you quit now, it may not be finished."
        box = message_box(self, text, QMessageBox.Icon.Question)
        box.setDefaultButton(box.addButton("Let it finish", QMessageBox.ButtonRole.RejectRole))
        box.addButton(QMessageBox.StandardButton.Close).setText("Quit anyway")
        box.setEscapeButton(box.defaultButton())
        return box.exec() == QMessageBox.StandardButton.Close

    def _build_menus(self) -> None:
        self._open_files = action(self, "&Open…", "file-outline", self._choose_files, "Ctrl+O")
        self._open_files.setToolTip("Open sessions or an experiment")
        self._open_folder = action(
            self, "Open a &folder…", "folder-open-outline", self._choose_folder, "Ctrl+Shift+O"
        )
        self._run_demo = action(self, "Run the &demo", "play-circle-outline", self._start_demo)
        self._close_all = action(self, "&Close all sessions", "close", self._close_sessions, "Ctrl+W")
        self._file_menu = self.menuBar().addMenu("&File")
        self._new_study = action(self, "&New study", "pencil-ruler", self._begin_study, "Ctrl+N")
        self._file_menu.addAction(self._new_study)
        self._import = action(
            self,
            "&Import…",
            "tray-arrow-down",
            self._choose_foreign,
            "Ctrl+I",
            "Import another tracker's recordings",
        )
        import_folder = action(
            self, "Import a fo&lder…", "folder-download-outline", partial(self._choose_foreign, folder=True)
        )
        for group in ([self._open_files, self._open_folder], [self._import, import_folder]):
            self._file_menu.addActions(group)
            self._file_menu.addSeparator()
        recent = QMenu("Open &recent", self)
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._file_menu.insertMenu(self._open_folder, recent)
        self._file_menu.insertAction(recent.menuAction(), self._open_folder)
        self._file_menu.addActions([self._run_demo, self._close_all])
        self._file_menu.addSeparator()
        self._file_menu.addAction(action(self, "&Quit", "", self.close, "Ctrl+Q"))
        self._workspace_menu = self.menuBar().addMenu("&Window")
        for number, (name, icon_name) in enumerate(WORKSPACES.items()):
            self._workspace_menu.addAction(
                action(self, f"&{name}", icon_name, partial(self.show_workspace, name), f"Ctrl+{number}")
            )
        self._workspace_menu.addSeparator()
        themes, one_of = self._workspace_menu.addMenu(icon("theme-light-dark"), "&Theme"), QActionGroup(self)
        for name in THEMES:
            choice = one_of.addAction(
                action(self, f"&{name}", "", partial(choose_theme, name), checkable=True)
            )
            choice.setChecked(name == chosen_theme())
        themes.addActions(one_of.actions())
        self._help_menu = help_menu(self)
        self.menuBar().addMenu(self._help_menu)

    def _list_recent(self, menu: QMenu) -> None:
        def forget() -> None:
            set_recent_paths([])
            self.welcome.refresh()

        menu.clear()
        for path in recent_paths():
            menu.addAction(action(menu, str(path).replace("&", "&&"), "", partial(self.open_paths, [path])))
        menu.addSeparator()
        menu.addAction(action(menu, "&Clear this list", "", forget))
        menu.actions()[-1].setEnabled(bool(recent_paths()))

    def _build_frame(self) -> None:
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for name, icon_name in WORKSPACES.items():
            self.tabs.addTab(icon(icon_name), name)
        self._export = tool_button(action(self, "Export", "tray-arrow-up", lambda: None), with_text=True)
        self._export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._trial_bar = QHBoxLayout()
        self._analyze_tools = QWidget()
        tools = hbox(self._analyze_tools, spacing=4)
        tools.addStretch()
        tools.addLayout(self._trial_bar)
        tools.addStretch()
        for each in (self._open_files, self._open_folder, self._import):
            tools.addWidget(tool_button(each, with_text=True))
        tools.addWidget(self._export)
        bar = QFrame()
        bar.setProperty("role", "top")
        row = QHBoxLayout(bar)
        row.setContentsMargins(4, 0, 8, 0)
        row.addWidget(self.tabs)
        row.addWidget(self._analyze_tools, 1)
        row.addStretch()

        self._build_start()
        pages = _Pages()
        self._pages = QStackedLayout(pages)
        self._pages.setSizeConstraint(QStackedLayout.SizeConstraint.SetNoConstraint)
        self._pages.currentChanged.connect(pages.updateGeometry)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(pages)
        self.setCentralWidget(QWidget())
        column = vbox(self.centralWidget())
        column.addWidget(bar)
        column.addWidget(scroll, 1)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._nothing_open)
        self._demo_progress = busy_bar()
        self.statusBar().addPermanentWidget(self._demo_progress)
        self.statusBar().setSizeGripEnabled(False)
        self.tabs.currentChanged.connect(self._refresh)

    def _build_start(self) -> None:
        goes_to = {each.iconText(): each for each in self._workspace_menu.actions()}
        self.welcome = StartPage(
            [
                ("New study", self._new_study, "Build a study from your maps, products or pictures"),
                ("Record", goes_to["Record"], "Run a participant through a study"),
                ("Open a folder…", self._open_folder, "Analyze a study's sessions together"),
                ("Open a file…", self._open_files, "A session, or a study to run"),
                ("Import…", self._import, "Another tracker's recordings"),
                ("Run the demo", self._run_demo, "Simulated people on maps and catalogs"),
            ]
        )
        self.welcome.chosen.connect(lambda path: self.open_paths([path]))
        self.demo_button = self.welcome.buttons["Run the demo"]
        folder = button("Open a folder…", "folder-open-outline", self._choose_folder, primary=True)
        files = button("Open sessions…", "file-outline", self._choose_files)
        self._nothing_open = EmptyPanel("map-search-outline", *_NOTHING_OPEN, folder, files)

    def _refresh(self) -> None:
        name = list(WORKSPACES)[self.tabs.currentIndex()]
        analyze = self._analyze
        anything_open = bool(analyze and (analyze.model.state.sessions or analyze.model.state.unread))
        page: QWidget = self.welcome
        if name == "Design":
            page = self.design
        elif name == "Record":
            page = self.record
        elif name == "Analyze":
            page = self.analyze if anything_open else self._nothing_open
        if self._memory and page not in self._laid_out:
            self._laid_out.append(page)
            restore_layout(self._memory, page)
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            page.setFocus()
        self._analyze_tools.setVisible(name == "Analyze")
        if self._design:
            self._design.menu.menuAction().setVisible(page is self._design)
        for each in (self._close_all, self._export):
            each.setEnabled(page is analyze)
        for menu in analyze.menus if analyze else ():
            menu.menuAction().setVisible(page is analyze)

    def _set_recording(self, recording: bool) -> None:
        """No key or drop may take the operator away from a running session."""
        if recording:
            self.show_workspace("Record")
        self.setAcceptDrops(not recording)
        self.tabs.setEnabled(not recording)
        for menu in (self._file_menu, self._workspace_menu, self._help_menu):
            menu.menuAction().setEnabled(not recording)

    def _begin_study(self) -> None:
        self.show_workspace("Design")
        # With none open, the workspace offers the choices itself.
        if self.design.editor:
            self.design.new_study()

    def _choose_files(self) -> None:
        own = "Sessions and experiments (*.h5 *.hdf5 *.toml)"
        choose_files(self, "Open sessions or an experiment", self._folder, self.open_paths, own)

    def _choose_folder(self) -> None:
        choose_folder(self, "Open a folder of sessions", self._folder, lambda path: self.open_paths([path]))

    def _choose_foreign(self, *, folder: bool = False) -> None:
        title = "Import another tracker's recordings"
        if folder:
            choose_folder(self, title, self._folder, lambda path: self.import_paths([path]))
        else:
            choose_files(self, title, self._folder, self.import_paths)

    def _close_sessions(self) -> None:
        model = self.analyze.model
        model.close([*model.state.sessions, *model.state.unread])
        self.show_workspace("Start")

    def _start_demo(self) -> None:
        self._run_demo.setEnabled(False)
        self._nothing_open.say("Simulating participants…", "The first session opens here in a moment.")
        self.statusBar().showMessage("Simulating the demo's participants…")
        self.show_workspace("Analyze")
        self._demo_progress.show()
        self._demo.start()

    def _add_demo_session(self, path: Path) -> None:
        self.analyze.keeper.open_sessions([path], trial=FIRST_SHOWN)

    def _end_demo(self, trouble: str) -> None:
        self._run_demo.setEnabled(True)
        self._demo_progress.hide()
        self._nothing_open.say(*_NOTHING_OPEN)
        self.statusBar().showMessage(
            "" if trouble else "The demo's sessions are deleted when Gazeway closes."
        )
        if trouble:
            show_error(self, trouble)
        else:
            self.analyze.keeper.adopt(self._demo.folder)
