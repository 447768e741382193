"""The levels of a factor compared: on one measure as a figure, or on all as a table."""

from functools import partial

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from gazeway.analysis.study.dwell import dwell_contrasts
from gazeway.analysis.study.findings import Findings
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.tables.summary import is_named
from gazeway.exports.contrast_text import contrasts_of, number, tests_made
from gazeway.exports.figure_findings import contrast_figure
from gazeway.exports.figure_sheet import Figure, sentence
from gazeway.exports.report_findings import contrast_table, dwell_table
from gazeway.exports.report_tables import Table
from gazeway.gui.study.parts import StudyView, offer
from gazeway.gui.widgets import menu_button, plain_title
from gazeway.sessions.filenames import natural_order

_REGIONS = 3
_NO_FACTOR = "Give the trials factors in Design, or put participants in groups under Participants."
_OR_ANSWERS = " Or choose a question or an imported column under “Answers as factors”."


class CompareView(StudyView):
    # The answers that are to be factors from now on.
    factors_wanted = Signal(tuple)

    def __init__(self) -> None:
        views = ["Figure", "All measures", "Each participant", "Region against region"]
        super().__init__("Contrasts", ["Factor", "Measure", "Task"], views, 300)
        self._regions = pd.DataFrame()
        self.factor, self.measure, self.task = self.boxes
        self.answers = QMenu(self)
        self._more = menu_button(self, "Answers as factors", "playlist-plus", self.answers)
        self._more.setToolTip("Compare by the answer to a question, or by a column of imported responses")
        self.choices.addWidget(self._more)
        self.table.cellDoubleClicked.connect(self._open_row)

    def show_results(self, results: StudyResults) -> None:
        named = results.settings.factors
        self.answers.clear()
        for name in results.findings.possible_factors:
            others = tuple(each for each in named if not is_named(name, [each]))
            item = self.answers.addAction(plain_title(name))
            item.setCheckable(True)
            item.setChecked(others != named)
            item.triggered.connect(partial(self._want, others if others != named else (*named, name)))
        self._more.setVisible(not self.answers.isEmpty())
        self._regions = dwell_contrasts(results)
        super().show_results(results)
        self.views.setTabVisible(_REGIONS, not self._regions.empty)

    def _want(self, factors: tuple[str, ...], *_: object) -> None:
        self.factors_wanted.emit(factors)

    def show_chosen(self, results: StudyResults) -> None:
        findings = results.findings
        offer(self.factor, [(name, name) for name in findings.contrasts["factor"].unique()])
        factor = self.factor.currentData() or ""
        tasks = [task for task, own in findings.by_task.items() if contrasts_of(own, factor)]
        offer(self.task, [("", "All"), *((task, task) for task in tasks)])
        findings = findings.by_task.get(self.task.currentData(), findings)
        contrasts = contrasts_of(findings, factor)
        titles = {each.row["measure"]: each.quantity.title for each in contrasts}
        first = next((each.row["measure"] for each in contrasts if each.is_tested), "")
        offer(self.measure, list(titles.items()), first)
        measure = self.measure.currentData()
        if self.views.currentIndex() == _REGIONS and not self._regions.empty:
            for box in self.boxes:
                box.setEnabled(False)
            said = "Each participant’s dwell on one kind of region minus that on another, over all groups."
            self.show_table(dwell_table(self._regions), self._regions, said)
        elif not contrasts:
            advice = sentence(_NO_FACTOR + _OR_ANSWERS * (not self.answers.isEmpty()))
            nothing = "There is nothing to compare yet", "", results.simulated, advice
            self.show_figure(lambda: Figure(*nothing, empty=True))
        elif self.views.currentIndex() == 0:
            self.show_figure(partial(contrast_figure, findings, factor, measure, simulated=results.simulated))
        elif self.views.currentIndex() == 1:
            shown, rows = (
                contrast_table(contrasts),
                findings.contrasts[findings.contrasts["factor"] == factor],
            )
            said = f"The difference is {shown.caption}. Holm’s p is corrected for all {tests_made(findings)}."
            self.show_table(shown, rows, f"{said} Double-click a row to see it.")
        else:
            self._show_people(findings, factor, measure)

    def _show_people(self, findings: Findings, factor: str, measure: str) -> None:
        quantity, means = findings.measures[measure], findings.means_of(factor, measure)
        means = means.loc[sorted(means.index, key=natural_order)]
        rows = [
            [who, *(number(value * quantity.scale, 2) for value in own)]
            for who, own in zip(means.index, means.to_numpy(), strict=True)
        ]
        shown = Table(["Participant", *means.columns], rows, range(1, len(means.columns) + 1))
        said = f"{quantity.label}: each participant’s mean. Copy gives it as the column {measure} has it."
        self.show_table(shown, means.reset_index(allow_duplicates=True), said)

    def _open_row(self, line: int, _column: int) -> None:
        if self.views.currentIndex() == 1:
            self.measure.setCurrentIndex(self.measure.findData(self.rows["measure"].iloc[line]))
            self.views.setCurrentIndex(0)
