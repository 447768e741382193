"""What the files leave open: the screen, a table's columns and units, a head-mounted tracker's video."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QRegularExpression, QSettings, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QTableWidgetItem, QWidget

from gazeway.gui import theme
from gazeway.gui.choosing import choose_file
from gazeway.gui.importing.survey import OF_SCREEN, TITLES, Found
from gazeway.gui.memory import settings
from gazeway.gui.tables import CopyingTable
from gazeway.gui.widgets import ShrinkingLabel, button, hbox, narrow, plain_label, set_role, vbox
from gazeway.importers.importing import doubt_about_pixels
from gazeway.importers.tabular.layout import ROLES

_CHOICES = {
    "time_unit": {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"},
    "position_unit": {
        "px": "pixels",
        "fraction": "fractions of the screen",
        "percent": "percent of the screen",
        "height": "screen heights",
        "mm": "millimetres",
        "cm": "centimetres",
        "deg": "degrees",
    },
    "origin": {
        "top-left": "top left",
        "bottom-left": "bottom left",
        "centre": "centre, y upward",
        "centre-y-down": "centre, y downward",
    },
}


_ROLES_IN_ROW = 5


def memory() -> QSettings:
    return settings("import")


def narrow_box(name: str) -> QComboBox:
    """A long entry does not widen the dialog."""
    box = QComboBox()
    box.setAccessibleName(name)
    narrow(box, 8)
    return box


def number_field(name: str, *, whole: bool) -> QLineEdit:
    field = QLineEdit()
    field.setAccessibleName(name)
    field.setFixedWidth(76)
    pattern = r"[0-9]{1,5}" + ("" if whole else r"([.,][0-9]{0,2})?")
    field.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), field))
    return field


class ScreenQuestions(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, list[QLineEdit]] = {}
        self.hints = {name: ShrinkingLabel() for name in OF_SCREEN}
        self._found: Sequence[Found] = ()
        self._offered: set[str] = set()
        self._typed: set[str] = set()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(4, 1)
        for row, name in enumerate(OF_SCREEN):
            sides = [""] if name == "distance_mm" else [", width", ", height"]
            self.fields[name] = [number_field(TITLES[name] + side, whole="px" in name) for side in sides]
            grid.addWidget(plain_label(TITLES[name]), row, 0)
            for column, field in zip((1, 3), self.fields[name], strict=False):
                grid.addWidget(field, row, column)
                field.textEdited.connect(partial(self._edit, name))
            grid.addWidget(plain_label("×" * (len(sides) - 1)), row, 2)
            grid.addWidget(self.hints[name], row, 4)

    @property
    def answers(self) -> dict[str, Any]:
        answers: dict[str, Any] = {}
        for name, fields in self.fields.items():
            values = [float(field.text().replace(",", ".") or 0) for field in fields]
            if all(values):
                answers[name] = (
                    tuple(map(int if "px" in name else float, values)) if values[1:] else values[0]
                )
        return answers

    @property
    def unfinished(self) -> list[str]:
        """Half an answer must not pass for none."""
        begun = (name for name, fields in self.fields.items() if any(field.text() for field in fields))
        return [name for name in begun if name not in self.answers]

    def ask(self, found: Sequence[Found]) -> None:
        self._found = found
        for name, fields in self.fields.items():
            lacking = any(name in each.missing for each in found)
            if name not in self._typed:
                last = str(memory().value(name, "")).split() if lacking else []
                self._offered = self._offered | {name} if last else self._offered - {name}
                for field, text in zip(fields, [*last, "", ""], strict=False):
                    field.setText(text)
            said = {tuple(np.atleast_1d(each.says[name])) for each in found if name in each.says}
            own = [f"{side:g}" for side in said.pop()] if len(said) == 1 and not lacking else []
            for field, text in zip(fields, [*own, "", ""], strict=False):
                field.setPlaceholderText(text)
            self._hint(name)

    def remember(self) -> None:
        for name in self.answers:
            memory().setValue(name, " ".join(field.text() for field in self.fields[name]))

    def _edit(self, name: str, _text: str) -> None:
        self._typed.add(name)
        self._offered.discard(name)
        for each in self.fields:
            self._hint(each)
        self.changed.emit()

    def _hint(self, name: str) -> None:
        lacking, count = sum(name in each.missing for each in self._found), len(self._found)
        which = (
            "Not in the file" + "s" * (count > 1) if lacking == count else f"Not in {lacking} of the files"
        )
        if not lacking:
            text = "Yours overrules the file." if name in self.answers else "As recorded."
        elif name in self._offered:
            text = f"{which}. This is from last time: is it still right?"
        else:
            how = "From the eyes to the screen." if name == "distance_mm" else "Width and height."
            text = f"{which}. {how}"
        doubt = self._doubt() if name == "screen_mm" else ""
        self.hints[name].setText(doubt or text)
        set_role(self.hints[name], "warning" if doubt or (lacking and name not in self._typed) else "muted")

    def _doubt(self) -> str:
        sizes = ({**each.says, **self.answers} for each in self._found)
        known = (each for each in sizes if {"screen_px", "screen_mm"} <= each.keys())
        doubts = (doubt_about_pixels(each["screen_px"], each["screen_mm"]) for each in known)
        return next(filter(None, doubts), "").replace("--screen-mm ", "")


class UnitQuestions(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes = {name: narrow_box(TITLES[name]) for name in _CHOICES}
        row = hbox(self, spacing=8)
        for name, box in self.boxes.items():
            box.addItem("", None)
            for value, title in _CHOICES[name].items():
                box.addItem(title, value)
            box.activated.connect(self.changed)
            row.addWidget(plain_label(TITLES[name]))
            row.addWidget(box, 1)

    @property
    def answers(self) -> dict[str, Any]:
        return {name: box.currentData() for name, box in self.boxes.items() if box.currentData()}

    def ask(self, found: Sequence[Found]) -> None:
        only_tables = all(each.format == "table" for each in found)
        for name, box in self.boxes.items():
            usual = "top left (usual)" if name == "origin" and only_tables else "as in the file"
            box.setItemText(0, "Choose…" if any(name in each.missing for each in found) else usual)


class ColumnQuestions(QWidget):
    """A choice holds for every file of the previewed one's format."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.answers: dict[str, str] = {}
        self.boxes = {role: narrow_box(f"The column for {role}") for role in ROLES}
        self.preview = CopyingTable("The table's first rows")
        self.preview.verticalHeader().hide()
        self.preview.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.preview.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.preview.setSelectionMode(CopyingTable.SelectionMode.NoSelection)
        self.more = QCheckBox("More: fixations, phases, validity, each eye")
        self._further: list[QWidget] = []
        grid = QGridLayout()
        grid.setSpacing(6)
        for place, (role, box) in enumerate(self.boxes.items()):
            box.activated.connect(partial(self._choose, role))
            label = plain_label(role.capitalize().replace("_", " "))
            row, column = divmod(place, _ROLES_IN_ROW)
            grid.addWidget(label, row, 2 * column, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(box, row, 2 * column + 1)
            grid.setColumnStretch(2 * column + 1, 1)
            self._further += [label, box] * (row > 0)
        self.more.toggled.connect(self._show_further)
        head = hbox(spacing=8)
        head.addWidget(plain_label(TITLES["column"], "heading"), 1)
        head.addWidget(self.more)
        whole = vbox(self, spacing=6)
        whole.addLayout(head)
        whole.addLayout(grid)
        whole.addWidget(self.preview)
        self.preview.setFixedHeight(5 * self.fontMetrics().height() + 22)
        self._show_further()

    def _show_further(self) -> None:
        for widget in self._further:
            widget.setVisible(self.more.isChecked())

    def ask(self, rows: pd.DataFrame, taken: Mapping[str, str]) -> None:
        headers = list(rows.columns[:200])
        by_eye = any(role.endswith("_x") for role in taken)
        needed = ("time",) if by_eye else ("time", "x", "y")
        if by_eye and "x" not in taken:
            self.more.setChecked(True)
        for role, box in self.boxes.items():
            box.clear()
            box.addItem("Choose…" if role in needed else "none", "")
            for header in headers:
                box.addItem(header, header)
            box.setCurrentIndex(max(box.findData(taken.get(role, "")), 0))
        self.preview.setRowCount(len(rows))
        self.preview.setColumnCount(len(headers))
        self.preview.setHorizontalHeaderLabels(headers)
        for (row, column), text in np.ndenumerate(rows.iloc[:, : len(headers)].to_numpy()):
            cell = QTableWidgetItem(str(text)[:80])
            if headers[column] in taken.values():
                cell.setBackground(theme.color("selection"))
            self.preview.setItem(row, column, cell)
        self.preview.resizeColumnsToContents()

    def _choose(self, role: str, _index: int) -> None:
        self.answers[role] = self.boxes[role].currentData()
        self.changed.emit()


class FileQuestions(QWidget):
    """Further files that go with the recordings. `titles` has the title of each one's file dialog."""

    changed = Signal()

    def __init__(self, folder: Path, titles: Mapping[str, str], hint: str = "") -> None:
        super().__init__()
        self.answers: dict[str, Any] = {}
        self._folder, self._hint = folder, hint
        self._names = {name: ShrinkingLabel(hint, "muted") for name in titles}
        self._removers = {name: button("Remove", "close", partial(self.take, name, None)) for name in titles}
        row = hbox(self, spacing=8)
        for name, label in self._names.items():
            choose = button(f"{TITLES[name]}…", "folder-open-outline", partial(self._ask, name, titles[name]))
            for each in (choose, self._removers[name]):
                each.setAutoDefault(False)
            row.addWidget(choose)
            row.addWidget(label, 1)
            row.addWidget(self._removers[name])
            self._removers[name].hide()

    def take(self, name: str, path: Path | None) -> None:
        self.answers = {each: own for each, own in (self.answers | {name: path}).items() if own}
        self._names[name].setText(path.name if path else self._hint)
        self._removers[name].setVisible(bool(path))
        self.changed.emit()

    def _ask(self, name: str, title: str) -> None:
        choose_file(self, title, self._folder, partial(self.take, name))
