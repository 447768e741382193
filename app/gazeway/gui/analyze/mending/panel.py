"""The side panel that lists a trial's edits."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from gazeway.analysis.edits.making import fit_text
from gazeway.gui.analyze.mending.mender import Mender
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.panels.sheet import sheet_text
from gazeway.gui.widgets import action, hbox, tool_button, vbox


class EditsPanel(QScrollArea):
    def __init__(self, model: Model, mender: Mender) -> None:
        super().__init__(widgetResizable=True)
        self._model, self._mender = model, mender
        model.watch("inspection", self._fill)

    def _fill(self) -> None:
        inspection, sheet = self._model.state.inspection, QWidget()
        column = vbox(sheet, spacing=12, margins=(12, 12, 6, 12))
        for fit in inspection.result.fits if inspection else ():
            assert inspection
            words = vbox(spacing=1)
            words.addWidget(sheet_text(fit_text(inspection.result, fit), "heading"))
            words.addWidget(sheet_text(fit.edit.reason, "muted"))
            if fit.problem:
                words.addWidget(sheet_text(f"Not applied: {fit.problem}.", "warning"))
            remove = action(sheet, "Take this edit back", "close", partial(self._mender.remove, fit.edit))
            row = hbox()
            row.addLayout(words, 1)
            row.addWidget(tool_button(remove), 0, Qt.AlignmentFlag.AlignTop)
            column.addLayout(row)
        column.addStretch()
        self.setWidget(sheet)
