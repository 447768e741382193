"""The Study page: who and what counts, and the results over everyone."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QMessageBox, QStackedLayout, QTabWidget, QWidget

from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import STUDY_FILE
from gazeway.analysis.study.run import StudyResults, run_study
from gazeway.analysis.study.session_tables import WRITTEN
from gazeway.core.text import counted
from gazeway.gui.analyze.model import Listing, Model
from gazeway.gui.choosing import choose_folder, is_temporary
from gazeway.gui.jobs import Job
from gazeway.gui.opening import open_outside
from gazeway.gui.progress import ProgressRow
from gazeway.gui.study.choices import ChoicesView
from gazeway.gui.study.compare import CompareView
from gazeway.gui.study.grid import QualityGrid
from gazeway.gui.study.heat import HeatView
from gazeway.gui.study.results import ResultsView
from gazeway.gui.tables import text_box
from gazeway.gui.widgets import (
    EmptyPanel,
    ShrinkingLabel,
    action,
    button,
    hbox,
    message_box,
    open_when_free,
    plain_label,
    show_tab,
    vbox,
)


def _analyse(folder: Path, settings: Settings, out: Path | None, job: Job) -> StudyResults:
    def tell(step: str, done: int, total: int) -> None:
        job.say(f"{step}: {done} of {total}", done / max(total, 1))

    if out is None:
        results = run_study(folder, settings, progress=tell, cancel=job.cancel, tables=WRITTEN)
        # Asking makes the tables, which must not be left to the GUI thread.
        found = results.findings
        _ = found.contrasts, found.by_task, found.means, found.choice_shares, found.look_shares, found.cascade
        return results
    from gazeway.exports.study import export_study

    return export_study(folder, out, settings, progress=tell, cancel=job.cancel)


class StudyPage(QWidget):
    folder_wanted = Signal(Path)
    # A job has begun, perhaps from a menu.
    started = Signal()
    said = Signal(str)
    # A name for a figure's file, its endings, and the function that writes it.
    save_wanted = Signal(str, object, object)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.results: StudyResults | None = None
        # The sessions as they were when the results were made.
        self._analysed: list[Listing | str] = []
        self.title, self.summary = ShrinkingLabel(role="heading"), ShrinkingLabel(role="muted")
        self.run_action = action(self, "&Analyze the study", "play", self._run, "Ctrl+R")
        self.export_action = action(self, "The &whole study…", "package-variant-closed", self._ask_export)
        self.run_button = button("Analyze", "play", self._run, primary=True)
        self.run_button.setToolTip("Analyze every included trial, on all cores (Ctrl+R)")
        self.export_button = button("Export all…", "tray-arrow-up", self._ask_export)
        self.export_button.setToolTip("Write the report, the workbook, all tables, GIS layers and figures")
        self.progress = ProgressRow()
        self.progress.setContentsMargins(12, 0, 12, 4)
        self.grid, self.view = QualityGrid(model), ResultsView()
        self.compare, self.choices, self.heat = CompareView(), ChoicesView(), HeatView()
        self._views = self.compare, self.choices, self.heat, self.view
        self.color = QCheckBox("Stimuli in colour")
        self.color.setToolTip("Keep the stimulus's own colours under heat and dwell, here and in the report")
        self.color.clicked.connect(lambda on: model.change_settings(color_figures=on))
        self.compare.factors_wanted.connect(self._name_factors)
        self.stale = plain_label(
            "The study has changed since these results were made. Analyze it again.", "banner", wrap=True
        )
        self.versions, self.versions_text = QWidget(), plain_label(role="banner", wrap=True)
        self.merge_button = button("Treat as one", "merge", self._merge)
        self.no_results = EmptyPanel("chart-box-outline", "", "")
        self.notes = text_box("Notes on the results")
        self.open_button = button(
            "Open the folder as a study", "folder-open-outline", self._open_folder, primary=True
        )
        self._lay_out()
        self.grid.said.connect(self.said)
        for view in self._views:
            view.said.connect(self.said)
            view.pane.save_wanted.connect(self.save_wanted)
        self.progress.busy_changed.connect(self._refresh)
        self.progress.cancelled.connect(lambda: self.said.emit("The analysis was cancelled."))
        model.watch("study", self._forget)
        model.watch("study inclusion settings sessions unread unsaved", self._refresh)

    def _lay_out(self) -> None:
        words, head = vbox(), hbox(spacing=6, margins=(12, 8, 12, 2))
        words.addWidget(self.title)
        words.addWidget(self.summary)
        head.addLayout(words, 1)
        head.addWidget(self.run_button)
        head.addWidget(self.export_button)
        self._outcome = QWidget()
        column = vbox(self._outcome)
        row = hbox(self.versions, spacing=6, margins=(0, 0, 12, 0))
        row.addWidget(self.versions_text, 1)
        row.addWidget(self.merge_button)
        column.addWidget(self.no_results, 1)
        column.addWidget(self.view, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.grid, "Participants")
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(self.choices, "Choices")
        self.tabs.addTab(self.heat, "Heat maps")
        self.tabs.addTab(self._outcome, "Stimuli")
        self.tabs.setCornerWidget(self.color)
        self.tabs.addTab(self.notes, "Notes")
        filled = QWidget()
        column = vbox(filled)
        column.addLayout(head)
        column.addWidget(self.progress)
        column.addWidget(self.stale)
        column.addWidget(self.versions)
        column.addWidget(self.tabs, 1)
        why = "A study is a folder of sessions, with saved parameters, exclusions and groups."
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyPanel("account-group-outline", "These are single sessions", why, self.open_button)
        )
        self._pages.addWidget(filled)

    def _open_folder(self) -> None:
        state = self._model.state
        if path := state.current.path if state.current else next(iter(state.paths), None):
            self.folder_wanted.emit(path.parent)

    def _forget(self) -> None:
        self.progress.cancel()
        self.results = None
        self.tabs.setCurrentWidget(self.grid)

    def _refresh(self) -> None:
        state, results = self._model.state, self.results
        self._pages.setCurrentIndex(state.study is not None)
        for each in (self.run_action, self.export_action, self.run_button, self.export_button):
            each.setEnabled(bool(state.study) and not (state.unread or self.progress.busy))
        self.title.setText(state.study.name if state.study else "")
        if inclusion := state.inclusion:
            included = inclusion.cells[inclusion.cells["included"]]
            facts = [
                f"{included['participant'].nunique()} of {counted(len(inclusion.grid), 'participant')} and "
                f"{len(included):,} of {counted(len(inclusion.cells), 'trial')} included",
                "simulated gaze" * (inclusion.simulated and bool(inclusion.entries)),
                f"changes are kept in {STUDY_FILE}" * (not state.unsaved),
            ]
            self.summary.setText(" · ".join(filter(None, facts)))
        else:
            self.summary.setText("Checking the quality of every trial…")
        color = state.settings.color_figures
        self.stale.setVisible(
            results is not None
            and (replace(results.settings, color_figures=color), self._analysed)
            != (state.settings, list(state.sessions.values()))
        )
        self.color.setChecked(color)
        for view in (each for each in (self.heat, self.view) if each.color != color):
            view.color = color
            view.refresh()
        split = next(iter(results.namesakes.items()), None) if results and self.stale.isHidden() else None
        self.versions.setVisible(split is not None)
        if split:
            self.versions_text.setText(
                f'"{split[0]}" was shown in {len(split[1])} different versions, which are kept apart.'
            )
        self.view.setVisible(bool(results and results.stimuli))
        self.no_results.setVisible(not (results and results.stimuli))
        self.color.setVisible(bool(results and results.stimuli))
        for tab, wanted in (
            (self.compare, results and len(results.findings.summary)),
            (
                self.choices,
                results and len(results.findings.choice_shares) + len(results.findings.look_shares),
            ),
            (self.heat, results and results.stimuli),
            (self.notes, results and results.notes),
        ):
            show_tab(self.tabs, self.tabs.indexOf(tab), bool(wanted))
        if results:
            self.no_results.say("No trial is included", "The grid under Participants gives the reasons.")
        else:
            self.no_results.say(
                "No results yet",
                "Analyze compares the conditions, and gives tables and figures for each stimulus.",
            )

    def _merge(self) -> None:
        if self.results and self.results.namesakes:
            self._model.change(settings=self.results.as_one(next(iter(self.results.namesakes))))
            self._run()

    def _name_factors(self, factors: tuple[str, ...]) -> None:
        self._model.change_settings(factors=tuple(factors))
        self._run()

    def _run(self, out: Path | None = None) -> None:
        state = self._model.state
        if state.study:
            self.started.emit()
            self.said.emit("")
            done = partial(self._enter, list(state.sessions.values()), out)
            self.progress.run(partial(_analyse, state.study, state.settings, out), done)

    def _enter(self, analysed: list[Listing | str], out: Path | None, results: StudyResults) -> None:
        if results.folder == self._model.state.study:
            self.results, self._analysed = results, analysed
            self.notes.setPlainText("\n\n".join(results.notes))
            self.tabs.setTabText(self.tabs.indexOf(self.notes), f"Notes ({len(results.notes)})")
            for view in self._views if results.stimuli else (self.compare, self.choices):
                view.show_results(results)
            self._refresh()
            if self.tabs.currentWidget() is self.grid:
                self.tabs.setCurrentWidget(self.compare if len(results.findings.contrasts) else self._outcome)
        if out:
            self._offer_report(out)

    def _ask_export(self) -> None:
        if study := self._model.state.study:
            home = Path.home().resolve()
            # Results do not go among other files, but into a folder of their own there.
            own = {home: f"{study.name} results", study: "results"}
            choose_folder(
                self,
                "The folder for the results",
                home if is_temporary(study) else study,
                lambda out: self._run(out / own.get(out.resolve(), "")),
            )

    def _offer_report(self, out: Path) -> None:
        from gazeway.exports.study_folder import REPORT

        text = f"The report, workbook, tables and figures are in {out}"
        box = message_box(self, text, QMessageBox.Icon.Information)
        box.addButton(QMessageBox.StandardButton.Close)
        for title, path in (("Show the folder", out), ("Open the report", out / REPORT)):
            offer = box.addButton(title, QMessageBox.ButtonRole.AcceptRole)
            offer.clicked.connect(lambda _=False, path=path: open_outside(self, path))
            box.setDefaultButton(offer)
        open_when_free(box)
