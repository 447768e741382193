"""The middle of the workspace for a trial: its view, or one for each method, with layers and a legend."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.maps import MapResult
from gazeway.analysis.settings import AUTO
from gazeway.exports.overlays import COMPARED, choice_text, method_title, score_text
from gazeway.gui import theme
from gazeway.gui.analyze.kinds import KINDS, PLAIN, kind_on_show
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.replay.legend import Legend
from gazeway.gui.analyze.replay.map_pictures import MapPictures
from gazeway.gui.analyze.replay.stage import Stage
from gazeway.gui.widgets import ShrinkingLabel, action, choice_box, hbox, tool_button, vbox
from gazeway.matching.methods import MATCHERS
from gazeway.rendering.overlay import Layers, legend
from gazeway.rendering.overlay_marks import LegendEntry

_LAYERS = {
    Layers.DWELL: ("Dwell", "timer-outline", "How long each item was looked at"),
    Layers.ROUTE: ("Route", "routes", "The route that the participant was told to follow"),
    Layers.GAZE: ("Raw gaze", "gesture", "Every sample, joined by a line"),
    Layers.FIXATIONS: ("Fixations", "circle-multiple-outline", "A mark for each fixation, larger if longer"),
    Layers.SEQUENCE: ("Sequence", "numeric", "The fixations joined and numbered in order"),
    Layers.MATCHES: ("Matches", "vector-line", "Each fixation tied to its feature, and the path followed"),
    Layers.DISAGREEMENTS: ("Disagreements", "not-equal-variant", "A ring where the two methods disagree"),
    Layers.OFFSET: (
        "Offset",
        "ray-start-arrow",
        "A line from each corrected fixation to where it was measured",
    ),
    Layers.AOIS: ("AOIs", "vector-square", "The areas of interest that are drawn on the stimulus"),
}


class _Pane(QWidget):
    def __init__(self, model: Model, column: int, maps: MapPictures) -> None:
        super().__init__()
        self._model, self._column = model, column
        self.stage = Stage(model, column, maps)
        self.method = choice_box("Matching method")
        for name in (AUTO, *MATCHERS):
            self.method.addItem(method_title(name), name)
        self.method.activated.connect(self._choose)
        self.score = ShrinkingLabel(role="heading")
        self._head = QWidget()
        head = hbox(self._head, spacing=10, margins=(8, 4, 8, 4))
        head.addWidget(self.method)
        head.addWidget(self.score, 1)
        layout = vbox(self)
        layout.addWidget(self._head)
        layout.addWidget(self.stage, 1)
        model.watch("methods inspection", self._refresh)

    def _choose(self) -> None:
        """Choosing the other view's method swaps the two."""
        methods, chosen = self._model.state.methods, self.method.currentData()
        swap = {methods[self._column]: chosen, chosen: methods[self._column]}
        self._model.change(methods=tuple(swap.get(method, method) for method in methods))

    def _refresh(self) -> None:
        state = self._model.state
        result = state.inspection.result if state.inspection else None
        self._head.setVisible(isinstance(result, MapResult))
        if isinstance(result, MapResult) and self._column < len(state.methods):
            method = state.methods[self._column]
            self.method.setCurrentIndex(self.method.findData(method))
            self.method.setItemText(0, method_title(AUTO, result))
            # Asking for a method that is still being computed would run it here, and hold up the window.
            ready = state.inspection is not None and method in state.inspection.overlays
            self.score.setText(score_text(result, method) if ready else "")


class Centre(QWidget):
    """Its `actions()` go into the View menu."""

    def __init__(self, model: Model, draw_aois: QAction) -> None:
        super().__init__()
        self._model = model
        self._kind = PLAIN
        # Each kind of trial keeps its own choice.
        self._layers = {kind: kind.first_layers for kind in (*KINDS.values(), PLAIN)}
        maps = MapPictures(model, self)
        self.panes = _Pane(model, 0, maps), _Pane(model, 1, maps)
        left, right = (pane.stage for pane in self.panes)
        left.moved.connect(lambda: right.follow(left))
        right.moved.connect(lambda: left.follow(right))
        self.setFocusProxy(left)

        # No trial has both dwell and a route, so those share a key.
        keys = dict(zip(_LAYERS, "112345679", strict=True))
        self._layer_actions = {
            layer: action(
                self, title, icon_name, partial(self._toggle, layer), keys[layer], tip, checkable=True
            )
            for layer, (title, icon_name, tip) in _LAYERS.items()
        }
        self._fade = action(self, "Fade the stimulus", "opacity", self._toggle_fade, "8", checkable=True)
        self._compare = action(
            self, "Compare two methods", "compare", self._toggle_compare, "C", checkable=True
        )
        zooming = (
            action(self, "Zoom in", "magnify-plus-outline", lambda: left.zoom(1.5), "+; ="),
            action(self, "Zoom out", "magnify-minus-outline", lambda: left.zoom(1 / 1.5), "-"),
            action(self, "Fit the stimulus", "fit-to-screen-outline", self._fit, "0"),
        )
        separators = [QAction(self), QAction(self)]
        for separator in separators:
            separator.setSeparator(True)
        self.addActions([*self._layer_actions.values(), separators[0], self._fade, self._compare])
        self.addActions([separators[1], *zooming])

        tools = hbox(spacing=2, margins=(8, 2, 8, 2))
        self._buttons = [tool_button(each, with_text=True) for each in self._layer_actions.values()]
        for button in self._buttons:
            button.setMinimumWidth(30)
            tools.addWidget(button)
        self.caption = ShrinkingLabel(role="heading")
        tools.addSpacing(8)
        tools.addWidget(self.caption, 1)
        for each in (draw_aois, self._fade, self._compare, *zooming):
            self._buttons.append(tool_button(each, with_text=each is draw_aois))
            tools.addWidget(self._buttons[-1])
        views = hbox(spacing=2)
        for pane in self.panes:
            views.addWidget(pane, 1)
        foot = QHBoxLayout()
        foot.setContentsMargins(8, 3, 8, 3)
        self.legend = Legend(self._legend_entries)
        foot.addWidget(self.legend)
        layout = vbox(self)
        layout.addLayout(tools)
        layout.addLayout(views, 1)
        layout.addLayout(foot)
        model.watch("inspection", self._follow_kind)
        model.watch("inspection layers faded methods", self._refresh)
        model.watch("inspection highlight", self._show_caption)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()

    def _fit_buttons(self) -> None:
        """Where the layers' names do not fit, their icons and tooltips must do."""
        for style in (Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonIconOnly):
            for button in self._buttons[: len(self._layer_actions)]:
                button.setToolButtonStyle(style)
            shown = [button for button in self._buttons if not button.isHidden()]
            if sum(button.sizeHint().width() + 4 for button in shown) <= self.width():
                break

    def _legend_entries(self) -> list[LegendEntry]:
        state = self._model.state
        overlays = list(state.inspection.overlays.values()) if state.inspection else []
        return legend(overlays, state.layers, theme.color("text").name())

    def _show_caption(self) -> None:
        state = self._model.state
        result = state.inspection.result if state.inspection else None
        outcome = choice_text(result) if isinstance(result, CatalogResult) else ""
        self.caption.setText(state.highlight.text if state.highlight else outcome)

    def _follow_kind(self) -> None:
        state = self._model.state
        if state.inspection and (kind := kind_on_show(state)) is not self._kind:
            self._kind = kind
            self._model.change(layers=self._layers[kind])

    def _refresh(self) -> None:
        state, offered = self._model.state, self._kind.layers
        self._layers[self._kind] = state.layers
        if not (state.inspection and state.inspection.result.drawn):
            offered &= ~Layers.AOIS
        comparing = Layers.DISAGREEMENTS in offered and len(state.methods) > 1
        for layer, each in self._layer_actions.items():
            each.setChecked(layer in state.layers)
            each.setVisible(layer in offered)
        self._compare.setVisible(Layers.DISAGREEMENTS in offered)
        for button in self._buttons:
            button.setVisible(button.defaultAction().isVisible())
        self._fit_buttons()
        self.legend.refresh()
        self._layer_actions[Layers.DISAGREEMENTS].setEnabled(comparing)
        self._fade.setChecked(state.faded)
        self._compare.setChecked(comparing)
        if comparing == self.panes[1].isHidden():
            self.panes[1].setVisible(comparing)
            self._fit()

    def _toggle(self, layer: Layers) -> None:
        self._model.change(layers=self._model.state.layers ^ layer)

    def _toggle_fade(self) -> None:
        self._model.change(faded=not self._model.state.faded)

    def _toggle_compare(self) -> None:
        """The right-hand method is the one that stays."""
        *others, kept = self._model.state.methods
        self._model.change(methods=(kept,) if others else (next(m for m in COMPARED if m != kept), kept))

    def _fit(self) -> None:
        for pane in self.panes:
            pane.stage.fit()
