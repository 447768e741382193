"""Choose features by their attributes: tick the values to keep, or give limits for a number."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from gazeway.core.errors import GazewayError
from gazeway.experiment.restyling import listed
from gazeway.gui.design.maps.files import AttributeColumn, Values
from gazeway.gui.form import Form
from gazeway.gui.widgets import attempt, button, narrow, vbox

_VALUE = Qt.ItemDataRole.UserRole


def number_in(text: str) -> float:
    """Read a typed number, with a point or a comma for decimals."""
    try:
        if re.fullmatch(r"\s*-?[1-9]\d{0,2}(,\d{3})+\s*", text):
            raise ValueError("thousands or decimals")
        number = float("".join(text.replace(",", ".").split()))
        return int(number) if number == int(number) else number
    except (ValueError, OverflowError):
        raise GazewayError(f'"{text[:30]}" is not a plain number. Write it as 2500 or 2.5.') from None


class FilterBox(QWidget):
    """Shows the filter of one field at a time, and marks the fields that have one."""

    def __init__(self, label: str, write: Callable[[list[Values]], object]) -> None:
        super().__init__()
        self._write, self._filters = write, list[Values]()
        self._columns: Sequence[AttributeColumn] = ()
        self.field = narrow(QComboBox(), 10)
        self.field.activated.connect(self._choose)
        chooser = Form(lambda *_: None)
        chooser.place_field(label, "field", self.field, tip="Filters on several fields all apply.")
        self.values = QListWidget()
        self.values.setAccessibleName("Values. Those that are ticked are kept")
        self.values.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.values.setFixedHeight(8 * self.fontMetrics().lineSpacing())
        # The list is filled anew after each change, which it must not be while it reports one.
        self.values.itemChanged.connect(lambda _: QTimer.singleShot(0, self, self._read_ticks))
        self.only = button("Only the selected value", "filter-outline", self._keep_selected)
        self.limits = Form(lambda key, text: attempt(self, lambda: self._set_limit(key, text)))
        self.limits.line("At least", "min")
        self.limits.line("At most", "max")
        column = vbox(self, 6)
        for each in (chooser, self.values, self.only, self.limits):
            column.addWidget(each)

    def fill(self, columns: Sequence[AttributeColumn], filters: Any) -> None:
        self._filters = [each for each in listed(filters) if isinstance(each, dict)]
        chosen = self.field.currentData() if columns == self._columns else None
        self._columns = columns
        self.field.clear()
        self.field.addItem("All features", None)
        for each in columns:
            self.field.addItem(each.name + " ✓" * bool(self._filter_on(each.name)), each.name)
        chosen = chosen or next((each.name for each in columns if self._filter_on(each.name)), None)
        self.field.setCurrentIndex(max(0, self.field.findData(chosen)))
        self._show()

    def _filter_on(self, field: str) -> Values:
        return next(
            (each for each in self._filters if str(each.get("field")).casefold() == field.casefold()), {}
        )

    def _choose(self) -> None:
        if self.field.currentData() is None:
            self._write([])
        self._show()

    def _show(self) -> None:
        column = next((each for each in self._columns if each.name == self.field.currentData()), None)
        for widget in (self.values, self.only):
            widget.setVisible(column is not None and not column.is_number)
        self.limits.setVisible(column is not None and column.is_number)
        if column is None:
            return
        own, scrolled = self._filter_on(column.name), self.values.verticalScrollBar().value()
        self.limits.fill(own.get)
        only, without = (
            {str(each).casefold() for each in listed(own.get(key, []))} for key in ("only", "without")
        )
        with QSignalBlocker(self.values):
            self.values.clear()
            for value in column.values:
                item = QListWidgetItem(value or "(no value)", self.values)
                item.setData(_VALUE, value)
                is_kept = value.casefold() not in without and (not only or value.casefold() in only)
                item.setCheckState(Qt.CheckState.Checked if is_kept else Qt.CheckState.Unchecked)
        self.values.doItemsLayout()
        self.values.verticalScrollBar().setValue(scrolled)

    def _read_ticks(self) -> None:
        items = list(map(self.values.item, range(self.values.count())))
        kept = [item.data(_VALUE) for item in items if item.checkState() == Qt.CheckState.Checked]
        dropped = [item.data(_VALUE) for item in items if item.checkState() != Qt.CheckState.Checked]
        by_kept = kept and dropped and "only" in self._filter_on(self.field.currentData())
        self._replace(
            {"only": kept} if by_kept or 0 < len(kept) < len(dropped) / 2 else {"without": dropped or None}
        )

    def _keep_selected(self) -> None:
        if self.values.currentRow() >= 0:
            self._replace({"only": [self.values.currentItem().data(_VALUE)]})

    def _set_limit(self, key: str, text: str | None) -> None:
        self._replace(self._filter_on(self.field.currentData()) | {key: number_in(text) if text else None})

    def _replace(self, keys: Values) -> None:
        field = self.field.currentData()
        others = [each for each in self._filters if each is not self._filter_on(field)]
        keys = {key: value for key, value in keys.items() if value is not None and key != "field"}
        self._write(others + [{"field": field} | keys] * bool(keys))
