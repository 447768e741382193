"""The row in which an edit is set, given its reason, and kept or dropped."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QSpinBox, QWidget

from gazeway.analysis.edits.making import aoi_text
from gazeway.analysis.edits.model import MOST_SHIFT_PX, Reassignment, Shift
from gazeway.gui.analyze.drafts import ReassignDraft, ShiftDraft
from gazeway.gui.analyze.model import Model
from gazeway.gui.keys import ARROWS, ENTER_KEYS
from gazeway.gui.widgets import button, choice_box, hbox, narrow, plain_label

_LONG_STEP = 10
_LONGEST_REASON = 300


class MendBar(QFrame):
    """The reason has the keyboard throughout, so that typing it never sets off a single-key command."""

    def __init__(self, model: Model, keep: Callable[[str], object]) -> None:
        super().__init__()
        self.setProperty("role", "mending")
        self._model, self._keep = model, keep
        self._kind: type = type(None)
        self._choices: tuple[int, ...] = ()
        self.first, self.last = self._spin_box("First fixation"), self._spin_box("Last fixation")
        self.right, self.down = self._spin_box("To the right", "x "), self._spin_box("Downwards", "y ")
        self.target = choice_box("What the fixation was on")
        narrow(self.target, 12)
        for chosen in (self.target.highlighted, self.target.activated):
            chosen.connect(self._choose)
        self.reason = QLineEdit(placeholderText="Reason", maxLength=_LONGEST_REASON)
        self.reason.setAccessibleName("The reason for the edit")
        self.reason.installEventFilter(self)
        self.reason.textChanged.connect(self._offer_keeping)
        self.keep_button = button("Keep", "check", self._finish, primary=True)
        self.drop_button = button("Cancel", "close", lambda: model.change(draft=None))
        self._subject = plain_label(role="heading")
        self._shifting = QWidget()
        row = hbox(self._shifting, spacing=6)
        for part in (self.first, plain_label("to"), self.last, plain_label("by"), self.right, self.down):
            row.addWidget(part)
        row = hbox(self, spacing=6, margins=(10, 2, 8, 2))
        for each, stretch in ((self._subject, 0), (self._shifting, 0), (self.target, 1), (self.reason, 1)):
            row.addWidget(each, stretch)
        row.addWidget(self.keep_button)
        row.addWidget(self.drop_button)
        self.setFocusProxy(self.reason)
        model.watch("draft", self._refresh)

    def _spin_box(self, name: str, prefix: str = "") -> QSpinBox:
        box = QSpinBox(prefix=prefix, suffix=" px" * bool(prefix))
        box.setKeyboardTracking(False)
        box.setRange(-MOST_SHIFT_PX, MOST_SHIFT_PX)
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("x -000 px" if prefix else "0000") + 28)
        box.setAccessibleName(name)
        box.setToolTip(name)
        box.valueChanged.connect(partial(self._take_numbers, box))
        return box

    def _take_numbers(self, changed: QSpinBox, _value: int) -> None:
        first, last = self.first.value() - 1, self.last.value() - 1
        if first > last:
            first = last = first if changed is self.first else last
        self._model.change(draft=ShiftDraft(first, last, (self.right.value(), self.down.value())))

    def _choose(self, row: int) -> None:
        if isinstance(draft := self._model.state.draft, ReassignDraft):
            self._model.change(draft=replace(draft, aoi=draft.choices[row]))

    def _refresh(self) -> None:
        state, draft = self._model.state, self._model.state.draft
        if type(draft) is not self._kind:
            self._kind, self._choices = type(draft), ()
            kind = Shift if isinstance(draft, ShiftDraft) else Reassignment
            earlier = [edit.reason for edit in state.settings.edits if isinstance(edit, kind)]
            self.reason.setText(earlier[-1] if earlier else "")
            self.reason.selectAll()
        if draft is None or state.inspection is None:
            return
        result = state.inspection.result
        self._shifting.setVisible(isinstance(draft, ShiftDraft))
        self.target.setVisible(isinstance(draft, ReassignDraft))
        if isinstance(draft, ShiftDraft):
            self._subject.setText("Shift fixations")
            boxes = self.first, self.last, self.right, self.down
            for box, value in zip(boxes, (draft.first + 1, draft.last + 1, *draft.by_px), strict=True):
                with QSignalBlocker(box):
                    if box in boxes[:2]:
                        box.setRange(1, len(result.fixations))
                    box.setValue(value)
        else:
            self._subject.setText(f"Fixation {draft.fixation + 1} was on")
            with QSignalBlocker(self.target):
                if draft.choices != self._choices:
                    self._choices = draft.choices
                    self.target.clear()
                    self.target.addItems([aoi_text(result, aoi) for aoi in draft.choices])
                self.target.setCurrentIndex(draft.choices.index(draft.aoi))
        self._offer_keeping()

    def _offer_keeping(self) -> None:
        draft = self._model.state.draft
        unmoved = isinstance(draft, ShiftDraft) and not any(draft.by_px)
        self.keep_button.setEnabled(bool(self.reason.text().strip()) and not unmoved)

    def _finish(self) -> None:
        if self.keep_button.isEnabled():
            self._keep(self.reason.text())
        else:
            self.reason.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._finish()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrow keys set the edit. Once a reason is being typed, ← and → move in its text."""
        if not (
            isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in ARROWS
        ):
            return False
        draft, (x, y) = self._model.state.draft, ARROWS[event.key()]
        if isinstance(draft, ShiftDraft) and (y or self.reason.selectedText() == self.reason.text()):
            step = _LONG_STEP if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._model.change(draft=draft.moved((x * step, y * step)))
        elif isinstance(draft, ReassignDraft) and y:
            self._model.change(draft=draft.stepped(y))
        else:
            return False
        return True
