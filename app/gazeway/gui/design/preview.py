"""The participant's screen, drawn by the same calls as in a recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.experiment.definition import STIMULUS_KINDS
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Mistakes, in_words
from gazeway.gui import theme
from gazeway.gui.form import offer
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import (
    busy_bar,
    explain,
    hbox,
    plain_label,
    plain_tooltip,
    set_role,
    show_if_any,
    vbox,
)
from gazeway.markers.layout import clear_viewport_px, drawn_layout
from gazeway.rendering.aois import paint_aois
from gazeway.rendering.canvas import SMOOTH, pen, rect
from gazeway.rendering.catalogs import check_catalog
from gazeway.rendering.displays import render_display, render_stimulus
from gazeway.stimuli.aois import screen_from_frame
from gazeway.stimuli.catalog_layout import too_small_for
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Display, Stimulus
from gazeway.stimuli.files import keeping_files
from gazeway.stimuli.maps import MapStimulus

if TYPE_CHECKING:
    from gazeway.stimuli.crowding import Crowding

_USUAL_ACCURACY_DEG = 0.5
_MARGIN = 12


@dataclass(frozen=True)
class Setup:
    screen: Screen = field(default_factory=Screen)
    markers: MarkerLayout | None = None
    accuracy_deg: float = _USUAL_ACCURACY_DEG

    @property
    def viewport_px(self) -> Box:
        return clear_viewport_px(self.screen, self.markers)


@dataclass(frozen=True, eq=False)
class Drawing:
    """A drawn screen.

    With a `problem`, the study cannot be recorded, and any picture is only the nearest there is.
    """

    picture: QImage = field(default_factory=QImage)
    stimulus: Stimulus | None = None
    problem: str = ""
    # The pictures of the conditions that see a page of their own.
    by_condition: Mapping[str, QImage] = field(default_factory=dict, kw_only=True)


def problem_text(error: GazewayError) -> str:
    """State a mistake without the file and the line, which mean nothing to someone who sees no text."""
    if not isinstance(error, Mistakes):
        return str(error)
    first = error.each[0]
    return f"{in_words(first.place[2:]).capitalize()}: {first}" if first.place[2:] else str(first)


def draw_stimulus(draft: Draft, name: str, setup: Setup) -> Drawing:
    """Build and draw one stimulus of a draft. Slow, for a worker."""
    with keeping_files():
        stimulus = draft.stimulus(name, setup.screen, setup.viewport_px)
    pages = {}
    if isinstance(stimulus, CatalogStimulus):
        for page in (stimulus, *stimulus.by_condition.values()):
            check_catalog(page, setup.screen)
        pages = {
            condition: render_stimulus(page, setup.screen, setup.markers)
            for condition, page in stimulus.by_condition.items()
        }
    return Drawing(render_stimulus(stimulus, setup.screen, setup.markers), stimulus, by_condition=pages)


def _crowding(stimulus: Stimulus | None, setup: Setup, route_only: bool = False) -> tuple[QImage, str, bool]:
    """A clear picture with the marks, a sentence, and whether that is a warning."""
    if isinstance(stimulus, CatalogStimulus):
        warning = too_small_for(stimulus, setup.screen, setup.accuracy_deg)
        fine = f"Every region is large enough for an accuracy of {setup.accuracy_deg:.1f}°."
        return QImage(), warning or fine, bool(warning)
    if not isinstance(stimulus, MapStimulus):
        return QImage(), "", False
    from gazeway.stimuli.crowding import find_crowding

    found = find_crowding(stimulus, setup.screen, setup.accuracy_deg, route_only=route_only)
    share = found.share if found.route_share is None else found.route_share
    return _marks(found, setup), found.sentence, share > 0


def _marks(found: "Crowding", setup: Setup) -> QImage:
    image = QImage(*setup.screen.size_px, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    width_px = min(setup.screen.size_px) / 200
    with QPainter(image) as painter:
        painter.setClipRect(rect(setup.viewport_px))
        for pieces_px, stroke in (
            (found.pieces_px, pen("#00a3b8", width_px * (1 if found.of_lines else 3))),
            (found.route_pieces_px, pen("#8a00c9", width_px * 4.5)),
        ):
            painter.setPen(stroke)
            # On a dense map, most pieces would fall on one that is drawn already.
            for piece_px in pieces_px[np.unique(pieces_px // 3, axis=0, return_index=True)[1]].reshape(-1, 4):
                painter.drawLine(QLineF(*(np.add(piece_px, (0, 0, 0.01, 0)))))
    return image


class ScreenCanvas(QWidget):
    """The whole screen, as large as fits, and never larger than its own pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(240, 160)
        self.setAccessibleName("The participant's screen")
        self.setup, self.drawing, self.marks = Setup(), Drawing(), QImage()
        self.shows_aois = True
        self._shrunk: dict[tuple[int, int], QImage] = {}

    def take(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.update()

    @property
    def from_screen(self) -> QTransform:
        """From the participant's pixels to the widget's."""
        ratio, size_px = self.devicePixelRatioF(), np.array(self.setup.screen.size_px)
        room = np.array([self.width(), self.height()])
        zoom = min(1 / ratio, ((room - 2 * _MARGIN) / size_px).min())
        left, top = ((room - size_px * zoom) / 2 * ratio).round() / ratio
        return QTransform(zoom, 0, 0, zoom, left, top)

    def screen_px(self, at: QPointF) -> Floats:
        point = self.from_screen.inverted()[0].map(at)
        return np.array([point.x(), point.y()])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            painter.setRenderHints(SMOOTH)
            painter.setTransform(self.from_screen)
            self.paint_screen(painter)
            if self.shows_aois and self.is_as_drawn and (stimulus := self.drawing.stimulus):
                self._paint_aois(painter, stimulus)

    @property
    def is_as_drawn(self) -> bool:
        """False while the picture is shifted under the hand."""
        return True

    def _paint_aois(self, painter: QPainter, stimulus: Stimulus) -> None:
        place, screen = self.from_screen, self.setup.screen
        painter.resetTransform()
        painter.setClipRect(sight := place.mapRect(QRectF(0, 0, *screen.size_px)))
        outlines = [
            screen_from_frame(aoi.outline, aoi, stimulus, screen) * place.m11() + (place.dx(), place.dy())
            for aoi in stimulus.drawn
        ]
        paint_aois(painter, stimulus.drawn, outlines, sight=sight)

    def paint_screen(self, painter: QPainter) -> None:
        whole = QRectF(0, 0, *self.setup.screen.size_px)
        painter.fillRect(whole, theme.color("hover"))
        painter.drawImage(whole, self.shrunk(self.drawing.picture))
        painter.setOpacity(0.55)
        painter.drawImage(whole, self.shrunk(self.marks))
        painter.setOpacity(1)

    def shrunk(self, image: QImage) -> QImage:
        """QPainter's own shrinking skips pixels, and with them thin roads."""
        width = round(image.width() * self.from_screen.m11() * self.devicePixelRatioF())
        if not 0 < width < image.width():
            return image
        if (key := (image.cacheKey(), width)) not in self._shrunk:
            self._shrunk = dict(list(self._shrunk.items())[-2:])
            self._shrunk[key] = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        return self._shrunk[key]


class Preview(QWidget):
    """Loads and draws in the background. To ask again for what is shown costs nothing."""

    drawn = Signal()

    def __init__(self, parent: QWidget | None = None, canvas: ScreenCanvas | None = None) -> None:
        super().__init__(parent)
        self.canvas = canvas or ScreenCanvas()
        self.problem = plain_label(role="banner", wrap=True)
        self.problem.hide()
        self.crowding = QCheckBox("Show all crowding")
        self.crowding.setEnabled(False)
        self.crowding.setToolTip(
            plain_tooltip(
                "Marks what lies closer together than the tracker can separate: teal on the map, purple "
                "on the route. The participant never sees this."
            )
        )
        self.crowding.toggled.connect(self._check_crowding)
        self.aois = QCheckBox("Show AOIs")
        self.aois.setChecked(True)
        self.aois.setToolTip("The participant never sees them")
        self.aois.hide()
        self.aois.toggled.connect(self._show_aois)
        self.condition = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.condition.setAccessibleName("Whose page is shown")
        self.condition.hide()
        self.condition.activated.connect(self._show_condition)
        self._usual = Drawing()
        self.note = plain_label(role="muted", wrap=True)
        self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self._bar = busy_bar()
        self._drawing, self._checking = Latest(self), Latest(self)
        self._asked: tuple[object, Callable[[Setup], Drawing]] = None, lambda setup: Drawing()

        # Over the picture, which so keeps its place under the pointer when a message comes.
        over = vbox(self.canvas)
        over.addWidget(self.problem)
        over.addStretch()
        over.addWidget(self._bar, alignment=Qt.AlignmentFlag.AlignHCenter)
        foot = hbox(spacing=12, margins=(10, 3, 10, 3))
        foot.addWidget(self.condition)
        foot.addWidget(self.crowding)
        foot.addWidget(self.aois)
        foot.addWidget(self.note, 1)
        column = vbox(self)
        column.addWidget(self.canvas, 1)
        column.addLayout(foot)

    @property
    def busy(self) -> bool:
        return self._drawing.busy or self._checking.busy

    def set_screen(self, screen: Screen, markers: bool, accuracy_deg: float) -> None:
        """An accuracy that is not known (NaN) is taken as a desktop tracker's."""
        accuracy_deg = accuracy_deg if accuracy_deg > 0 else _USUAL_ACCURACY_DEG
        setup = Setup(screen, drawn_layout(screen) if markers else None, accuracy_deg)
        if setup != self.canvas.setup:
            self.canvas.setup = setup
            self.reload()

    def show_stimulus(self, draft: Draft, name: str) -> None:
        """Show a stimulus as the draft has it now. Call it again after a change."""
        still = draft.copy()
        key = name, draft.folder, draft.get("language"), [draft.get(kind, name) for kind in STIMULUS_KINDS]
        self.show_drawing(key, lambda setup: draw_stimulus(still, name, setup))

    def show_display(self, key: object, display: Callable[[Setup], Display]) -> None:
        """Show a screen with no stimulus, such as a page or a question."""
        self.show_drawing(
            key, lambda setup: Drawing(render_display(display(setup), setup.screen, setup.markers))
        )

    def show_drawing(self, key: object, make: Callable[[Setup], Drawing]) -> None:
        """`make` runs on a worker, unless `key` is the same as last time."""
        if key != self._asked[0]:
            self._asked = key, make
            self.reload()

    def clear(self) -> None:
        self._asked = None, lambda setup: Drawing()
        self._drawing.cancel()
        self._take(Drawing())

    def reload(self) -> None:
        """Draw again, as when a file may have changed."""
        make, setup = self._asked[1], self.canvas.setup

        def fail(error: Exception) -> None:
            self._take(
                Drawing(problem=problem_text(error) if isinstance(error, GazewayError) else explain(error))
            )

        self._checking.cancel()
        self._bar.show()
        self._drawing.run(lambda: make(setup), self._take, fail)

    def _take(self, drawing: Drawing) -> None:
        self._bar.hide()
        self._usual, chosen = drawing, self.condition.currentData()
        offer(self.condition, "The usual page", list(drawing.by_condition))
        self.condition.setCurrentIndex(max(0, self.condition.findData(chosen)))
        self.condition.setVisible(bool(drawing.by_condition))
        self._show_condition()
        show_if_any(self.problem, drawing.problem)
        self.crowding.setEnabled(isinstance(drawing.stimulus, MapStimulus | CatalogStimulus))
        self.aois.setVisible(bool(drawing.stimulus and drawing.stimulus.drawn))
        self._check_crowding()
        self.drawn.emit()

    def _show_condition(self) -> None:
        picture = self._usual.by_condition.get(self.condition.currentData())
        self.canvas.take(self._usual if picture is None else replace(self._usual, picture=picture))

    def _show_aois(self, shown: bool) -> None:
        self.canvas.shows_aois = shown
        self.canvas.update()

    def _check_crowding(self) -> None:
        stimulus, setup = self.canvas.drawing.stimulus, self.canvas.setup
        self._checking.cancel()
        self._mark((QImage(), "", False))
        asked, has_route = self.crowding.isChecked(), isinstance(stimulus, MapStimulus) and stimulus.route
        # Small regions and a crowded route spoil a study, so neither warning waits to be asked for.
        if isinstance(stimulus, CatalogStimulus) and (found := _crowding(stimulus, setup))[2]:
            self._mark(found)
        elif stimulus and (asked or has_route):
            self._checking.run(
                lambda: _crowding(stimulus, setup, route_only=not asked),
                self._mark,
                lambda error: self._mark((QImage(), explain(error), True)),
            )

    def _mark(self, found: tuple[QImage, str, bool]) -> None:
        self.canvas.marks, sentence, warns = found
        screen = self.canvas.setup.screen
        self.note.setText(
            sentence or f"What the participant sees on {screen.width_px} × {screen.height_px} px."
        )
        set_role(self.note, "warning" if warns else "good" if sentence else "muted")
        self.canvas.update()
