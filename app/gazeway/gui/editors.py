"""A widget for each field of a Parameters class, so that a new method or tracker needs no form of its own."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit, QWidget

_UNITS = {
    "_deg_s": " °/s",
    "_px": " px",
    "_ms": " ms",
    "_deg": "°",
    "_s": " s",
    "_hz": " Hz",
    "_mm": " mm",
    "_m": " m",
}
_DECIMALS = 4


class NumberBox(QDoubleSpinBox):
    """Shows no trailing zeros."""

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}".replace(".", self.locale().decimalPoint())


class _Number(NumberBox):
    def __init__(self, name: str, schema: dict[str, Any]) -> None:
        decimals = 0 if schema["type"] == "integer" else _DECIMALS
        super().__init__(decimals=decimals)
        self.setKeyboardTracking(False)
        least = 10.0**-decimals
        self.setRange(
            schema.get("minimum", schema.get("exclusiveMinimum", -1e12) + least),
            schema.get("maximum", schema.get("exclusiveMaximum", 1e12) - least),
        )
        size = abs(schema["default"])
        self.setSingleStep(5 if size >= 20 else 1 if size > 1 or not decimals else 0.1)
        self.setSuffix(next((unit for ending, unit in _UNITS.items() if name.endswith(ending)), ""))
        self.setFixedWidth(96)


def field_editor(
    name: str, schema: dict[str, Any], changed: Callable[[Any], None]
) -> tuple[QWidget, Callable[[Any], None]]:
    """A widget for a field's JSON schema, and the function that shows a value in it.

    A field that may be left out reports None while it is.
    """
    optional = schema.get("default") is None
    if values := schema.get("anyOf", [schema])[0].get("enum"):
        choice = QComboBox()
        for value in [None] * optional + values:
            choice.addItem("not set" if value is None else str(value), value)
        choice.currentIndexChanged.connect(lambda: changed(choice.currentData()))
        return choice, lambda value: choice.setCurrentIndex(max(0, choice.findData(value)))
    if schema.get("type") == "boolean":
        switch = QCheckBox()
        switch.toggled.connect(changed)
        return switch, switch.setChecked
    if schema.get("type") in ("integer", "number"):
        number = _Number(name, schema)
        number.valueChanged.connect(changed)
        return number, number.setValue
    line = QLineEdit()
    line.textChanged.connect(lambda text: changed(text or (None if optional else "")))
    return line, lambda value: line.setText("" if value is None else str(value))
