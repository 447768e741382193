"""Draws a plain picture, or a tall one that scrolls."""

from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.errors import GazewayError
from gazeway.core.view import View
from gazeway.rendering.canvas import SMOOTH, png_bytes, rect, restoring
from gazeway.rendering.pages import PAPER
from gazeway.rendering.product_pictures import decoded_picture, fitted_picture
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.pictures import PictureStimulus

AnyStimulus = TypeVar("AnyStimulus", bound=Stimulus)

_TRACK, _THUMB = "#f1f1f1", "#8d8d8d"


def paint_picture(painter: QPainter, stimulus: PictureStimulus, view: View | None = None) -> None:
    """Paint the viewport. `view` says how far a page is scrolled."""
    if stimulus.hidden_px:
        paint_scrolled(painter, stimulus, page_image(stimulus), view or stimulus.view)
        return
    if not stimulus.picture:
        return
    viewport = rect(stimulus.viewport_px)
    try:
        image = fitted_picture(stimulus.picture, round(viewport.width()), round(viewport.height()))
    except GazewayError as error:
        raise GazewayError(f'The picture "{stimulus.name}" {error}') from None
    place = QRectF(
        QPointF(), QSizeF(image.size()).scaled(viewport.size(), Qt.AspectRatioMode.KeepAspectRatio)
    )
    place.moveCenter(viewport.center())
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.drawImage(place.toRect(), image)


def paint_scrolled(painter: QPainter, stimulus: PictureStimulus, page: QImage, view: View) -> None:
    """Paint the part of `page` that is in view, pixel for pixel, and the scroll bar."""
    down_px, window = round(stimulus.down_px(view)), rect(stimulus.view.viewport_px)
    painter.drawImage(window.topLeft(), page, QRectF(QPointF(0, down_px), window.size()))
    thumb = rect(stimulus.thumb_px(down_px))
    rim_px = thumb.width() / 5
    with restoring(painter):
        painter.fillRect(rect(stimulus.bar_px), QColor(_TRACK))
        painter.setRenderHints(SMOOTH)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(_THUMB))
        painter.drawRoundedRect(thumb.adjusted(rim_px, rim_px, -rim_px, -rim_px), 1.5 * rim_px, 1.5 * rim_px)


def page_image(stimulus: PictureStimulus) -> QImage:
    """All of a page that scrolls, at the size at which it is shown."""
    size = rect(stimulus.reach_px).size().toSize()
    try:
        return _page(stimulus.page_png or stimulus.picture, size.width(), size.height())
    except GazewayError as error:
        raise GazewayError(f'The picture "{stimulus.name}" {error}') from None


@lru_cache(maxsize=2)
def _page(data: bytes, width_px: int, height_px: int) -> QImage:
    page = QImage(width_px, height_px, QImage.Format.Format_RGB32)
    page.fill(QColor("white"))
    with QPainter(page) as painter:
        painter.drawImage(0, 0, decoded_picture(data, page.size(), Qt.AspectRatioMode.IgnoreAspectRatio))
    return page


def with_page(stimulus: AnyStimulus) -> AnyStimulus:
    """Give a picture that scrolls the whole page that a session stores. Any other stimulus stays as it is."""
    if isinstance(stimulus, PictureStimulus) and stimulus.hidden_px:
        return replace(stimulus, page_png=png_bytes(page_image(stimulus)))
    return stimulus


def whole_picture(stimulus: Stimulus, first_screen: QImage) -> QImage:
    """Lengthen the first screen of a page that scrolls to all of it. Any other screen stays as it is."""
    if not (isinstance(stimulus, PictureStimulus) and stimulus.hidden_px):
        return first_screen
    whole = QImage(
        first_screen.width(), first_screen.height() + stimulus.hidden_px, QImage.Format.Format_RGB32
    )
    whole.fill(QColor(PAPER))
    with QPainter(whole) as painter:
        painter.drawImage(rect(stimulus.reach_px).topLeft(), page_image(stimulus))
    return whole
