"""The list of a session's trials, and how far they have come."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from gazeway.core.plan import PlannedTrial
from gazeway.gui import theme
from gazeway.gui.widgets import icon, plain_tooltip, stretch_first_column
from gazeway.recording.session import Recording

# Each state's words, icon and colour.
_LOOKS = {
    "ahead": ("", "circle-outline", "disabled"),
    "current": ("now", "record-circle", "accent"),
    "earlier": ("before resuming", "history", "muted"),
    "completed": ("done", "check-circle", "good"),
    "skipped": ("skipped", "skip-next-circle", "warning"),
    "repeated": ("set aside", "replay", "warning"),
    "interrupted": ("cut short", "alert-circle", "warning"),
}


def trial_title(number: int, trial: PlannedTrial) -> str:
    return f"{number}.  {trial.name}{' (practice)' if trial.practice else ''}"


class TrialList(QTreeWidget):
    def __init__(self, recording: Recording) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        stretch_first_column(self)
        self._outcomes, self._due = recording.runner.outcomes, recording.plan_indices
        self._choices = recording.runner.choices
        self._items = [
            QTreeWidgetItem(self, [trial_title(number, trial)])
            for number, trial in enumerate(recording.header.plan.trials, 1)
        ]
        self._shown = [("", "")] * len(self._items)
        self.show_progress(None)

    def show_progress(self, current_index: int | None) -> None:
        for index, item in enumerate(self._items):
            state: str = self._outcomes.get(index) or ("ahead" if index in self._due else "earlier")
            if index == current_index:
                state = "current"
            choice = self._choices.get(index, "") if state in ("current", "completed") else ""
            if (state, choice) != self._shown[index]:
                self._shown[index] = state, choice
                words, icon_name, color = _LOOKS[state]
                item.setIcon(0, icon(icon_name, color))
                if choice:
                    words = self.fontMetrics().elidedText(
                        f"chose {choice}", Qt.TextElideMode.ElideRight, self.viewport().width() // 2
                    )
                item.setText(1, words)
                item.setToolTip(1, plain_tooltip(choice))
                item.setForeground(1, theme.color(color))
                if state == "current":
                    self.scrollToItem(item)
