"""The AOI editor's window: stimuli on the left, the drawing in the middle, its AOIs on the right."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QImage, QKeyEvent
from PySide6.QtWidgets import QDialog, QMenu, QMessageBox, QTreeWidgetItem, QWidget

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.text import counted
from gazeway.gui.aois.canvas import AOICanvas, Tool
from gazeway.gui.aois.commands import Commands
from gazeway.gui.aois.document import Document, Drawn
from gazeway.gui.aois.hints import hint
from gazeway.gui.aois.library import Library, load_surfaces
from gazeway.gui.aois.panel import SHAPE_ICONS, AOIPanel, flat_list
from gazeway.gui.aois.surface import Surface
from gazeway.gui.jobs import Latest
from gazeway.gui.keys import ENTER_KEYS
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    attempt,
    button,
    explain,
    hbox,
    icon,
    menu_button,
    message_box,
    plain_label,
    set_role,
    stretch_first_column,
    themed_frame,
    tool_button,
    vbox,
    zoom_actions,
)
from gazeway.stimuli.aois import Frame

_TOOL_KEYS: dict[Tool, str] = {"select": "V", "rectangle": "R", "ellipse": "E", "polygon": "P"}
# How long a change waits to be written.
_KEEP_MS = 3000


def draw_aois_action(parent: QWidget, open_editor: Callable[[], object]) -> QAction:
    tip = "Draw areas of interest, such as a legend or a price, to measure the looks at them"
    made = action(parent, "Draw AOIs…", "vector-square-edit", open_editor, "F4", tip)
    # Design and Analyze each have one.
    made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    parent.addAction(made)
    return made


class AOIEditor(QDialog):
    """However it is closed, the AOIs are kept, unless the user chooses to discard them."""

    def __init__(self, parent: QWidget, library: Library, first: str) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Draw AOIs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._library = library
        self.document = document = Document()
        self.canvas, self.panel = AOICanvas(document), AOIPanel(document)
        self.commands = Commands(self, library, document, self.canvas, self._flush)
        self._loading, self._reading_gaze = Latest(self), Latest(self)
        self._shown = self._problem = ""
        self._kept: dict[str, Drawn] = {}
        self._keeping = QTimer(self, singleShot=True, interval=_KEEP_MS)
        # By stimulus, once all sessions are read.
        self._gaze_px: dict[str, list[Floats]] = {}
        self._gaze_shown_px: list[Floats] = []
        self.stimuli = flat_list("Stimulus", "AOIs")
        self._rows = {name: QTreeWidgetItem(self.stimuli, [name]) for name in library.icons}
        self.hint, self.gaze_note = plain_label(role="muted", wrap=True), ShrinkingLabel(role="muted")
        self.done_button = button("Done", "check", self.accept, primary=True)
        self.discard_button = button("Discard changes", "close", self._ask_discard)
        self._tools = QActionGroup(self)
        self.tools = {
            tool: action(
                self,
                tool.capitalize(),
                SHAPE_ICONS.get(tool, "cursor-default-outline"),
                partial(self._take_tool, tool),
                key,
                checkable=True,
            )
            for tool, key in _TOOL_KEYS.items()
        }
        self.gaze = action(
            self, "Gaze", "eye-outline", self._show_gaze, "H", "Show everyone's fixations", checkable=True
        )
        self.gaze.setChecked(True)
        self.gaze.setVisible(False)
        self._lay_out()
        self._connect()
        self.setGeometry(parent.window().geometry())
        document.show(first)
        self.canvas.setFocus()

    @property
    def busy(self) -> bool:
        return self._loading.busy or self._reading_gaze.busy or self.commands.progress.busy

    def accept(self) -> None:
        self._flush()
        if attempt(self, lambda: self._keep(self.document.changes)):
            super().accept()

    def reject(self) -> None:
        """The window's own close button."""
        self.accept()

    def done(self, result: int) -> None:
        self._keeping.stop()
        self._reading_gaze.cancel()
        self.commands.progress.cancel()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter and Esc lead back to the drawing. In any other dialog they would close it."""
        if event.key() in (Qt.Key.Key_Escape, *ENTER_KEYS):
            self.canvas.setFocus()

    def _connect(self) -> None:
        canvas, panel, document = self.canvas, self.panel, self.document
        document.watch(self._follow)
        self._keeping.timeout.connect(self._keep_so_far)
        canvas.mode_changed.connect(self._say)
        canvas.menu_wanted.connect(self._show_menu)
        for part in (canvas, panel):
            part.failed.connect(partial(self._say, role="danger"))
        self.commands.said.connect(partial(self._say, role="heading"))
        panel.picked.connect(self._reveal_chosen)
        panel.frame_chosen.connect(self._take_frame)
        panel.list.itemDoubleClicked.connect(self.commands.by_name["rename"].trigger)
        panel.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        panel.list.customContextMenuRequested.connect(
            lambda at: self._show_menu(panel.list.viewport().mapToGlobal(at))
        )
        self.stimuli.currentItemChanged.connect(lambda row: self._go_to(row.text(0)))
        self.addActions(
            [
                action(self, "Previous stimulus", "", partial(self._step, -1), "PgUp"),
                action(self, "Next stimulus", "", partial(self._step, 1), "PgDown"),
                action(self, "Done", "", self.accept, "Ctrl+Return"),
            ]
        )

    def _lay_out(self) -> None:
        commands, canvas = self.commands.by_name, self.canvas
        bar = themed_frame("top")
        tools = hbox(bar, spacing=2, margins=(8, 4, 8, 4))
        for each in self.tools.values():
            tools.addWidget(tool_button(self._tools.addAction(each), with_text=True))
        self.tools[canvas.tool].setChecked(True)
        tools.addSpacing(16)
        tables = QMenu(self)
        tables.addActions([commands[name] for name in ("read", "write", "write all")])
        for name in ("grid", "copy to"):
            tools.addWidget(tool_button(commands[name], with_text=True))
        tools.addWidget(menu_button(self, "Table", "table", tables))
        tools.addSpacing(16)
        for name in ("duplicate", "delete", "undo", "redo"):
            tools.addWidget(tool_button(commands[name]))
        tools.addStretch()
        self._gaze_button = tool_button(self.gaze, with_text=True)
        self._gaze_button.hide()
        tools.addWidget(self._gaze_button)
        for each in zoom_actions(self, canvas.zoom_by, canvas.fit):
            tools.addWidget(tool_button(each))
        for each_button in bar.findChildren(QWidget):
            each_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        stretch_first_column(self.stimuli)
        self.stimuli.setVisible(len(self._rows) > 1)
        icons = {name: icon(name) for name in set(self._library.icons.values())}
        for name, row in self._rows.items():
            row.setIcon(0, icons[self._library.icons[name]])
        em = self.fontMetrics().height()
        self.stimuli.setFixedWidth(12 * em)
        self.panel.setFixedWidth(17 * em)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self.hint.setContentsMargins(12, 0, 12, 0)
        middle = vbox()
        middle.addWidget(self.hint)
        middle.addWidget(canvas, 1)
        body = hbox()
        body.addWidget(self.stimuli)
        body.addLayout(middle, 1)
        body.addWidget(self.panel)

        foot = hbox(spacing=8, margins=(12, 6, 8, 6))
        foot.addWidget(ShrinkingLabel(self._library.home, "muted"))
        foot.addWidget(self.gaze_note, 1)
        foot.addWidget(self.commands.progress, 1)
        for each_button in (self.discard_button, self.done_button):
            each_button.setAutoDefault(False)
            foot.addWidget(each_button)
        column = vbox(self)
        column.addWidget(bar)
        column.addLayout(body, 1)
        column.addLayout(foot)

    def _flush(self) -> None:
        self.panel.flush()
        self.canvas.settle()

    def _take_tool(self, tool: Tool) -> None:
        self._flush()
        self.canvas.take_tool(tool)

    def _reveal_chosen(self) -> None:
        if chosen := self.document.chosen:
            self.canvas.reveal(self.document.surface.box_px(chosen))

    def _take_frame(self, frame: Frame) -> None:
        self.canvas.frame = frame

    def _step(self, by: int) -> None:
        names = list(self._rows)
        self._go_to(names[min(max(names.index(self.document.stimulus) + by, 0), len(names) - 1)])

    def _go_to(self, stimulus: str) -> None:
        if stimulus != self.document.stimulus:
            self._flush()
            self.document.show(stimulus)

    def _follow(self) -> None:
        document = self.document
        if document.stimulus != self._shown:
            self._load(document.stimulus)
        for name in document.surfaces:
            self._rows[name].setText(1, str(len({aoi.name for aoi in document.aois_of(name)})))
        changes = document.changes
        self.discard_button.setEnabled(bool(changes))
        if self._library.writes and changes != self._kept and not self._keeping.isActive():
            self._keeping.start()
        self._say()

    def _keep(self, changes: dict[str, Drawn]) -> None:
        if changes != self._kept:
            self._library.keep(changes, self.document.surfaces)
            self._kept = changes

    def _keep_so_far(self) -> None:
        try:
            self._keep(self.document.changes)
        except GazewayError as error:
            self._say(str(error), "danger")

    def _discard(self) -> None:
        if attempt(self, lambda: self._keep({})):
            self.done(QDialog.DialogCode.Rejected)

    def _load(self, name: str) -> None:
        known, library = dict(self.document.surfaces), self._library

        def load() -> tuple[Surface, QImage]:
            surface = load_surfaces(library, [name], known)[name]
            return surface, surface.draw()

        def show(loaded: tuple[Surface, QImage]) -> None:
            surface = self.document.surfaces.setdefault(name, loaded[0])
            self.canvas.show_surface(surface, loaded[1])
            self.canvas.frame = surface.frames[0]
            self.document.select(self.document.selected)
            if name in self._gaze_px:
                self._gaze_shown_px = self._gaze_px[name]
                self._show_gaze()
            elif (sessions := library.fixations_px(surface)) is not None:
                self.gaze.setVisible(True)
                self._gaze_button.show()
                self._read_gaze(name, sessions)

        self._shown, self._problem, self._gaze_shown_px = name, "", []
        with QSignalBlocker(self.stimuli):
            self.stimuli.setCurrentItem(self._rows[name])
        self._reading_gaze.cancel()
        self.canvas.show_surface(None, QImage())
        self._show_gaze()
        self._loading.run(load, show, self._fail)

    def _read_gaze(self, name: str, sessions: Iterator[Floats]) -> None:
        """A session at a time, so that drawing can begin at once."""

        def take(xy_px: Floats | None) -> None:
            if xy_px is None:
                self._gaze_px[name] = self._gaze_shown_px
            else:
                self._gaze_shown_px.append(xy_px)
                self._show_gaze()
                self._read_gaze(name, sessions)

        self._reading_gaze.run(lambda: next(sessions, None), take, self._fail)

    def _show_gaze(self) -> None:
        parts = self._gaze_shown_px if self.gaze.isChecked() else []
        xy_px = np.concatenate([np.empty((0, 2)), *parts])
        self.canvas.show_fixations(xy_px)
        sessions = counted(len(parts), "session")
        self.gaze_note.setText(
            f"The dots are {counted(len(xy_px), 'fixation')} from {sessions}." * bool(parts)
        )

    def _fail(self, error: Exception) -> None:
        self._problem = explain(error)
        self._say(self._problem, "danger")

    def _say(self, text: str = "", role: str = "muted") -> None:
        """Say what has happened, or else what the hand can do next."""
        if not text and self.canvas.surface is None:
            text, role = (self._problem, "danger") if self._problem else (f"Opening {self._shown}…", role)
        self.hint.setText(text or hint(self.canvas, self.document.chosen))
        set_role(self.hint, role)

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for names in (
            ("rename", "duplicate", "delete"),
            ("copy", "paste", "copy to"),
            ("new", "grid", "all"),
        ):
            menu.addActions([self.commands.by_name[name] for name in names])
            menu.addSeparator()
        menu.popup(at)

    def _ask_discard(self) -> None:
        box = message_box(
            self, "Discard all that you changed since this window opened?", QMessageBox.Icon.Question
        )
        box.setDefaultButton(box.addButton("Go on drawing", QMessageBox.ButtonRole.RejectRole))
        discard = box.addButton("Discard", QMessageBox.ButtonRole.DestructiveRole)
        discard.clicked.connect(self._discard)
        box.open()
