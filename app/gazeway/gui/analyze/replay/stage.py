"""A view of the participant's screen that pans and zooms, with an overlay on it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QTransform

from gazeway.gui import theme
from gazeway.gui.analyze.drafts import ReassignDraft, ShiftDraft
from gazeway.gui.analyze.mending import gestures
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.replay.map_pictures import MapPictures
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain
from gazeway.rendering import replay
from gazeway.rendering.canvas import restoring
from gazeway.rendering.overlay import (
    Layers,
    Overlay,
    Placement,
    Span,
    paint_scanpath,
    paint_selection,
)

_CLICK_REACH = 14
_REST_OPACITY, _MENDING_OPACITY = 0.16, 0.45
_MOST_ZOOM = 40
# More than this takes too long to paint between two frames.
_QUICK_FIXATIONS = 300
_QUICK_SAMPLES = 20_000


def _blank(place: Placement, ratio: float) -> QImage:
    width, height = (round(side * ratio) for side in place.size)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    return image


def _render(overlay: Overlay, layers: Layers, span_ms: Span, place: Placement, ratio: float) -> QImage:
    image = _blank(place, ratio)
    with QPainter(image) as painter:
        paint_scanpath(painter, overlay, place, layers, span_ms)
    return image


class _ViewBox(pg.ViewBox):  # type: ignore[misc]
    def __init__(self, take_drag: Callable[[Any], bool]) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self.state["wheelScaleFactor"] = -1 / 10
        self.screen_px = QRectF(0, 0, 1, 1)
        self._take_drag = take_drag

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        """The right button pans too, as the left may be busy with an edit."""
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton or not self._take_drag(event):
            self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))
            self.sigRangeChangedManually.emit(self.state["mouseEnabled"])

    def scaleBy(self, s: Any = None, center: Any = None, x: Any = None, y: Any = None) -> None:
        """Stops at the limits of zoom, where pyqtgraph's own limits would let the view drift."""
        view, screen = self.viewRect(), self.screen_px
        shown = max(view.width() / screen.width(), view.height() / screen.height())
        factor = float(np.clip(y if s is None else s[1], min(1, 1 / _MOST_ZOOM / shown), max(1, 5 / shown)))
        super().scaleBy((factor, factor), center)


class Stage(pg.GraphicsView):  # type: ignore[misc]
    """The whole trial is painted once and kept, so a frame of a replay costs only its trail."""

    # By the user's hand.
    moved = Signal()
    # A fixation was double-clicked.
    opened = Signal()

    def __init__(self, model: Model, column: int, maps: MapPictures) -> None:
        super().__init__(background=None)
        self._model, self._column, self._maps = model, column, maps
        self._picture = QImage()
        self._shown: object = None
        self._backdrop: tuple[object, QImage] = None, QImage()
        self._whole: tuple[object, Placement, QImage] | None = None
        self._wanted: object = None
        self._rendering = Latest(self)
        self._dragged: ShiftDraft | int | None = None
        self.fitted = True
        self.box = _ViewBox(self._take_drag)
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setMinimumSize(160, 140)
        self.setAccessibleName("Stimulus with gaze")
        self.box.sigRangeChangedManually.connect(self._leave_fit)
        self.box.sigRangeChanged.connect(self._redraw)
        self.scene().sigMouseClicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._hover)
        maps.drawn.connect(self._redraw)
        model.watch("inspection", self._take_picture)
        model.watch("selected", self._keep_selection_in_view)
        model.watch(
            "inspection layers faded phase selected highlight playhead_ms trail_ms draft", self._redraw
        )

    @property
    def overlay(self) -> Overlay | None:
        inspection = self._model.state.inspection
        overlays = list(inspection.overlays.values()) if inspection else []
        return overlays[self._column] if self._column < len(overlays) else None

    @property
    def placement(self) -> Placement:
        """Of the overlay's places, which move with the map."""
        moving, view = self._maps.moving, self._maps.view
        return self._screen.through(view, moving.track.first) if moving and view else self._screen

    @property
    def _screen(self) -> Placement:
        view, size = self.box.viewRect(), self.viewport().size()
        zoom = size.width() / view.width()
        return Placement((size.width(), size.height()), (-view.left() * zoom, -view.top() * zoom), zoom, True)

    @property
    def rendering(self) -> bool:
        return self._rendering.busy or not self._maps.settled

    def fit(self) -> None:
        self.fitted = True
        self.box.setRange(self.box.screen_px, padding=0.012)

    def zoom(self, factor: float) -> None:
        self.box.scaleBy((1 / factor, 1 / factor))
        self._leave_fit()

    def follow(self, other: "Stage") -> None:
        self.fitted = other.fitted
        self.box.setRange(other.box.viewRect(), padding=0)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph also calls this while it builds the view.
        if event and self.fitted:
            self.fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Brings up to date the transform through which pyqtgraph reads the mouse.
        self.box.prepareForPaint()
        state, overlay, place = self._model.state, self.overlay, self.placement
        with QPainter(self.viewport()) as painter:
            painter.drawImage(0, 0, self._backdrop_image(place))
            if overlay is None:
                return
            self._clip_to_screen(painter)
            self._paint_whole(painter, overlay, place)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if state.selected is not None and state.draft is None:
                overlay.paint_target(painter, place, state.selected)
            if state.highlight:
                overlay.paint_parts(painter, place, state.highlight.parts_px)
            if state.trail_span_ms != state.span_ms or state.playhead_ms is not None:
                paint_scanpath(painter, overlay, place, state.layers, state.trail_span_ms)
            replay.paint_responses(painter, overlay, place, state.layers, state.span_ms, state.playhead_ms)
            if state.draft and state.inspection:
                gestures.paint_draft(painter, state.draft, state.inspection.result, overlay, place)
            if state.selected is not None and not isinstance(state.draft, ShiftDraft):
                paint_selection(painter, overlay, place, state.selected)
            painter.setClipping(False)
            replay.paint_over(painter, overlay, place, state.layers, state.span_ms, state.playhead_ms)

    def _clip_to_screen(self, painter: QPainter) -> None:
        """What a pan has carried off the screen is out of sight."""
        if self._maps.moving and self._model.state.playhead_ms is not None:
            painter.setClipRect(self._screen.box(self.box.screen_px).toRect())

    def _backdrop_image(self, place: Placement) -> QImage:
        state, overlay, ratio = self._model.state, self.overlay, self.devicePixelRatioF()
        looks = state.faded, state.layers, state.span_ms, theme.color("canvas").rgb()
        key = place, ratio, overlay, looks, self._screen, self._maps.settled, self._maps.picture(1) is None
        if key != self._backdrop[0]:
            image = _blank(place, ratio)
            image.fill(theme.color("canvas"))
            with QPainter(image) as painter:
                self._paint_picture(painter)
                if overlay:
                    self._clip_to_screen(painter)
                    sight = self._screen.box(self.box.screen_px)
                    replay.paint_under(
                        painter, overlay, self._screen, place, state.layers, state.span_ms, sight
                    )
            self._backdrop = key, image
        return self._backdrop[1]

    def _paint_picture(self, painter: QPainter) -> None:
        screen, maps = self._screen.box(self.box.screen_px), self._maps
        # A trial with no picture still has a screen.
        painter.fillRect(screen, Qt.GlobalColor.white)
        replay.paint_image(painter, screen, self._picture, fine=maps.settled)
        if maps.moving and maps.view:
            drawn = maps.picture(self._screen.zoom * self.devicePixelRatioF())
            replay.paint_view(painter, maps.moving, self._screen, maps.view, drawn, fine=maps.settled)
        if self._model.state.faded:
            painter.fillRect(screen, replay.FADE)

    def _paint_whole(self, painter: QPainter, overlay: Overlay, place: Placement) -> None:
        """A long trial is painted on another thread; until that is done, its last image is stretched."""
        state = self._model.state
        asked = overlay, state.layers, state.span_ms, place, self.devicePixelRatioF()
        trial = state.inspection.key if state.inspection else None

        def keep(image: QImage) -> None:
            self._whole = trial, place, image

        following = self._maps.moving is not None and state.playhead_ms is not None
        if asked != self._wanted and (self._maps.settled or not following):
            self._wanted = asked
            quick = len(overlay.fixations) <= _QUICK_FIXATIONS and len(overlay.gaze) <= _QUICK_SAMPLES
            if quick and not following:
                self._rendering.cancel()
                keep(_render(*asked))
            else:
                self._rendering.run(
                    lambda: _render(*asked),
                    lambda image: (keep(image), self._redraw()),  # type: ignore[func-returns-value]
                    lambda error: self._model.show(None, explain(error)),
                )
        if self._whole and self._whole[0] == trial and (self._whole[1] == place or not following):
            _, then, image = self._whole
            stretch = place.zoom / then.zoom
            shift_x, shift_y = np.subtract(place.origin, np.multiply(then.origin, stretch))
            with restoring(painter):
                painter.setTransform(QTransform(stretch, 0, 0, stretch, shift_x, shift_y))
                if state.playhead_ms is not None or state.trail_span_ms != state.span_ms:
                    painter.setOpacity(_REST_OPACITY)
                elif state.draft:
                    painter.setOpacity(_MENDING_OPACITY)
                painter.drawImage(0, 0, image)

    def _take_picture(self) -> None:
        inspection = self._model.state.inspection
        if inspection is None:
            self._picture, self._shown = QImage(), None
            return
        png, screen = inspection.result.shown.picture_png, inspection.result.header.screen
        if (png, screen) != self._shown:
            self._picture, self._shown = inspection.picture, (png, screen)
            self.box.screen_px = QRectF(0, 0, *screen.size_px)
            self.fit()

    def _keep_selection_in_view(self) -> None:
        selected, overlay, screen = self._model.state.selected, self.overlay, self._screen
        if overlay is None or selected is None:
            return
        xy_px = (self.placement(overlay.fixations.xy_px[selected]) - screen.origin) / screen.zoom
        point, view = QPointF(*xy_px), self.box.viewRect()
        if not self.fitted and not view.contains(point):
            self.box.translateBy(point - view.center())

    def _redraw(self, *_: object) -> None:
        self.viewport().update()

    def _leave_fit(self, *_: object) -> None:
        self.fitted = False
        self.moved.emit()

    def _fixation_at(self, at: QPointF) -> int | None:
        state, overlay = self._model.state, self.overlay
        if overlay is None or not state.layers & (Layers.FIXATIONS | Layers.SEQUENCE | Layers.MATCHES):
            return None
        # What is drawn at full strength comes before the faint rest.
        for choices in (overlay.during(state.trail_span_ms), state.fixations()):
            apart = np.hypot(*(self.placement(overlay.fixations.xy_px[choices]) - (at.x(), at.y())).T)
            if apart.min(initial=np.inf) <= _CLICK_REACH:
                return int(choices[apart.argmin()])
        return None

    def _click(self, event: Any) -> None:
        model, draft = self._model, self._model.state.draft
        if event.button() != Qt.MouseButton.LeftButton:
            return
        index = self._fixation_at(event.scenePos())
        if isinstance(draft, ReassignDraft):
            gestures.aim_at(model, draft.fixation, self.placement, event.scenePos())
        elif index is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            model.stretch_to(index)
        else:
            model.select(index)
            if draft and index is not None:
                model.stretch_to(index)
            elif event.double() and index is not None:
                self.opened.emit()
            elif event.double():
                self.fit()
                self.moved.emit()

    def _take_drag(self, event: Any) -> bool:
        """A drag moves a shift's draft, or takes the selected fixation to its target. Any other pans."""
        state, begun_at = self._model.state, event.buttonDownScenePos()
        if event.isStart():
            on_selected = state.selected is not None and self._fixation_at(begun_at) == state.selected
            dragged = state.selected if on_selected else None
            self._dragged = state.draft if isinstance(state.draft, ShiftDraft) else dragged
        elif self._dragged is not None and state.draft is None:
            return True  # The edit was dropped in mid-drag.
        if isinstance(self._dragged, ShiftDraft):
            gestures.drag_by(self._model, self._dragged, self.placement, event.scenePos() - begun_at)
        elif self._dragged is not None:
            gestures.aim_at(self._model, self._dragged, self.placement, event.scenePos())
        return self._dragged is not None

    def _hover(self, at: QPointF) -> None:
        draft, shapes = self._model.state.draft, Qt.CursorShape
        if draft:
            cursor = shapes.SizeAllCursor if isinstance(draft, ShiftDraft) else shapes.CrossCursor
        else:
            cursor = shapes.OpenHandCursor if self._fixation_at(at) is None else shapes.PointingHandCursor
        self.viewport().setCursor(cursor)
