"""Draws what the participant sees. Every window and every exported picture starts here."""

from collections.abc import Callable

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.markers.layout import clear_viewport_px
from gazeway.rendering.canvas import ensure_qt
from gazeway.rendering.catalogs import paint_catalog
from gazeway.rendering.maps import paint_map
from gazeway.rendering.markers import paint_learning_markers, paint_markers, paint_target
from gazeway.rendering.pages import PAPER, paint_cross, paint_page, paint_question
from gazeway.rendering.pictures import paint_picture
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import CrossDisplay, Display, Stimulus, StimulusDisplay, TextDisplay
from gazeway.stimuli.pictures import PictureStimulus
from gazeway.stimuli.questions import QuestionDisplay


def paint_display(
    painter: QPainter, display: Display, screen: Screen, markers: MarkerLayout | None = None
) -> None:
    """Fills the whole screen, in its pixels."""
    if isinstance(display, StimulusDisplay):
        paint_stimulus(painter, display.stimulus, screen, markers, display.view)
        paint_over_stimulus(painter, display, screen)
        return
    painter.fillRect(QRectF(0, 0, *screen.size_px), QColor(PAPER))
    _paint_drawn_markers(painter, markers)
    if isinstance(display, TextDisplay):
        paint_page(painter, display, screen, clear_viewport_px(screen, markers))
    elif isinstance(display, QuestionDisplay):
        paint_question(painter, display, screen)
    elif isinstance(display, CrossDisplay):
        paint_cross(painter, display.xy_px, screen)
    else:
        # Last, because a tracker's own calibration may ask for a target anywhere.
        paint_target(painter, display.xy_px, screen)


def paint_over_stimulus(painter: QPainter, display: StimulusDisplay, screen: Screen) -> None:
    """Draw what a task adds to the stimulus."""
    if display.way:
        from gazeway.rendering.ways import paint_way  # loads SciPy and PROJ

        paint_way(painter, display.way, display.view or display.stimulus.view, screen)


def paint_stimulus(
    painter: QPainter,
    stimulus: Stimulus,
    screen: Screen,
    markers: MarkerLayout | None = None,
    view: View | None = None,
) -> None:
    painter.fillRect(QRectF(0, 0, *screen.size_px), QColor(PAPER))
    if isinstance(stimulus, CatalogStimulus):
        paint_catalog(painter, stimulus, screen)
    elif isinstance(stimulus, PictureStimulus):
        paint_picture(painter, stimulus, view)
    else:
        paint_map(painter, stimulus, screen, view)
    _paint_drawn_markers(painter, markers)


def render_display(display: Display, screen: Screen, markers: MarkerLayout | None = None) -> QImage:
    """Safe on any thread, once the application exists."""
    return _render(lambda painter: paint_display(painter, display, screen, markers), screen)


def render_stimulus(stimulus: Stimulus, screen: Screen, markers: MarkerLayout | None = None) -> QImage:
    return _render(lambda painter: paint_stimulus(painter, stimulus, screen, markers), screen)


def render_learning_markers(screen: Screen) -> QImage:
    """What the screen shows while the places of printed markers are learnt."""
    return _render(lambda painter: paint_learning_markers(painter, screen), screen)


def _paint_drawn_markers(painter: QPainter, markers: MarkerLayout | None) -> None:
    if markers is not None and markers.placement == "drawn":
        paint_markers(painter, markers)


def _render(paint: Callable[[QPainter], None], screen: Screen) -> QImage:
    ensure_qt()
    image = QImage(*screen.size_px, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        paint(painter)
    return image
