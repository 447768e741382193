"""The main window. It appears at once, as the workspaces are imported and built only afterwards."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMainWindow,
    QMessageBox,
    QScrollArea,
    QStackedLayout,
    QTabBar,
    QToolButton,
    QWidget,
)

from gazeway.core.errors import GazewayError
from gazeway.gui.choosing import is_temporary
from gazeway.gui.demo import FIRST_SHOWN, Demo
from gazeway.gui.examples import example_actions
from gazeway.gui.jobs import run_in_background
from gazeway.gui.memory import note_recent, restore_layout, save_layout
from gazeway.gui.preloading import Preloader
from gazeway.gui.progress import ProgressRow
from gazeway.gui.recognising import any_interrupted, is_foreign
from gazeway.gui.start import StartPage
from gazeway.gui.widgets import (
    EmptyPanel,
    accept_as_copy,
    action,
    button,
    explain,
    hbox,
    icon,
    local_paths,
    message_box,
    room_on_screen,
    show_error,
    themed_frame,
    tool_button,
    vbox,
)
from gazeway.gui.window_menus import WORKSPACES, WindowMenus

if TYPE_CHECKING:
    from gazeway.gui.analyze.workspace import AnalyzeWorkspace
    from gazeway.gui.design.workspace import DesignWorkspace
    from gazeway.gui.record.workspace import RecordWorkspace

_NOTHING_OPEN = (
    "No sessions are open",
    "Open a study's folder, or drop sessions or another tracker's recordings here.",
)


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
        self._design: DesignWorkspace | None = None
        self._record: RecordWorkspace | None = None
        self._analyze: AnalyzeWorkspace | None = None
        self._building_analyze = self._build_analyze()
        self._preloader = Preloader(self)
        self._laid_out: list[QWidget] = []
        self._demo = Demo(self)
        self._demo.recorded.connect(self._add_demo_session)
        self._demo.ended.connect(self._end_demo)
        self.menus = menus = WindowMenus(self, Path(str(memory.value("folder", ".")) if memory else "."))
        menus.open_wanted.connect(self.open_paths)
        menus.import_wanted.connect(self.import_paths)
        menus.workspace_wanted.connect(self.show_workspace)
        menus.study_wanted.connect(self._begin_study)
        menus.demo_wanted.connect(self._start_demo)
        menus.closing_wanted.connect(self._close_sessions)
        self._build_frame()
        self.show_workspace("Start")
        self.resize(room_on_screen(self).boundedTo(QSize(1680, 1000)) - QSize(16, 40))
        if memory and memory.contains("geometry"):
            self.restoreGeometry(memory.value("geometry"))

    @property
    def design(self) -> "DesignWorkspace":
        if self._design is None:
            from gazeway.gui.design.workspace import DesignWorkspace

            self._design = made = DesignWorkspace(self._pages.parentWidget())
            self._pages.addWidget(made)
            self.menus.insert(made.menu)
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

            self._record = RecordWorkspace(self._pages.parentWidget())
            self._record.session_finished.connect(lambda path: self.open_paths([path]))
            self._record.recording_changed.connect(self._set_recording)
            self._pages.addWidget(self._record)
        return self._record

    @property
    def analyze(self) -> "AnalyzeWorkspace":
        if self._analyze is None:
            for _ in self._building_analyze:
                pass
        assert self._analyze is not None
        return self._analyze

    def _build_analyze(self) -> Iterator[None]:
        from gazeway.gui.analyze.workspace import AnalyzeWorkspace

        made = AnalyzeWorkspace()
        self._pages.addWidget(made)
        yield from made.build()
        self._analyze = made
        self._trial_bar.addWidget(made.title)
        self.statusBar().addPermanentWidget(made.progress)
        made.said.connect(self.statusBar().showMessage)
        self._export.setMenu(made.export_menu)
        for menu in made.menus:
            self.menus.insert(menu)
        made.model.watch("sessions unread", self._refresh)

    def preload(self) -> None:
        """Get the workspaces ready in the background. Without this, each is loaded when first needed."""
        self._preloader.start(self._building_analyze)

    def _puts_off(self, wanted: Callable[[], object]) -> bool:
        """While the workspaces are being loaded, ask the user to wait, and keep what they want for later."""
        if self._preloader.busy:
            self._preloader.waiting += [wanted, self._refresh]
            self._pages.setCurrentWidget(self._loading)
        return self._preloader.busy

    def show_workspace(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(WORKSPACES).index(name))
        self._refresh()

    def open_paths(self, paths: Sequence[Path], trial: str = "") -> None:
        """Sessions, which join those that are open; a study's folder; an experiment; or files to import."""
        if self._puts_off(partial(self.open_paths, paths, trial)):
            return
        from gazeway.analysis.study.file import is_study_file

        foreign = []
        for path in (path.resolve() for path in paths):
            self.menus.folder = path.parent
            try:
                if not path.exists():
                    raise GazewayError(f"{path} is not there. Was it moved, or its drive unplugged?")
                own = path.parent if is_study_file(path) else path
                if own.suffix.lower() == ".toml" and not own.is_dir():
                    if self._design and self._pages.currentWidget() is self._design:
                        self._design.open_experiment(own)
                    else:
                        self._record_study(own)
                elif is_foreign(own):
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
        if not is_temporary(path):
            note_recent(path)

    def _open_sessions(self, path: Path, trial: str = "", *, alone: bool = True) -> None:
        from gazeway.analysis.study.file import session_paths

        if path.is_dir() and alone:
            self.analyze.study_controller.open_study(path, trial)
        else:
            found = session_paths(path) if path.is_dir() else [path]
            self.analyze.study_controller.open_sessions(found, enter=True, trial=trial)
        self.show_workspace("Analyze")

    def import_paths(self, paths: Sequence[Path]) -> None:
        if self._puts_off(partial(self.import_paths, paths)):
            return
        from gazeway.gui.importing.dialog import ImportDialog

        self.menus.folder = paths[0].parent
        dialog = ImportDialog(self, paths)
        dialog.imported.connect(note_recent)
        dialog.imported.connect(lambda folder: self._open_sessions(folder.resolve()))
        dialog.open()

    def offer_resuming(self) -> None:
        """After a crash, start in Record, which offers to resume what was interrupted."""
        if self._preloader.busy:
            self._preloader.waiting.append(self.offer_resuming)
            return
        from gazeway.gui.record.monitors import settings

        def offer(found: bool) -> None:
            if found and self._pages.currentWidget() is self.welcome:
                self.show_workspace("Record")

        folder = Path(str(settings().value("folder", "recordings")))
        run_in_background(self, partial(any_interrupted, folder), offer, explain)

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
            self._memory.setValue("folder", str(self.menus.folder))
            for page in self._laid_out:
                save_layout(self._memory, page)

    def _may_cut_work_short(self) -> bool:
        if not any(row.busy and not row.temporary for row in self.findChildren(ProgressRow)):
            return True
        text = "An export, import or analysis is still running. If you quit now, it may not be finished."
        box = message_box(self, text, QMessageBox.Icon.Question)
        box.setDefaultButton(box.addButton("Let it finish", QMessageBox.ButtonRole.RejectRole))
        box.addButton(QMessageBox.StandardButton.Close).setText("Quit anyway")
        box.setEscapeButton(box.defaultButton())
        return box.exec() == QMessageBox.StandardButton.Close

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
        for each in (self.menus.open_files, self.menus.open_folder, self.menus.import_files):
            tools.addWidget(tool_button(each, with_text=True))
        tools.addWidget(self._export)
        bar = themed_frame("top")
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
        self._pages.addWidget(self._loading)
        column.addWidget(self._demo.progress)
        self.statusBar().setSizeGripEnabled(False)
        self.tabs.currentChanged.connect(self._refresh)

    def _build_start(self) -> None:
        self.welcome = StartPage(
            [
                ("New study", self.menus.new_study, "Build a study from your maps, products or pictures"),
                ("Record", self.menus.workspaces["Record"], "Run a participant through a study"),
                ("Open a folder…", self.menus.open_folder, "Analyze a study's sessions together"),
                ("Open a file…", self.menus.open_files, "A session, or a study to run"),
                ("Import…", self.menus.import_files, "Another tracker's recordings"),
                ("Run the demo", self.menus.run_demo, "Simulated people on maps and catalogs"),
            ],
            example_actions(self, self._copy_example),
        )
        self.welcome.chosen.connect(lambda path: self.open_paths([path]))
        self.menus.recent_cleared.connect(self.welcome.refresh)
        folder = button("Open a folder…", "folder-open-outline", self.menus.open_folder.trigger, primary=True)
        files = button("Open sessions…", "file-outline", self.menus.open_files.trigger)
        self._loading = EmptyPanel("timer-sand", "One moment…", "Gazeway is still starting.")
        self._nothing_open = EmptyPanel("map-search-outline", *_NOTHING_OPEN, folder, files)

    def _refresh(self) -> None:
        name = list(WORKSPACES)[self.tabs.currentIndex()]
        analyze = self._analyze
        anything_open = bool(analyze and (analyze.model.state.sessions or analyze.model.state.unread))
        page: QWidget = self.welcome
        if name != "Start" and self._puts_off(self._refresh):
            page = self._loading
        elif name == "Design":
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
        for each in (self.menus.close_all, self._export):
            each.setEnabled(page is analyze)
        for menu in analyze.menus if analyze else ():
            menu.menuAction().setVisible(page is analyze)

    def _set_recording(self, recording: bool) -> None:
        """No key or drop may take the operator away from a running session."""
        if recording:
            self.show_workspace("Record")
        self.setAcceptDrops(not recording)
        self.tabs.setEnabled(not recording)
        self.menus.set_enabled(not recording)

    def _begin_study(self) -> None:
        if self._puts_off(self._begin_study):
            return
        self.show_workspace("Design")
        # With none open, the workspace offers the choices itself.
        if self.design.editor:
            self.design.new_study()

    def _copy_example(self, name: str) -> None:
        if self._puts_off(partial(self._copy_example, name)):
            return
        self.show_workspace("Design")
        self.design.new_study(name)

    def _close_sessions(self) -> None:
        self.analyze.model.close(self.analyze.model.state.paths)
        self.show_workspace("Start")

    def _start_demo(self) -> None:
        self.menus.run_demo.setEnabled(False)
        if self._puts_off(self._start_demo):
            return
        self._nothing_open.say("Simulating participants…", "The first session opens here in a moment.")
        self.show_workspace("Analyze")
        self._demo.start()

    def _add_demo_session(self, path: Path) -> None:
        self.analyze.study_controller.open_sessions([path], trial=FIRST_SHOWN)

    def _end_demo(self, trouble: str) -> None:
        self.menus.run_demo.setEnabled(True)
        self._nothing_open.say(*_NOTHING_OPEN)
        self.statusBar().showMessage(
            "" if trouble else "The demo's sessions are deleted when Gazeway closes."
        )
        if trouble:
            show_error(self, trouble)
        elif self.analyze.model.state.paths:
            self.analyze.study_controller.adopt(self._demo.folder)
