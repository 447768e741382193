"""A form over one table of a map's keys. A field at its default leaves its key out."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from gazeway.gui.design.maps.files import Values
from gazeway.gui.editors import guard_from_wheel
from gazeway.gui.widgets import action, hbox, icon, plain_tooltip, tool_button


def offer(box: QComboBox, usual: str, choices: Sequence[str]) -> None:
    """`usual` names what holds where none is chosen."""
    box.clear()
    box.addItem(usual, None)
    for each in choices:
        box.addItem(each, each)


class KeysForm(QWidget):
    def __init__(self, changed: Callable[[str, Any], object]) -> None:
        """`changed` gets a key and its value, or None for the default, and only from the user's hand."""
        super().__init__()
        self._changed = changed
        self._shows: dict[str, Callable[[Any], object]] = {}
        self.fields: dict[str, Any] = {}
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def fill(self, keys: Values) -> None:
        for key, show in self._shows.items():
            with QSignalBlocker(self.fields[key]):
                show(keys.get(key))

    def switch(self, key: str, text: str, tip: str, default: bool) -> None:
        box = QCheckBox(text)
        box.clicked.connect(lambda on: self._changed(key, None if on == default else on))
        self._add(
            key, "", tip, box, lambda value: box.setChecked(default if value is None else value is not False)
        )

    def choice(self, key: str, label: str, tip: str) -> QComboBox:
        box = QComboBox(minimumContentsLength=10)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        guard_from_wheel(box)
        box.activated.connect(lambda: self._changed(key, box.currentData()))

        def show(value: Any) -> None:
            if value is not None and box.findData(value) < 0:
                box.addItem(str(value), value)
            box.setCurrentIndex(0 if value is None else box.findData(value))

        self._add(key, label, tip, box, show)
        return box

    def number(
        self, key: str, label: str, tip: str, unit: str, default: float, span: tuple[float, float]
    ) -> None:
        """A default of 0 stands for automatic."""
        box = QDoubleSpinBox(decimals=1, singleStep=0.5, suffix=unit)
        box.setKeyboardTracking(False)
        box.setRange(*span)
        box.setSpecialValueText("" if default else "Automatic")
        guard_from_wheel(box)
        box.valueChanged.connect(
            lambda value: self._changed(
                key, None if value == default else int(value) if value.is_integer() else value
            )
        )
        self._add(
            key,
            label,
            tip,
            box,
            lambda value: box.setValue(value if isinstance(value, int | float) else default),
        )

    def text(self, key: str, label: str, tip: str, *, live: bool = False) -> None:
        """A `live` one reports each key that is typed, and may be empty."""
        line = QLineEdit(maxLength=300 if live else 5000)

        def report() -> None:
            if line.isModified():
                line.setModified(False)
                self._changed(key, line.text().strip() or ("" if live else None))

        def show(value: Any) -> None:
            if not line.isModified() and line.text().strip() != (text := "" if value is None else str(value)):
                line.setText(text)
                line.setCursorPosition(0)

        (line.textEdited if live else line.editingFinished).connect(report)
        self._add(key, label, tip, line, show)

    def color(self, key: str, default: str = "") -> None:
        swatch = QPushButton()
        reset = action(self, "Use the usual colour", "restore", lambda: self._changed(key, None))

        def choose() -> None:
            dialog = QColorDialog(QColor(swatch.text() if "#" in swatch.text() else "#808080"), self)
            dialog.colorSelected.connect(lambda color: self._changed(key, color.name()))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

        def show(value: Any) -> None:
            name = str(value or default)
            patch = QPixmap(16, 16)
            patch.fill(QColor(name))
            swatch.setIcon(QIcon(patch) if name else icon("palette-outline"))
            swatch.setText(name or "Automatic")
            reset.setEnabled(value is not None)

        swatch.clicked.connect(choose)
        both = QWidget()
        row = hbox(both, 2)
        row.addWidget(swatch, 1)
        row.addWidget(tool_button(reset))
        self._add(key, "Colour", "", both, show)

    def _add(self, key: str, label: str, tip: str, field: QWidget, show: Callable[[Any], object]) -> None:
        self.fields[key], self._shows[key] = field, show
        field.setToolTip(plain_tooltip(tip))
        if label:
            field.setAccessibleName(label)
            self.rows.addRow(label, field)
        else:
            self.rows.addRow(field)
