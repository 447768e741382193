"""Build a form: a column of labelled fields, each of which shows and reports the value of one key."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from gazeway.gui.editors import NumberBox
from gazeway.gui.widgets import (
    Margins,
    action,
    hbox,
    icon,
    narrow,
    plain_label,
    plain_tooltip,
    themed_frame,
    tool_button,
    vbox,
)

Show = Callable[[Any], object]


class Form(QFrame):
    """`changed` gets a key and its value, or None for the default, and only from the user's hand.

    A `live` form reports typing as it goes on, and any other when a field is left.
    """

    def __init__(
        self,
        changed: Callable[[Any, Any], object],
        *,
        live: bool = False,
        margins: Margins = (0, 0, 0, 0),
    ) -> None:
        super().__init__()
        self._changed, self._live = changed, live
        self.fields: dict[Any, Any] = {}
        self._shows: dict[Any, Show] = {}
        self._column = vbox(self, spacing=8, margins=margins)
        self._rows: QFormLayout | None = None

    def fill(self, value_of: Callable[[Any], Any]) -> None:
        """Show each key's value, where None stands for its default."""
        for key, show in self._shows.items():
            with QSignalBlocker(self.fields[key]):
                show(value_of(key))

    def write(self, key: Any, value: object, *, typing: bool = False) -> None:
        self._changed(key, value)

    def section(self, title: str, note: str = "") -> None:
        heading = plain_label(title, "heading")
        heading.setContentsMargins(0, 10, 0, 0)
        self.add(heading)
        if note:
            self.add(plain_label(note, "muted", wrap=True))

    def card(self, title: str, *tools: QWidget) -> QFrame:
        """Begin a frame, which holds the fields that follow."""
        card = themed_frame("card")
        rows = self._new_rows(card)
        rows.setContentsMargins(10, 4, 10, 10)
        rows.addRow(row(plain_label(title, "heading"), *tools))
        return card

    def add(self, widget: QWidget) -> None:
        self._column.addWidget(widget)
        self._rows = None

    def add_stretch(self) -> None:
        self._column.addStretch()

    def line(
        self,
        label: str,
        key: Any,
        hint: str = "",
        *,
        tip: str = "",
        split: str = "",
        beside: QWidget | None = None,
        empty: str | None = None,
    ) -> QLineEdit:
        """Add a line of text. With `split`, the value is a list. `empty` is the value of no text."""
        field = QLineEdit(placeholderText=hint)

        def report() -> None:
            if field.isModified():
                field.setModified(False)
                text = field.text() if self._live else field.text().strip()
                self.write(key, _typed(text, split) or empty, typing=self._live)

        def show(value: Any) -> None:
            if not field.isModified() and field.text() != (text := field_text(value, f"{split} ")):
                field.setText(text)
                field.setCursorPosition(len(text) if self._live else 0)

        (field.textEdited if self._live else field.editingFinished).connect(report)
        self.place_field(label, key, field, show, tip=tip, beside=beside)
        return field

    def text(self, label: str, key: Any, hint: str = "", *, split: str = "", lines: int = 4) -> None:
        field = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        field.setFixedHeight(lines * field.fontMetrics().lineSpacing() + 14)
        field.textChanged.connect(lambda: self.write(key, _typed(field.toPlainText(), split), typing=True))
        if label:
            (self._open_rows()).addRow(plain_label(label))
        self.place_field("", key, field, lambda value: field.setPlainText(field_text(value, split)))

    def choice(self, label: str, key: Any, titles: Mapping[Any, str], *, tip: str = "") -> QComboBox:
        """The first is what holds when the key is left out."""
        field = narrow(QComboBox(), 10)
        for each, title in titles.items():
            field.addItem(title, each)
        field.activated.connect(lambda: self.write(key, field.currentData()))

        def show(value: Any) -> None:
            if isinstance(value, str) and field.findData(value) < 0 <= field.findData(value.strip().lower()):
                value = value.strip().lower()
            if value is not None and field.findData(value) < 0:
                field.addItem(str(value), value)
            field.setCurrentIndex(0 if value is None else field.findData(value))

        self.place_field(label, key, field, show, tip=tip)
        return field

    def switch(self, label: str, key: Any, *, default: bool = False, tip: str = "") -> None:
        field = QCheckBox(label)
        field.clicked.connect(lambda on: self.write(key, None if on == default else on))

        def show(value: Any) -> None:
            # A table, even an empty one, stands for true.
            field.setChecked(default if value is None else value is not False)

        self.place_field("", key, field, show, tip=tip)

    def number(
        self,
        label: str,
        key: Any,
        unit: str,
        span: tuple[float, float],
        *,
        default: float = 0,
        none: str = "",
        step: float = 1,
        tip: str = "",
    ) -> None:
        """`none` is shown in place of the least value."""
        field = NumberBox(minimum=span[0], maximum=span[1], decimals=3, singleStep=step, suffix=unit)
        field.setKeyboardTracking(self._live)
        field.setSpecialValueText(none)

        def report(value: float) -> None:
            short = int(value) if value.is_integer() else value
            self.write(key, None if value == default else short, typing=self._live)

        def show(value: Any) -> None:
            try:
                field.setValue(float(value))
            except (TypeError, ValueError):
                field.setValue(default)

        field.valueChanged.connect(report)
        self.place_field(label, key, field, show, tip=tip)

    def color(self, label: str, key: Any, default: str = "") -> None:
        swatch = QPushButton()
        reset = action(self, "Use the usual colour", "restore", lambda: self.write(key, None))

        def choose() -> None:
            dialog = QColorDialog(QColor(swatch.text() if "#" in swatch.text() else "#808080"), self)
            dialog.colorSelected.connect(lambda color: self.write(key, color.name()))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

        def show(value: Any) -> None:
            name = str(value or default)
            swatch.setIcon(color_patch(name) if name else icon("palette-outline"))
            swatch.setText(name or "Automatic")
            reset.setEnabled(value is not None)

        swatch.clicked.connect(choose)
        self.place_field(label, key, swatch, show, beside=tool_button(reset))

    def place_field(
        self,
        label: str,
        key: Any,
        field: QWidget,
        show: Show | None = None,
        *,
        tip: str = "",
        beside: QWidget | None = None,
    ) -> None:
        """Add any widget as a field. `show` puts a value into it."""
        self.fields[key] = field
        if show:
            self._shows[key] = show
        field.setAccessibleName(label or str(key[-1] if isinstance(key, tuple) else key))
        if tip:
            field.setToolTip(plain_tooltip(tip))
        rows, whole = self._open_rows(), row(field, beside) if beside else field
        if label:
            rows.addRow(plain_label(label), whole)
        else:
            rows.addRow(whole)

    def _open_rows(self) -> QFormLayout:
        return self._new_rows(QWidget()) if self._rows is None else self._rows

    def _new_rows(self, holder: QWidget) -> QFormLayout:
        self.add(holder)
        self._rows = rows = QFormLayout(holder)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        return rows


def offer(box: QComboBox, usual: str, choices: Sequence[str]) -> None:
    """Replace what a choice offers. `usual` names what holds where none is chosen."""
    box.clear()
    box.addItem(usual, None)
    for each in choices:
        box.addItem(each, each)


def row(*widgets: QWidget) -> QWidget:
    """Put widgets side by side. The first takes the spare room."""
    made = QWidget()
    layout = hbox(made, spacing=4)
    for widget in widgets:
        layout.addWidget(widget, widget is widgets[0])
    return made


def color_patch(color: str) -> QIcon:
    patch = QPixmap(16, 16)
    patch.fill(QColor(color))
    return QIcon(patch)


def field_text(value: Any, joint: str) -> str:
    return joint.join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def _typed(text: str, split: str) -> str | list[str] | None:
    return ([part.strip() for part in text.split(split) if part.strip()] if split else text) or None
