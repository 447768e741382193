"""The list of a stimulus's AOIs, and the form of those that are selected."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from gazeway.core.errors import GazewayError
from gazeway.core.text import counted
from gazeway.gui.aois.document import MAX_NAME, Document, Drawn
from gazeway.gui.form import Form
from gazeway.gui.widgets import icon, plain_label, set_role, vbox
from gazeway.stimuli.aois import Attributes, DrawnAOI, Frame

SHAPE_ICONS = {"rectangle": "rectangle-outline", "ellipse": "ellipse-outline", "polygon": "vector-polygon"}
_FRAMES: dict[Frame, str] = {"picture": "The picture", "ground": "The ground", "screen": "The screen"}
# Under this, a good tracker's error alone puts many looks beside an AOI.
_SMALL_DEG = 1.0


class AOIPanel(QFrame):
    # By the user's choice in the list.
    picked = Signal()
    frame_chosen = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._document = document
        self._listed: Drawn | None = None
        self._filled: object = None
        self._icons = {shape: icon(name) for shape, name in SHAPE_ICONS.items()}
        self.list = flat_list("AOI", "Group")
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.itemSelectionChanged.connect(self._pick)

        self.form = form = Form(self._write)
        form.line("Name", "name", tip="Shapes of the same name are parts of one AOI.").setMaxLength(MAX_NAME)
        group = form.line("Group", "group", tip="AOIs of one group are also measured together.")
        group.setMaxLength(MAX_NAME)
        self._groups = QStringListModel(self)
        group.setCompleter(
            QCompleter(self._groups, group, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        )
        attributes_tip = "Your own values, as in: price = 4.99; brand = Acme\nThey reach the result tables."
        form.line("Attributes", "attributes", tip=attributes_tip)
        frame_tip = "What is fixed to the ground moves with the map, and what is fixed to the screen stays."
        form.choice("Fixed to", "frame", {}, tip=frame_tip)
        self._heading, self.size_note = plain_label(role="heading"), plain_label(wrap=True)
        self.size_note.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.size_note.setAlignment(Qt.AlignmentFlag.AlignTop)
        foot = vbox(spacing=8, margins=(12, 10, 12, 4))
        for part in (self._heading, form, self.size_note):
            foot.addWidget(part)
        column = vbox(self)
        column.addWidget(self.list, 1)
        column.addLayout(foot)
        document.watch(self._follow)
        self._follow()

    def flush(self) -> None:
        """Take what is typed in a field that has not been left."""
        for key in ("name", "group", "attributes"):
            self.form.fields[key].editingFinished.emit()

    def _pick(self) -> None:
        rows = [index.row() for index in self.list.selectionModel().selectedRows()]
        self._document.select(rows)
        self.picked.emit()

    def _follow(self) -> None:
        document = self._document
        if (shown := (document.stimulus, document.aois, document.selected)) != self._filled:
            self._filled = shown
            self._fill_list()
            self._fill_form()
        aois, selected = document.shown
        self._show_size([aois[index] for index in selected])

    def _fill_list(self) -> None:
        document, model = self._document, self.list.model()
        with QSignalBlocker(self.list):
            if document.aois != self._listed:
                self._listed = document.aois
                while self.list.topLevelItemCount() > len(document.aois):
                    self.list.takeTopLevelItem(self.list.topLevelItemCount() - 1)
                for row, aoi in enumerate(document.aois):
                    item = self.list.topLevelItem(row) or QTreeWidgetItem(self.list)
                    item.setIcon(0, self._icons[aoi.shape])
                    item.setText(0, aoi.name)
                    item.setText(1, aoi.group)
                self._groups.setStringList(sorted({aoi.group for aoi in document.aois} - {""}))
            rows, flags = self.list.selectionModel(), QItemSelectionModel.SelectionFlag
            if {index.row() for index in rows.selectedRows()} != set(document.selected):
                selection = QItemSelection()
                for row in document.selected:
                    selection.select(model.index(row, 0), model.index(row, 1))
                rows.select(selection, flags.ClearAndSelect)
                if document.selected:
                    rows.setCurrentIndex(model.index(document.selected[0], 0), flags.NoUpdate)

    def _fill_form(self) -> None:
        document, fields = self._document, self.form.fields
        chosen = document.chosen
        values = {
            "name": _shared(aoi.name for aoi in chosen),
            "group": _shared(aoi.group for aoi in chosen),
            "attributes": _shared(attributes_text(aoi.attributes) for aoi in chosen),
            "frame": _shared(aoi.frame for aoi in chosen),
        }
        for key, hint in (("name", ""), ("group", "None"), ("attributes", "Such as: price = 4.99")):
            fields[key].setPlaceholderText(
                "Several" if chosen and values[key] is None else hint * bool(chosen)
            )
        frames = document.surface.frames if document.is_ready else ()
        fields["frame"].clear()
        if chosen and values["frame"] is None:
            fields["frame"].addItem("Several", None)
        for frame in dict.fromkeys([*frames, *(aoi.frame for aoi in chosen)]):
            fields["frame"].addItem(_FRAMES[frame], frame)
        self.form.fill(values.get)
        self.form.setEnabled(bool(chosen))
        self._heading.setText(
            f"{counted(len(chosen), 'shape')} selected" if chosen else "Nothing is selected"
        )

    def _show_size(self, chosen: list[DrawnAOI]) -> None:
        text, is_small = "", False
        if len(chosen) == 1:
            surface = self._document.surface
            size_px = np.ptp(surface.box_px(chosen), axis=0)
            size_deg = size_px / surface.screen.px_per_deg
            text = "{:.0f} × {:.0f} px on the screen\n{:.1f}° × {:.1f}°".format(*size_px, *size_deg)
            if not surface.is_in_sight(chosen[0]):
                text, is_small = "It lies where nobody can see it.", True
            elif is_small := bool(size_deg.min() < _SMALL_DEG):
                text += f". Under {_SMALL_DEG:g}°, trackers miss many looks."
        self.size_note.setText(text)
        set_role(self.size_note, "warning" if is_small else "muted")

    def _write(self, key: str, value: Any) -> None:
        document = self._document
        try:
            if key == "name":
                document.rename(value or "")
            elif key == "group":
                document.set_group(value or "")
            elif key == "attributes":
                document.set_attributes(parse_attributes(value or ""))
            elif value:
                document.change(document.with_chosen(lambda aoi: document.surface.fixed_to(aoi, value)))
                self.frame_chosen.emit(value)
        except GazewayError as error:
            self.failed.emit(str(error))
        else:
            self._fill_form()


def flat_list(*headings: str) -> QTreeWidget:
    rows = QTreeWidget()
    rows.setAccessibleName(headings[0])
    rows.setHeaderLabels(list(headings))
    rows.setRootIsDecorated(False)
    rows.setUniformRowHeights(True)
    return rows


def attributes_text(attributes: Attributes) -> str:
    shown = {name: each if isinstance(each, str) else f"{each:.15g}" for name, each in attributes.items()}
    return "; ".join(f"{name} = {text}" for name, text in shown.items())


def parse_attributes(text: str) -> Attributes:
    """Read "price = 4.99; brand = Acme". A decimal comma counts as a point, and 007 stays text."""
    attributes: dict[str, float | str] = {}
    for pair in filter(str.strip, text.split(";")):
        name, _, value = map(str.strip, pair.partition("="))
        if not (name and value):
            raise GazewayError(f'"{pair.strip()[:40]}" is no attribute. Write: price = 4.99; brand = Acme')
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", value):
            raise GazewayError(f"The comma in {value} could mean two things. Use a point, or leave it out.")
        is_number = re.fullmatch(r"-?(0|[1-9]\d{0,14})([.,]\d+)?(e[-+]\d\d)?", value)
        attributes[name] = float(value.replace(",", ".")) if is_number else value
    return attributes


def _shared(values: Iterable[str]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
