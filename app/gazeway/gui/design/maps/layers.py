"""A map's layers, top first as in a GIS, and the style of the one that is selected."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, get_args

from pyproj import CRS
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gazeway.experiment.fields import with_slashes
from gazeway.gui.design.maps.drawing import without
from gazeway.gui.design.maps.files import Content, Values, layer_entries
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
_CRS_TIP = (
    "The file's coordinate system, such as EPSG:2056. Give it only if the file states none, or a wrong one."
)
_INDEX = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class _Row:
    """An entry that names a whole file has a row for each of its layers."""

    keys: Values
    content: Content | None
    entry: int


class LayerPanel(QWidget):
    def __init__(self, write: Callable[[Values], object], add: Callable[[], object]) -> None:
        """`write` gets those of the map's keys that change."""
        super().__init__()
        self._write = write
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
        form.line("CRS", "crs", tip=_CRS_TIP)
        self.raster_form = Form(lambda key, value: write({"raster": self._keys["raster"] | {key: value}}))
        self.raster_form.line("CRS", "crs", "The file's own", tip=_CRS_TIP)

        tools = hbox(spacing=2)
        adding = action(
            self,
            "Add files…",
            "plus",
            add,
            tip="Add vector files or a raster. You can also drop them on the map",
        )
        tools.addWidget(tool_button(adding, with_text=True))
        tools.addStretch()
        for each in (self.up, self.down, self.remove):
            tools.addWidget(tool_button(each))
        column = vbox(self, 6, (10, 6, 10, 10))
        column.addLayout(tools)
        column.addWidget(self.list, 1)
        column.addWidget(form)
        column.addWidget(self.raster_form)

    def fill(self, keys: Values, *, anew: bool = False) -> None:
        self._keys = keys
        entries = layer_entries(keys)
        before = len(self._rows)
        self._rows = [row for index, entry in enumerate(entries) for row in self._rows_of(index, entry)]
        if (shown := (self._rows, keys.get("raster"))) == self._shown and not anew:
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
                    Qt.CheckState.Checked if row.keys.get("visible", True) else Qt.CheckState.Unchecked
                )
                item.setToolTip(
                    plain_tooltip(f"{path}\n{row.content.count:,} features" if row.content else path)
                )
            if isinstance(raster := keys.get("raster"), dict):
                name = PurePath(with_slashes(str(raster.get("path")))).name
                item = QListWidgetItem(icon("image-outline"), name, self.list)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setToolTip("A raster lies under all layers. Untick those that it already shows.")
            if anew or selected < 0 or len(self._rows) > before:
                selected = self._most_telling()
            self.list.setCurrentRow(min(selected, self.list.count() - 1))
        self._show_selected()

    def _most_telling(self) -> int:
        rows = self._rows[::-1]
        unplaced = [row for row in rows if row.content and not (row.content.crs_wkt or row.keys.get("crs"))]
        return next(
            (rows.index(row) for row in unplaced or rows if unplaced or self._style(row) == "roads"), 0
        )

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
            if each.name.casefold() not in own:
                rows.append(_Row({"path": path, "layer": each.name} | without(entry, *lacking), each, index))
        return rows

    @property
    def _selected(self) -> int:
        """Among the rows, bottom first; -1 for the raster."""
        return len(self._rows) - 1 - max(0, self.list.currentRow())

    def _show_selected(self) -> None:
        index = self._selected
        has_raster = isinstance(self._keys.get("raster"), dict)
        self.form.setVisible(index >= 0)
        self.raster_form.setVisible(index < 0 and has_raster)
        self.up.setEnabled(0 <= index < len(self._rows) - 1)
        self.down.setEnabled(index > 0)
        self.remove.setEnabled(len(self._rows) > 1 if index >= 0 else has_raster)
        if index < 0:
            self.raster_form.fill((self._keys["raster"] if has_raster else {}).get)
            return
        row, fields = self._rows[index], self.form.fields
        content = row.content or Content("", 0, "plain", (), None, None, None)
        offer(fields["style"], f"Automatic ({content.style})", get_args(Style))
        for key in ("id_field", "name_field"):
            offer(fields[key], f"Automatic ({getattr(content, key) or 'none'})", content.fields)
        fields["crs"].setPlaceholderText(
            CRS(content.crs_wkt).name if content.crs_wkt else "Such as EPSG:2056"
        )
        self.form.fill(({"matched": self._matched_by_default(row)} | row.keys).get)

    def _matched_by_default(self, row: _Row) -> bool:
        return row.keys.get("visible") is not False or "raster" in self._keys

    def _change(self, key: str, value: Any) -> None:
        rows = list(self._rows)
        row = rows[self._selected]
        if key == "crs":  # belongs to the file
            entries = [
                each | {key: value} if each.get("path") == row.keys.get("path") else each
                for each in self._keys["layers"]
            ]
            self._write({"layers": entries})
            return
        if key == "matched" and value is None and not self._matched_by_default(row):
            value = True
        rows[self._selected] = _Row(row.keys | {key: value}, row.content, row.entry)
        self._write_rows(rows)

    def _shift(self, by: int) -> None:
        rows, index = list(self._rows), self._selected
        rows.insert(index + by, rows.pop(index))
        self.list.setCurrentRow(self.list.currentRow() - by)
        self._write_rows(rows)

    def _remove(self) -> None:
        if (index := self._selected) < 0:
            self._write({"raster": None})
        else:
            self._write_rows(self._rows[:index] + self._rows[index + 1 :])

    def _read_list(self) -> None:
        rows = []
        for item in map(self.list.item, reversed(range(self.list.count()))):
            if (index := item.data(_INDEX)) is not None:
                row, shown = self._rows[index], item.checkState() == Qt.CheckState.Checked
                if shown != row.keys.get("visible", True):
                    row = _Row(row.keys | {"visible": None if shown else False}, row.content, row.entry)
                rows.append(row)
        self._shown = None
        self._write_rows(rows)
        self.fill(self._keys)

    def _write_rows(self, rows: list[_Row]) -> None:
        """An entry whose rows are as they were, and still together, stays as it is written."""
        entries, done = [], 0
        while done < len(rows):
            own = [row for row in self._rows if row.entry == rows[done].entry]
            is_whole = rows[done : done + len(own)] == own
            entries.append(self._keys["layers"][rows[done].entry] if is_whole else rows[done].keys)
            done += len(own) if is_whole else 1
        self._write({"layers": entries})
