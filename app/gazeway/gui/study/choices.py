"""What was chosen, and how the looks led up to it."""

from functools import partial

from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.exports.contrast_text import number
from gazeway.exports.figure_findings import by_title, cascade_figure, shares_figure
from gazeway.exports.report_findings import choice_factors, looks_table
from gazeway.exports.report_tables import Table
from gazeway.gui.study.parts import StudyView, offer

_MOST_ROWS = 1000


class ChoicesView(StudyView):
    def __init__(self) -> None:
        super().__init__("Choices", ["Split by", "Shares of"], ["Shares", "Table", "Looks", "Gaze cascade"])
        self.factor, self.by = self.boxes

    def show_chosen(self, results: StudyResults) -> None:
        findings, view = results.findings, self.views.currentIndex()
        factors = dict.fromkeys([*choice_factors(findings), EVERYONE])
        # While there was no factor, "Nothing" was no choice of the user's.
        if self.factor.count() == 1:
            self.factor.clear()
        offer(self.factor, [(name, "Nothing" if name == EVERYONE else name) for name in factors])
        shares = findings.choice_shares.reindex(columns=["factor", "by"])
        offer(self.by, [(by, by_title(by)) for by in shares["by"].unique()])
        self.by.setEnabled(self.by.isEnabled() and view < 2)
        factor, by = self.factor.currentData(), self.by.currentData() or "chosen"
        if view == 0:
            self.show_figure(partial(shares_figure, findings, by, factor, simulated=results.simulated))
        elif view == 1:
            rows = findings.choice_shares[(shares["factor"] == factor) & (shares["by"] == by)]
            cells = [
                [
                    *(row["value"], "Everyone" if factor == EVERYONE else row["factor_level"]),
                    *(f"{row['offered']:,}", f"{row['choices']:,}"),
                    *(number(100 * row["share"]), number(100 * row["chance"])),
                ]
                for row in rows.head(_MOST_ROWS).to_dict("records")
            ]
            head = [by_title(by), "Trials", "On offer", "Chosen", "Share (%)", "Chance (%)"]
            self.show_table(Table(head, cells, range(2, 6)), rows, "Of the trials in which it was on offer.")
        elif view == 2:
            shown = looks_table(findings, [factor])
            self.show_table(shown, findings.look_shares, f"{shown.caption}.")
        else:
            self.show_figure(partial(cascade_figure, findings, factor, simulated=results.simulated))
