"""The side panel that tells of the selected fixation."""

from PySide6.QtWidgets import QScrollArea

from gazeway.gui.analyze.kinds import kind_on_show
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.panels.sheet import Candidate
from gazeway.gui.widgets import EmptyPanel


class FixationDetails(QScrollArea):
    def __init__(self, model: Model) -> None:
        super().__init__(widgetResizable=True)
        self._model = model
        model.watch("inspection selected", self._fill)

    def _fill(self) -> None:
        for candidate in self.findChildren(Candidate):
            candidate.let_go()
        state = self._model.state
        sheet = kind_on_show(state).sheet
        if state.inspection and state.selected is not None:
            self.setWidget(sheet(self._model, state.inspection, state.selected))
        else:
            hint = f"Click a fixation, or press ← and →, to see {sheet.hint}."
            self.setWidget(
                EmptyPanel("cursor-default-click-outline", "No fixation selected", hint, small=True)
            )
