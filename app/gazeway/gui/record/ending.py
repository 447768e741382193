"""The page that ends a session."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from gazeway.core.errors import GazewayError
from gazeway.gui.jobs import run_in_background
from gazeway.gui.record.panels import simulated_badge
from gazeway.gui.record.trials import TrialList
from gazeway.gui.record.usability import TrialUsability, UsabilityTable, judge_trials
from gazeway.gui.widgets import button, explain, icon, plain_label, themed_frame
from gazeway.recording.session import Recording
from gazeway.sessions.recovering.recovery import describe


def _what_is_left(path: Path, total: int) -> tuple[int, bool]:
    """How many trials the file lacks, and whether it lacks no page either.

    If its writer died, that can be more than the runner knows of.
    """
    try:
        session = describe(path)
    except GazewayError:
        return total, False
    return len(session.left), session.is_through


class EndPage(QWidget):
    """Says how a session ended and which trials are usable, and offers what comes next.

    `saved` is the session's path, or else why it could not be finished.
    """

    def __init__(
        self,
        recording: Recording,
        saved: Path | str,
        analyze: Callable[[Path], object],
        set_up: Callable[[str], object],
        redo: Callable[[Path, tuple[int, ...]], object],
    ) -> None:
        super().__init__()
        participant, total = recording.header.participant, len(recording.header.plan.trials)
        outcomes = Counter(recording.runner.outcomes.values())
        earlier = total - len(recording.plan_indices)
        left, is_through = _what_is_left(recording.writer.path if isinstance(saved, str) else saved, total)
        done, declined = total - left, recording.declined and isinstance(saved, Path)
        complete = is_through and isinstance(saved, Path) and not recording.failure
        if not isinstance(saved, Path):
            title = f"The recording of {participant} was interrupted"
        else:
            title = f"The session of {participant} is saved"
        skipped = f", {outcomes['skipped']} of them skipped" if outcomes["skipped"] else ""
        if skipped and earlier:
            skipped += " since resuming"
        reach = (
            f"It has gone through all {total} trials"
            if done >= total
            else f"It ends after {done} of {total} trials"
        )
        if declined:
            title, skipped = f"{participant} declined consent", ""
            reach = "No gaze, trial or answer is kept. The next participant gets this place in the order"
        elif done >= total and not is_through:
            skipped += ", but not through its last pages"
        self.title = plain_label(title, "title", wrap=True)
        self.summary = plain_label(f"{reach}{skipped}.", wrap=True)
        troubles = "\n".join(filter(None, [recording.failure, recording.writer.notice]))
        self.trouble = plain_label(troubles, "danger", wrap=True)
        place = plain_label(str(saved), "muted", wrap=True)
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._mark = mark = plain_label()
        look = ("check-circle", "good") if complete else ("alert-circle", "warning")
        mark.setPixmap(icon(*look).pixmap(40, 40))

        card = themed_frame("card")
        card.setMaximumWidth(900)
        column = QVBoxLayout(card)
        column.setContentsMargins(28, 24, 28, 24)
        column.setSpacing(10)
        top = QHBoxLayout()
        top.addWidget(mark)
        top.addWidget(self.title, 1)
        if recording.tracker_info.simulated:
            top.addWidget(simulated_badge(), 0, Qt.AlignmentFlag.AlignVCenter)
        column.addLayout(top)
        self.verdict = plain_label("", "heading", wrap=True)
        self.table = UsabilityTable(head_mounted=recording.header.head_mounted)
        for widget in (self.summary, self.trouble, place, self.verdict):
            column.addWidget(widget)
        if not declined:
            column.addWidget(self.table if isinstance(saved, Path) else TrialList(recording), 1)
        if isinstance(saved, Path) and not declined:
            self.verdict.setText("Checking the trials. Ask the participant to stay for a moment.")
            run_in_background(self, partial(judge_trials, saved), self._on_judged, self._on_failure)
        self.trouble.setVisible(bool(troubles))
        self.buttons: dict[str, QPushButton] = {}
        if not declined and not (is_through and isinstance(saved, Path)):
            self.buttons["resume"] = button("Resume…", "play", lambda: set_up(participant))
        elif isinstance(saved, Path) and not declined:
            self.buttons["redo"] = button(
                "Redo unusable trials", "replay", lambda: redo(saved, self._unusable)
            )
            self.buttons["redo"].setToolTip(
                "The participant sees them again. The old attempts stay in the file, with their answers."
            )
            self.buttons["redo"].hide()
        self._unusable: tuple[int, ...] = ()
        self.buttons["next"] = button("Next participant", "account-plus-outline", lambda: set_up(""))
        if isinstance(saved, Path) and not declined:
            self.buttons["analyze"] = button(
                "Analyze", "chart-timeline-variant", lambda: analyze(saved), primary=True
            )
        row = QHBoxLayout()
        row.addStretch()
        for each in self.buttons.values():
            row.addWidget(each)
        column.addLayout(row)
        across = QHBoxLayout()
        across.addStretch(1)
        across.addWidget(card, 1000)
        across.addStretch(1)
        down = QVBoxLayout(self)
        down.addStretch(1)
        down.addLayout(across, 1000)
        down.addStretch(1)
        card.setMaximumHeight(
            (self.fontMetrics().height() + 8) * total * (not declined) + (380 if troubles else 300)
        )
        # The page takes the focus, so that the participant's last space bar presses no button.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _on_judged(self, trials: list[TrialUsability]) -> None:
        self.table.show_trials(trials)
        usable = sum(not each.reason for each in trials)
        self.verdict.setText(f"Usable trials: {usable} of {len(trials)}")
        self._unusable = tuple(index for index, each in enumerate(trials) if each.reason)
        if self._unusable:
            if redo := self.buttons.get("redo"):
                redo.show()
            self._mark.setPixmap(icon("alert-circle", "warning").pixmap(40, 40))

    def _on_failure(self, error: Exception) -> None:
        self.verdict.setText(f"The trials could not be checked. {explain(error)}")
