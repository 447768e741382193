"""A validation's result, on which the operator decides."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from gazeway.core.screen import Screen
from gazeway.gui import theme
from gazeway.gui.record.keyboard import key_name
from gazeway.gui.record.mirror import largest_fit
from gazeway.gui.record.panels import Notice, make_primary, quiet_button
from gazeway.gui.widgets import hbox, plain_label, themed_frame, vbox
from gazeway.quality.validation import GOOD_DEG, Validation
from gazeway.recording.review import Review
from gazeway.rendering.validation import paint_validation
from gazeway.sessions.events import Decision

# By the operator's action: the decision, its button and its icon.
DECISIONS: dict[str, tuple[Decision, str, str]] = {
    "go": ("accepted", "Accept", "check"),
    "repeat": ("repeated", "Repeat", "replay"),
    "calibrate": ("recalibrated", "Recalibrate", "target"),
}


def degrees(angle_deg: float) -> str:
    return f"{angle_deg:.2f}°" if math.isfinite(angle_deg) else "–"


class _Picture(QWidget):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen
        self.validation: Validation | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            rect = largest_fit(QSize(*self._screen.size_px), self)
            painter.translate(rect.topLeft())
            painter.scale(*[rect.width() / self._screen.width_px] * 2)
            if self.validation:
                paint_validation(painter, self.validation, self._screen)


class VerdictView(QWidget):
    def __init__(self, screen: Screen, command: Callable[[str], object]) -> None:
        super().__init__()
        self.review: Review | None = None
        self.notice, self._picture = Notice(), _Picture(screen)
        self.figures = {
            name: plain_label("", "title") for name in ("Mean error", "Worst", "RMS-S2S", "STD", "Lost")
        }
        self.buttons = {
            action: quiet_button(f"{label}  ({key_name(action)})", icon_name, partial(command, action))
            for action, (_, label, icon_name) in DECISIONS.items()
        }
        foot = themed_frame("bar")
        grid, row = QGridLayout(), hbox(spacing=8)
        grid.setVerticalSpacing(0)
        for index, (name, value) in enumerate(self.figures.items()):
            grid.addWidget(plain_label(name, "muted"), 0, index)
            grid.addWidget(value, 1, index)
        for each in self.buttons.values():
            each.setMinimumHeight(40)
            row.addWidget(each)
        inner = vbox(foot, spacing=8, margins=(12, 8, 12, 4))
        inner.addLayout(grid)
        inner.addLayout(row)
        column = vbox(self)
        column.addWidget(self.notice)
        column.addWidget(self._picture, 1)
        column.addWidget(foot)

    def show_review(self, review: Review, warning: str = "") -> None:
        self.review, validation = review, review.validation
        self._picture.validation = validation
        self._picture.update()
        angles_deg = validation.mean_deg, validation.worst_deg, validation.rms_s2s_deg, validation.std_deg
        texts = *map(degrees, angles_deg), f"{validation.loss:.0%}"
        for label, text in zip(self.figures.values(), texts, strict=True):
            label.setText(text)
        advised, advice = advise(review)
        advice = f"{advice}\n{warning}".strip()
        what = "check" if review.round.is_check else "validation"
        color = theme.VERDICT_COLORS[validation.verdict]
        color = "warning" if warning and color == "good" else color
        self.notice.say(f"The {what} is {validation.verdict}", advice, color)
        for action, made in self.buttons.items():
            make_primary(made, DECISIONS[action][2], action == advised)


def advise(review: Review) -> tuple[str, str]:
    """The action to offer first, and why."""
    validation, correction = review.validation, review.correction
    corrected = (
        f" Accepting stores a correction, with which the error is about {degrees(correction.held_out_deg)}."
        if correction
        else ""
    )
    if validation.verdict == "good":
        return "go", "The mean error is under {:g}° and the worst under {:g}°.".format(*GOOD_DEG) + corrected
    if blind := validation.targets_without_gaze:
        count = f"No gaze on {blind} of {len(validation.targets)} targets."
        return "repeat", f"{count} Check the participant's position and any markers, then repeat."
    if review.round.kind == "after":
        return "go", "The trials are over. Accept, so that the session shows how accurate they were."
    if correction and correction.held_out_deg < GOOD_DEG[0]:
        return "go", f"The error is systematic.{corrected}"
    return "calibrate", f"Recalibrate or, if the participant looked away, repeat.{corrected}"
