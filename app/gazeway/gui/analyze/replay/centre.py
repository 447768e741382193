"""The middle of the workspace for a trial: its view, or one for each matcher, and its tools."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.maps import MapResult
from gazeway.analysis.settings import AUTO
from gazeway.exports.overlays import (
    COMPARED,
    choice_text,
    first_layers,
    fixation_text,
    method_title,
    offered_methods,
    score_text,
)
from gazeway.gui.analyze.kinds import TrialLayout, kind_on_show
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.replay.map_pictures import MapPictures
from gazeway.gui.analyze.replay.scene import ScenePane
from gazeway.gui.analyze.replay.stage import Stage
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    choice_box,
    hbox,
    menu_button,
    tool_button,
    vbox,
    zoom_actions,
)
from gazeway.rendering.overlay import Layers

# Each with its key and its tip. No trial has both dwell and a route, so those share a key.
_LAYERS = {
    Layers.DWELL: ("Dwell", "1", "How long each item was looked at"),
    Layers.ROUTE: ("Route", "1", "The route that the participant was told to follow"),
    Layers.GAZE: ("Raw gaze", "2", "Every sample, joined by a line"),
    Layers.FIXATIONS: ("Fixations", "3", "A mark for each fixation, larger if longer"),
    Layers.SEQUENCE: ("Sequence", "4", "The fixations joined and numbered in order"),
    Layers.MATCHES: ("Matches", "5", "Each fixation tied to its feature, and the path followed"),
    Layers.DISAGREEMENTS: ("Disagreements", "6", "A ring where the two matchers disagree"),
    Layers.OFFSET: ("Offset", "7", "A line from each corrected fixation to where it was measured"),
    Layers.AOIS: ("AOIs", "9", "The areas of interest that are drawn on the stimulus"),
    Layers.RESPONSES: ("Clicks and ways", "K", "Where the participant clicked, and the way that they drew"),
}


class _Pane(QWidget):
    """A view, and its `head` with the matcher and the score."""

    def __init__(self, model: Model, column: int, maps: MapPictures) -> None:
        super().__init__()
        self._model, self._column = model, column
        self.stage = Stage(model, column, maps)
        self.method = choice_box("Matcher")
        self.method.activated.connect(self._choose)
        self.score = ShrinkingLabel(role="heading")
        self.head = QWidget()
        head = hbox(self.head, spacing=10, margins=(4, 2, 4, 2))
        head.addWidget(self.method)
        head.addWidget(self.score, 1)
        self.column = vbox(self)
        self.column.addWidget(self.head)
        self.column.addWidget(self.stage, 1)
        model.watch("inspection", self._refresh)

    def _choose(self) -> None:
        """Choosing the other view's matcher swaps the two."""
        methods, chosen = self._model.state.methods, self.method.currentData()
        swap = {methods[self._column]: chosen, chosen: methods[self._column]}
        self._model.change(methods=tuple(swap.get(method, method) for method in methods))

    def _refresh(self) -> None:
        inspection = self._model.state.inspection
        result = inspection.result if inspection else None
        self.method.clear()
        self.score.setText(choice_text(result) if isinstance(result, CatalogResult) else "")
        if inspection and isinstance(result, MapResult) and self._column < len(inspection.overlays):
            method = list(inspection.overlays)[self._column]
            for name in offered_methods(result):
                self.method.addItem(method_title(name, result), name)
            self.method.setCurrentIndex(self.method.findData(method))
            self.score.setText(score_text(result, method))
        self.method.setVisible(self.method.count() > 1)


class Centre(QWidget):
    """Its `actions()` go into the View menu, and its `tools` beside the tabs, with the `commands` given."""

    def __init__(self, model: Model, commands: Sequence[QAction]) -> None:
        super().__init__()
        self._model = model
        self._kind: TrialLayout | None = None
        # Each kind of trial keeps its own choice.
        self._layers: dict[TrialLayout, Layers] = {}
        maps = MapPictures(model, self)
        self.panes = _Pane(model, 0, maps), _Pane(model, 1, maps)
        self.scene = ScenePane(model)
        left, right = (pane.stage for pane in self.panes)
        left.moved.connect(lambda: right.follow(left))
        right.moved.connect(lambda: left.follow(right))
        self.setFocusProxy(left)
        views = hbox(self, spacing=2)
        for part, share in ((self.panes[0], 4), (self.panes[1], 4), (self.scene, 3)):
            views.addWidget(part, share)

        self._layer_actions = {
            layer: action(self, title, "", partial(self._toggle, layer), key, tip, checkable=True)
            for layer, (title, key, tip) in _LAYERS.items()
        }
        self._fade = action(self, "Fade the stimulus", "opacity", self._toggle_fade, "8", checkable=True)
        self.intervals = action(self, "Intervals and states", "", lambda: None, "I", checkable=True)
        self.intervals.setObjectName("Intervals")
        self.intervals.toggled.connect(lambda shown: model.change(intervals=shown))
        self._compare = action(
            self, "Compare", "compare", self._toggle_compare, "C", "Two matchers side by side", checkable=True
        )
        self._video = action(self, "Scene video", "video-outline", self._refresh, "V", checkable=True)
        self._video.setChecked(True)
        zooming = zoom_actions(self, left.zoom, self._fit)
        separators = [QAction(self), QAction(self)]
        for separator in separators:
            separator.setSeparator(True)
        layers = QMenu(self, toolTipsVisible=True)
        layers.addActions([*self._layer_actions.values(), separators[0], self.intervals, self._fade])
        self.addActions([*layers.actions(), self._compare, self._video, separators[1], *zooming])

        self.tools = QWidget()
        self._row = hbox(self.tools, spacing=2)
        self.caption = ShrinkingLabel(role="heading")
        self._row.addWidget(self.caption, 1)
        self._row.addWidget(menu_button(self, "Layers", "layers-outline", layers))
        self._toggles = [tool_button(self._compare, with_text=True), tool_button(self._video)]
        for button in (*self._toggles, *(tool_button(each, with_text=True) for each in commands)):
            self._row.addWidget(button)
        self._row.addWidget(tool_button(zooming[-1]))
        self._comparing: bool | None = None
        model.watch("inspection", self._follow_kind)
        model.watch("inspection layers faded", self._refresh)
        model.watch("inspection highlight selected", self._show_caption)

    def _show_caption(self) -> None:
        """It takes the place of a single view's matcher and score."""
        state = self._model.state
        text = state.highlight.text if state.highlight else ""
        if state.inspection and state.selected is not None and not text:
            text = fixation_text(state.inspection.hits, state.inspection.result, state.selected)
        self.caption.setText(text)
        self.caption.setVisible(bool(text or self._comparing))
        self.panes[0].head.setVisible(bool(self._comparing or not text))

    def _follow_kind(self) -> None:
        state = self._model.state
        if state.inspection and (kind := kind_on_show(state)) is not self._kind:
            self._kind = kind
            self._model.change(layers=self._layers.get(kind, first_layers(state.inspection.result)))

    def _refresh(self) -> None:
        state, inspection = self._model.state, self._model.state.inspection
        offered, overlays = (
            kind_on_show(state).layers,
            list(inspection.overlays.values()) if inspection else [],
        )
        if self._kind:
            self._layers[self._kind] = state.layers
        comparing = len(overlays) > 1
        for layer, applies in (
            (Layers.AOIS, any(each.drawn for each in overlays)),
            (Layers.RESPONSES, any(each.responses for each in overlays)),
            (Layers.DISAGREEMENTS, comparing),
        ):
            offered &= Layers.ALL if applies else ~layer
        for layer, each in self._layer_actions.items():
            each.setChecked(layer in state.layers)
            each.setVisible(layer in offered)
        self._fade.setChecked(state.faded)
        self.intervals.setVisible(bool(inspection and isinstance(inspection.result, CatalogResult)))
        self._compare.setChecked(comparing)
        self._compare.setVisible(bool(inspection and len(offered_methods(inspection.result)) > 1))
        self._video.setVisible(bool(inspection and inspection.video))
        self.scene.setVisible(self._video.isVisible() and self._video.isChecked())
        for button in self._toggles:
            button.setVisible(button.defaultAction().isVisible())
        if comparing != self._comparing:
            self._comparing, pane = comparing, self.panes[0]
            (pane.column if comparing else self._row).insertWidget(0, pane.head, not comparing)
            self.panes[1].setVisible(comparing)
            self._show_caption()
            self._fit()

    def _toggle(self, layer: Layers) -> None:
        self._model.change(layers=self._model.state.layers ^ layer)

    def _toggle_fade(self) -> None:
        self._model.change(faded=not self._model.state.faded)

    def _toggle_compare(self) -> None:
        """The right-hand matcher is the one that stays."""
        state = self._model.state
        *others, kept = state.methods
        if others:
            self._model.change(methods=(kept,))
        else:
            other = COMPARED[0] if kept == AUTO else AUTO
            self._model.change(methods=(other, kept), layers=state.layers | Layers.DISAGREEMENTS)

    def _fit(self) -> None:
        for pane in self.panes:
            pane.stage.fit()
