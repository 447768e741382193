"""A page that scrolls, drawn frame by frame for the participant, and again for a replay or as a whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.navigation import ViewTrack
from gazeway.core.view import View
from gazeway.rendering.canvas import rect
from gazeway.rendering.moving_map import UNVISITED
from gazeway.rendering.pages import PAPER
from gazeway.rendering.pictures import page_image, paint_scrolled
from gazeway.stimuli.pictures import PictureStimulus

# The overview is there to be enlarged, so it is drawn finer than the screen, up to this width.
_OVERVIEW_WIDTH_PX = 5000


class PageFrames:
    """The participant's frames. `first` is the whole screen before any scrolling, with its markers."""

    def __init__(self, stimulus: PictureStimulus, first: QImage) -> None:
        self._stimulus, self._first, self._page = stimulus, first, page_image(stimulus)

    def frame(self, view: View) -> QImage:
        image = self._first.copy()
        with QPainter(image) as painter:
            paint_scrolled(painter, self._stimulus, self._page, view)
        return image

    def sharpened(self) -> None:
        """Every frame is sharp as it is."""


@dataclass(frozen=True, eq=False)
class ScrolledPage:
    """A trial's page for the replay, which takes it as it takes a `MovingMap`."""

    stimulus: PictureStimulus
    track: ViewTrack

    @cached_property
    def overview(self) -> View:
        """The closest view that holds the whole page."""
        left, top, right, bottom = self.stimulus.reach_px
        return View.fitting((left, -bottom, right, -top), self.track.first.viewport_px)

    @cached_property
    def unseen_px(self) -> QRectF:
        """The end of the page that never came into view, in the first view's pixels."""
        left, _, right, end = self.stimulus.reach_px
        seen_px = self.stimulus.viewport_px[3] + max(map(self.stimulus.down_px, self.track.views))
        return rect((left, seen_px, right, end))

    def view_at(self, t_ms: float | None) -> View:
        return self.overview if t_ms is None else self.track.at(t_ms)

    def area_px(self, of: View, seen_in: View) -> QRectF:
        """Where the picture of one view lies on the screen in another."""
        corners_px = np.reshape(self.stimulus.viewport_px, (2, 2))
        return rect(seen_in.screen_from_map(of.map_from_screen(corners_px)))

    def picture(self, view: View, *, bare: bool = False) -> QImage:
        """Draw the viewport with its scroll bar, or the overview with what was never seen in grey.

        A bare picture has neither, so that it can be shifted and stretched.
        """
        area, page = rect(self.stimulus.viewport_px), page_image(self.stimulus)
        zoom, shift_px = view.relative_to(self.track.first)
        detail = max(1, min(1 / zoom, _OVERVIEW_WIDTH_PX / area.width())) if view == self.overview else 1
        image = QImage((area.size() * detail).toSize(), QImage.Format.Format_RGB32)
        image.fill(QColor(PAPER))
        if view != self.overview and not bare:
            with QPainter(image) as painter:
                painter.translate(-area.topLeft())
                paint_scrolled(painter, self.stimulus, page, view)
            return image

        def placed(box: QRectF) -> QRectF:
            corners_px = (
                np.array([(box.left(), box.top()), (box.right(), box.bottom())]) * zoom
                + shift_px
                - view.viewport_px[:2]
            )
            return rect((corners_px * detail).round())

        place = placed(rect(self.stimulus.reach_px))
        with QPainter(image) as painter:
            smooth = Qt.TransformationMode.SmoothTransformation
            painter.drawImage(place.topLeft(), page.scaled(place.size().toSize(), mode=smooth))
            if not bare:
                painter.fillRect(placed(self.unseen_px), UNVISITED)
        return image
