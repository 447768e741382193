"""A column of fields, each of which writes one key of the draft as it is edited."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from gazeway.core.errors import GazewayError
from gazeway.experiment.arranging import put
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.choosing import choose_file, choose_folder
from gazeway.gui.editors import guard_from_wheel
from gazeway.gui.widgets import action, hbox, plain_label, show_error, tool_button, vbox

_PAUSE_IN_TYPING_MS = 150


class _Seconds(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return f"{value:.7g}".replace(".", self.locale().decimalPoint())


class Form(QFrame):
    """Made anew whenever the draft changes in any other way than through one of its fields."""

    # The place of the field that took the focus.
    entered = Signal(object)

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.draft = draft
        self.fields: dict[Place, QWidget] = {}
        self.is_writing = False
        self._unwritten: tuple[Place, object, bool] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._pause.timeout.connect(self.flush)
        self._column = vbox(self, spacing=8, margins=(16, 4, 16, 14))
        self._column.addStretch()
        self._rows = QFormLayout()

    def section(self, title: str, note: str = "") -> None:
        heading = plain_label(title, "heading")
        heading.setContentsMargins(0, 10, 0, 0)
        self.add(heading)
        if note:
            self.add(plain_label(note, "muted", wrap=True))
        self._rows = self._new_rows(QWidget())

    def card(self, title: str, *tools: QWidget) -> QFrame:
        card = QFrame()
        card.setProperty("role", "card")
        self._rows = self._new_rows(card)
        self._rows.setContentsMargins(10, 4, 10, 10)
        self._rows.addRow(row(plain_label(title, "heading"), *tools))
        return card

    def add(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.count() - 1, widget)

    def line(
        self, label: str, place: Place, hint: str = "", *, split: str = "", beside: QWidget | None = None
    ) -> QLineEdit:
        """With `split`, the value is a list."""
        field = QLineEdit(self._shown(place, f"{split} "), placeholderText=hint)
        field.textEdited.connect(lambda text: self.write(place, _typed(text, split), typing=True))
        self.place_field(label, place, field, beside)
        return field

    def text(self, label: str, place: Place, hint: str = "", *, split: str = "", lines: int = 4) -> None:
        field = QPlainTextEdit(self._shown(place, split), placeholderText=hint, tabChangesFocus=True)
        field.setFixedHeight(lines * field.fontMetrics().lineSpacing() + 14)
        field.textChanged.connect(lambda: self.write(place, _typed(field.toPlainText(), split), typing=True))
        if label:
            self._rows.addRow(plain_label(label))
        self.place_field("", place, field)

    def choice(self, label: str, place: Place, titles: Mapping[Any, str]) -> None:
        """The first is what holds when the key is left out."""
        field, value = QComboBox(), self.draft.get(*place)
        value = value.strip().lower() if isinstance(value, str) else value
        for each, title in titles.items():
            field.addItem(title, each)
        if value is not None and field.findData(value) < 0:
            field.addItem(str(value), value)
        field.setCurrentIndex(max(0, field.findData(value)))
        field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        field.currentIndexChanged.connect(lambda: self.write(place, field.currentData()))
        guard_from_wheel(field)
        self.place_field(label, place, field)

    def switch(self, label: str, place: Place, *, default: bool = False) -> None:
        field = QCheckBox(label)
        field.setChecked(bool(self.draft.get(*place, default=default)))
        field.toggled.connect(lambda on: self.write(place, None if on == default else on))
        self.place_field("", place, field)

    def seconds(self, label: str, place: Place, none: str) -> None:
        field = _Seconds(maximum=3600, decimals=3, suffix=" s")
        field.setSpecialValueText(none)
        value = self._shown(place, "")
        field.setValue(float(value) if value.replace(".", "", 1).isdecimal() else 0)
        field.valueChanged.connect(
            lambda s: self.write(place, (int(s) if s.is_integer() else s) or None, typing=True)
        )
        guard_from_wheel(field)
        self.place_field(label, place, field)

    def file(self, label: str, place: Place, name_filter: str = "", hint: str = "") -> None:
        """With no filter, a folder."""

        def browse() -> None:
            def take(path: Path) -> None:
                self.draft.set(place, self.draft.path_text(path))

            start = self.draft.file_at(self._shown(place, "")).parent
            if name_filter:
                choose_file(self.window(), label, start, take, name_filter)
            else:
                choose_folder(self.window(), label, start, take)

        self.line(label, place, hint, beside=self.tool("Browse", "folder-open-outline", browse))

    def tool(self, title: str, icon_name: str, on_click: Callable[[], object]) -> QWidget:
        return tool_button(action(self, title, icon_name, partial(attempt, self, on_click)))

    def place_field(self, label: str, place: Place, field: QWidget, beside: QWidget | None = None) -> None:
        self.fields[place] = field
        field.setAccessibleName(label or str(place[-1]))
        field.installEventFilter(self)
        whole = row(field, beside) if beside else field
        if label:
            self._rows.addRow(plain_label(label), whole)
        else:
            self._rows.addRow(whole)

    def write(self, place: Place, value: object, *, typing: bool = False) -> None:
        """Rewriting a long file at every key would hold up the typing, so that waits for a pause."""
        if self._unwritten and self._unwritten[0] != place:
            self.flush()
        self._unwritten = place, value, typing
        if typing:
            self._pause.start()
        else:
            self.flush()

    def flush(self) -> None:
        if self._unwritten:
            (place, value, typing), self._unwritten, self.is_writing = self._unwritten, None, True
            try:
                attempt(self, partial(put, self.draft, place, value, typing=typing))
            finally:
                self.is_writing = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.entered.emit(next(place for place, field in self.fields.items() if field is watched))
        elif event.type() in (QEvent.Type.FocusOut, QEvent.Type.Leave):
            self.flush()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier or event.key() == Qt.Key.Key_F5:
                self.flush()
            # A field's own undo would keep the key from the study's.
            return any(map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)))
        return False

    def _new_rows(self, holder: QWidget) -> QFormLayout:
        rows = QFormLayout(holder)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.add(holder)
        return rows

    def _shown(self, place: Place, joint: str) -> str:
        value = self.draft.get(*place, default="")
        return joint.join(map(str, value)) if isinstance(value, list) else str(value)


def attempt(parent: QWidget, work: Callable[[], object]) -> bool:
    try:
        work()
    except GazewayError as error:
        show_error(parent.window(), str(error))
        return False
    return True


def row(*widgets: QWidget) -> QWidget:
    """The first takes the spare room."""
    made = QWidget()
    layout = hbox(made, spacing=4)
    for widget in widgets:
        layout.addWidget(widget, widget is widgets[0])
    return made


def _typed(text: str, split: str) -> str | list[str] | None:
    return ([part.strip() for part in text.split(split) if part.strip()] if split else text) or None
