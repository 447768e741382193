"""The raster or the print layout of a map: how it is shown, and where a page has its parts."""

from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from gazeway.core.arrays import Floats
from gazeway.core.view import View
from gazeway.experiment.restyling import EXTENT
from gazeway.gui.design.maps.drawing import MapDrawing
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.design.maps.files import PAGE_ENDINGS, PICTURE_KEYS
from gazeway.gui.form import Form
from gazeway.gui.widgets import action, button, tool_button, vbox

CRS_TIP = (
    "The file's coordinate system, such as EPSG:2056. Give it only if the file states none, or a wrong one."
)
_WAYS = {"raster": "Ground, to crop or pan", "whole": "Page, whole", "pixels": "Page, pixel for pixel"}
_PARTS = {"map_box": "map", "legend_box": "legend", "title_box": "title"}


class PicturePanel(QWidget):
    def __init__(self, edited: EditedMap) -> None:
        super().__init__()
        self._map = edited
        self.form = Form(self._change)
        self.form.choice(
            "Show as", "way", _WAYS, tip="A page is a print layout, with its own margin and legend."
        )
        self.form.line("CRS", "crs", "The file's own", tip=CRS_TIP)
        self.page = Form(self._change)
        self.page.number("Page", "page", "", (1, 10_000), default=1)
        self.parts = Form(self._change)
        for key, part in _PARTS.items():
            mark = button("", "selection-drag", partial(self._begin_box, key))
            forget = action(self, f"Forget where the {part} is", "close", partial(self._change, key, None))
            self.parts.place_field(
                "", key, mark, partial(self._show_part, key, forget), beside=tool_button(forget)
            )
        column = vbox(self, 8)
        for each in (self.form, self.page, self.parts):
            column.addWidget(each)
        edited.canvas.boxed.connect(self._take_box)

    @property
    def key(self) -> str | None:
        return next((key for key in PICTURE_KEYS if self._map.table(key)), None)

    @property
    def hint(self) -> str:
        key = self._map.canvas.boxing
        return f"Drag a box around the page's {_PARTS[key]}. Esc leaves it as it is." if key else ""

    def fill(self) -> None:
        keys, is_page = self._map.table(self.key) if self.key else {}, self.key == "print_layout"
        self.form.fill((keys | {"way": keys.get("fit", "whole") if is_page else "raster"}).get)
        self.page.setVisible(self._ending == ".pdf")
        self.parts.setVisible(is_page)
        for form in (self.page, self.parts):
            form.fill(keys.get)

    @property
    def _ending(self) -> str:
        return PurePath(str(self._map.table(self.key or "").get("path", ""))).suffix.casefold()

    def _show_part(self, key: str, forget: Any, box: Any) -> None:
        self.parts.fields[key].setText(f"Mark the {_PARTS[key]}{' again' if box else ''}")
        forget.setEnabled(box is not None)

    def _change(self, key: str, value: Any) -> None:
        if not (own := self.key):
            return
        keys = self._map.table(own)
        plain = {name: keys.get(name) for name in ("path", "crs")}
        if key != "way":
            self._map.set(own, keys | {key: value})
        elif value != "raster":
            page = (keys if own == "print_layout" else plain) | {"fit": None if value == "whole" else value}
            self._map.write(dict.fromkeys(("raster", *EXTENT)) | {"print_layout": page})
        elif self._ending in PAGE_ENDINGS:
            self.fill()
            self._map.refuse("A PDF or an SVG is shown as a page. For ground, export it as a GeoTIFF.")
        elif own != "raster":
            self._map.write({"print_layout": None, "raster": plain})

    def _begin_box(self, key: str) -> None:
        self._map.canvas.begin_box(key)
        self._map.refuse("")

    def _take_box(self, key: str, corners_map: Floats | None) -> None:
        drawing, ground = self._map.canvas.drawing, self._map.canvas.ground
        if corners_map is not None and isinstance(drawing, MapDrawing) and ground and ground.stimulus.raster:
            on_page = View(ground.stimulus.raster.bounds_map, (0, 0, *drawing.page_px))
            box_px = np.sort(
                np.clip(on_page.screen_from_map(corners_map), 0, drawing.page_px), axis=0
            ).round()
            if np.ptp(box_px, axis=0).min() >= 2:
                self._change(key, box_px.astype(int).ravel().tolist())
        self._map.refuse("")
