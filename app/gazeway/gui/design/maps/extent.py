"""What part of a map is shown: by the hand on the canvas, by scale, or to fit."""

import re
from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from gazeway.core.errors import GazewayError
from gazeway.core.view import View
from gazeway.experiment.restyling import EXTENT
from gazeway.gui.design.maps.drawing import draw_map_as, without
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.design.maps.files import Values
from gazeway.gui.design.preview import Drawing
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import action, hbox, tool_button
from gazeway.stimuli.extents import centre
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.vectors import crop_layer

_LEFT_OUT = "route", "pan_zoom", "title", "north_arrow"
_SCALES = 1000, 2500, 5000, 10_000, 25_000, 50_000, 100_000, 250_000


def scale_in(text: str) -> int:
    """Read a scale such as "1:25,000", "25.000" or "25'000"."""
    digits = re.fullmatch(r"\s*(?:1\s*[:/]\s*)?([1-9]\d{2,8}|[1-9]\d{0,2}(?:[,.'’\s]\d{3}){1,2})\s*", text)
    if not digits:
        raise GazewayError(
            f'"{text[:30]}" is not a scale of 1:100 or smaller. Write it as 1:25,000 or 25000.'
        )
    return int(re.sub(r"\D", "", digits[1]))


class ExtentBar(QWidget):
    def __init__(self, edited: EditedMap) -> None:
        super().__init__()
        self._map, self._canvas = edited, edited.canvas
        self._overview_of: object = None
        self._wants_whole = False
        self.drawing = Latest(self)
        self._idle = QTimer(self, singleShot=True, interval=600)
        self._idle.timeout.connect(self._draw_overview)

        self._line = QLineEdit()
        self.scale = QComboBox(insertPolicy=QComboBox.InsertPolicy.NoInsert, minimumContentsLength=9)
        self.scale.setLineEdit(self._line)
        self.scale.addItems([f"1:{each:,}" for each in _SCALES])
        # It would make 1:10,000 of 1:10 while 1:10,500 is typed.
        self.scale.setCompleter(None)  # type: ignore[arg-type]
        self.scale.setAccessibleName("Scale")
        self.scale.setToolTip("The scale, true on the participant's screen. Choose one, or type your own")
        self.scale.activated.connect(self._set_scale)
        self._line.editingFinished.connect(lambda: self._set_scale() if self._line.isModified() else None)
        self.whole = action(self, "Show the whole map", "fit-to-screen-outline", self._show_whole)
        self.fit = action(
            self, "Fit route", "image-filter-center-focus", self._unplace, tip="Fit the view to the route"
        )
        row = hbox(self, 2)
        row.addWidget(
            tool_button(action(self, "Zoom out", "magnify-minus-outline", partial(self._canvas.zoom, -1)))
        )
        row.addWidget(self.scale)
        row.addWidget(
            tool_button(action(self, "Zoom in", "magnify-plus-outline", partial(self._canvas.zoom, 1)))
        )
        row.addWidget(tool_button(self.whole))
        row.addWidget(tool_button(self.fit, with_text=True))
        self._canvas.moving.connect(self._show_scale)
        self._canvas.moved.connect(self._set_view)

    def fill(self) -> None:
        self.fit.setEnabled(bool(self._map.table("route")))
        self.scale.setEnabled(self._canvas.ground is not None)
        # A page is shown as it was made.
        self.setVisible("print_layout" not in self._map.table())
        self._show_scale()

    def forget(self) -> None:
        self.drawing.cancel()
        self._canvas.overview, self._overview_of, self._wants_whole = Drawing(), None, False

    def follow_drawing(self) -> None:
        """The overview waits for a pause, unless it is the very picture that has just been drawn."""
        if "print_layout" in self._map.table():
            return
        if self._map.table().keys() & {*EXTENT, *_LEFT_OUT, "raster"} or (
            self._canvas.ground
            and any(each.classifications or each.legend for each in self._canvas.ground.stimulus.layers)
        ):
            self._idle.start()
        elif self._canvas.ground and not self._canvas.drawing.problem:
            self._canvas.overview, self._overview_of = self._canvas.drawing, self._overview_key()

    def _overview_key(self) -> object:
        return self._overview_keys(), self._canvas.setup

    def _overview_keys(self) -> Values:
        """Those of all the ground, with nothing on it."""
        bare = {"credit": "", "scale_bar": False, "legend": False}
        return without(self._map.table(), *EXTENT, *_LEFT_OUT) | bare | self._whole_raster()

    def _whole_raster(self) -> Values:
        raster = self._map.table("raster")
        return {"raster": raster | {"whole": True}} if raster and self._map.table("layers", 0) else {}

    def _draw_overview(self) -> None:
        if self._canvas.ground and self._map.table() and self._overview_key() != self._overview_of:
            self._overview_of = self._overview_key()
            keys = self._overview_keys()
            work = partial(draw_map_as, self._map.draft.copy(), self._map.name, keys, self._canvas.setup)
            self.drawing.run(work, self._take_overview, lambda error: self._take_overview(Drawing()))
        elif not self.drawing.busy:
            self._take_overview(self._canvas.overview)

    def _take_overview(self, drawing: Drawing) -> None:
        self._canvas.overview = drawing
        self._canvas.update()
        if self._wants_whole and (whole := self._whole_map()):
            self._set_view(whole.view)
        self._wants_whole = False

    def _whole_map(self) -> MapStimulus | None:
        whole, ground = self._canvas.overview.stimulus, self._canvas.ground
        return (
            whole
            if isinstance(whole, MapStimulus) and ground and whole.crs_wkt == ground.stimulus.crs_wkt
            else None
        )

    def _show_whole(self) -> None:
        if self._map.table("route"):
            self._wants_whole = True
            self._draw_overview()
        else:
            self._map.write(dict.fromkeys(EXTENT) | self._whole_raster())

    def _unplace(self) -> None:
        self._map.write(dict.fromkeys(EXTENT))

    def _show_scale(self) -> None:
        ground, view = self._canvas.ground, self._canvas.view
        if not self._line.isModified():
            text = f"1:{ground.scale_of(view):,.0f}" if ground and view else ""
            with QSignalBlocker(self.scale):
                self.scale.setCurrentIndex(self.scale.findText(text))
                self._line.setText(text)

    def _set_scale(self) -> None:
        text, ground, view = self._line.text(), self._canvas.ground, self._canvas.view
        self._line.setModified(False)
        try:
            if ground and view:
                center = ground.written(centre(view.bounds_map), view)
                self._map.write({"bounds": None, "center": center, "scale": scale_in(text)})
        except GazewayError as error:
            self._show_scale()
            self._map.refuse(str(error))

    def _set_view(self, view: View) -> None:
        ground, whole, before, refusal = self._canvas.ground, self._whole_map(), self._map.table(), ""
        layers = [*ground.stimulus.layers, *whole.layers] if ground and whole else []
        layers = [layer for layer in layers if layer.followed] or layers
        try:
            if layers and not any(crop_layer(layer, view.bounds_map) for layer in layers):
                raise GazewayError("None of the map would be in view there, so the view stays as it was.")
            self._map.write(self._map.extent(view))
        except GazewayError as error:
            refusal = str(error)
        if self._map.table() == before:
            self._canvas.take(self._canvas.drawing)
            self._show_scale()
        self._map.refuse(refusal)
