"""Edits one map of a draft: its layers and their style, its extent and its route."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QDragEnterEvent, QDropEvent, QHideEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget, QWidget

from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.choosing import choose_files
from gazeway.gui.design.adding import FILTERS
from gazeway.gui.design.maps.canvas import MapCanvas
from gazeway.gui.design.maps.drawing import MapDrawing, draw_map
from gazeway.gui.design.maps.edited import EditedMap
from gazeway.gui.design.maps.extent import ExtentBar
from gazeway.gui.design.maps.files import PAGE_ENDINGS, RASTER_ENDINGS, VECTOR_ENDINGS, Values, with_files
from gazeway.gui.design.maps.layers import LayerPanel
from gazeway.gui.design.maps.options import OptionsPanel
from gazeway.gui.design.maps.route import RoutePanel
from gazeway.gui.design.maps.style import StylePanel
from gazeway.gui.design.preview import Preview
from gazeway.gui.jobs import run_in_background
from gazeway.gui.widgets import (
    accept_as_copy,
    action,
    hbox,
    local_paths,
    plain_label,
    set_role,
    themed_frame,
    tool_button,
    vbox,
)

_PAGE_HINT = (
    "A print layout is shown as it was made. Select it under Layers to mark its map, legend and title."
)
_MOVING_HINT = "Drag the map, and zoom with the wheel. The participant sees what you set here."


class MapEditor(QWidget):
    def __init__(self, draft: Draft, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAcceptDrops(True)
        self.canvas = MapCanvas()
        self.preview = Preview(canvas=self.canvas)
        self._map = edited = EditedMap(draft, self.canvas, self._say)
        self._seen: Values = {}
        self.layers = LayerPanel(edited, self._choose_files)
        self.look = StylePanel(self.layers)
        self.options_panel = OptionsPanel(edited)
        self.route = RoutePanel(edited)
        self.extent = ExtentBar(edited)
        self.hint = plain_label(role="muted", wrap=True)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self._tools = QActionGroup(self)
        self.moving = self._tool("Move map", "hand-back-right-outline", "Set what the participant sees")
        self.marking = self._tool("Mark route", "map-marker-path", "Click a route's start, waypoints and end")
        self.moving.setChecked(True)

        self.tabs = QTabWidget(self, documentMode=True)
        self.tabs.setFixedWidth(max(272, 17 * self.fontMetrics().height()))
        # It scrolls, so that a small screen has room for the list of mistakes too.
        self._layers_page = QScrollArea(widgetResizable=True)
        self._layers_page.setFrameShape(QFrame.Shape.NoFrame)
        self._layers_page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tabs.addTab(self._layers_page, "Layers")
        self._layers_page.setWidget(self.layers)
        self.tabs.addTab(self.look, "Style")
        self.tabs.addTab(self.route, "Route")
        self.tabs.addTab(self.options_panel, "Options")
        left = vbox()
        left.addWidget(self._tool_bar())
        left.addWidget(self.preview, 1)
        row = hbox(self)
        row.addLayout(left, 1)
        row.addWidget(self.tabs)

        self.canvas.routed.connect(self.route.set_waypoints)
        self.canvas.refused.connect(self._say)
        self.preview.drawn.connect(self._take_drawing)
        draft.watch(self._follow)

    @property
    def busy(self) -> bool:
        return self.preview.busy or self.canvas.in_gesture or self.extent.drawing.busy

    def edit(self, name: str) -> None:
        if name != self._map.name:
            self.canvas.end_gesture()
            self.canvas.end_box()
            self._map.name, self._seen, self.canvas.user_crs = name, {}, None
            # Or a drag that is meant to move the next map would begin a route on it.
            self.moving.setChecked(True)
            self.canvas.marking = False
            self.extent.forget()
            self.preview.clear()
            self.layers.fill(self._map.table(), anew=True)
        self._follow()

    def set_screen(self, screen: Screen, markers: bool, accuracy_deg: float) -> None:
        self.canvas.end_gesture()
        self.preview.set_screen(screen, markers, accuracy_deg)

    def add_files(self, paths: Sequence[Path]) -> None:
        edited, name = self._map, self._map.name

        def add(_: Values) -> None:
            # The files are read by now, and the map may have changed meanwhile.
            if name == edited.name:
                edited.write(with_files(edited.draft, edited.table(), paths))
                self.tabs.setCurrentWidget(self._layers_page)

        run_in_background(self, partial(with_files, edited.draft.copy(), edited.table(), paths), add)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Anything else, such as a product table, is the workspace's."""
        names = [url.toLocalFile().casefold() for url in event.mimeData().urls()]
        if any(name.endswith(VECTOR_ENDINGS + RASTER_ENDINGS + PAGE_ENDINGS) for name in names):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        accept_as_copy(event)
        self.add_files(local_paths(event.mimeData()))

    def hideEvent(self, event: QHideEvent) -> None:
        self.canvas.end_gesture()

    def _tool(self, title: str, icon_name: str, tip: str) -> QAction:
        return self._tools.addAction(action(self, title, icon_name, self._take_tool, tip=tip, checkable=True))

    def _tool_bar(self) -> QFrame:
        tools = hbox(spacing=2)
        for each in self._tools.actions():
            tools.addWidget(tool_button(each, with_text=True))
        tools.addStretch()
        tools.addWidget(self.extent)
        bar = themed_frame("top")
        column = vbox(bar, 0, (8, 4, 8, 0))
        column.addLayout(tools)
        column.addWidget(self.hint)
        return bar

    def _follow(self) -> None:
        keys, draft, name = self._map.table(), self._map.draft.copy(), self._map.name
        if keys != self._seen and not self._map.writing:  # by an undo, say
            self.canvas.drop_gesture()
            self.route.start = []
        self._seen = keys
        if keys:
            self.preview.show_drawing((name, keys, draft.folder), partial(draw_map, draft, name))
        self._fill()
        self._say()

    def _take_drawing(self) -> None:
        if isinstance(drawing := self.canvas.drawing, MapDrawing):
            self.layers.contents |= drawing.contents
            if not drawing.ground:
                self.tabs.setCurrentWidget(self._layers_page)
        self.extent.follow_drawing()
        self._fill()

    def _fill(self) -> None:
        self.layers.fill(self._map.table())
        self.options_panel.fill()
        self.route.fill()
        self.extent.fill()

    def _say(self, refusal: str = "") -> None:
        usual = _PAGE_HINT if self._map.table("print_layout") else _MOVING_HINT
        self.hint.setText(
            refusal or self.layers.picture.hint or (self.route.hint if self.canvas.marking else usual)
        )
        set_role(self.hint, "danger" if refusal else "muted")

    def _take_tool(self) -> None:
        self.canvas.marking = self.marking.isChecked()
        if self.canvas.marking:
            self.tabs.setCurrentWidget(self.route)
        self.canvas.setFocus()
        self.canvas.update()
        self._say()

    def _choose_files(self) -> None:
        beside = self._map.draft.file_at(str(self._map.table("layers", 0).get("path", "map"))).parent
        choose_files(self, "Add layers, a raster or a print layout", beside, self.add_files, FILTERS["maps"])
