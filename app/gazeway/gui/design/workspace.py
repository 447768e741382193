"""The Design workspace: build a study, try it, save it, and hand it to Record."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QInputDialog, QMenu, QStackedLayout, QWidget, QWidgetAction

from gazeway.core.errors import GazewayError
from gazeway.core.text import counted
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.packing import pack_study
from gazeway.gui.aois.editor import draw_aois_action
from gazeway.gui.choosing import choose_file, choose_folder
from gazeway.gui.design import saving
from gazeway.gui.design.checking import MistakeList
from gazeway.gui.design.draft_editor import DraftEditor
from gazeway.gui.design.forms.screen import ScreenForm
from gazeway.gui.design.outline import sort_of
from gazeway.gui.design.pilot import Pilot
from gazeway.gui.design.simulating import Simulation
from gazeway.gui.examples import example_actions, examples_button
from gazeway.gui.jobs import run_in_background
from gazeway.gui.record import monitors
from gazeway.gui.widgets import (
    EmptyPanel,
    ShrinkingLabel,
    accept_as_copy,
    action,
    attempt,
    button,
    explain,
    hbox,
    local_paths,
    menu_button,
    plain_label,
    set_role,
    show_error,
    themed_frame,
    tool_button,
    vbox,
)
from gazeway.markers.layout import drawn_layout
from gazeway.sessions.filenames import file_stem

_USUAL_SIMULATED, _MOST_SIMULATED = 6, 500
# These are the window's to open.
_NO_STIMULI = ".toml", ".h5", ".hdf5"


class DesignWorkspace(QWidget):
    record_wanted = Signal(Path)
    analysis_wanted = Signal(Path)  # a pilot's session
    # The study was opened from this file, or saved to it.
    file_used = Signal(Path)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAcceptDrops(True)
        self.editor: DraftEditor | None = None
        self.pilot = Pilot(self)
        self.simulation = Simulation(self)
        self.mistakes = MistakeList()
        self.screen_form = ScreenForm()
        self.title, self.verdict = ShrinkingLabel(role="heading"), plain_label()
        self.notice = plain_label(wrap=True)
        self._pilot_session = Path()
        self.commands = self._make_commands()
        self.pilot_button = button("Pilot", "play", self._start_pilot)
        self.pilot_button.setToolTip("Try the selected trial, with the mouse for gaze. Esc ends it. (F5)")
        self.record_button = button("Record", "record-circle-outline", self._hand_over, primary=True)
        self.record_button.setToolTip("Save the study and go on to record it")
        self.analyze_button = button(
            "Look at it in Analyze",
            "map-search-outline",
            lambda: self.analysis_wanted.emit(self._pilot_session),
        )
        self._lay_out()
        self.pilot.ended.connect(self._end_pilot)
        self.simulation.ended.connect(self._end_simulation)
        self.mistakes.checked.connect(self._show_verdict)
        self.mistakes.chosen.connect(lambda place: self.editor and self.editor.go_to(place))
        self.screen_form.changed.connect(self._use_screen)
        self._refresh()

    @property
    def draft(self) -> Draft:
        assert self.editor is not None
        return self.editor.draft

    def new_study(self, template: str | None = None) -> None:
        """`template` names a bundled study."""
        if self.may_close():
            self._take(Draft.new(template))

    def open_experiment(self, path: Path) -> None:
        is_open = self.editor and self.draft.path and self.draft.path.resolve() == path.resolve()
        if is_open and not self.draft.changed_on_disk():
            return
        # Read again after the question, whose answer may be to save to this very file.
        if attempt(self, partial(_read, path)) and self.may_close():
            attempt(self, lambda: self._take(_read(path)))

    def may_close(self) -> bool:
        """Asks about changes that are not saved."""
        if self.pilot.is_running:
            self.pilot.stop()
            return False
        self.simulation.stop()
        return self.editor is None or saving.may_drop(self, self._whole_draft())

    def _whole_draft(self) -> Draft:
        """With what is still being typed."""
        assert self.editor is not None
        self.editor.flush()
        return self.draft

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        paths = local_paths(event.mimeData())
        if paths and not any(path.suffix.lower() in _NO_STIMULI for path in paths):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        accept_as_copy(event)
        editor = self.editor or self._take(Draft.new())
        QTimer.singleShot(0, editor, partial(editor.add, local_paths(event.mimeData())))

    def showEvent(self, event: QShowEvent) -> None:
        self.screen_form.load()
        self._use_screen()

    def hideEvent(self, event: QEvent) -> None:
        # No map is to be prepared beside a recording.
        self.mistakes.stop()
        if not event.spontaneous():
            self.simulation.stop()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate and self.editor and self.isVisible():
            QTimer.singleShot(0, self, self._look_at_disk)
        return super().event(event)

    def _look_at_disk(self) -> None:
        """Back from another program, which may have changed the study or mended one of its files."""
        if not self.editor or self.pilot.is_running:
            return
        if self.draft.changed_on_disk() and not self.draft.modified:
            place = self.editor.outline.place
            try:
                self._take(_read(self.draft.file)).outline.select(place)
                self._tell(f"{self.draft.file.name} was changed by another program, and is read again.")
            except GazewayError as error:
                self._tell(str(error))
        else:
            self.editor.reload_previews()
            self._check()

    def _take(self, draft: Draft) -> DraftEditor:
        if self.editor:
            self._pages.removeWidget(self.editor)
            self.editor.deleteLater()
        self.editor = editor = DraftEditor(draft, self)
        self._pages.setCurrentIndex(self._pages.addWidget(editor))
        editor.outline.selected.connect(self._refresh)
        editor.outline.tree.setFocus()
        draft.watch(self._refresh)
        draft.watch(self._check)
        self._tell("")
        self._use_screen()
        self._refresh()
        if draft.path:
            self.file_used.emit(draft.path)
        return editor

    def _use_screen(self) -> None:
        form = self.screen_form
        screen = form.participant_screen()
        self._screen_button.setText("{} × {} px".format(*screen.size_px))
        if self.editor:
            self.editor.set_screen(screen, form.markers.isChecked(), form.accuracy.value())
            self._check()

    def _check(self) -> None:
        screen = self.screen_form.participant_screen()
        self.mistakes.check(
            self.draft, screen, drawn_layout(screen) if self.screen_form.markers.isChecked() else None
        )
        self._show_verdict()

    def _show_verdict(self) -> None:
        count, checking = len(self.mistakes.lines), self.mistakes.is_checking
        found = f"{count} to mend" if count else "No mistakes" if self.record_button.isEnabled() else ""
        self.verdict.setText("Checking…" if checking else found)
        set_role(self.verdict, "muted" if checking else "danger" if count else "good")
        if self.editor and not checking:
            self.editor.outline.mark(place for place, _ in self.mistakes.lines)

    def _refresh(self) -> None:
        self._bar.setVisible(self.editor is not None)
        for name in ("save", "save as", "pack", "undo", "redo", "aois", "pilot", "whole", "simulate"):
            self.commands[name].setEnabled(self.editor is not None)
        if not self.editor:
            return
        draft, has_stimuli = self.draft, bool(arranging.stimulus_kinds(self.draft.get()))
        state = "not saved" if draft.modified or not draft.path else draft.path.name
        self.title.setText(f"{saving.title_of(draft)}  ·  {state}")
        self.commands["undo"].setEnabled(draft.can_undo)
        self.commands["redo"].setEnabled(draft.can_redo)
        for each in (self.commands["pilot"], self.pilot_button, self.commands["pack"], self.record_button):
            each.setEnabled(has_stimuli and not self.pilot.is_running)
        self.commands["aois"].setEnabled(has_stimuli and not self.pilot.is_running)
        for name in ("whole", "simulate"):
            self.commands[name].setEnabled(
                has_stimuli and not (self.pilot.is_running or self.simulation.is_running)
            )

    def _tell(self, text: str, *, offer_analysis: bool = False) -> None:
        self.notice.setText(text)
        self.analyze_button.setVisible(offer_analysis)
        self._notice_bar.setVisible(bool(text))

    def _save(self, how: Callable[[QWidget, Draft], bool] = saving.save) -> bool:
        if saved := how(self, self._whole_draft()):
            self.file_used.emit(self.draft.file)
        return saved

    def _hand_over(self) -> None:
        draft = self._whole_draft()
        if (draft.path and draft.path.exists() and not draft.modified) or self._save():
            self.record_wanted.emit(draft.file)

    def _draw_aois(self) -> None:
        assert self.editor is not None
        self.editor.draw_aois()

    def _start_pilot(self) -> None:
        assert self.editor is not None
        place, rows = self.editor.outline.place, self.editor.outline.tree.rows
        if sort_of(place) not in ("trial", "stimulus"):
            within = place if sort_of(place) else ()
            place = next((at for at in rows if sort_of(at) == "trial" and at[: len(within)] == within), ())
        if not place:
            self._tell("There is no trial here to pilot. Add one, or select a stimulus.")
            return
        self._pilot(lambda: arranging.one_trial(self._whole_draft(), place))

    def _pilot_whole(self) -> None:
        def run(number: int) -> None:
            self._pilot(lambda: self._whole_draft().copy(), number)

        if len(conditions := self._whole_draft().get("conditions", default=[])) > 1:
            turns = ", ".join(f"{number} has “{name}”" for number, name in enumerate(conditions[:4], 1))
            self._ask_for_number("Pilot", f"As which participant? {turns}.", 1, run)
        else:
            run(1)

    def _simulate(self) -> None:
        def run(count: int) -> None:
            self._tell("")
            self.simulation.start(self._whole_draft().copy(), self.screen_form.participant_screen(), count)
            self._refresh()

        self._ask_for_number("Simulate", "How many participants?", _USUAL_SIMULATED, run)

    def _ask_for_number(self, verb: str, question: str, usual: int, take: Callable[[int], None]) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle(verb)
        dialog.setOkButtonText(verb)
        # Its label would take a condition's name for markup.
        dialog.setLabelText(question.replace("<", "‹"))
        dialog.setIntRange(1, _MOST_SIMULATED)
        dialog.setIntValue(usual)
        dialog.intValueSelected.connect(take)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _end_simulation(self, session: Path | None, trouble: str) -> None:
        self._pilot_session = session or Path()
        made = (
            f"Simulated {counted(len(self.simulation.sessions), 'participant')}, kept until Gazeway closes."
        )
        self._tell(made if session else "", offer_analysis=bool(session))
        if trouble:
            show_error(self, f"The simulation has stopped. {trouble}")
        self._refresh()

    def _pilot(self, study: Callable[[], Draft], number: int = 1) -> None:
        monitor = monitors.monitor_of(self.window()) or QGuiApplication.primaryScreen()
        if attempt(self, lambda: self.pilot.start(study(), monitor, number)):
            self.mistakes.stop()
            self._tell("Preparing the pilot…")
            self._refresh()

    def _end_pilot(self, session: Path | None, trouble: str) -> None:
        self._pilot_session = session or Path()
        kept = "The pilot is recorded, and kept until Gazeway closes."
        self._tell(trouble if session and trouble else kept if session else "", offer_analysis=bool(session))
        if not session:
            show_error(self, f"The pilot cannot run. {trouble}")
        self.window().activateWindow()
        self._refresh()
        self._check()

    def _choose_pack_folder(self) -> None:
        choose_folder(self, "Where shall the study's folder go?", saving.near(self.draft), self._pack)

    def _pack(self, folder: Path) -> None:
        def work() -> Path:
            taken = [each.name for each in folder.iterdir()]
            return pack_study(draft, folder / arranging.free_name(file_stem(saving.title_of(draft)), taken))

        def done(path: Path) -> None:
            self._tell(
                f"Packed. Take the folder {path.parent} to the lab's computer, and open {path.name} there."
            )

        def fail(error: Exception) -> None:
            self._tell("")
            show_error(self, explain(error))

        draft = self.draft.copy()
        self._tell("Packing…")
        run_in_background(self, work, done, fail)

    def _choose_file(self) -> None:
        folder = saving.near(self.draft) if self.editor else Path.home()
        choose_file(self, "Open a study", folder, self.open_experiment, "Studies (*.toml)")

    def _make_commands(self) -> dict[str, QAction]:
        packing = "Copy the study with all its stimuli into one folder, for the lab's computer"
        commands = {
            "save": action(self, "&Save", "content-save-outline", self._save, "Ctrl+S"),
            "save as": action(self, "Save &as…", "", partial(self._save, saving.save_as), "Ctrl+Shift+S"),
            "pack": action(self, "Pac&k…", "package-variant-closed", self._choose_pack_folder, tip=packing),
            "undo": action(self, "&Undo", "undo", lambda: self.draft.undo(), "Ctrl+Z"),
            "redo": action(self, "&Redo", "redo", lambda: self.draft.redo(), "Ctrl+Y; Ctrl+Shift+Z"),
            "aois": draw_aois_action(self, self._draw_aois),
            "pilot": action(self, "&Pilot the trial", "play", self._start_pilot, "F5"),
            "whole": action(self, "Pilot the &whole study", "playlist-play", self._pilot_whole, "Shift+F5"),
            "simulate": action(self, "S&imulate participants…", "account-multiple-outline", self._simulate),
        }
        self.addActions(list(commands.values()))
        # For the window's menu bar, while this workspace is shown.
        self.menu = QMenu("&Design", self)
        self._new_menu = self.menu.addMenu("&New")
        self._new_menu.addAction(action(self, "Empty study", "file-plus-outline", self.new_study))
        self._new_menu.addSeparator()
        self._new_menu.addActions(example_actions(self, self.new_study))
        self.menu.addActions(list(commands.values()))
        for name in ("undo", "aois"):
            self.menu.insertSeparator(commands[name])
        return commands

    def _lay_out(self) -> None:
        screen_menu = QMenu(self)
        holder = QWidgetAction(screen_menu)
        holder.setDefaultWidget(self.screen_form)
        screen_menu.addAction(holder)
        self._screen_button = menu_button(self, "Screen", "monitor", screen_menu)
        self._screen_button.setToolTip("The screen and the tracker that the preview is for")
        self._bar = themed_frame("top")
        tools = hbox(self._bar, spacing=4, margins=(4, 4, 8, 4))
        tools.addWidget(menu_button(self, "New", "file-plus-outline", self._new_menu))
        for name in ("save", "pack", "undo", "redo"):
            tools.addWidget(tool_button(self.commands[name], with_text=name in ("save", "pack")))
        tools.addSpacing(12)
        tools.addWidget(self.title, 1)
        tools.addWidget(self.verdict)
        tools.addSpacing(12)
        tools.addWidget(tool_button(self.commands["aois"], with_text=True))
        whole = QMenu(self)
        whole.addActions([self.commands["whole"], self.commands["simulate"]])
        whole_button = menu_button(self, "Whole study", "playlist-play", whole)
        for each in (self._screen_button, self.pilot_button, whole_button, self.record_button):
            tools.addWidget(each)

        self._notice_bar = themed_frame("top")
        notice = hbox(self._notice_bar, spacing=8, margins=(12, 4, 8, 4))
        notice.addWidget(self.notice, 1)
        notice.addWidget(self.analyze_button)
        notice.addWidget(tool_button(action(self, "Hide this", "close", partial(self._tell, ""))))

        self._pages = QStackedLayout()
        self._pages.addWidget(
            EmptyPanel(
                "pencil-ruler",
                "Design a study",
                "Start from nothing or from an example, or drop in a map, a product table or a picture.",
                button("Empty study", "file-plus-outline", self.new_study, primary=True),
                examples_button("Copy an example", self.new_study),
                button("Open…", "folder-open-outline", self._choose_file),
            )
        )
        column = vbox(self)
        column.addWidget(self._bar)
        column.addWidget(self._notice_bar)
        column.addWidget(self.simulation.progress)
        column.addLayout(self._pages, 1)
        column.addWidget(self.mistakes)
        self._tell("")


def _read(path: Path) -> Draft:
    draft = Draft.open(path)
    if not arranging.can_arrange(draft.get()):
        draft.experiment()  # says what is out of place
    return draft
