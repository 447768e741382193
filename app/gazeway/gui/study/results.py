"""A study's results for one stimulus, phase and group: the table and the figures."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from gazeway.analysis.aoi.model import LEVELS, level_title
from gazeway.analysis.study.aggregate import Attention
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.attention import AOIS
from gazeway.core.text import counted
from gazeway.exports.figures import FIGURES, study_figure
from gazeway.gui.study.parts import StudyView, offer
from gazeway.gui.tables import LEFT, RIGHT, TableCell

# For each column of `Attention.table` on show: its title, factor, decimals and tooltip.
_MEASURES = {
    "participants_looked": ("People", 1, 0, "How many looked at it"),
    "mean_dwell_ms": ("Dwell (s)", 1e-3, 2, "Mean over everyone who was shown the stimulus"),
    "mean_dwell_share": ("Share (%)", 100, 1, "Of the fixation time"),
    "mean_fixations": ("Fixations", 1, 1, "Mean over everyone who was shown the stimulus"),
    "mean_visits": ("Visits", 1, 1, "Mean over everyone who was shown the stimulus"),
    "mean_first_look_ms": ("First look (s)", 1e-3, 2, "Mean over those who looked; empty if nobody did"),
}
_MOST_ROWS = 1000


def _number_cell(value: float, decimals: int) -> TableCell:
    if math.isnan(value):
        return TableCell("", RIGHT, value=math.inf)
    return TableCell(f"{value:.{decimals}f}", RIGHT, value=value)


class ResultsView(StudyView):
    def __init__(self) -> None:
        super().__init__("Attention", ["Stimulus", "Phase", "Group", "Rows"], ["Table", *FIGURES.values()])
        self.stimulus, self.phase, self.group, self.level = self.boxes
        self.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.DescendingOrder)

    def show_results(self, results: StudyResults) -> None:
        # An import's instructions and crosses have nothing to show.
        first = next((each.name for each in results.stimuli if each.main_levels), "")
        offer(self.stimulus, [(each.name, each.name) for each in results.stimuli], first)
        super().show_results(results)

    def show_chosen(self, results: StudyResults) -> None:
        stimulus = results.stimuli[self.stimulus.currentIndex()]
        tasks = {each.phase: each.task for each in stimulus.attention.values()}
        main = next((phase for phase, task in tasks.items() if task in ("follow", "search")), "")
        offer(self.phase, [(phase, phase) for phase in tasks], main)
        groups = [group for phase, group in stimulus.attention if phase == self.phase.currentData()]
        offer(self.group, [(group, "Everyone" if group == EVERYONE else group) for group in groups])
        levels = list(dict.fromkeys([*stimulus.main_levels, *stimulus.levels]))
        # A level that was first in the last list was no choice of the user's.
        if self.level.currentIndex() == 0 and levels != [
            self.level.itemData(at) for at in range(self.level.count())
        ]:
            self.level.clear()
        offer(self.level, [(level, f"By {LEVELS.get(level, level)}") for level in levels])
        attention, level = (
            stimulus.attention[self.phase.currentData(), self.group.currentData()],
            self.level.currentData() or "",
        )
        if not (index := self.views.currentIndex()):
            self._fill_table(attention, level)
            self.show_figure(None)
            return
        others = [stimulus.attention[attention.phase, group] for group in groups if group != EVERYONE]
        self.show_figure(
            partial(
                study_figure,
                list(FIGURES)[index - 1],
                attention,
                simulated=results.simulated,
                level=level,
                beside=others if attention in others else (),
                color=self.color,
            )
        )

    def _fill_table(self, attention: Attention, level: str) -> None:
        noun, rows = level_title(level or "drawn"), attention.table(replace(AOIS, levels=(level,)), "all")
        self.rows = rows.sort_values("dwell_ms", ascending=False, kind="stable")
        table, rows = self.table, self.rows.head(_MOST_ROWS).to_dict("records")
        table.setSortingEnabled(False)
        table.setRowCount(len(rows))
        table.setColumnCount(1 + len(_MEASURES))
        for column, (title, _, _, tip) in enumerate([(noun, 0, 0, ""), *_MEASURES.values()]):
            table.setHorizontalHeaderItem(column, TableCell(title, RIGHT if column else LEFT, tip))
        for line, row in enumerate(rows):
            name, feature = row["aoi"], f"{row['layer']} {row['feature_id']}"
            name += f" ({feature})" if level == "feature" and name != feature else ""
            table.setItem(line, 0, TableCell(name, tip=name))
            for column, (measure, (_, factor, decimals, _)) in enumerate(_MEASURES.items(), 1):
                table.setItem(line, column, _number_cell(row[measure] * factor, decimals))
        table.setSortingEnabled(True)
        table.resizeColumnsToContents()
        table.setColumnWidth(0, min(max(table.columnWidth(0), 200), 280))
        looked_at = (self.rows["dwell_ms"] > 0).sum()
        seen = f"Looked at: {looked_at:,} of {len(self.rows):,}." if level else "Draw AOIs in the Trial tab."
        cut = f" The {_MOST_ROWS:,} longest seen are listed; Copy gives all." * (len(self.rows) > _MOST_ROWS)
        self.caption.setText(f"Means over {counted(attention.participants, 'participant')}. {seen}{cut}")
