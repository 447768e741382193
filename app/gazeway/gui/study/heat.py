"""Any two of a study's heat maps side by side, with their difference."""

from functools import partial

from gazeway.analysis.study.aggregate import Heat
from gazeway.analysis.study.heat import heat_pairs, heats_of
from gazeway.analysis.study.run import StudyResults
from gazeway.exports.figures import heat_name, heat_pair_figure
from gazeway.gui.study.parts import StudyView, offer


class HeatView(StudyView):
    def __init__(self) -> None:
        super().__init__("Heat maps", ["Left", "Right"], [], 380)
        self.left, self.right = self.boxes
        self._heats: list[Heat] = []
        # By a side's name, that of the one which differs from it in one factor.
        self._partners: dict[str, str] = {}
        self._last_left = ""

    def show_results(self, results: StudyResults) -> None:
        grouping = results.findings.grouping
        self._heats = [heat for stimulus in results.stimuli for heat in heats_of(stimulus, grouping)]
        pairs = [(heat_name(one), heat_name(other)) for one, other in heat_pairs(results.stimuli, grouping)]
        self._partners = dict([*(pair[::-1] for pair in pairs), *pairs])
        names = list(map(heat_name, self._heats))
        for box, first in zip(self.boxes, pairs[0] if pairs else (names * 2)[:2], strict=True):
            offer(box, [(name, name) for name in names], first)
        self._last_left = self.left.currentData()
        super().show_results(results)

    def show_chosen(self, results: StudyResults) -> None:
        if (left := self.left.currentData()) != self._last_left and left in self._partners:
            self.right.setCurrentIndex(self.right.findData(self._partners[left]))
        self._last_left = left
        sides = (self._heats[box.currentIndex()] for box in self.boxes)
        self.show_figure(partial(heat_pair_figure, *sides, simulated=results.simulated, color=self.color))
