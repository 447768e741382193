"""The table that tells, before the participant leaves, which trials can be used."""

import math
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from gazeway.core.errors import GazewayError
from gazeway.gui import theme
from gazeway.gui.record.trials import trial_title
from gazeway.gui.record.verdict import degrees
from gazeway.gui.widgets import icon, plain_tooltip
from gazeway.sessions.reader import read_session


@dataclass(frozen=True)
class TrialUsability:
    """Whether a trial can be used, by its completed attempt or else its latest. If so, `reason` is empty."""

    title: str
    reason: str = "not recorded"
    gaze_loss: float = math.nan
    marker_loss: float = math.nan
    accuracy_deg: float = math.nan


def judge_trials(path: Path) -> list[TrialUsability]:
    """Judge each trial of the plan, in its order, by the rules of the study in its folder."""
    from gazeway.analysis.gaze.quality import trial_quality  # loads pandas
    from gazeway.analysis.study.file import load_study

    session = read_session(path)
    try:
        quality = trial_quality(session, load_study(path.parent))
    except GazewayError:  # The participant cannot wait for a study file to be mended.
        quality = trial_quality(session)
    rows = sorted(quality.to_dict("records"), key=lambda row: row["outcome"] == "completed")
    latest = {row["trial_name"]: row for row in rows}
    trials = []
    for number, trial in enumerate(session.header.plan.trials, 1):
        row = latest.get(trial.name)
        figures = []
        if row:
            gaze_loss = row["eye_loss"] + row["off_screen_loss"] + row["frozen_loss"]
            figures = [row["reason"], gaze_loss, row["marker_loss"], row["accuracy_deg"]]
        trials.append(TrialUsability(trial_title(number, trial), *figures))
    return trials


class UsabilityTable(QTreeWidget):
    def __init__(self, *, head_mounted: bool) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setHeaderLabels(["Trial", "Gaze lost", "Markers lost", "Error", "Usable"])
        self.setColumnHidden(2, not head_mounted)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setMinimumSectionSize(100)

    def show_trials(self, trials: list[TrialUsability]) -> None:
        for each in trials:
            losses = (
                f"{loss:.0%}" if math.isfinite(loss) else "–" for loss in (each.gaze_loss, each.marker_loss)
            )
            usable = f"No: {each.reason}" if each.reason else "Yes"
            item = QTreeWidgetItem(self, [each.title, *losses, degrees(each.accuracy_deg), usable])
            icon_name, color = ("close-circle", "danger") if each.reason else ("check-circle", "good")
            item.setIcon(0, icon(icon_name, color))
            item.setForeground(4, theme.color(color))
            item.setToolTip(4, plain_tooltip(each.reason))
