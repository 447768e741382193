"""What is said of a fixation on any stimulus: when and where it was."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from gazeway.analysis.edits.making import fit_text
from gazeway.gui.analyze.model import Highlight, Inspection, Model
from gazeway.gui.widgets import hbox, plain_label, vbox


def sheet_text(text: str, role: str = "") -> QLabel:
    label = plain_label(text, role, wrap=True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    # A long word must not widen the panel.
    label.setMinimumWidth(1)
    return label


class Candidate(QFrame):
    """A row that lights up a part of the stimulus while the mouse is over it."""

    def __init__(self, model: Model, highlight: Highlight) -> None:
        super().__init__()
        self.setProperty("role", "row")
        self._model, self._highlight = model, highlight
        self.row = hbox(self, spacing=6, margins=(0, 2, 0, 2))

    def enterEvent(self, event: QEnterEvent) -> None:
        self._model.change(highlight=self._highlight)

    def leaveEvent(self, event: QEvent) -> None:
        self._model.change(highlight=None)

    def let_go(self) -> None:
        """A row that is taken away from under the mouse gets no leave event."""
        if self._model.state.highlight is self._highlight:
            self._model.change(highlight=None)


class FixationSheet(QWidget):
    """A kind of stimulus says more by overriding `add_findings`."""

    hint = "when and where it was"

    def __init__(self, model: Model, inspection: Inspection, index: int) -> None:
        super().__init__()
        self.model, self.result, self.index = model, inspection.result, index
        self.column = vbox(self, spacing=2, margins=(12, 12, 12, 12))
        self._add_facts()
        self.add_findings(inspection)
        self.column.addStretch()

    def add(self, text: str, role: str = "", space_above: int = 0) -> None:
        self.column.addSpacing(space_above)
        self.column.addWidget(sheet_text(text, role))

    def add_findings(self, inspection: Inspection) -> None:
        pass

    def _add_facts(self) -> None:
        result, index = self.result, self.index
        x_px, y_px = result.fixations.xy_px[index]
        start_s = (result.fixations.start_ms[index] - result.trial.start_ms) / 1000
        phase = result.trial.phases[result.phase_index[index]].name
        self.add(f"Fixation {index + 1} of {len(result.fixations)}", "heading")
        lasting = f"{result.fixations.duration_ms[index]:.0f} ms from {start_s:.2f} s, in “{phase}”"
        self.add(f"{lasting}\nx {x_px:.0f} px, y {y_px:.0f} px", "muted")
        for fit in (each for each in result.fits if index in each.fixations):
            self.add(f"{fit_text(result, fit)}, by hand: {fit.edit.reason}", "warning", 6)
        if result.two_markers[index]:
            self.add("Only two markers placed it, so it is less certain.", "warning")
