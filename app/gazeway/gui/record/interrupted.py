"""Offers the output folder's interrupted recordings for resuming."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from gazeway.core.text import folded
from gazeway.gui.widgets import button, plain_label, themed_frame
from gazeway.sessions.recovering.recovery import Interrupted

_MOST_OFFERS = 4


def describe_resume(interrupted: Interrupted) -> str:
    total = len(interrupted.header.plan.trials)
    if interrupted.next_plan_index >= total:
        return "at the closing page" if interrupted.is_through else "after the last trial"
    where = "within" if interrupted.finished - interrupted.header.plan.page_keys else "at"
    return f"{where} trial {interrupted.next_plan_index + 1} of {total}"


def is_of(interrupted: Interrupted, participant: str) -> bool:
    return folded(interrupted.header.participant) == folded(participant)


class InterruptedOffers(QWidget):
    resume_chosen = Signal(object)
    save_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[QFrame] = []
        self._offered: list[Interrupted] = []
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(1)

    def offer(self, interrupted: list[Interrupted], incomplete: list[Interrupted], participant: str) -> None:
        """Show a row for each session that can be resumed.

        A session that was saved with trials left is offered only once its participant's id is typed.
        """
        own = [each for each in interrupted + incomplete if is_of(each, participant)]
        offered = (own + [each for each in interrupted if each not in own])[:_MOST_OFFERS]
        if offered == self._offered:
            return
        self._offered = offered
        for row in self.rows:
            row.hide()
            row.deleteLater()
        self.rows = [self._row(each, saved=each in incomplete) for each in offered]

    def _row(self, interrupted: Interrupted, *, saved: bool) -> QFrame:
        header = interrupted.header
        frame = themed_frame("banner")
        row = QHBoxLayout(frame)
        fate = "is not finished" if saved else "was interrupted"
        text = f"The recording of {header.participant} in “{header.plan.title}” {fate}."
        row.addWidget(plain_label(text, "heading", wrap=True), 1)
        resume = partial(self.resume_chosen.emit, interrupted)
        row.addWidget(button(f"Resume {describe_resume(interrupted)}", "play", resume, primary=True))
        if not saved:
            row.addWidget(
                button("Save as it is", "content-save", partial(self.save_chosen.emit, interrupted))
            )
        self._column.addWidget(frame)
        return frame
