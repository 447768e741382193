"""Frames of a map that is being panned and zoomed."""

from collections import deque
from concurrent.futures import Future

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.rendering.canvas import rect
from gazeway.rendering.maps import backdrop, paint_map_margins
from gazeway.rendering.sheets import SheetPress
from gazeway.stimuli.maps import MapStimulus

# A sheet reaches past each side of the view by this share of it, so that a drag uncovers a finished map.
_BEYOND = 0.25
_SHEETS_KEPT = 3


class MovingPicture:
    """The frames of a map that pans and zooms.

    A frame is made at once from the sheets drawn so far, while a sharp one is drawn in the background.

    `first` is the whole screen in the first view. What lies around the map, such as markers, comes from it.
    """

    def __init__(
        self,
        stimulus: MapStimulus,
        screen: Screen,
        first: QImage,
        first_sheet: Future[QImage],
        press: SheetPress,
    ) -> None:
        self._stimulus, self._screen, self._first, self._press = stimulus, screen, first, press
        self._viewport = rect(stimulus.view.viewport_px)
        # Each with the view in which it fills its own pixels, the newest last.
        self._sheets: deque[tuple[View, QImage]] = deque(maxlen=_SHEETS_KEPT)
        self._view = self._sharp_view = stimulus.view
        self._drawing: Future[QImage] | None = first_sheet

    def frame(self, view: View) -> QImage:
        self._view = view
        self._collect()
        image = self._first.copy()
        with QPainter(image) as painter:
            painter.setClipRect(self._viewport)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            layers = [(_placed(own, view), sheet, QRectF(sheet.rect())) for own, sheet in self._sheets]
            layers = layers or [(_placed(self._stimulus.view, view), self._first, self._viewport)]
            covering = [index for index, (place, _, _) in enumerate(layers) if place.contains(self._viewport)]
            if not covering:
                painter.fillRect(self._viewport, QColor(backdrop(self._stimulus)))
            for place, sheet, part in layers[max(covering, default=0) :]:
                painter.drawImage(place, sheet, part)
            paint_map_margins(painter, self._stimulus, self._screen, view)
        return image

    def sharpened(self) -> QImage | None:
        """A better frame of the last view, if one has become ready. The first view is sharp as it is."""
        return self.frame(self._view) if self._collect() and self._view != self._stimulus.view else None

    def _collect(self) -> bool:
        is_new = self._drawing is not None and self._drawing.done()
        if self._drawing and is_new:
            self._sheets.append((sheet_view(self._sharp_view), self._drawing.result()))
            self._drawing = None
        if self._drawing is None and self._view != self._sharp_view:
            self._sharp_view = self._view
            self._drawing = self._press.draw(self._stimulus, sheet_view(self._view))
        return is_new


def sheet_view(view: View) -> View:
    """`view` and a margin around it, on the pixels of a sheet."""
    corners_px = np.reshape(view.viewport_px, (2, 2))
    corners_px = (corners_px + _BEYOND * np.ptp(corners_px, axis=0) * [[-1], [1]]).round()
    (xmin, ymax), (xmax, ymin) = view.map_from_screen(corners_px).tolist()
    width_px, height_px = np.ptp(corners_px, axis=0).tolist()
    return View((xmin, ymin, xmax, ymax), (0, 0, width_px, height_px))


def _placed(own: View, view: View) -> QRectF:
    """Where `view` has what `own` shows. Rounded, or float noise would make Qt resample a sharp sheet."""
    return rect(np.round(view.box_on_screen(own.bounds_map), 3))
