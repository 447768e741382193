"""The dialog that says what was found, asks for the rest, and imports."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from os.path import expanduser
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from gazeway.core.errors import GazewayError
from gazeway.core.text import counted
from gazeway.gui.choosing import choose_folder
from gazeway.gui.importing.gaze_preview import GazePreview
from gazeway.gui.importing.questions import ColumnQuestions, FileQuestions, ScreenQuestions, UnitQuestions
from gazeway.gui.importing.survey import TITLES, Found, import_found, in_dialog_words, survey
from gazeway.gui.jobs import Job
from gazeway.gui.progress import ProgressRow
from gazeway.gui.tables import text_box
from gazeway.gui.widgets import (
    ShrinkingLabel,
    attempt,
    button,
    hbox,
    icon,
    plain_label,
    plain_tooltip,
    room_on_screen,
    vbox,
)
from gazeway.importers.attaching import FileOutcome
from gazeway.importers.formats import FORMATS
from gazeway.importers.importing import preview_columns
from gazeway.importers.recording import Answers, Responses
from gazeway.importers.responses import read_responses

_WITH_SCENE = "pupil-core", "pupil-cloud", "d-lab", "tobii-glasses-3"
_SCENE_FILES = {
    "video": "The scene video",
    "camera": "The camera's model",
    "markers": "A session that was recorded with the same markers",
}
# A table's format, its first rows, and the header of each role.
_Preview = tuple[str, pd.DataFrame, dict[str, str]]


def _look(
    sources: Sequence[Path], answers: Answers, columns_of: str, job: Job
) -> tuple[list[Found], _Preview | None]:
    found = survey(sources, answers, columns_of, job)
    only_others = all(each.passed_over for each in found)
    for each in sorted(found, key=lambda each: each.format != (columns_of or "table")):
        if each.format and FORMATS[each.format].layout and (only_others or not each.passed_over):
            with suppress(GazewayError):  # its row says what is wrong
                return found, (each.format, *preview_columns(each.path, answers))
    return found, None


class ImportDialog(QDialog):
    # The folder that has new sessions.
    imported = Signal(Path)

    def __init__(self, parent: QWidget, sources: Sequence[Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import recordings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._sources = sources
        self._found: list[Found] = []
        self._done: set[Path] = set()
        self._importing = False
        self._columns_of = ""
        first = sources[0]
        self.heading = ShrinkingLabel(f"Reading {first.name}…", "title")
        self.files = QTreeWidget()
        self.files.setRootIsDecorated(False)
        self.files.setMinimumHeight(70)
        self.files.setAccessibleName("Files")
        self.files.setHeaderLabels(["File", "Format", "Holds"])
        self.details = text_box("About the chosen file")
        self.details.setFixedHeight(3 * self.fontMetrics().height() + 14)
        self.files.currentItemChanged.connect(self._show_details)
        self.preview = GazePreview()
        self.screen_questions, self.units, self.columns = (
            ScreenQuestions(),
            UnitQuestions(),
            ColumnQuestions(),
        )
        self.scene = FileQuestions(first.parent, _SCENE_FILES)
        self.responses = FileQuestions(
            first.parent,
            {"responses": "The table of responses"},
            "Optional: a table of participant, trial, chosen, response_time_ms and any answers.",
        )
        self._responses: Responses | None = None
        self.columns_button = button("Columns…", "table-column", self._show_columns)
        self.columns_button.setAutoDefault(False)
        self.columns_button.hide()
        self.out = QLineEdit(str(first.parent / (f"{first.name}-sessions" if first.is_dir() else "sessions")))
        self.out.setAccessibleName("The folder for the sessions")
        self.progress = ProgressRow()
        self.lacking = ShrinkingLabel(role="warning")
        self.import_button = button("Import", "tray-arrow-down", self._import, primary=True)
        self.import_button.setDefault(True)
        self.close_button = button("Close", "close", self.reject)
        self._lay_out()
        for part in (self.columns, self.scene):
            part.changed.connect(self._survey)
        self.units.changed.connect(self._take_units)
        self.responses.changed.connect(self._take_responses)
        for signal in (self.screen_questions.changed, self.out.textChanged, self.progress.busy_changed):
            signal.connect(self._refresh)
        self.progress.cancelled.connect(self.reject)
        self._survey()

    def _lay_out(self) -> None:
        where = hbox(spacing=8)
        where.addWidget(plain_label("Save the sessions in"))
        where.addWidget(self.out, 1)
        where.addWidget(button("Choose…", "folder-open-outline", self._ask_out))
        self._form = QWidget()
        form = vbox(self._form, spacing=10)
        for part in (self.columns, self.units, self.scene, self.screen_questions, self.responses):
            form.addWidget(part)
            part.hide()
        form.addLayout(where)
        foot = hbox(spacing=8)
        foot.addWidget(self.columns_button)
        foot.addWidget(self.progress, 100)
        foot.addWidget(self.lacking, 1)
        foot.addWidget(self.close_button)
        foot.addWidget(self.import_button)
        column = vbox(self, spacing=10, margins=(16, 12, 16, 14))
        found, top = vbox(spacing=6), hbox(spacing=12)
        found.addWidget(self.files, 1)
        found.addWidget(self.details)
        top.addLayout(found, 1)
        top.addWidget(self.preview)
        column.addWidget(self.heading)
        column.addLayout(top, 1)
        column.addWidget(self._form)
        column.addLayout(foot)
        self.resize(QSize(960, 520))

    def reject(self) -> None:
        """An import is cancelled first, so that what it has made is reported."""
        self.progress.cancel()
        if not (self._importing and self.progress.busy):
            super().reject()

    @property
    def _ready(self) -> list[Found]:
        return [each for each in self._found if not each.fault and each.path not in self._done]

    def _survey(self) -> None:
        units = self.units.answers if self._only_tables else {}
        answers = Answers(columns=dict(self.columns.answers), **units, **self.scene.answers)
        self._importing = False
        self.progress.run(partial(_look, self._sources, answers, self._columns_of), self._show_found)

    @property
    def _only_tables(self) -> bool:
        """Whether all files are tables of one format, so that an answer is meant for each."""
        formats = {each.format for each in self._found if not each.passed_over}
        return len(formats) <= 1 and all(name and FORMATS[name].layout for name in formats)

    def _show_columns(self) -> None:
        self.columns_button.hide()
        self.columns.show()
        self._grow()

    def _grow(self) -> None:
        self.resize(self.size().expandedTo(QSize(0, min(700, room_on_screen(self).height() - 50))))

    def _take_responses(self) -> None:
        def read() -> None:
            self._responses = read_responses(path) if path else None

        path = self.responses.answers.get("responses")
        if not attempt(self, read):
            self.responses.take("responses", None)

    def _take_units(self) -> None:
        if self._only_tables:
            self._survey()
        self._refresh()

    def _show_found(self, looked: tuple[list[Found], _Preview | None]) -> None:
        self._found, preview = looked
        self.files.clear()
        for each in self._found:
            fault = in_dialog_words(each.fault, each.path)
            title = FORMATS[each.format].title if each.format and not each.passed_over else ""
            row = QTreeWidgetItem(
                self.files, [each.path.name, "Plain table" if title and each.format == "table" else title]
            )
            row.setToolTip(0, plain_tooltip(str(each.path)))
            if each.passed_over:
                self._mark(row, "minus", "muted", "Passed over: no gaze recording", [fault])
            elif fault:
                self._mark(
                    row, "alert-circle-outline", "danger", fault.removeprefix(f"{each.path.name} "), [fault]
                )
            else:
                remarks = [in_dialog_words(remark, each.path) for remark in each.remarks]
                self._mark(row, "file-eye-outline", "accent", each.holds, remarks)
        for column in (0, 1):
            self.files.resizeColumnToContents(column)
            self.files.setColumnWidth(column, min(self.files.columnWidth(column) + 16, 280))
        self.files.setCurrentIndex(self.files.model().index(0, 0))
        ready = self._ready
        bad = sum(bool(each.fault) and not each.passed_over for each in self._found)
        words = f"{counted(len(ready), 'file')} to import" if ready else "Nothing to import yet"
        self.heading.setText(words + f", {bad} with a problem" * bool(bad and ready))
        self.screen_questions.ask(ready)
        self.screen_questions.setVisible(bool(ready))
        self.units.ask(ready)
        self.units.setVisible(bool(ready or preview))
        self.scene.setVisible(
            len(self._sources) == 1
            and [each.format in _WITH_SCENE for each in self._found if not each.passed_over] == [True]
        )
        self.responses.setVisible(bool(ready))
        if preview:
            self._columns_of = preview[0]
            self.columns.ask(*preview[1:])
            self.columns_button.setVisible(self.columns.isHidden())
            if all(each.format == "table" for each in ready):
                self._show_columns()
        if len(self._found) > 6:
            self._grow()
        self._refresh()

    def _mark(self, row: QTreeWidgetItem, icon_name: str, color: str, text: str, details: list[str]) -> None:
        row.setIcon(0, icon(icon_name, color))
        row.setText(2, text.partition("\n")[0])
        row.setToolTip(2, plain_tooltip(text))
        row.setData(0, Qt.ItemDataRole.UserRole, "\n".join(details))

    def _show_details(self) -> None:
        row = self.files.currentItem()
        self.details.setPlainText(row.data(0, Qt.ItemDataRole.UserRole) if row else "")
        self.details.setVisible(bool(self.details.toPlainText()))
        self._show_gaze()

    def _show_gaze(self) -> None:
        if not 0 <= (place := self.files.currentIndex().row()) < len(self._found):
            return self.preview.show_gaze(None, {})
        found, given = self._found[place], self.screen_questions.answers | self.units.answers
        # As in importing, what was asked for other files does not overrule this one.
        for_others = {name for each in self._found for name in each.missing} - set(found.missing)
        return self.preview.show_gaze(
            found.preview, {name: given[name] for name in given.keys() - for_others}
        )

    def _refresh(self) -> None:
        busy, given = self.progress.busy, self.screen_questions.answers | self.units.answers
        needed = {name for each in self._ready for name in each.missing} | set(
            self.screen_questions.unfinished
        )
        lacking = [title.lower() for name, title in TITLES.items() if name in needed - given.keys()]
        lacking += ["a folder"] * (not self.out.text().strip())
        self.lacking.setText(f"Still needed: {', '.join(lacking)}" if lacking and not busy else "")
        self.import_button.setEnabled(bool(self._ready) and not (busy or lacking))
        self._form.setEnabled(not (busy and self._importing))
        self._form.setVisible(bool(self._ready) or not self._done)
        for each in (self.import_button, self.close_button):
            each.setVisible(not busy)
        self._show_gaze()

    def _ask_out(self) -> None:
        start = Path(self.out.text()).parent
        choose_folder(self, "The folder for the sessions", start, lambda path: self.out.setText(str(path)))

    def _import(self) -> None:
        given = self.screen_questions.answers | self.units.answers | self.scene.answers
        answers = Answers(columns=dict(self.columns.answers), responses=self._responses, **given)
        out = self._sources[0].parent / expanduser(self.out.text().strip())  # noqa: PTH111 (a name like "~old")
        self.screen_questions.remember()
        self._importing = True
        asked = {name for each in self._found for name in each.missing}
        self.progress.run(
            partial(import_found, self._ready, answers, self._columns_of, asked, out), self._report
        )

    def _report(self, outcomes: list[FileOutcome]) -> None:
        """The dialog stays open only if there is something new to read."""
        troubled: list[QTreeWidgetItem] = []
        for index, each in enumerate(self._found):
            row, own = self.files.topLevelItem(index), [one for one in outcomes if one.source == each.path]
            assert row is not None
            faults = [in_dialog_words(one.fault, each.path) for one in own if one.fault]
            remarks = [remark for one in own for remark in one.remarks if remark not in each.remarks]
            details = faults + [in_dialog_words(remark, each.path) for remark in dict.fromkeys(remarks)]
            if names := [one.session.name for one in own if one.session]:
                self._done.add(each.path)
                look = ("alert-outline", "warning") if details else ("check", "good")
                self._mark(row, *look, " ".join([f"Imported as {', '.join(names)}.", *details]), details)
            elif faults:
                self._mark(row, "alert-circle-outline", "danger", faults[0], details)
            troubled += [row] * bool(details or (each.fault and not each.passed_over))
        sessions = [each.session for each in outcomes if each.session]
        left = sum(not each.passed_over and each.path not in self._done for each in self._found)
        self.heading.setText(
            f"{counted(len(sessions), 'session')} imported" + f", {counted(left, 'file')} not" * bool(left)
        )
        if troubled:
            self.files.setCurrentItem(troubled[0])
        self._show_details()
        self._refresh()
        if sessions:
            self.imported.emit(sessions[0].parent)
        if not (troubled or left):
            self.accept()
