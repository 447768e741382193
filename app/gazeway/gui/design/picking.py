"""A trial's target, or A and B, shown on its stimulus and picked there with the mouse."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationError
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.text import folded
from gazeway.core.view import View
from gazeway.experiment.draft import Draft
from gazeway.experiment.procedure_config import WayConfig
from gazeway.gui.design.preview import Drawing, Preview, ScreenCanvas, Setup, draw_stimulus
from gazeway.gui.widgets import dialog_buttons, hbox, plain_label, vbox
from gazeway.rendering.canvas import SMOOTH, pen, rect, restoring
from gazeway.rendering.displays import paint_stimulus
from gazeway.rendering.pages import paint_caption
from gazeway.rendering.ways import paint_way
from gazeway.stimuli.clicks import hits_at, name_for_target, names_on, target_shapes_px
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.projections import project_points
from gazeway.stimuli.ways import ClickedWay, WayTask

_MARK = "#e6007e"
_MOST_MARKED = 500
_CLICK_SLIP_PX = 6
_ZOOM_STEP = 1.5


def draw_trial(draft: Draft, name: str, target: object, way: object, setup: Setup) -> Drawing:
    """The stimulus with a trial's target marked, and with its A and B. Slow, for a worker."""
    return _marked(draw_stimulus(draft, name, setup), target, way, setup)


def _marked(plain: Drawing, target: object, way: object, setup: Setup, view: View | None = None) -> Drawing:
    if (stimulus := plain.stimulus) is None:
        return plain
    picture, problem = plain.picture.copy(), ""
    with QPainter(picture) as painter:
        if view:
            paint_stimulus(painter, stimulus, setup.screen, setup.markers, view)
        if target:
            _mark_target(painter, stimulus, str(target), setup, view or stimulus.view)
        if way and isinstance(stimulus, MapStimulus):
            try:
                ends = WayConfig.model_validate(way)
                task = WayTask(stimulus, (ends.a, ends.b))
                hint = f"The shortest way, {task.shortest_m:,.0f} m. The participant sees only A and B."
                paint_way(
                    painter,
                    ClickedWay(task, hint, legs_map=(task.shortest_map,)),
                    view or stimulus.view,
                    setup.screen,
                )
            except (GazewayError, ValidationError) as error:
                problem = str(error) if isinstance(error, GazewayError) else "Mark A and B again."
    return replace(plain, picture=picture, problem=problem)


def _mark_target(painter: QPainter, stimulus: Stimulus, target: str, setup: Setup, view: View) -> None:
    zoom, shift_px = view.relative_to(stimulus.view)
    shapes = target_shapes_px(stimulus, target, setup.screen)[:_MOST_MARKED]
    shapes, unit_px = (
        shapely.transform(shapes, lambda xy_px: xy_px * zoom + shift_px),
        setup.screen.height_px / 200,
    )
    radii_px = unit_px * np.take([4, 1.5, 0.5], shapely.get_dimensions(shapes))
    outlines = shapely.get_rings(shapely.get_parts(shapely.union_all(shapely.buffer(shapes, radii_px))))
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.setClipRect(rect(view.viewport_px))
        painter.setPen(pen(_MARK, 0.8 * unit_px))
        for outline in outlines:
            painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in outline.coords]))
    paint_caption(
        painter, "The participant does not see the target marked.", "en", setup.screen, setup.viewport_px
    )


class _Canvas(ScreenCanvas):
    # All in the participant's pixels.
    clicked = Signal(object)
    dragged = Signal(object)
    wheeled = Signal(float, object)

    def __init__(self) -> None:
        super().__init__()
        self._pressed_px = np.zeros(2)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_px = self.screen_px(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        by_px = self.screen_px(event.position()) - self._pressed_px
        if np.hypot(*by_px) > _CLICK_SLIP_PX:
            self.dragged.emit(by_px)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._pressed_px)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.wheeled.emit(event.angleDelta().y() / 120, self.screen_px(event.position()))


class Picker(QDialog):
    """Picks the value of a trial's "target" or "way", and gives it to `on_picked`."""

    def __init__(
        self,
        parent: QWidget,
        draft: Draft,
        stimulus: str,
        key: str,
        value: Any,
        setup: Setup,
        on_picked: Callable[[Any], object],
    ) -> None:
        super().__init__(parent)
        self._is_way, self.value = key == "way", value
        self.setWindowTitle("Mark A and B" if self._is_way else "Pick the target")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.canvas = _Canvas()
        self.canvas.setup = setup
        self.preview = Preview(canvas=self.canvas)
        self.advice = plain_label(role="heading", wrap=True)
        self.search = QLineEdit(placeholderText="Find a name", clearButtonEnabled=True)
        self.names = QListWidget()
        self.names.setFixedWidth(220)
        self._plain = Drawing()
        self._view: View | None = None
        # A, while B is awaited.
        self._start: list[float] | None = None
        buttons, self.confirm = dialog_buttons(self, "Use it")
        side, middle = vbox(spacing=6), hbox(spacing=10)
        for each in (self.search, self.names):
            side.addWidget(each)
            each.setVisible(not self._is_way)
        middle.addLayout(side)
        middle.addWidget(self.preview, 1)
        column = vbox(self, spacing=8, margins=(12, 10, 12, 10))
        column.addWidget(self.advice)
        column.addLayout(middle, 1)
        column.addWidget(buttons)
        self.resize(parent.window().size() * 0.94)
        self.accepted.connect(lambda: on_picked(self.value))
        self.canvas.clicked.connect(self._on_click)
        self.canvas.dragged.connect(self._move)
        self.canvas.wheeled.connect(self._on_wheel)
        self.names.currentTextChanged.connect(lambda name: self._take(name or self.value))
        self.search.textChanged.connect(self._list_names)
        self.preview.drawn.connect(self._on_drawn)
        self.preview.show_drawing("plain", partial(draw_stimulus, draft.copy(), stimulus))
        self._on_drawn()

    def _on_drawn(self) -> None:
        drawing = self.canvas.drawing
        if self._plain.stimulus is None and drawing.stimulus:
            self._plain = drawing
            self._list_names()
            self._take(self.value)
        self.confirm.setEnabled(bool(self.value and not self._start and not drawing.problem))
        if self._is_way:
            advice = "Now click B." if self._start else "Click A, and then B."
        else:
            advice = (
                f"The target is “{self.value}”." if self.value else "Click the target, or choose its name."
            )
        moves = drawing.stimulus and drawing.stimulus.pan_zoom
        self.advice.setText(advice + " Drag or turn the wheel to see more." * bool(moves))

    def _list_names(self) -> None:
        wanted = folded(self.search.text())
        names = names_on(self._plain.stimulus) if self._plain.stimulus else []
        self.names.clear()
        self.names.addItems(sorted((name for name in names if wanted in folded(name)), key=folded))

    def _take(self, value: Any) -> None:
        self.value, view = value, self._view
        target, way = (None, None if self._start else value) if self._is_way else (value, None)
        self.preview.show_drawing(
            (value, view, self._start), partial(_marked, self._plain, target, way, view=view)
        )

    def _on_click(self, xy_px: Floats) -> None:
        if (stimulus := self._plain.stimulus) is None:
            return
        if not self._is_way:
            if hits := hits_at(stimulus, xy_px, self.canvas.setup.screen, self._view):
                self._take(name_for_target(stimulus, hits[0]))
            else:
                self.advice.setText(
                    "Nothing lies there. Draw an AOI around it first, or click something else."
                )
        elif isinstance(stimulus, MapStimulus):
            xy_map = (self._view or stimulus.view).map_from_screen(xy_px)
            spot = project_points(xy_map[None], stimulus.crs_wkt, "EPSG:4326")[0].round(6).tolist()
            start, self._start = self._start, None if self._start else spot
            self._take({"a": start, "b": spot} if start else self.value)

    def _on_wheel(self, notches: float, about_px: Floats) -> None:
        if isinstance(self._plain.stimulus, MapStimulus):
            self._move(np.zeros(2), _ZOOM_STEP**notches, about_px)
        else:
            self._move(np.array([0, notches * self.canvas.setup.screen.height_px / 5]))

    def _move(self, by_px: Floats, factor: float = 1.0, about_px: Floats | None = None) -> None:
        if (stimulus := self._plain.stimulus) and (limits := stimulus.pan_zoom):
            self._view = limits.moved(stimulus.view, self._view or stimulus.view, by_px, factor, about_px)
            self.preview.aois.setChecked(False)  # their outlines are those of the first view
            self._take(self.value)
