"""A map's layers, top first as in a GIS, and the style of the one that is selected."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, get_args

from pyproj import CRS
from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gazeway.experiment.fields import with_slashes
from gazeway.experiment.map_config import SymbologyConfig
from gazeway.experiment.restyling import listed
from gazeway.gui.design.maps.drawing import FIELD_KEYS, without
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.design.maps.files import Content, Values, layer_entries
from gazeway.gui.design.maps.picture import CRS_TIP, PicturePanel
from gazeway.gui.form import Form, offer
from gazeway.gui.widgets import action, hbox, icon, plain_tooltip, tool_button, vbox
from gazeway.stimuli.maps import Style

_ICONS = {
    "roads": "road-variant",
    "railways": "train",
    "water": "waves",
    "buildings": "home-city-outline",
    "landuse": "pine-tree",
    "places": "map-marker-outline",
}
_INDEX = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class _Row:
    """An entry that names a whole file has a row for each of its layers."""

    keys: Values
    content: Content | None
    entry: int


def _fields_in(value: Any) -> set[str]:
    """The attributes that a filter, labels or classes go by."""
    named = (each.get("field") if isinstance(each, dict) else each for each in listed(value))
    return {field.casefold() for field in named if isinstance(field, str)}


class LayerPanel(QWidget):
    # The selection, or what holds for it, may have changed.
    selected = Signal()

    def __init__(self, edited: EditedMap, add: Callable[[], object]) -> None:
        super().__init__()
        self._map, self._write = edited, edited.write
        self.contents: dict[tuple[str, str | None], list[Content]] = {}
        self._keys: Values = {}
        self._rows: list[_Row] = []
        self._shown: object = None
        self.list = QListWidget()
        self.list.setMinimumHeight(84)
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setAccessibleName("Layers, top first. Those that are ticked are shown")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSizePolicy(
            self.list.sizePolicy().horizontalPolicy(), self.list.sizePolicy().Policy.Ignored
        )
        self.list.currentRowChanged.connect(self._show_selected)
        # The list is filled anew after each change, which it must not be while it reports one.
        for signal in (self.list.itemChanged, self.list.model().rowsMoved):
            signal.connect(lambda *_: QTimer.singleShot(0, self, self._read_list))
        self.up = action(self, "Move up", "arrow-up", lambda: self._shift(1))
        self.down = action(self, "Move down", "arrow-down", lambda: self._shift(-1))
        self.remove = action(self, "Remove from the map", "delete-outline", self._remove)

        self.form = form = Form(self._change)
        matched_tip = (
            "Its features can be named in the results. Hiding a layer with no raster turns this off."
        )
        form.switch("Match gaze to this layer", "matched", default=True, tip=matched_tip)
        form.choice("Style", "style", {}, tip="How its features are drawn. Routes run over roads.")
        form.color("Colour", "color")
        width_tip = "Of its lines, in the participant's pixels."
        form.number("Width", "width_px", " px", (0, 100), none="Automatic", step=0.5, tip=width_tip)
        id_tip = "The results name each feature by this field, so that they join to your data."
        form.choice("Id field", "id_field", {}, tip=id_tip)
        form.choice("Name field", "name_field", {}, tip="Such as the street's name, for tables and figures.")
        form.line("CRS", "crs", tip=CRS_TIP)
        self.picture = PicturePanel(edited)

        tools = hbox(spacing=2)
        adding = action(
            self,
            "Add files…",
            "plus",
            add,
            tip="Add vector files, a raster or a print layout. You can also drop them on the map",
        )
        tools.addWidget(tool_button(adding, with_text=True))
        tools.addStretch()
        for each in (self.up, self.down, self.remove):
            tools.addWidget(tool_button(each))
        column = vbox(self, 6, (10, 6, 10, 10))
        column.addLayout(tools)
        column.addWidget(self.list, 1)
        column.addWidget(form)
        column.addWidget(self.picture)

    def fill(self, keys: Values, *, anew: bool = False) -> None:
        self._keys = keys
        entries = layer_entries(keys)
        before = [row.keys.get("path") for row in self._rows]
        self._rows = [row for index, entry in enumerate(entries) for row in self._rows_of(index, entry)]
        picture = self._map.table(self.picture.key) if self.picture.key else {}
        if (
            shown := (self._rows, self.picture.key, picture, keys.get("restyle"))
        ) == self._shown and not anew:
            return
        self._shown, selected = shown, self.list.currentRow()
        with QSignalBlocker(self.list):
            self.list.clear()
            for index, row in reversed(list(enumerate(self._rows))):
                path = with_slashes(str(row.keys.get("path", "")))
                name = row.content.name if row.content else str(row.keys.get("layer") or PurePath(path).name)
                item = QListWidgetItem(icon(_ICONS.get(self._style(row), "vector-polyline")), name, self.list)
                item.setData(_INDEX, index)
                item.setCheckState(
                    Qt.CheckState.Checked if self._is_shown(index) else Qt.CheckState.Unchecked
                )
                item.setToolTip(
                    plain_tooltip(f"{path}\n{row.content.count:,} features" if row.content else path)
                )
            if picture:
                name = PurePath(with_slashes(str(picture.get("path")))).name
                item = QListWidgetItem(icon("image-outline"), name, self.list)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setToolTip("It lies under all layers. Untick those that it already shows.")
            if anew or selected < 0 or len(self._rows) > len(before):
                selected = self._most_telling([] if anew else before)
            self.list.setCurrentRow(min(selected, self.list.count() - 1))
        self._show_selected()

    def _most_telling(self, earlier_files: list[Any]) -> int:
        if self.picture.key == "print_layout":
            return len(self._rows)
        rows = self._rows[::-1]
        unplaced = [row for row in rows if row.content and not (row.content.crs_wkt or row.keys.get("crs"))]
        added = [row for row in rows if row.keys.get("path") not in earlier_files] or rows
        found = unplaced or [row for row in added if self._style(row) == "roads"] or added
        return rows.index(found[0]) if found else 0

    def _style(self, row: _Row) -> str:
        return str(row.keys.get("style") or (row.content.style if row.content else ""))

    def _rows_of(self, index: int, entry: Values) -> list[_Row]:
        path, layer = str(entry.get("path")), entry.get("layer")
        whole = self.contents.get((path, None), [])
        found = self.contents.get((path, layer)) or [each for each in whole if each.name == layer]
        if len(found) < 2:
            return [_Row(entry, found[0] if found else None, index)]
        route = self._keys.get("route")
        route = route if isinstance(route, dict) and route.get("path") == path else {}
        own = {str(route.get(key, "")).casefold() for key in ("layer", "also_right_layer")}
        rows = []
        for each in found:
            fields = {field.casefold() for field in each.fields}
            lacking = [
                key for key in entry if key.endswith("_field") and str(entry[key]).casefold() not in fields
            ]
            fields |= {column.name.casefold() for column in each.columns} | {"class", "id"}
            lacking += [key for key in FIELD_KEYS if not fields >= _fields_in(entry.get(key))]
            if each.name.casefold() not in own:
                rows.append(_Row({"path": path, "layer": each.name} | without(entry, *lacking), each, index))
        return rows

    @property
    def _selected(self) -> int:
        """Among the rows, bottom first; -1 for the raster."""
        return len(self._rows) - 1 - max(0, self.list.currentRow())

    @property
    def content(self) -> Content | None:
        return self._rows[self._selected].content if self._selected >= 0 else None

    @property
    def look(self) -> Values:
        """The selected layer's keys, after any restyling."""
        return self._look(self._selected) if self._selected >= 0 else {}

    def set_look(self, key: str, value: Any) -> None:
        self._set_look(self._selected, key, value)

    def _name(self, index: int) -> str:
        """As the map will call it."""
        names = [row.content.name if row.content else "" for row in self._rows[: index + 1]]
        return names[-1] if names.count(names[-1]) == 1 else f"{names[-1]} ({names.count(names[-1])})"

    def _changes(self) -> list[Values]:
        return [each for each in listed(self._keys.get("restyle")) if isinstance(each, dict)]

    def _is_for(self, change: Values, index: int) -> bool:
        return str(change.get("layer")).casefold() == self._name(index).casefold()

    def _look(self, index: int, changes: list[Values] | None = None) -> Values:
        look = dict(self._rows[index].keys)
        for change in self._changes() if changes is None else changes:
            look |= without(change, "layer") if self._is_for(change, index) else {}
        return {
            key: value
            for key, value in look.items()
            if value is not False or key in ("visible", "matched", "labels")
        }

    def _is_shown(self, index: int) -> bool:
        return bool(self._look(index).get("visible", "print_layout" not in self._keys))

    def _set_look(self, index: int, key: str, value: Any) -> None:
        """Write into the layer's entry, unless that is another map's or the layer is restyled already."""
        rows, changes = list(self._rows), self._changes()
        if key not in SymbologyConfig.model_fields or not (
            self._map.borrows_layers or any(self._is_for(each, index) for each in changes)
        ):
            rows[index] = _Row(rows[index].keys | {key: value}, rows[index].content, rows[index].entry)
            self._write_rows(rows)
            return
        own = listed(self._map.draft.get("maps", self._map.name, "restyle", default=[]))
        places = [
            at
            for at in range(len(changes) - len(own), len(changes))
            if at >= 0 and self._is_for(changes[at], index)
        ]
        at = places[-1] if places else len(changes)
        change: Values = without(changes[at], key) if places else {"layer": self._name(index)}
        if self._look(index, [*changes[:at], change]).get(key) != value:
            undone = {"visible": "print_layout" not in self._keys, "legend": ""}.get(key, False)
            change[key] = undone if value is None else value
        changes[at : at + 1] = [change] * (len(change) > 1)
        self._write({"restyle": changes})

    def _show_selected(self) -> None:
        index, has_raster = self._selected, self.picture.key is not None
        self.selected.emit()
        self.form.setVisible(index >= 0)
        self.picture.setVisible(index < 0 and has_raster)
        self.up.setEnabled(0 <= index < len(self._rows) - 1)
        self.down.setEnabled(index > 0)
        self.remove.setEnabled(len(self._rows) + has_raster > 1)
        if index < 0:
            self.picture.fill()
            return
        row, fields = self._rows[index], self.form.fields
        content = row.content or Content("", 0, "plain", (), None, None, None)
        offer(fields["style"], f"Automatic ({content.style})", get_args(Style))
        for key in ("id_field", "name_field"):
            offer(fields[key], f"Automatic ({getattr(content, key) or 'none'})", content.fields)
        fields["crs"].setPlaceholderText(
            CRS(content.crs_wkt).name if content.crs_wkt else "Such as EPSG:2056"
        )
        self.form.fill(({"matched": self._matched_by_default} | self.look).get)

    @property
    def _matched_by_default(self) -> bool:
        return self._is_shown(self._selected) or self.picture.key is not None

    def _change(self, key: str, value: Any) -> None:
        row = self._rows[self._selected]
        if key == "crs":  # belongs to the file
            entries = [
                each | {key: value} if each.get("path") == row.keys.get("path") else each
                for each in self._keys["layers"]
            ]
            self._write({"layers": entries})
            return
        if key == "matched" and value is None and not self._matched_by_default:
            value = True
        self.set_look(key, value)

    def _shift(self, by: int) -> None:
        rows, index = list(self._rows), self._selected
        rows.insert(index + by, rows.pop(index))
        self.list.setCurrentRow(self.list.currentRow() - by)
        self._write_rows(rows)

    def _remove(self) -> None:
        if (index := self._selected) < 0:
            self._write({"raster": None, "print_layout": None})
        else:
            changes = [each for each in self._changes() if not self._is_for(each, index)]
            self._write_rows(self._rows[:index] + self._rows[index + 1 :], restyle=changes)

    def _read_list(self) -> None:
        items = map(self.list.item, reversed(range(self.list.count())))
        ticks = {
            item.data(_INDEX): item.checkState() == Qt.CheckState.Checked
            for item in items
            if item.data(_INDEX) is not None
        }
        self._shown = None
        with self._map.draft.step():
            if list(ticks) != sorted(ticks):
                self._write_rows([self._rows[index] for index in ticks])
                ticks = {}
            for index, shown in ticks.items():
                if shown != self._is_shown(index):
                    self._set_look(
                        index, "visible", None if shown == ("print_layout" not in self._keys) else shown
                    )
                    self.fill(self._map.table())
        self.fill(self._map.table())

    def _write_rows(self, rows: list[_Row], **others: Any) -> None:
        """An entry whose rows are as they were, and still together, stays as it is written."""
        entries, done = [], 0
        while done < len(rows):
            own = [row for row in self._rows if row.entry == rows[done].entry]
            is_whole = rows[done : done + len(own)] == own
            entries.append(self._keys["layers"][rows[done].entry] if is_whole else rows[done].keys)
            done += len(own) if is_whole else 1
        self._write({"layers": entries} | others)
